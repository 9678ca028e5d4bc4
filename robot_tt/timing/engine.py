"""Frames in, events out. All of the engine's state is plain data, so `copy.deepcopy` forks it."""

import copy
import math
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE, to_seconds
from robot_tt.features.frontend import Frames, FrontEnd
from robot_tt.features.phones import Recogniser
from robot_tt.protocol import Telemetry
from robot_tt.timing.diction import Diction, Spoken, listen
from robot_tt.timing.equations import THRESHOLD, silence_of
from robot_tt.timing.expectation import Expectation
from robot_tt.timing.floor import Floor
from robot_tt.timing.graph import Arrays
from robot_tt.timing.model import LAST_WORDS, Model
from robot_tt.timing.offers import Outbox
from robot_tt.timing.settings import TimingSettings
from robot_tt.timing.stray import StrayVoice
from robot_tt.timing.talker import EVIDENCE, EVIDENCE_IN_ECHO, EVIDENCE_NEAR_ROBOT, Talker
from robot_tt.timing.wording import Wording

if TYPE_CHECKING:
    from robot_tt.timing.anticipation import Anticipation

# A trigger waits out a frame with less silence than this, since speech may be just beginning.
SURELY_SILENT = 0.75
_QUIETEST_POWER = 1e-10


class Evidence(NamedTuple):
    """For one frame: u, the model's outputs, and whether the floor was free for a trigger."""

    silence: float
    alpha: float
    obligation: float
    willing: float
    free: bool


class Engine:
    """`start_delay_s` is the robot's, from a trigger to its sound."""

    def __init__(
        self, names: Sequence[str], model: Model, settings: TimingSettings, start_delay_s: float = 0.0
    ) -> None:
        self.model = model
        self.outbox = Outbox()
        self.talkers = [Talker(name) for name in names]
        self.floor = Floor(self.talkers, self.outbox, settings)
        self.anticipation: Anticipation | None = None
        self._recogniser, self._language = model.recogniser, "en"
        self._by_ear = False
        self._patience, self.start_delay_s = settings.patience, start_delay_s
        self.forget()

    def anticipate(self, anticipation: "Anticipation", recogniser: Recogniser | None) -> None:
        """Listen for phrases too. With no `recogniser`, only in the transcripts that are `read`."""
        self.anticipation, self._language = anticipation, anticipation.phrases.language
        self._recogniser, self._by_ear = self._recogniser or recogniser, recogniser is not None
        self.forget()

    def forget(self) -> None:
        """Go on as a new engine would, but for the clock, the ids and the robot's speech."""
        self.floor.forget()
        self.expectation = Expectation(self.model.settings, self._patience, self.start_delay_s)
        self._stray = StrayVoice(len(self.talkers))
        self._stream = self.model.stream(len(self.talkers))
        recogniser = self._recogniser
        self._dictions = (
            [Diction(recogniser, self.model.wording, self._language) for _ in self.talkers]
            if recogniser
            else []
        )
        self._wording: Wording | None = None
        if self.anticipation:
            self.anticipation.forget()

    def warm_up(self) -> None:
        """A graph's first run is slow, so spend it on a copy."""
        twin, people = copy.deepcopy(self), len(self.talkers)
        for count in 2, 1:
            silence = np.zeros((count * FRAME_SAMPLES, people + 1), np.float32)
            if frames := FrontEnd(people, SAMPLE_RATE).push(silence, set(), {}, False):
                twin.step(frames)
        for diction in twin._dictions[:1]:
            diction.step(np.zeros(FRAME_SAMPLES, np.float32), [1], [0], [0])

    def read(self, who: int, text: str, final: bool) -> None:
        """A transcript of this person's latest utterance."""
        self._wording = self._wording or Wording(len(self.talkers))
        self._wording.read(who, text, final)
        if self.anticipation:
            self.anticipation.read(self.talkers[who].name, text, final, self.outbox.now)

    def step(
        self,
        frames: Frames,
        on_frame: Callable[[Telemetry], None] | None = None,
        trace: list[Evidence] | None = None,
    ) -> None:
        """Events go to `outbox`. What each frame's decision rested on is added to `trace`."""
        outputs, spoken = self._run_model(frames)
        log_probs = (
            zip(*(each.log_probs for each in spoken), strict=True)
            if spoken and self._by_ear
            else repeat(None)
        )
        floor = outputs["floor"][0]
        if spoken and self.model.wording:
            floor = floor * ~np.array([each.murmured for each in spoken])
        by_person = (outputs["speech"][0], floor, frames.present, frames.cut_off, frames.power)
        by_frame = zip(*(values.T.tolist() for values in by_person), strict=True)
        alphas, obligations = outputs["alpha"][0].tolist(), outputs["obligation"][0].tolist()
        willing = outputs["willing"][0].tolist() if "willing" in outputs else repeat(1.0)
        judgements = zip(alphas, obligations, willing, strict=False)
        for heard, judged, robot, echoing, voiced in zip(
            by_frame,
            judgements,
            frames.robot.tolist(),
            frames.echoing,
            frames.voiced or repeat(None),
            strict=False,
        ):
            speech, takes_floor, present, cut_off, power = heard
            self.outbox.now += 1
            if robot[0] and not self.floor.robot_speaking:
                self.floor.robot_started()
            elif not robot[0]:
                self.floor.robot_ended()
            if (any(cut_off) or not all(present)) and any(
                t.speaking and (cut or not here)
                for t, here, cut in zip(self.talkers, present, cut_off, strict=True)
            ):
                self._stray.speaker_lost(self.outbox.now)
            if frames.audio is not None:
                speech = self._stray.screen(self.outbox.now, speech, power)
            needed = EVIDENCE_IN_ECHO if echoing else EVIDENCE_NEAR_ROBOT if any(robot) else EVIDENCE
            self._hear(speech, takes_floor, present, cut_off, needed)
            silence = self._silence(speech) if voiced is None else float(not voiced)
            self.expectation.step(silence, *judged)
            if not self.floor.answerable:
                self.expectation.reset()
            guess = (
                self.anticipation.step(self.outbox.now, next(log_probs), self.floor)
                if self.anticipation
                else None
            )
            self.floor.decide(self.expectation, silence < SURELY_SILENT, guess)
            if trace is not None:
                trace.append(Evidence(silence, *judged, self.floor.free))
            if on_frame:
                on_frame(self._telemetry(speech, power))

    def _run_model(self, frames: Frames) -> tuple[Arrays, list[Spoken]]:
        known = frames.inputs()
        if self._wording and frames.words is None:
            people, count = frames.present.shape
            known["words"] = np.broadcast_to(self._wording.rows[:, None], (1, people, count, LAST_WORDS))
        known |= self._stream.hear(known)
        if spoken := listen(self._dictions, frames, known):
            known["phones"] = np.array([[each.hidden for each in spoken]])
            known["endings"] = np.array([[each.endings for each in spoken]])
        return known | self._stream.judge(known), spoken

    def _hear(
        self,
        speech: list[float],
        takes_floor: list[float],
        present: list[float],
        cut_off: list[bool],
        needed: float,
    ) -> None:
        now, floor = self.outbox.now, self.floor
        # When two microphones share one voice and neither is sure of it, it goes to the likelier.
        likeliest = speech.index(max(speech))
        for who, talker in enumerate(self.talkers):
            probability = min(1, sum(speech)) if who == likeliest else speech[who]
            if talker.hear(now, probability, bool(present[who]), cut_off[who], needed):
                if talker.speaking and self.anticipation:
                    self.anticipation.speech_starts(talker, floor)
                (floor.speech_started if talker.speaking else floor.speech_ended)(talker)
            if talker.speaking and floor.robot_speaking:
                floor.may_barge_in(talker, takes_floor[who] > self.model.settings.floor_threshold)

    def _silence(self, speech: list[float]) -> float:
        now, heard = self.outbox.now, zip(speech, self.talkers, strict=True)
        return silence_of(
            sum([p for p, each in heard if p and not (each.lost or each.never_quiet(now))], 0.0)
        )

    def _telemetry(self, speech: list[float], power: list[float]) -> Telemetry:
        names, state = [talker.name for talker in self.talkers], self.expectation
        return Telemetry(
            to_seconds(self.outbox.now),
            round(state.u, 4),
            round(state.alpha, 4),
            round(state.y, 4),
            THRESHOLD,
            round(state.obligation, 3),
            {name: round(value, 3) for name, value in zip(names, speech, strict=True)},
            {
                name: round(10 * math.log10(max(value, _QUIETEST_POWER)), 1)
                for name, value in zip(names, power, strict=True)
            },
            round(state.eta_s, 2) if state.rising and self.floor.answerable and state.wanted else None,
            self.anticipation.beliefs() if self.anticipation else {},
        )
