"""Read Praat's TextGrid. The long form is the short one with a comment before each value.

praatio is not used: it reads a file that was cut short as a whole one, and its errors name no line.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from robot_tt.errors import InputError
from robot_tt.sessions.imports.text import read_text, seconds
from robot_tt.sessions.imports.tiers import Mark, Sheet

_TOKEN = re.compile(r'"[^"]*(?:""[^"]*)*"|![^\n]*|\[[^\]\n]{0,20}\]|[^\s"=]+')
_VALUE_STARTS = tuple('"<+-.0123456789')


class _Values:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._line = path, 1
        self._values = self._scan(text)

    @property
    def where(self) -> str:
        return f"{self._path}, line {self._line}"

    def next(self) -> str:
        return next(self._values, "")

    def text(self) -> str:
        if not (value := self._due()).startswith('"'):
            raise self.damaged(f"{value[:40]!r} stands where a quoted text belongs")
        return value[1:-1].replace('""', '"')

    def time(self) -> float:
        return seconds(self._due(), self.where)

    def count(self) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", value := self._due()):
            raise self.damaged(f"{value[:40]!r} stands where a count belongs")
        return int(value)

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}; restore the file, or save it from Praat as a text file")

    def _due(self) -> str:
        if not (value := self.next()):
            raise self.damaged("the file ends too soon")
        return value

    def _scan(self, text: str) -> Iterator[str]:
        at = 0
        for token in _TOKEN.finditer(text):
            if token[0].startswith(_VALUE_STARTS):
                self._line += text.count("\n", at, token.start())
                at = token.start()
                yield token[0]


def read(path: Path, encoding: str = "utf-8") -> list[Sheet]:
    values, sheet = _Values(path, read_text(path, encoding)), Sheet()
    if not values.next().startswith('"ooTextFile') or values.next() != '"TextGrid"':
        raise values.damaged("it is not a TextGrid in the long or short text form")
    values.time(), values.time()
    if (tiers := values.next()) not in ("<exists>", "<absent>"):
        raise values.damaged("<exists> is missing before the number of tiers")
    for _ in range(values.count() if tiers == "<exists>" else 0):
        _read_tier(values, sheet)
    if values.next():
        raise values.damaged("there is more here than the sizes above say")
    return [sheet]


def _read_tier(values: _Values, sheet: Sheet) -> None:
    if (kind := values.text()) not in ("IntervalTier", "TextTier"):
        raise values.damaged(f"{kind[:40]!r} is no class of tier")
    name = values.text()
    values.time(), values.time()
    marks = sheet.new_tier(name)
    for _ in range(values.count()):
        start, where = values.time(), values.where
        end = values.time() if kind == "IntervalTier" else start
        mark = Mark(start, end, values.text(), where)
        if mark.text or kind == "TextTier":  # an interval with no text is a gap
            marks.append(mark)
