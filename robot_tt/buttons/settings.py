"""What a user can set about the buttons."""

from typing import Annotated

from msgspec import Meta, Struct, field


class ButtonSettings(Struct, forbid_unknown_fields=True):
    """The `[buttons]` table. `actions` maps what a button sends to the command that it stands for."""

    port: str | None = None
    baud: Annotated[int, Meta(ge=300, le=4_000_000)] = 9_600
    actions: dict[str, str] = field(default_factory=dict)
