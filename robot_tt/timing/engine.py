"""Frames in, events out. All of the engine's state is plain data, so `copy.deepcopy` forks it."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from robot_tt.clock import to_seconds
from robot_tt.features.frontend import Frames
from robot_tt.protocol import Telemetry
from robot_tt.timing.equations import THRESHOLD, silence_of
from robot_tt.timing.expectation import Expectation
from robot_tt.timing.floor import Floor
from robot_tt.timing.model import Model
from robot_tt.timing.offers import Outbox
from robot_tt.timing.settings import TimingSettings
from robot_tt.timing.stray import StrayVoice
from robot_tt.timing.talker import EVIDENCE, EVIDENCE_IN_ECHO, EVIDENCE_NEAR_ROBOT, Talker

# A trigger waits out a frame with less silence than this, since speech may be just beginning.
_SURELY_SILENT = 0.75
_QUIETEST_POWER = 1e-10


class Engine:
    def __init__(self, names: Sequence[str], model: Model, settings: TimingSettings) -> None:
        self.model = model
        self.outbox = Outbox()
        self.talkers = [Talker(name) for name in names]
        self.floor = Floor(self.talkers, self.outbox, settings)
        self._patience = settings.patience
        self.forget()

    def forget(self) -> None:
        """Go on as a new engine would, but for the clock, the ids and the robot's speech."""
        self.floor.forget()
        self.expectation = Expectation(self.model.settings, self._patience)
        self._stray = StrayVoice(len(self.talkers))
        self._memory = self.model.fresh_state(len(self.talkers))

    def step(self, frames: Frames, on_frame: Callable[[Telemetry], None] | None = None) -> None:
        """Events go to `outbox`."""
        inputs = {name: getattr(frames, name)[None] for name in ("audio", "present", "robot", "facing")}
        if np.count_nonzero(frames.cut_off):
            inputs["present"] = inputs["present"] * ~frames.cut_off
        outputs, self._memory = self.model.run(inputs, self._memory)
        by_person = (outputs["speech"][0], outputs["floor"][0], frames.present, frames.cut_off, frames.power)
        by_frame = zip(*(values.T.tolist() for values in by_person), strict=True)
        alphas, obligations = outputs["alpha"][0].tolist(), outputs["obligation"][0].tolist()
        for heard, alpha, obligation, robot, echoing in zip(
            by_frame, alphas, obligations, frames.robot.tolist(), frames.echoing, strict=True
        ):
            speech, takes_floor, present, cut_off, power = heard
            self.outbox.now += 1
            if robot[0] and not self.floor.robot_speaking:
                self.floor.robot_started()
            elif not robot[0]:
                self.floor.robot_ended()
            if any(
                t.speaking and (cut or not here)
                for t, here, cut in zip(self.talkers, present, cut_off, strict=True)
            ):
                self._stray.speaker_lost(self.outbox.now)
            speech = self._stray.screen(self.outbox.now, speech, power)
            needed = EVIDENCE_IN_ECHO if echoing else EVIDENCE_NEAR_ROBOT if any(robot) else EVIDENCE
            self._hear(speech, takes_floor, present, cut_off, needed)
            self._decide(speech, alpha, obligation)
            if on_frame:
                on_frame(self._telemetry(speech, power))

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
                (floor.speech_started if talker.speaking else floor.speech_ended)(talker)
            if talker.speaking and floor.robot_speaking:
                floor.may_barge_in(talker, takes_floor[who] > self.model.settings.floor_threshold)

    def _decide(self, speech: list[float], alpha: float, obligation: float) -> None:
        now, floor = self.outbox.now, self.floor
        counted = [
            p
            for p, talker in zip(speech, self.talkers, strict=True)
            if not (talker.lost or talker.never_quiet(now))
        ]
        silence = float(silence_of(np.array([counted]))[0])
        self.expectation.step(silence, alpha, obligation)
        if not floor.answerable:
            self.expectation.reset()
        floor.decide(self.expectation, doubtful=silence < _SURELY_SILENT)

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
            round(state.eta_s, 2) if state.rising and self.floor.answerable else None,
        )
