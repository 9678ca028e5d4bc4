"""Tell a microphone that was muted in mid-word from one whose silence is digital zeros."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import HOP_SAMPLES, to_frames

_MEMORY_FRAMES = to_frames(3)
_LEAST_SOUND_FRAMES = to_frames(0.5)
_LEAD_IN_FRAMES = 3

# Powers, against the loudest recent frame or the quietest.
_BACKGROUND = 10 ** (-20 / 10)
_SOUNDING_OVER_BACKGROUND = 10 ** (-28 / 10)
_SOUNDING_IF_GATED = 10 ** (-12 / 10)
_ABOVE_QUIETEST = 10 ** (8 / 10)


class MuteWatch:
    """Files, noise gates and virtual devices give zeros after speech has died away. A mute cuts it off."""

    def __init__(self) -> None:
        self._powers: deque[float] = deque(maxlen=_MEMORY_FRAMES)
        self._lead_in = 0.0
        self._last: deque[NDArray[np.float32]] = deque(maxlen=2)
        self._cut = False

    def cut_off(self, frame: NDArray[np.float32], power: float) -> bool:
        """True for as long as the zeros last, if they began abruptly."""
        if power > 0:
            if len(self._powers) < _LEAD_IN_FRAMES:
                self._lead_in = max(self._lead_in, power) if self._powers else power
            self._powers.append(power)
            self._last.append(frame.copy())
            self._cut = False
        elif self._powers:
            self._cut = len(self._powers) >= _LEAST_SOUND_FRAMES and self._was_sounding()
            self._powers.clear()
        return self._cut

    def _was_sounding(self) -> bool:
        ending = float(np.mean(np.trim_zeros(np.concatenate(self._last), "b")[-HOP_SAMPLES:] ** 2))
        *whole_frames, _ = self._powers
        loudest, quietest = max(whole_frames), min(whole_frames)
        # A source whose sound came straight out of zeros may well go straight back to them.
        has_background = self._lead_in < loudest * _BACKGROUND
        share = _SOUNDING_OVER_BACKGROUND if has_background else _SOUNDING_IF_GATED
        return ending > max(loudest * share, quietest * _ABOVE_QUIETEST)
