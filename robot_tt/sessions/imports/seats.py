"""The seat task: one seat of a meeting is the robot, and the others are the participants."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from robot_tt.protocol import Kind
from robot_tt.sessions.format import Cues
from robot_tt.sessions.imports.nxt import Word
from robot_tt.sessions.imports.spans import SHORTEST_PAUSE_S, begun_by, joined, rounded
from robot_tt.sessions.imports.spurts import Spurt
from robot_tt.sessions.timeline import Span

_IGNORED_ACTS = ("bck", "fra", "oth")
_WITHIN_S = 3.0
_JUST_STOPPED_S, _BRIEF_S = 0.3, 1.0


class Task(Struct):
    speech: dict[str, list[Span]]
    robot: list[Span]
    labels: list[tuple[float, Kind]]
    cues: Cues


def task(seat: str, spurts: dict[str, list[Spurt]], focus: dict[str, list[Span]], duration: float) -> Task:
    others = {name: own for name, own in spurts.items() if name != seat}
    speech = {name: [Span(spurt.start, spurt.end) for spurt in own] for name, own in others.items()}
    robot = joined((span for spurt in spurts[seat] for span in _kept(spurt)), SHORTEST_PAUSE_S)
    cues = Cues(
        words={name: [word for spurt in own for word in spurt.said()] for name, own in others.items()},
        facing={name: _facing(focus[name], seat) for name in others if focus[name]},
    )
    owing = {spurt.end for own in others.values() for spurt in own if _obliges(spurt, seat)}
    talk = joined(span for spans in speech.values() for span in spans)
    resumes = [*(span.start for span in talk), duration]
    cues.skipped += [(0.0, resumes[0])] * (resumes[0] > 0)
    labels: list[tuple[float, Kind]] = []
    for before, end in zip(talk, resumes[1:], strict=True):
        start = before.end
        if end <= start:
            continue
        index = begun_by(start, robot)
        if index and _holds_floor(robot[index - 1], before):
            cues.skipped.append((start, end))
            continue
        cues.owed.append((start, start in owing))
        if index < len(robot) and (onset := robot[index].start) < end and rounded(onset - start) <= _WITHIN_S:
            labels.append((onset, "answer" if start in owing else "initiative"))
    return Task(speech, robot, labels, cues)


def _holds_floor(robot: Span, talk: Span) -> bool:
    """As the others' `talk` ends, the seat is speaking, or has only drawn breath at their brief word."""
    quiet_s = rounded(talk.end - robot.end)
    return quiet_s < 0 or (quiet_s < _JUST_STOPPED_S and rounded(talk.end - talk.start) < _BRIEF_S)


def _ignored(word: Word | None) -> bool:
    return word is not None and word.act is not None and word.act.kind in _IGNORED_ACTS


def _kept(spurt: Spurt) -> Iterator[Span]:
    """Word by word, so that "yeah, but we could" begins at "but" if "yeah" is a backchannel."""
    if not spurt.words and not _ignored(spurt.under):
        yield Span(spurt.start, spurt.end)
    start = spurt.start
    for word, (end, _) in zip(spurt.words, spurt.said(), strict=True):
        if end > start and not _ignored(word):
            yield Span(start, end)
        start = end


def _obliges(spurt: Spurt, seat: str) -> bool:
    act = spurt.words[-1].act if spurt.words else None
    return act is not None and (
        seat in act.answered_by or (act.kind.startswith("el.") and seat in act.addressees)
    )


def _facing(looks: Sequence[Span], seat: str) -> list[tuple[float, float | None]]:
    shares: dict[float, float | None] = {0.0: None}
    for look, following in zip(looks, [*looks[1:], None], strict=True):
        shares[look.start] = float(look.text == seat)
        if following is None or look.end < following.start:
            shares[look.end] = None
    steps = sorted(shares.items(), key=lambda step: step[0])
    return [step for index, step in enumerate(steps) if not index or step[1] != steps[index - 1][1]]
