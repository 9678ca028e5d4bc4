"""Line the robot's voice up with its echo in the microphones.

Nothing is subtracted. The delay can be over a second and the loudspeaker can clip, which linear cancellers
cope with badly. NSD is given the aligned voice instead, and has learnt what in a microphone that explains.
"""

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import FRAME_SAMPLES, to_frames

LONGEST_DELAY_FRAMES = to_frames(1.6)

_RINGING_FRAMES = to_frames(0.4)
_NEW_UTTERANCE_FRAMES = to_frames(0.7)
_SEARCH_FRAMES = to_frames(1.8)
_AUDIBLE = 1e-3
_WINDOW = np.hanning(2 * FRAME_SAMPLES).astype(np.float32)
# Bins are 10 Hz wide. The delay is found from 200 Hz to 4 kHz, to the nearest second sample.
_LOWEST_BIN, _BINS, _LAG_STEP = 20, 401, 2
_MEMORY = 0.9
# In standard deviations of a chance match, of which some 13,000 lags are tried each frame.
_FOUND_ABOVE = 8.0
_FOLLOW_EVERY_FRAMES = 4


def audible(voice: NDArray[np.float32]) -> bool:
    return bool(np.count_nonzero(voice) and np.abs(voice).max() > _AUDIBLE)


class EchoAligner:
    """Finds the delay by phase correlation, afresh for each utterance. Between them it is idle."""

    def __init__(self, people: int) -> None:
        spans = LONGEST_DELAY_FRAMES + 1
        self.quiet_frames = LONGEST_DELAY_FRAMES + _RINGING_FRAMES
        self._voice = np.zeros((spans + 1) * FRAME_SAMPLES, np.float32)
        self._heard = np.zeros((people, 2 * FRAME_SAMPLES), np.float32)
        self._voice_phases = np.zeros((spans, _BINS), np.complex64)
        self._match = np.zeros((people, spans, _BINS), np.complex64)
        self._chance = np.zeros(spans, np.float32)
        self._age_frames = 0
        self._found = False
        self._delay = 0

    @property
    def active(self) -> bool:
        """The reference has had sound whose echo could still come."""
        return self.quiet_frames < LONGEST_DELAY_FRAMES + _RINGING_FRAMES

    @property
    def searching(self) -> bool:
        return self.active and not self._found and self._age_frames <= _SEARCH_FRAMES

    @property
    def delay(self) -> int | None:
        """In samples, once this utterance has been found in the microphones."""
        return self._delay if self._found else None

    def align(self, voice: NDArray[np.float32], heard: NDArray[np.float32]) -> NDArray[np.float32]:
        """One frame of the robot's voice and of the microphones, to the voice that they are hearing now."""
        if audible(voice):
            if self.quiet_frames >= _NEW_UTTERANCE_FRAMES:
                self._begin()
            self.quiet_frames = 0
        else:
            self.quiet_frames += 1
        if not self.active:
            return np.zeros(FRAME_SAMPLES, np.float32)

        self._age_frames += 1
        self._voice = np.concatenate([self._voice[FRAME_SAMPLES:], voice])
        self._heard = np.concatenate([self._heard[:, FRAME_SAMPLES:], heard], axis=1)
        self._compare()
        if not self._found or self._age_frames % _FOLLOW_EVERY_FRAMES == 0:
            self._find_delay()

        end = len(self._voice) - self._delay
        aligned = self._voice[end - FRAME_SAMPLES : end].copy()
        if not self._found:
            # The old delay serves for the last utterance's tail. A wrong guess for this one would mislead.
            aligned[max(0, self._delay - (self._age_frames - 1) * FRAME_SAMPLES) :] = 0
        return aligned

    def _begin(self) -> None:
        for memory in (self._voice_phases, self._match, self._chance):
            memory[:] = 0
        if not self.active:
            self._voice[:] = self._heard[:] = 0
        self._age_frames, self._found = 0, False

    def _compare(self) -> None:
        self._voice_phases[1:] = self._voice_phases[:-1]
        self._voice_phases[0] = _phases(self._voice[-2 * FRAME_SAMPLES :], 0.01, 0.02).conj()
        self._match *= _MEMORY
        self._match += _phases(self._heard, 0, 1e-9)[:, None] * self._voice_phases
        self._chance = self._chance * _MEMORY**2 + (np.abs(self._voice_phases) ** 2).sum(axis=1) / 2

    def _find_delay(self) -> None:
        size = 2 * FRAME_SAMPLES // _LAG_STEP
        by_lag = np.roll(np.fft.irfft(self._match, size), size // 4, axis=2)[:, :, : size // 2]
        score = np.abs(by_lag).max(axis=0) * (size / 2 / np.sqrt(self._chance + 1))[:, None]
        if score.max() > _FOUND_ABOVE:
            delay = int(score.argmax()) * _LAG_STEP - FRAME_SAMPLES // 2
            self._found, self._delay = True, max(0, delay)


def _phases(samples: NDArray[np.float32], below_peak: float, floor: float) -> NDArray[np.complex64]:
    """A whitened spectrum, in which bins far below the peak or the floor count for little."""
    spectrum = np.fft.rfft(samples * _WINDOW)[..., :_BINS]
    spectrum[..., :_LOWEST_BIN] = 0
    size = np.abs(spectrum)
    return np.asarray(spectrum / (size + below_peak * size.max() + floor), np.complex64)
