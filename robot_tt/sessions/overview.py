"""A byte a frame for each track, from which a whole session is drawn without reading its audio."""

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import FRAME_RATE, FRAME_SAMPLES
from robot_tt.sessions import format
from robot_tt.sessions.session import Session

_RANGE_DB = 64
_REBUILD_FRAMES = 60 * FRAME_RATE


def peaks(frames: NDArray[np.int16]) -> NDArray[np.uint8]:
    """Along the last axis: 0 to 255 for -64 to 0 dBFS."""
    peak = np.maximum(frames.max(axis=-1), -1.0 * frames.min(axis=-1)).clip(1) / 32_768
    return np.asarray((255 + 255 / _RANGE_DB * 20 * np.log10(peak)).clip(0), np.uint8)


def read(session: Session) -> bytes:
    """A row a frame: each person, the robot, and the expectation. Lost rows are made from the audio."""
    path, width = session.path / format.OVERVIEW, len(session.names) + 2
    stored = path.read_bytes() if path.is_file() else b""
    frames = session.samples // FRAME_SAMPLES
    if not session.has_audio:
        return bytes(frames * width)
    have = min(len(stored) // width, frames)
    parts = [stored[: have * width]]
    for start in range(have, frames, _REBUILD_FRAMES):
        audio = session.audio(start * FRAME_SAMPLES, min(start + _REBUILD_FRAMES, frames) * FRAME_SAMPLES)
        rows = peaks(np.ascontiguousarray(audio.T).reshape(width - 1, -1, FRAME_SAMPLES)).T
        parts.append(np.pad(rows, ((0, 0), (0, 1))).tobytes())
    return b"".join(parts)
