"""The TGN's equations. They work on numbers and on tensors, so the engine and training share them."""

import math
from typing import Any, TypeVar

Value = TypeVar("Value", bound=Any)

THRESHOLD = 0.8
"""The paper's T1: the expectation at which the robot speaks."""

SILENT_ABOVE = 0.5
"""When u falls to this, someone is speaking and the expectation is reset."""


def silence_of(speech: Value) -> Value:
    """u, from the sum of everyone's speech probabilities.

    The paper takes the least of the silence probabilities. Speech is summed here, so that doubt about who is
    speaking is not doubt that someone is. The ends saturate, so that the gate truly holds in silence.
    """
    line = (0.9 - speech) / 0.8
    return min(max(line, 0.0), 1.0) if isinstance(line, float) else line.clip(0, 1)  # type: ignore[return-value]


def gate(held: Value, fresh: Value, silence: Value) -> Value:
    """alpha'_t = u_t alpha'_(t-1) + (1 - u_t) alpha_t: follow CTR during speech, and hold it in silence."""
    return silence * held + (1 - silence) * fresh  # type: ignore[no-any-return]


def expect(expectation: Value, alpha: Value, silence: Value) -> Value:
    """FLT, the paper's equation 1: y_t = alpha'_t u_t + (1 - alpha'_t) y_(t-1)."""
    return alpha * silence + (1 - alpha) * expectation  # type: ignore[no-any-return]


def frames_to_threshold(expectation: float, alpha: float) -> float:
    """How much more full silence brings y to the threshold."""
    return max(0.0, math.log((1 - THRESHOLD) / max(1 - expectation, 1e-9)) / math.log1p(-alpha))


def alpha_for(frames: float) -> float:
    """The alpha that takes y from 0 to the threshold in that much full silence."""
    return 1 - math.pow(1 - THRESHOLD, 1 / frames)
