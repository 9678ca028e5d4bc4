"""An audio file in place of a microphone."""

from pathlib import Path

import numpy as np

from robot_tt.audiofile import AudioFile
from robot_tt.capture.source import OK, Condition, Part, Samples, Source, frame_end_s, pad_to_frame, position
from robot_tt.clock import FRAME_RATE, FRAME_SAMPLES
from robot_tt.features.resample import Resampler


class FileSource(Source):
    """Read when a frame is taken, with no thread, so a late reader loses nothing. Silent after its end."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.rewind()

    def rewind(self) -> None:
        file = AudioFile(self._path)
        self.channels = file.channels
        self._blocks = file.blocks(file.rate // FRAME_RATE)
        self._resampler = Resampler(file.rate, file.channels)
        self._ahead = np.zeros((0, file.channels), np.float32)
        self._read_ahead()

    def due(self, frame: int, now_s: float) -> float:
        return frame_end_s(frame)

    def take(self, frame: int) -> Part:
        samples, self._ahead = self._ahead[:FRAME_SAMPLES], self._ahead[FRAME_SAMPLES:]
        self._read_ahead()
        return Part(pad_to_frame(samples), frame_end_s(frame))

    def peek(self, frame: int, now_s: float) -> Samples | None:
        return None if self.finished else self._ahead[: max(0, position(now_s) - frame)]

    def condition(self, now_s: float) -> Condition:
        return OK

    def close(self) -> None:
        # The generator closes the file as it is dropped.
        self._blocks = iter(())

    def _read_ahead(self) -> None:
        while len(self._ahead) < FRAME_SAMPLES and (block := next(self._blocks, None)) is not None:
            self._ahead = np.concatenate([self._ahead, self._resampler.push(block)])
        self.finished = not len(self._ahead)
