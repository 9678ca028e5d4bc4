"""When the robot really became audible: the start of its voice, plus the delay of its echo."""

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import SAMPLE_RATE, to_frames
from robot_tt.features.echo import EchoAligner

_SOUNDING = 100  # of 32,768
# The aligner's first match may be a reflection, or the last line's delay.
_SETTLE_FRAMES = to_frames(0.5)


class OnsetWatch:
    def __init__(self) -> None:
        self._id: int | None = None
        self._sent_s: float | None = None
        self._found_frames = 0

    def expect(self, id: int | None) -> None:
        """The next voice answers this trigger."""
        if id != self._id:
            self._id, self._sent_s, self._found_frames = id, None, 0

    def step(self, start_s: float, voice: NDArray[np.int16], echo: EchoAligner) -> tuple[int, float] | None:
        """After each frame. Returns the trigger and its onset, once; never if no microphone hears it."""
        if self._id is None:
            return None
        if self._sent_s is None:
            sounding = np.flatnonzero((voice > _SOUNDING) | (voice < -_SOUNDING))
            self._sent_s = start_s + int(sounding[0]) / SAMPLE_RATE if len(sounding) else None
        elif not echo.active:
            self.expect(None)
        elif echo.delay is not None:
            self._found_frames += 1
            if self._found_frames == _SETTLE_FRAMES:
                found = self._id, round(self._sent_s + echo.delay / SAMPLE_RATE, 4)
                self.expect(None)
                return found
        return None
