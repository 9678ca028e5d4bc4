"""Praat's TextGrid, in its long text form."""

from collections.abc import Iterator, Sequence

from robot_tt.sessions.exports.subject import Files, Subject, text_file
from robot_tt.sessions.exports.tiers import ticks

_RATE = 1_000_000

_Row = tuple[int, int, str]


def files(subjects: Sequence[Subject]) -> Files:
    return [(f"{subject.name}.TextGrid", text_file(_lines(subject))) for subject in subjects]


def _lines(subject: Subject) -> Iterator[str]:
    tiers = [(tier, ticks(tier, _RATE)) for tier in subject.tiers]
    ends = [rows[-1][0] if tier.instants else rows[-1][1] for tier, rows in tiers if rows]
    last = max([round(subject.session.duration * _RATE), 1, *ends])  # Praat refuses a grid of no length
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n'
    yield f"xmin = 0\nxmax = {_seconds(last)}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:"
    for number, (tier, rows) in enumerate(tiers, 1):
        yield f"    item [{number}]:"
        yield f'        class = "{"TextTier" if tier.instants else "IntervalTier"}"'
        yield f"        name = {_quoted(tier.name)}\n        xmin = 0\n        xmax = {_seconds(last)}"
        yield from _points(rows) if tier.instants else _intervals(list(_with_gaps(rows, last)))


def _points(rows: list[_Row]) -> Iterator[str]:
    yield f"        points: size = {len(rows)}"
    for number, (t, _, text) in enumerate(rows, 1):
        yield f"        points [{number}]:"
        yield f"            number = {_seconds(t)}\n            mark = {_quoted(text)}"


def _intervals(rows: list[_Row]) -> Iterator[str]:
    yield f"        intervals: size = {len(rows)}"
    for number, (start, end, text) in enumerate(rows, 1):
        yield f"        intervals [{number}]:"
        yield f"            xmin = {_seconds(start)}\n            xmax = {_seconds(end)}"
        yield f"            text = {_quoted(text)}"


def _with_gaps(rows: list[_Row], last: int) -> Iterator[_Row]:
    at = 0
    for start, end, text in rows:
        if start > at:
            yield at, start, ""
        yield start, end, text
        at = end
    if last > at:
        yield at, last, ""


def _seconds(tick: int) -> str:
    """Never with an exponent, which some readers cannot parse."""
    return f"{tick / _RATE:.6f}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
