"""What one person is saying, as far as timing needs it: their phones, and how finished their turn is."""

from collections import deque
from typing import NamedTuple

import numpy as np

from robot_tt.clock import FRAME_SAMPLES, to_frames
from robot_tt.early.units import ENGLISH
from robot_tt.features.frontend import Frames
from robot_tt.features.phones import HIDDEN, Floats, Recogniser
from robot_tt.timing.graph import Arrays, Graph
from robot_tt.timing.model import ENDINGS
from robot_tt.timing.stream import Stream

_WAKES_ABOVE, _SPEAKS_ABOVE = 0.3, 0.5
# Speech is noticed late, so the frames before it are heard too, but only one more of them in each step.
_LEAD_FRAMES, _MOST_AT_ONCE = 4, 2
# Frames of quiet: until the sound of the ending is judged, and until the last phone has surely come.
_JUDGED_FRAMES, _RESTS_FRAMES = 3, 6
# A turn is new after this much quiet, or after others have said more than a backchannel in it.
_NEW_TURN_FRAMES, _OTHER_TURN_FRAMES = to_frames(3), to_frames(0.5)
_TUNE_SHARE = 0.6  # of its running mean, that a frame of speech replaces
# "Mm-hm", "uh-huh", "yeah" and うん have no other sounds than these; closed lips are heard as B or W.
_MURMURS = ("B", "W", "M", "N", "NG", "HH", "AH", "UH", "UW", "Y", "EH", "AE")
_ARTICULATED = np.array([phone not in _MURMURS for phone in ENGLISH], np.float32)
_WORDS_ABOVE = 0.6


class Spoken(NamedTuple):
    """For one person, by frame. `log_probs` has (steps, phones), or None where the recogniser rested.

    `endings` are the logits that the turn is over, by its tune, its sound and its words, and the probability
    that it has called the robot by name. Speech is `murmured` until it has some sound of a word.
    """

    log_probs: list[Floats | None]
    hidden: Floats
    endings: Floats
    murmured: list[bool]


class Diction:
    """The recogniser runs only around this person's own speech: never on bleed, and not at all in silence.

    It takes one frame at a time whatever the chunk, since its integer arithmetic would round differently.
    """

    def __init__(self, recogniser: Recogniser, wording: Graph | None, language: str) -> None:
        self._recogniser, self._sounds, self._language = recogniser, recogniser.stream(), language
        self._words = Stream(wording, 1, ["verdict"]) if wording else None
        self._unheard: deque[Floats] = deque(maxlen=_LEAD_FRAMES + 1)
        self._quiet_frames = self._unsure_frames = _NEW_TURN_FRAMES
        self._others_frames = self._articulated = 0.0
        self._begin()

    def step(self, audio: Floats, speech: list[float], tune: list[float], others: list[float]) -> Spoken:
        """`tune` is the hearing graph's opinion, from pitch and loudness, of how finished the speech is.

        `others` is 1 while anyone else speaks, the robot included.
        """
        hidden, endings = (np.zeros((len(speech), size), np.float32) for size in (HIDDEN, ENDINGS))
        spoken = Spoken([], hidden, endings, [])
        for at, probability in enumerate(speech):
            self._unheard.append(audio[None, at * FRAME_SAMPLES : (at + 1) * FRAME_SAMPLES])
            self._follow(probability, others[at])
            self.endings[0] += _TUNE_SHARE * probability**2 * (tune[at] - self.endings[0])
            steps = []
            if self._unsure_frames <= _RESTS_FRAMES:
                steps = [self._hear(hidden[at]) for _ in range(min(len(self._unheard), _MOST_AT_ONCE))]
            spoken.log_probs.append(np.concatenate(steps) if steps else None)
            endings[at] = self.endings
            spoken.murmured.append(self._articulated < _WORDS_ABOVE)
        return spoken

    def rest(self, frames: int) -> Spoken:
        """There is no sound, as when a pause goes on in imagined silence."""
        endings = np.tile(np.array(self.endings, np.float32), (frames, 1))
        return Spoken([None] * frames, np.zeros((frames, HIDDEN), np.float32), endings, [False] * frames)

    def _follow(self, speech: float, others: float) -> None:
        woken = speech > _WAKES_ABOVE and self._unsure_frames >= _RESTS_FRAMES
        self._articulated *= not woken
        if woken and (self._others_frames >= _OTHER_TURN_FRAMES or self._quiet_frames >= _NEW_TURN_FRAMES):
            self._begin()
        self._unsure_frames = 0 if speech > _WAKES_ABOVE else self._unsure_frames + 1
        self._quiet_frames = 0 if speech > _SPEAKS_ABOVE else self._quiet_frames + 1
        self._others_frames = self._others_frames + others if self._unsure_frames else 0

    def _begin(self) -> None:
        self._sounds.restart()
        if self._words:
            self._words.restart()
        self.endings = [0.0] * ENDINGS

    def _hear(self, hidden: Floats) -> Floats:
        heard = self._recogniser.step(self._sounds, self._unheard.popleft(), self._language)
        hidden[:] = heard.hidden[0, 0]
        if self._quiet_frames <= _JUDGED_FRAMES:
            self.endings[1] = heard.finished.item()
        self._articulated = max(self._articulated, float((heard.english @ _ARTICULATED).max()))
        if self._words:
            self.endings[2:] = self._words.run({"english": heard.english})["verdict"].tolist()
        return np.asarray(heard.log_probs[0])


def listen(dictions: list[Diction], frames: Frames, heard: Arrays) -> list[Spoken]:
    """What each person has said, given what the model has `heard`."""
    if frames.audio is None or not dictions:
        return [diction.rest(len(frames.robot)) for diction in dictions]
    speaking = heard["speech"][0] > _SPEAKS_ABOVE
    others = np.minimum(speaking.sum(0) - speaking + frames.robot[:, 0], 1).tolist()
    tunes = (heard["manner"][0, :, :, 0] if "manner" in heard else np.zeros_like(frames.present)).tolist()
    each = zip(dictions, frames.audio, heard["speech"][0].tolist(), tunes, others, strict=False)
    return [diction.step(*given) for diction, *given in each]
