"""Which of a file's tiers are the robot's, which are people's, and what the robot's marks mean."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from robot_tt.errors import InputError
from robot_tt.protocol import Kind
from robot_tt.sessions.imports.spans import joined, rounded
from robot_tt.sessions.imports.tiers import OUR_SPEECH, Mark, Tiers, check, folded, kind_of
from robot_tt.sessions.timeline import Span

# What Praat and forced aligners write in a pause.
_SILENCES = {"sil", "<sil>", "silb", "sile", "sp", "pau", "silent", "<p:>", "<eps>"}
_MOST_LISTED = 30


class Person(Struct):
    """`channel` counts from 1, if it was given. `by_model` speech was exported from a recorded session."""

    name: str
    marks: list[Mark]
    channel: int | None
    by_model: bool


class Cast:
    def __init__(self, source: Path | str, tiers: Tiers) -> None:
        self._source, self._tiers = source, tiers
        self._taken: set[int] = set()

    def marks(self, wanted: str) -> tuple[str, list[Mark]]:
        """The tier of that name, or else the marks with that text, in order of time."""
        key = folded(wanted)
        names = [name for name in self._tiers if name == wanted]
        names = names or [name for name in self._tiers if folded(name) == key]
        if len(names) > 1:
            raise self.error(f"{wanted!r} could be {' or '.join(map(repr, names))}; write it exactly")
        if names:
            found = [mark for mark in self._tiers[names[0]] if mark.text.lower() not in _SILENCES]
        else:
            found = [mark for tier in self._tiers.values() for mark in tier if folded(mark.text) == key]
        if not found:
            raise self.error(
                f"the tier {names[0]!r} is empty; choose another"
                if names
                else f"no tier, speaker or label is called {wanted!r}"
            )
        if self._taken.intersection(map(id, found)):
            raise self.error(f"{wanted!r} is given twice; give the robot and each person a tier of their own")
        self._taken.update(map(id, found))
        check(found)
        return names[0] if names else wanted, sorted(found, key=lambda mark: mark.start)

    def person(self, given: str) -> Person:
        """From TIER or TIER=CHANNEL."""
        tier, equals, channel = given.rpartition("=")
        numbered = (
            bool(equals) and channel.strip().isdecimal() and len(channel) < 9 and given not in self._tiers
        )
        name, marks = self.marks(tier if numbered else given)
        if all(mark.start == mark.end for mark in marks):
            raise self.error(f"{name!r} holds only points; give a tier of intervals for a person's speech")
        ours = OUR_SPEECH.fullmatch(name)
        by_model = ours is not None and ours[1] == "automatic"
        return Person(ours[2] if ours else name, marks, int(channel) if numbered else None, by_model)

    def speakers(self, all_are_speech: bool) -> list[str]:
        """The tiers not yet taken that are known to be people's speech."""
        return [
            name
            for name, marks in self._tiers.items()
            if marks and id(marks[0]) not in self._taken and (all_are_speech or OUR_SPEECH.fullmatch(name))
        ]

    def error(self, cause: str) -> InputError:
        listed = [f"{name[:60]!r} ({len(marks)})" for name, marks in self._tiers.items()]
        shown = ", ".join(listed[:_MOST_LISTED]) + ", and more" * (len(listed) > _MOST_LISTED)
        return InputError(f"{self._source}: {cause}. Its tiers are {shown}")


def spans_of(marks: Sequence[Mark], duration: float) -> list[Span]:
    return [Span(mark.start, min(mark.end, duration), mark.text) for mark in marks]


def audible(marks: Sequence[Mark], duration: float) -> list[Span]:
    """The robot's speech, where it makes no labels."""
    return _worded(joined(spans_of(marks, duration)))


def presses(marks: Sequence[Mark]) -> list[tuple[float, Kind]]:
    return [(mark.start, kind_of(mark.text) or "answer") for mark in marks]


def utterances(
    marks: Sequence[Mark], gap_s: float, duration: float
) -> tuple[list[Span], list[tuple[float, Kind]]]:
    """The robot's speech, and a label at each start of it.

    Words or phones are joined. Points are not, nor is a tier in which each text is a label's kind.
    """
    kinds = dict(reversed(presses(marks)))
    spans = spans_of(marks, duration)
    if all(kind_of(mark.text) or mark.start == mark.end for mark in marks):
        spans = list({span.start: span for span in spans}.values())
        for span, following in pairwise(spans):
            span.end = min(span.end, following.start)
    else:
        spans = joined(spans, rounded(gap_s))
    return _worded(spans), [(span.start, kinds[span.start]) for span in spans]


def _worded(spans: list[Span]) -> list[Span]:
    """A label's kind, or the filler of an export, is not what the robot said."""
    return [
        Span(each.start, each.end) if kind_of(each.text) or each.text == "speech" else each for each in spans
    ]
