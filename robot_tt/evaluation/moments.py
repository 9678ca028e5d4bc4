"""A model's worst moments, and what was said and heard around each."""

import heapq
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import soundfile

from robot_tt.clock import SAMPLE_RATE, to_samples
from robot_tt.evaluation.matching import decided
from robot_tt.evaluation.material import HORIZON_S, Material, Pause, Stretch
from robot_tt.evaluation.trial import Trial
from robot_tt.sessions.agreement import TOLERANCE_S
from robot_tt.sessions.session import Session

_EACH_KIND = 3
_BEFORE_S, _AFTER_S = 4.0, HORIZON_S + 0.5
_BEEP = 0.25 * np.hanning(1280) * np.sin(2 * np.pi * 880 * np.arange(1280) / SAMPLE_RATE)


class Moment(NamedTuple):
    material: Material
    pause: Pause
    trigger: float | None
    caption: str

    @property
    def window(self) -> Stretch:
        start = max(0.0, self.pause.start - _BEFORE_S)
        return start, start + _BEFORE_S + _AFTER_S


def worst(trials: Sequence[Trial]) -> dict[str, list[Moment]]:
    """The hastiest cut-ins, the misses where an answer was most clearly due, and the largest errors."""
    cut_ins, misses, errors = [], [], []
    for trial in trials:
        for pause, decision in decided([trial]):
            trigger, reference = decision.trigger, pause.reference
            where = trial.material, pause, trigger
            if trigger is not None and pause.inside_turn:
                wait = trigger - pause.start
                caption = f"Triggered {wait:.2f} s into a pause of {pause.end - pause.start:.2f} s"
                cut_ins.append((wait, Moment(*where, caption)))
            elif trigger is None and reference is not None:
                # The longer it had, the less excuse. One that was owed comes before any that was not.
                silence = min(pause.end - pause.start, HORIZON_S)
                caption = "No trigger" + ", though an answer was owed" * bool(pause.owed)
                misses.append((-silence - HORIZON_S * bool(pause.owed), Moment(*where, caption)))
            elif trigger is not None and reference is not None:
                size = round(abs(trigger - reference), 6)
                if size > TOLERANCE_S:
                    caption = f"{size:.2f} s {'late' if trigger > reference else 'early'}"
                    errors.append((-size, Moment(*where, caption)))
    return {
        kind: [moment for _, moment in heapq.nsmallest(_EACH_KIND, ranked, key=lambda each: each[0])]
        for kind, ranked in (("Cut-ins", cut_ins), ("Misses", misses), ("Largest errors", errors))
    }


def voices(moment: Moment, session: Session) -> list[tuple[str, list[Stretch]]]:
    """Who spoke when in the window. The last is the robot, as it was recorded."""
    start, end = moment.window
    line = session.timeline
    everyone = [
        *((person.name, line.speech[person.name]) for person in session.present),
        ("robot", line.robot),
    ]
    return [
        (name, [(span.start, span.end) for span in spans if span.start < end and span.end > start])
        for name, spans in everyone
    ]


def last_words(moment: Moment, session: Session) -> str:
    """Those that led to the pause, where the session has words."""
    start, end = moment.window[0], min(moment.pause.start + TOLERANCE_S, moment.pause.end)
    said = sorted(word for words in session.cues.words.values() for word in words if start <= word[0] <= end)
    return " ".join(text for _, text in said)


def clip(moment: Moment, session: Session) -> bytes:
    """As MP3, which every browser plays, with a beep at the trigger."""
    start, end = map(to_samples, moment.window)
    # A recorded robot is in the microphones already, and its own track is earlier than it was heard.
    tracks = session.audio(start, end)[:, : None if session.header.imported else -1]
    sound = np.zeros(end - start)
    sound[: len(tracks)] = tracks.sum(axis=1)
    sound *= 0.7 / max(np.abs(sound).max(), 1000)
    if moment.trigger is not None:
        under = sound[max(0, to_samples(moment.trigger) - start) :][: len(_BEEP)]
        under += _BEEP[: len(under)]
    file = io.BytesIO()
    soundfile.write(file, sound, SAMPLE_RATE, format="MP3")
    return file.getvalue()
