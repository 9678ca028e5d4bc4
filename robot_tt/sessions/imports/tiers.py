"""What every reader of a label file gives: tiers of marks."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, field

from robot_tt.errors import InputError
from robot_tt.protocol import Kind
from robot_tt.sessions.exports.naming import one_line
from robot_tt.sessions.imports.spans import rounded
from robot_tt.sessions.library import folded_code

LONGEST_S = 24 * 3600
LABELS = "labels"
OUR_SPEECH = re.compile(r"speech \((automatic|annotated)\): (.+)")

# Annotation tools round the end of a recording.
_OVERRUN_S = 0.5
_KINDS: dict[str, Kind] = {"answer": "answer", "initiative": "initiative"}


class Mark(Struct):
    """An interval or a point. `where` is its place in its file. A time that is unknown is NaN."""

    start: float
    end: float
    text: str
    where: str

    def __post_init__(self) -> None:
        self.start, self.end, self.text = rounded(self.start), rounded(self.end), tidy(self.text)


Tiers = dict[str, list[Mark]]


class Link(Struct):
    """An audio file that a label file names: where it may be, and its time when the labels' is 0."""

    places: list[Path]
    origin_s: float = 0.0


class Sheet(Struct):
    """The labels of one recording. It has a `name` if its file gives it one."""

    tiers: Tiers = field(default_factory=dict)
    name: str = ""
    links: list[Link] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)

    def add(self, mark: Mark, tier: str | None = None) -> None:
        """In a format without tiers the text names one: "robot", or "robot: hello".

        A name that is typed on every row is not always typed alike, so it takes its first spelling.
        """
        if tier is None:
            if not mark.text or kind_of(mark.text):
                tier = LABELS
            elif OUR_SPEECH.fullmatch(mark.text):
                tier, mark.text = mark.text, ""
            else:
                tier, mark.text = (*re.split(r": |：", mark.text, maxsplit=1), "")[:2]
        self.tiers.setdefault(self.spellings.setdefault(folded(tier), tidy(tier)), []).append(mark)

    def new_tier(self, name: str) -> list[Mark]:
        """Praat lets tiers share a name, so a repeat gains its number in the file."""
        name = tidy(name)
        return self.tiers.setdefault(f"{name} #{len(self.tiers) + 1}" if name in self.tiers else name, [])


def tidy(text: str) -> str:
    return " ".join(one_line(text).split())


def folded(name: str) -> str:
    """Without regard to case, width, spacing or a closing full stop."""
    return folded_code(tidy(name)).rstrip(".:。")


def kind_of(text: str) -> Kind | None:
    return _KINDS.get(folded(text).removesuffix(" (no onset)"))


def check(marks: Iterable[Mark], audio_s: float = math.inf) -> None:
    """Only the marks that are used are checked, so that a fault in another tier does no harm."""
    for mark in marks:
        if math.isnan(mark.start + mark.end):
            fault = "it is not aligned with the recording; give it a start and an end"
        elif mark.start < 0:
            fault = f"it starts at {mark.start:g} s, before the recording; correct the time"
        elif mark.end < mark.start:
            fault = f"it ends at {mark.end:g} s, before its start at {mark.start:g} s; correct the times"
        elif mark.start > audio_s or mark.end > audio_s + _OVERRUN_S:
            fault = (
                f"{mark.end:g} s is past the end of the audio at {audio_s:g} s; "
                "give the whole recording, or correct the time"
            )
        elif mark.end > LONGEST_S:
            fault = (
                f"{mark.end:g} s is past {LONGEST_S // 3600} hours; count seconds from the recording's start"
            )
        else:
            continue
        raise InputError(f"{mark.where}: {fault}")
