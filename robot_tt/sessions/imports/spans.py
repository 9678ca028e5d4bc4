"""Stretches of time, as importers join and search them."""

import bisect
from collections.abc import Iterable, Sequence

from robot_tt.sessions.timeline import Span

SHORTEST_PAUSE_S = 0.2
# A session without audio goes on this long after its last speech, so that the last pause holds a decision.
TAIL_S = 3.0


def rounded(t: float) -> float:
    """Finer than a sample. Each time is rounded once, as it is read, so that equal times stay equal."""
    return round(t, 6)


def joined(spans: Iterable[Span], gap_s: float = 0.0) -> list[Span]:
    """In order, with those that touch or lie under `gap_s` apart made one."""
    runs: list[tuple[Span, list[str]]] = []
    for span in sorted(spans, key=lambda span: (span.start, span.end)):
        if not runs or (span.start > (end := runs[-1][0].end) and rounded(span.start - end) >= gap_s):
            runs.append((Span(span.start, span.end), []))
        run, texts = runs[-1]
        run.end = max(run.end, span.end)
        texts.append(span.text)
    return [Span(run.start, run.end, " ".join(filter(None, texts))) for run, texts in runs]


def begun_by(t: float, spans: Sequence[Span]) -> int:
    """How many of these joined spans start at or before `t`."""
    return bisect.bisect_right(spans, t, key=lambda span: span.start)
