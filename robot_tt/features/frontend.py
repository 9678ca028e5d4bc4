"""Cut samples of any rate and chunk size into the engine's frames."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import FRAME_SAMPLES, to_frames
from robot_tt.features.echo import LONGEST_DELAY_FRAMES, EchoAligner, audible
from robot_tt.features.gaze import Gaze, Glance
from robot_tt.features.muting import MuteWatch
from robot_tt.features.resample import Resampler
from robot_tt.features.vad import HardVad

_VOICE_HOLDS_FRAMES = to_frames(0.6)
_PER_SAMPLE = np.float32(1 / FRAME_SAMPLES)


class Frames(NamedTuple):
    """T frames for P people. The first four are the graph's inputs, without their batch axis.

    A corpus with no audio gives `speech` in its place.
    """

    audio: NDArray[np.float32] | None  # (P + 1, 800 T): each person, then the aligned echo reference
    present: NDArray[np.float32]  # (P, T)
    robot: NDArray[np.float32]  # (T, 3): speaking; its echo is being searched for; audible with no reference
    facing: NDArray[np.float32]  # (P, T): -1 to 1, and 0 where unknown
    power: NDArray[np.float32]  # (P, T)
    cut_off: NDArray[np.bool_]  # (P, T): zeros that began abruptly
    echoing: list[bool]  # (T,): the robot's voice is reaching the microphones now
    voiced: list[bool] | None = None  # (T,): webrtcvad's decision, if the model goes by it
    speech: NDArray[np.float32] | None = None  # (P, T)
    words: NDArray[np.int64] | None = None  # (P, T, LAST_WORDS): see timing/words.py
    bottlenecks: NDArray[np.int8] | None = None  # (P, T, BOTTLENECK): of faces, and zeros where unseen

    def inputs(self) -> dict[str, NDArray[Any]]:
        """For a model."""
        names = ("audio", "present", "robot", "facing", "speech", "words", "bottlenecks")
        inputs = {name: value[None] for name in names if (value := getattr(self, name)) is not None}
        if np.count_nonzero(self.cut_off):
            inputs["present"] = inputs["present"] * ~self.cut_off
        return inputs


class FrontEnd:
    def __init__(self, people: int, rate: int, hard_vad: bool = False, bottlenecks: bool = False) -> None:
        self._people, self._hard_vad, self._bottlenecks = people, hard_vad, bottlenecks
        self._resampler = Resampler(rate, people + 1)
        self._samples = 0
        self._partial = np.zeros((0, people + 1), np.float32)
        self._partial_missing: set[int] = set()
        self._partial_robot = False
        self.forget()

    def forget(self) -> None:
        """Keep only the samples that are on their way to a frame."""
        self.echo = EchoAligner(self._people)
        self._vad = HardVad(self._people) if self._hard_vad else None
        self._mutes = [MuteWatch() for _ in range(self._people)]
        self._gaze = Gaze(self._people, self._bottlenecks)
        self._unreferenced_frames = 0

    def push(
        self,
        samples: NDArray[np.float32],
        missing: set[int],
        glances: Mapping[int, Glance],
        robot_speaking: bool | None,
    ) -> Frames | None:
        """`samples` is (n, P + 1), the robot's voice last. What is said of any sample holds for its frame.

        With `robot_speaking` None, the robot speaks while its voice has sound.
        """
        fresh = self._resampler.push(samples)
        if not len(fresh):
            return None
        first_frame = self._samples // FRAME_SAMPLES
        self._samples += len(fresh)
        self._gaze.add(glances, first_frame, self._samples // FRAME_SAMPLES)
        self._partial_missing |= missing
        self._partial_robot |= bool(robot_speaking)
        pending = np.concatenate([self._partial, fresh]) if len(self._partial) else fresh
        count = len(pending) // FRAME_SAMPLES
        self._partial = pending[count * FRAME_SAMPLES :].copy()
        if not count:
            return None

        audio = pending[: count * FRAME_SAMPLES].T.copy()
        by_frame = audio.reshape(self._people + 1, count, FRAME_SAMPLES)
        heard, voice = by_frame[:-1], by_frame[-1]
        power = np.add.reduce(heard * heard, 2) * _PER_SAMPLE
        facing, bottlenecks = self._gaze.frames(first_frame, count)
        frames = Frames(
            audio,
            np.zeros(power.shape, np.float32),
            np.zeros((count, 3), np.float32),
            facing,
            power,
            np.zeros(power.shape, bool),
            [],
            bottlenecks=bottlenecks,
        )
        for at, powers in enumerate(power.T.tolist()):
            for who, watch in enumerate(self._mutes):
                if who in self._partial_missing or self._is_copy(heard[:, at], powers, who):
                    heard[who, at] = 0
                else:
                    frames.present[who, at] = 1
                    frames.cut_off[who, at] = watch.cut_off(heard[who, at], powers[who])
            voice[at] = self.echo.align(voice[at], heard[:, at])
            frames.echoing.append(self.echo.active and audible(voice[at]))
            inferred = robot_speaking is None and self.echo.quiet_frames < _VOICE_HOLDS_FRAMES
            frames.robot[at] = self._robot_flags(self._partial_robot or inferred)
            self._partial_missing, self._partial_robot = set(missing), bool(robot_speaking)
        if not len(self._partial):
            self._partial_missing, self._partial_robot = set(), False
        return frames._replace(voiced=[*map(self._vad.voiced, heard.swapaxes(0, 1))]) if self._vad else frames

    def see(self, glances: Mapping[int, Glance], ahead: int) -> None:
        """Of the frame under way, or of the one `ahead` frames after it."""
        frame = self._samples // FRAME_SAMPLES + ahead
        self._gaze.add(glances, frame, frame + 1)

    def robot_ended(self) -> None:
        """Reported between pushes, so the frame under way must not start it again."""
        self._partial_robot = False

    @staticmethod
    def _is_copy(heard: NDArray[np.float32], powers: list[float], who: int) -> bool:
        """Mono saved as stereo is one person, not two."""
        first = powers.index(powers[who])
        return first < who and powers[who] > 0 and np.array_equal(heard[first], heard[who])

    def _robot_flags(self, speaking: bool) -> tuple[bool, bool, bool]:
        if self.echo.active:
            self._unreferenced_frames = 0
        elif speaking:
            self._unreferenced_frames = LONGEST_DELAY_FRAMES + 1
        elif self._unreferenced_frames:
            self._unreferenced_frames -= 1
        return speaking, self.echo.searching, self._unreferenced_frames > 0
