"""What every reader of a label file gives, and the checks that they share."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from msgspec import Struct

from robot_tt.errors import InputError
from robot_tt.sessions.imports.spans import rounded

LONGEST_S = 24 * 3600
LARGEST_BYTES = 64 << 20
_OVERRUN_S = 0.5

_TIME = re.compile(
    r"([+-]?)(?:(?:(\d{1,3}):)?(\d{1,4}):(?=[0-5]?\d(?!\d)))?((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)"
)


class Mark(Struct):
    """An interval or a point. `where` is its place in its file, for errors."""

    start: float
    end: float
    text: str
    where: str


Tiers = dict[str, list[Mark]]


def seconds(text: str, where: str) -> float:
    """From seconds, m:ss or h:mm:ss, with a decimal point or comma."""
    if not (match := _TIME.fullmatch(text.strip().lower().replace(",", "."))):
        raise InputError(f"{where}: {text[:40]!r} is not a time; give seconds, or h:mm:ss.mmm")
    sign, hours, minutes, rest = match.groups("0")
    t = 3600 * int(hours) + 60 * int(minutes) + float(rest)
    return -t if sign == "-" else t


def mark(start: float, end: float, text: str, where: str) -> Mark:
    start, end = rounded(start) + 0.0, rounded(end) + 0.0  # so that -0.0 is 0.0
    if start < 0:
        raise InputError(f"{where}: it starts at {start:g} s, before the recording; correct the time")
    if end < start:
        raise InputError(f"{where}: it ends at {end:g} s, before its start at {start:g} s; correct the times")
    if not end <= LONGEST_S:
        raise InputError(f"{where}: {end:g} s is past {LONGEST_S // 3600} hours; give the times in seconds")
    return Mark(start, end, " ".join(text.split()), where)


def check_within(marks: Iterable[Mark], duration: float) -> None:
    """Annotation tools round the end of a recording, so an interval may run a little over."""
    for each in marks:
        if each.start > duration or each.end > duration + _OVERRUN_S:
            raise InputError(
                f"{each.where}: {each.end:g} s is past the end of the audio at {duration:g} s; "
                "give the whole recording, or correct the time"
            )


def read_text(path: Path, encoding: str | None = None) -> str:
    """UTF-8, unless the file is marked as UTF-16 or `encoding` is given. Lines end in a line feed."""
    data = _read(path)
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if marked else encoding or "utf-8")
    except UnicodeError as error:
        raise InputError(
            f"{path}: cannot read it as text ({error}); save it as UTF-8, or give --encoding"
        ) from None
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def read_xml(path: Path) -> ElementTree.Element:
    data = _read(path)
    try:
        return ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: its XML is damaged ({error}); restore it, or save it again") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}); check the path") from None
    if len(data) > LARGEST_BYTES:
        raise InputError(
            f"{path}: it is over {LARGEST_BYTES >> 20} MB; give a label file, or cut it into parts"
        )
    return data
