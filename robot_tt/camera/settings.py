"""What a user can set about the camera."""

from typing import Annotated

from msgspec import Meta, Struct


class CameraSettings(Struct, forbid_unknown_fields=True):
    """The `[camera]` table. `source` is a camera's number, a URL, a device's path or a video file."""

    source: int | str | None = None
    fps: Annotated[float, Meta(ge=1, le=30)] = 10.0

    @property
    def file(self) -> str | None:
        """`source`, if it is a path."""
        source = self.source
        return source if isinstance(source, str) and not source.isdecimal() and "://" not in source else None
