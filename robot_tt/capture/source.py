"""What every input offers to `Capture`, and the time line that they share.

A position is a time on `now()` counted in 16 kHz samples. A frame is named by its first position.
"""

import time
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE
from robot_tt.protocol import InputState

Samples = NDArray[np.float32]
Condition = tuple[InputState, str]
OK: Condition = ("ok", "")

# Not time.monotonic, which ticks every 16 ms on Windows before Python 3.13.
now = time.perf_counter


def position(time_s: float) -> int:
    return round(time_s * SAMPLE_RATE)


def frame_end_s(frame: int) -> float:
    return (frame + FRAME_SAMPLES) / SAMPLE_RATE


def pad_to_frame(samples: Samples) -> Samples:
    short = FRAME_SAMPLES - len(samples)
    return np.pad(samples, ((0, short), (0, 0))) if short else samples


class Part(NamedTuple):
    """One source's share of a frame, (800, channels), and when the last of it reached us."""

    samples: Samples
    arrived_s: float


class Source(ABC):
    """A device, file or socket. All but `close` are called with the capture's lock held."""

    finished = False

    @abstractmethod
    def due(self, frame: int, now_s: float) -> float:
        """When to stop waiting for this frame. A source notifies the lock if that moment comes forward."""

    @abstractmethod
    def take(self, frame: int) -> Part | None:
        """The frame, or None if any of it is lost. Frames are taken in order."""

    @abstractmethod
    def peek(self, frame: int, now_s: float) -> Samples | None:
        """As much of the frame's beginning as has come, or None if it is not worth waiting for."""

    def ended_s(self, frame: int) -> float:
        """When the last sample of the frame that was just taken was in the air."""
        return frame_end_s(frame)

    @abstractmethod
    def condition(self, now_s: float) -> Condition:
        """The state, and what to do about it."""

    @abstractmethod
    def close(self) -> None:
        """Let go of everything, without waiting for a device."""
