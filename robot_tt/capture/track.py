"""Put a live stream on the shared time line, whatever its own clock does.

A block's lag is how long after its place on the time line it arrived. Scheduling only ever adds to the lag,
and is made up for by a burst; so the *smallest* lag over a while tells where the stream really is. When that
creeps, the device's clock drifts; when it steps up and stays, audio was lost.

Nothing here reads a clock or starts a thread.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from robot_tt.capture.source import Part, Samples, frame_end_s, position
from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE

PATIENCE_S = 0.25
BACKLOG_S = 5.0
# After the whole process has been paused, the reader may wake before the audio threads do.
_GRACE_S = 0.03
_CONFIRM_S = 0.2
_WINDOW_S = 1.0

_DRIFT = position(0.002)
_EARLY = position(0.008)
_GAP = position(0.015)
_MAX_JITTER = position(0.025)


class _Placed(NamedTuple):
    start: int
    samples: Samples
    arrived_s: float

    @property
    def end(self) -> int:
        return self.start + len(self.samples)


class Track:
    """Blocks go in as they arrive; frames come out by position."""

    def __init__(self, now_s: float) -> None:
        self.heard_s = now_s
        self._block_s = 0.0
        self._placed: deque[_Placed] = deque()
        # Where the next sample goes. It starts long ago, so that the first blocks are placed like any
        # that follow a gap.
        self._head = position(now_s - BACKLOG_S)
        self._wanted = 0
        self._left_behind = False
        self._grace_until_s = -math.inf

        # Late blocks wait here until it is clear whether they were delayed or follow a gap.
        self._held: list[tuple[Samples, float]] = []
        self._held_samples = 0
        self._held_lag = math.inf
        self._held_since_s = now_s

        self._window_s = now_s
        self._least_lag = math.inf
        self._most_lag = 0
        self._fall = 0
        self._jitter = 0
        self._owed = 0

    def add(self, samples: Samples, now_s: float, overflowed: bool = False) -> bool:
        """Take 16 kHz samples that have just arrived. Returns whether they complete the awaited frame.

        `overflowed` is the driver's word that audio was lost just before them.
        """
        before = self._head
        if len(samples):
            self.heard_s, self._block_s = now_s, len(samples) / SAMPLE_RATE
            if overflowed:
                self._release()
                self._head += 1
            self._judge(samples, now_s)
        return before < self._wanted <= self._head

    def on_time_s(self, samples: int) -> float:
        """The earliest time at which so many more samples can be added without overlapping the last."""
        return (self._head + self._held_samples + samples - _EARLY // 2) / SAMPLE_RATE

    def restart(self, samples: int, now_s: float) -> None:
        """The next block, of this length, is known to end now, and to have no backlog behind it."""
        self._release()
        self._skip(max(0, position(now_s) - samples - self._head), now_s)

    def stalled(self, now_s: float) -> bool:
        return now_s >= self._patient_until_s()

    def due(self, frame: int, now_s: float) -> float:
        self._wanted = frame + FRAME_SAMPLES
        if self._head >= self._wanted:
            return now_s
        if self._left_behind and self._head < frame:
            return frame_end_s(frame)
        limit_s = self._patient_until_s()
        if now_s >= limit_s > self._grace_until_s:
            self._grace_until_s = now_s + _GRACE_S
        return max(limit_s, self._grace_until_s, frame_end_s(frame))

    def take(self, frame: int) -> Part | None:
        self._left_behind = self._head < frame + FRAME_SAMPLES
        self._forget_before(frame)
        part = self._beginning(frame)
        return part if part and len(part.samples) == FRAME_SAMPLES else None

    def peek(self, frame: int) -> Samples | None:
        part = self._beginning(frame)
        return part.samples if part else None if self._head != frame else np.zeros((0, 1), np.float32)

    def _beginning(self, frame: int) -> Part | None:
        """The frame up to its first gap."""
        pieces, reached, end, arrived_s = [], frame, frame + FRAME_SAMPLES, 0.0
        for block in self._placed:
            if block.start > reached or reached >= end:
                break
            if block.end > reached:
                pieces.append(block.samples[reached - block.start : end - block.start])
                reached, arrived_s = block.end, block.arrived_s
        return Part(np.concatenate(pieces), arrived_s) if pieces else None

    def _patient_until_s(self) -> float:
        return self.heard_s + self._block_s + PATIENCE_S

    def _judge(self, samples: Samples, arrived_s: float) -> None:
        self._held.append((samples, arrived_s))
        self._held_samples += len(samples)
        lag = position(arrived_s) - self._head - self._held_samples
        if lag <= _GAP + self._jitter:
            if lag < -_EARLY:
                self._skip(lag, arrived_s)
                lag = 0
            self._least_lag = min(self._least_lag, lag)
            self._most_lag = max(self._most_lag, lag)
            # Only a lag that comes down again is jitter.
            self._fall = max(self._fall, self._most_lag - lag)
            self._release()
            if arrived_s - self._window_s >= _WINDOW_S:
                self._steer(arrived_s)
            return

        # A lag that is still falling is a backlog on its way.
        if lag < self._held_lag - _DRIFT:
            self._held_since_s = arrived_s
        self._held_lag = min(self._held_lag, lag)
        if arrived_s - self._held_since_s >= _CONFIRM_S:
            self._skip(int(self._held_lag), arrived_s)
            # Judged anew, because there may be a second gap among them.
            for block in self._unhold():
                self._judge(*block)

    def _steer(self, now_s: float) -> None:
        """Act on the last second: mark a gap that hid in the jitter, or start to make up for drift."""
        least = int(self._least_lag)
        self._jitter = min(self._fall, _MAX_JITTER)
        self._skip(least if least > _GAP else 0, now_s)
        if _DRIFT < abs(least) <= _GAP:
            self._owed = least

    def _skip(self, samples: int, now_s: float) -> None:
        self._head += samples
        self._window_s, self._least_lag = now_s, math.inf
        self._most_lag = self._fall = self._owed = 0

    def _unhold(self) -> list[tuple[Samples, float]]:
        held = self._held
        self._held, self._held_samples, self._held_lag = [], 0, math.inf
        return held

    def _release(self) -> None:
        for samples, arrived_s in self._unhold():
            if self._owed and len(samples) > 1:
                step = 1 if self._owed > 0 else -1
                samples = _slip(samples, step)
                self._owed -= step
                self._least_lag -= step
            self._placed.append(_Placed(self._head, samples, arrived_s))
            self._head += len(samples)
        self._forget_before(self._head - position(BACKLOG_S))

    def _forget_before(self, start: int) -> None:
        while self._placed and self._placed[0].end <= start:
            self._placed.popleft()


def _slip(samples: Samples, step: int) -> Samples:
    """Repeat or drop one sample, where the wave is flattest so that it does not click."""
    at = int(np.abs(samples[1:] - samples[:-1]).sum(axis=1).argmin())
    return np.concatenate([samples[: at + 1], samples[at + 1 - step :]])
