"""The one clock: a count of 16 kHz samples, cut into 50 ms frames of five 10 ms hops."""

SAMPLE_RATE = 16_000
FRAME_RATE = 20
FRAME_SAMPLES = SAMPLE_RATE // FRAME_RATE
FRAME_S = 1 / FRAME_RATE
HOP_SAMPLES = 160
FRAME_HOPS = FRAME_SAMPLES // HOP_SAMPLES


def to_frames(seconds: float) -> int:
    """The nearest whole number of frames; halves round to even."""
    return round(seconds * FRAME_RATE)


def to_seconds(frames: int) -> float:
    """The time at which `frames` frames are complete."""
    return frames / FRAME_RATE


def to_samples(seconds: float) -> int:
    """The nearest whole number of samples; halves round to even."""
    return round(seconds * SAMPLE_RATE)
