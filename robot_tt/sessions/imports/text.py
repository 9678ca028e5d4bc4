"""Open a label file, and read the times that are written in it."""

import codecs
import math
import re
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

from robot_tt.errors import InputError

LARGEST_BYTES = 64 << 20

_CLOCK = r"(?:(?:(\d{1,3}):(?=[0-5]?\d:))?(\d{1,4}):(?=[0-5]?\d(?![\de])))?"
_TIME = re.compile(rf"([+-]?){_CLOCK}((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)")


def seconds(text: str, where: str) -> float:
    """From seconds, m:ss or h:mm:ss, with a decimal point or comma."""
    plain = unicodedata.normalize("NFKC", text).strip().lower().replace(",", ".").replace("\u2212", "-")
    match = _TIME.fullmatch(plain)
    if not match or math.isinf(float(match[4])):
        raise InputError(f"{where}: {text[:40]!r} is not a time; give seconds, or h:mm:ss.mmm")
    sign, hours, minutes, rest = match.groups("0")
    t = 3600 * int(hours) + 60 * int(minutes) + float(rest)
    return -t if sign == "-" and t else t


def read_text(path: Path, encoding: str) -> str:
    """In `encoding`, unless it is marked as UTF-16, as Praat's often are. Lines end in a line feed."""
    data = _read(path)
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if marked else encoding)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path}: cannot read it as text ({error}); save it as UTF-8, or name its --encoding"
        ) from None
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def read_xml(path: Path) -> ElementTree.Element:
    data = _read(path)
    try:
        return ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: cannot read it as XML ({error}); restore it, or save it again") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}); give a label file's path") from None
    if len(data) > LARGEST_BYTES:
        raise InputError(f"{path}: it is over {LARGEST_BYTES >> 20} MB; cut it into parts")
    return data
