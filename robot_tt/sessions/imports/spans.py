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
    runs: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, span.end)):
        if runs and (span.start <= runs[-1].end or rounded(span.start - runs[-1].end) < gap_s):
            last = runs[-1]
            last.end, last.text = max(last.end, span.end), f"{last.text} {span.text}".strip()
        else:
            runs.append(Span(span.start, span.end, span.text))
    return runs


def begun_by(t: float, spans: Sequence[Span]) -> int:
    """How many of these joined spans start at or before `t`."""
    return bisect.bisect_right(spans, t, key=lambda span: span.start)
