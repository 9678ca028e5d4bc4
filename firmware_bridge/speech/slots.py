"""Read a script's `[slot]` tables, and check the slots that its lines use."""

import difflib
import re

from firmware_bridge.speech.outline import SLOT, SlotTable, slot_name
from robot_tt.errors import InputError

MAX_SLOTS = 20
MAX_ROWS = 1_000
MAX_NAME = 40
MAX_VALUE = 200

_BAR = re.compile("[|｜]")
_BRACE = re.compile("[{}｛｝]")
# An equals sign would break `fill NAME=VALUE`, and a comma is a mistaken separator.
_NOT_IN_NAMES = re.compile("[{}｛｝=,、，;]")


class Slots:
    def __init__(self) -> None:
        self._tables: list[tuple[SlotTable, str]] = []
        self._names: list[str] = []

    def add_table(self, heading: str, place: str) -> None:
        names = [slot_name(cell) for cell in _cells(heading)]
        for name in names:
            if not 0 < len(name) <= MAX_NAME or _NOT_IN_NAMES.search(name):
                raise InputError(
                    f"{place}: {name[:MAX_NAME]!r} cannot name a slot; give names of up to {MAX_NAME} "
                    "letters with | between them, as in [slot film | year]"
                )
            if name in self._names:
                raise InputError(f"{place}: there is already a slot {name!r}; rename one of them")
            self._names.append(name)
        if len(self._names) > MAX_SLOTS:
            raise InputError(f"{place}: a script has at most {MAX_SLOTS} slots; remove some")
        self._tables.append((SlotTable(names, []), place))

    def add_row(self, row: str, place: str) -> None:
        table, values = self._tables[-1][0], _cells(row)
        if not any(values):
            return
        if len(values) != len(table.names) or not all(values):
            raise InputError(
                f"{place}: this row needs one value for each of {' | '.join(table.names)}, and has "
                f"{sum(map(bool, values))}; put | between values, or end the table with a heading"
            )
        if max(map(len, values)) > MAX_VALUE:
            raise InputError(f"{place}: a value has over {MAX_VALUE} characters; shorten it")
        if len(table.rows) == MAX_ROWS:
            raise InputError(f"{place}: a table holds at most {MAX_ROWS:,} rows; remove some")
        if table.rows or list(map(slot_name, values)) != table.names:  # a spreadsheet's own header row
            table.rows.append(values)

    def finish(self) -> list[SlotTable]:
        for table, place in self._tables:
            if not table.rows:
                raise InputError(f"{place}: the table has no rows; write its values on the lines below")
        return [table for table, _ in self._tables]

    def check(self, words: str, place: str) -> None:
        """Raises InputError unless every brace belongs to a known slot."""
        as_written = "to have it spoken as it is, start its words with >"
        for slot in SLOT.finditer(words):
            if slot_name(slot[1]) not in self._names:
                close = difflib.get_close_matches(slot_name(slot[1]), self._names, 1)
                advice = f"did you mean {{{close[0]}}}?" if close else f"add it to a [slot] or, {as_written}"
                raise InputError(f"{place}: there is no slot {slot[0][:MAX_NAME]}; {advice}")
        if _BRACE.search(SLOT.sub("", words)):
            raise InputError(f"{place}: a brace has no partner; write a slot as {{name}} or, {as_written}")


def _cells(row: str) -> list[str]:
    """Tabs separate values only where there is no bar, so that they can also line columns up."""
    return [cell.strip() for cell in (_BAR.split(row) if _BAR.search(row) else re.split("\t+", row.strip()))]
