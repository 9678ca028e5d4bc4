"""The robot's answers in a take: how soon each came after the person's speech, and whether it was right."""

import bisect
from pathlib import Path
from typing import Literal

from msgspec import Struct

from robot_tt import protocol
from robot_tt.errors import InputError
from robot_tt.sessions import marks
from robot_tt.sessions.labels import voicings
from robot_tt.sessions.session import Session
from robot_tt.sessions.timeline import Timeline

# After a shorter pause, the same utterance goes on.
_PAUSE_S = 0.4
_FRAME_SLACK_S = 0.1


class Answer(Struct):
    """Trigger `id` came at `t`, and the robot was heard from `onset`. `delay_s` is that less `speech_end`.

    An answer is `wrong` if the operator says so. Until they say anything, it is wrong if it was `cut_off`
    because later speech contradicted its phrase.
    """

    id: int
    t: float
    cause: protocol.Cause
    speaker: str | None
    phrase: str | None
    text: str | None
    speech_end: float | None
    onset: float
    onset_source: Literal["microphones", "estimated"]
    delay_s: float | None
    cut_off: bool
    wrong: bool


def answers(session: Session) -> list[Answer]:
    """Every trigger that followed someone's turn, was no initiative, and made the robot speak."""
    entries = session.entries
    voiced = voicings(entries)
    cut_off = {
        each.id for each in entries if isinstance(each, protocol.Cancel) and each.reason == "contradicted"
    }
    verdicts = {each.id: each.wrong for each in entries if isinstance(each, protocol.Verdict)}
    verdicts |= session.marks.wrong
    found = []
    for each in entries:
        if not isinstance(each, protocol.Trigger) or each.initiative:
            continue
        if each.id in voiced and each.turn_start is not None:
            voicing = voiced[each.id]
            speaker, end = _speech(session.timeline, each.turn_start, voicing.onset, session.duration)
            found.append(
                Answer(
                    each.id,
                    each.t,
                    each.cause,
                    speaker,
                    each.phrase,
                    voicing.text,
                    end,
                    voicing.onset,
                    "microphones" if voicing.source == "microphones" else "estimated",
                    None if end is None else round(voicing.onset - end, 4),
                    each.id in cut_off,
                    verdicts.get(each.id, each.id in cut_off),
                )
            )
    return found


def judge(folder: Path, id: int | None, wrong: bool | None) -> None:
    """Give a verdict on answer `id`, or on the last. A `wrong` of None reverses the one that stands."""
    given = [each for each in answers(Session(folder)) if id in (None, each.id)]
    if not given:
        raise InputError(f"{folder.name} has no such answer: `robot-tt sessions show` lists its answers")
    answer = given[-1]
    marks.change(
        folder, lambda marked: marked.wrong.update({answer.id: not answer.wrong if wrong is None else wrong})
    )


def _speech(
    line: Timeline, turn_start: float, onset: float, duration: float
) -> tuple[str | None, float | None]:
    """Who began this turn, and when they really stopped: perhaps long after the robot's `onset`.

    The trigger's addressee will not do, as the operator can choose it.
    """
    began = []
    for name, spans in line.speech.items():
        after = bisect.bisect_left(spans, turn_start, key=lambda span: span.start)
        began += [(abs(span.start - turn_start), name) for span in spans[max(0, after - 1) : after + 1]]
    if not began or min(began)[0] > _FRAME_SLACK_S:
        return None, None
    speaker, end = min(began)[1], turn_start
    spans = line.speech[speaker]
    index = bisect.bisect_right(spans, end, key=lambda span: span.end)
    while index < len(spans) and spans[index].start < max(onset, end + _PAUSE_S):
        end, index = spans[index].end, index + 1
    lost = any(span.start - _PAUSE_S <= end <= span.end for span in line.lost[speaker])
    return speaker, None if lost or end >= duration else end
