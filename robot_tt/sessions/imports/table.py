"""Read labels from CSV, as spreadsheets and people write it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from robot_tt.errors import InputError
from robot_tt.sessions.imports.text import read_text, seconds
from robot_tt.sessions.imports.tiers import Mark, Sheet, kind_of
from robot_tt.sessions.library import folded_code

# Of the names for one column, the earliest that a file has is taken.
_NAMES = {
    "start": ("start", "begin", "time", "onset", "t", "tmin", "xmin", "from", "timestamp", "開始"),
    "end": ("end", "stop", "offset", "tmax", "xmax", "to", "終了"),
    "duration": ("duration", "length"),
    "tier": ("tier", "speaker", "participant", "who", "話者"),
    "kind": ("kind",),
    "text": ("text", "label", "annotation", "transcript", "ラベル"),
    "session": ("session",),
    "status": ("status",),
}
_TIMES = ("start", "end", "duration")
_SECONDS = {"s", "ss", "sec", "secs", "seconds", "hh", "mm", "秒"}
_MILLISECONDS = {"ms", "msec", "milliseconds"}
_NAME_ENDING = re.compile(r"(?<=\w) ?(time|id|name|時間|時刻|名)$")
_TITLE_ROWS = 50
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")

_Row = tuple[str, list[str]]


class _Header(NamedTuple):
    """`columns` has the index of each that was found, and `in_ms` those whose unit is the millisecond."""

    delimiter: str
    row: int
    cells: list[str]
    columns: dict[str, int]
    in_ms: set[str]


def read(path: Path, encoding: str = "utf-8") -> list[Sheet]:
    text = read_text(path, encoding)
    header = _header(path, text)
    rows = [
        (where, _fields(cells, header, where))
        for where, cells in islice(_rows(path, text, header.delimiter, strict=True), header.row + 1, None)
        if any(cells) and cells != header.cells
    ]
    _check_commas(rows, header)
    _check_names(rows, header)
    sheets: dict[str, Sheet] = {}
    for where, row in rows:
        name = row.get("session", "")
        sheet = sheets.setdefault(name, Sheet(name=name))
        if folded_code(row.get("status", "")) not in ("retracted", "deleted"):
            sheet.add(_mark(row, header, where), row.get("tier") or None)
    return list(sheets.values()) or [Sheet()]


def _rows(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield f"{path}, line {line}", [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line}: it is not CSV ({error}); check its quotes") from None


def _header(path: Path, text: str) -> _Header:
    """The row, and the delimiter, that give the most columns with known names."""
    candidates = [
        _Header(delimiter, row, cells, *_columns(cells))
        for delimiter in ",;\t"
        for row, (_, cells) in enumerate(islice(_rows(path, text, delimiter, strict=False), _TITLE_ROWS))
    ]
    if not (usable := [each for each in candidates if "start" in each.columns]):
        raise InputError(f"{path}: no column is called start or time; add a header such as start,end,speaker")
    return max(usable, key=lambda each: len(each.columns))


def _columns(cells: list[str]) -> tuple[dict[str, int], set[str]]:
    """Begin Time (ms), startTime and start_s all name the start."""
    split = [re.findall(r"[^\W_]+", folded_code(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell))) for cell in cells]
    names = [
        _NAME_ENDING.sub("", " ".join(word for word in words if word not in _SECONDS | _MILLISECONDS))
        for words in split
    ]
    columns = {}
    for column, known in _NAMES.items():
        if name := next((name for name in known if name in names), None):
            columns[column] = names.index(name)
    units = {column: set(split[index]) for column, index in columns.items()}
    return columns, {
        column for column, words in units.items() if words & _MILLISECONDS and not words & _SECONDS
    }


def _fields(cells: list[str], header: _Header, where: str) -> dict[str, str]:
    needed = max(index for column, index in header.columns.items() if column in (*_TIMES, "tier"))
    if len(cells) <= needed or any(cells[len(header.cells) :]):
        raise InputError(
            f"{where}: it has {len(cells)} cells and the header has {len(header.cells)}; "
            f"complete the row, and quote any cell that holds {header.delimiter!r}"
        )
    return {column: cells[index] for column, index in header.columns.items() if index < len(cells)}


def _check_commas(rows: list[tuple[str, dict[str, str]]], header: _Header) -> None:
    """1,234 may be a thousand seconds or one, unless the rest of the file shows that its comma is decimal."""
    times = [(where, row[column]) for where, row in rows for column in _TIMES if column in row]
    commas = [(where, time) for where, time in times if "," in time]
    if not commas:
        return
    points = any("." in time for _, time in times)
    shown = not all(_MAYBE_THOUSANDS.fullmatch(time) for _, time in commas)
    if points or not (shown or (header.delimiter == ";" and not header.in_ms)):
        where, time = commas[0]
        raise InputError(
            f"{where}: the comma in {time[:40]!r} may or may not be a decimal mark; "
            "write every time with a decimal point and no thousands separator"
        )


def _check_names(rows: list[tuple[str, dict[str, str]]], header: _Header) -> None:
    """A cell that is left blank may mean "as above", and a kind that is misspelt would pass for an answer."""
    for column in ("session", "tier"):
        blank = [where for where, row in rows if not row.get(column)]
        if 0 < len(blank) < len(rows):
            name = header.cells[header.columns[column]]
            raise InputError(f"{blank[0]}: its {name[:40]!r} is empty; fill that in on every row")
    if any(kind_of(row.get("kind", "")) for _, row in rows) and "tier" not in header.columns:
        for where, row in rows:
            if (kind := row.get("kind")) and not kind_of(kind):
                raise InputError(f"{where}: {kind[:40]!r} is no kind of label; write answer or initiative")


def _mark(row: dict[str, str], header: _Header, where: str) -> Mark:
    def time(column: str) -> float:
        return seconds(row[column], where) / (
            1000 if column in header.in_ms and ":" not in row[column] else 1
        )

    start = time("start")
    end = time("end") if row.get("end") else start + (time("duration") if row.get("duration") else 0)
    kind = row.get("kind", "")
    return Mark(start, end, kind if kind_of(kind) else row.get("text", ""), where)
