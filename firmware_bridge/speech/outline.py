"""A script as the operator sees it: its words, hotkeys and slots, without any sound."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

SLOT = re.compile(r"[{｛]([^{}｛｝]*)[}｝]")

Section = Literal["answers", "lull", "keys"]


class Prompt(Struct, frozen=True):
    """`words` may hold slots. A line under `keys` has a `key`, a to z, and its heading's `title`."""

    words: str
    section: Section = "answers"
    key: str | None = None
    title: str = ""


class SlotTable(Struct):
    """Slots that change together: a row has a value for each name."""

    names: list[str]
    rows: list[list[str]]


class Outline(Struct):
    """A line's number is its place in `prompts`, from 1."""

    prompts: list[Prompt] = field(default_factory=list)
    tables: list[SlotTable] = field(default_factory=list)

    def first_values(self) -> dict[str, str]:
        return {
            name: value
            for table in self.tables
            for name, value in zip(table.names, table.rows[0], strict=True)
        }


def slot_name(written: str) -> str:
    """Letter case and spacing do not matter in a slot's name."""
    return " ".join(written.lower().split())


def fill(words: str, values: Mapping[str, str]) -> str:
    """Braces that name no slot are left as they are."""
    return SLOT.sub(lambda slot: values.get(slot_name(slot[1]), slot[0]), words)
