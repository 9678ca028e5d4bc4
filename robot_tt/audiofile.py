"""Open audio files, with errors that name the file and the cause."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from robot_tt.errors import InputError
from robot_tt.protocol import MAX_RATE, MIN_RATE


def to_pcm(samples: NDArray[np.float32]) -> NDArray[np.int16]:
    """The engine hears 16 bits in a live run and a replay alike, so a recording holds all that it heard."""
    return (samples * 32_768).round().clip(-32_768, 32_767).astype(np.int16)


class AudioFile:
    """A WAV, FLAC, Ogg, Opus or MP3 file, read in blocks so that its length costs no memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises if a parent may not be read)
            raise InputError(f"{path}: no such audio file; check the path")
        if path.suffix.lower() == ".raw":
            raise InputError(f"{path}: a raw file does not say its rate; save it as WAV, FLAC, Ogg or MP3")
        try:
            # soundfile cannot encode a name that is not valid text, as one from a Japanese archive may be.
            self._file = soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)
        except soundfile.LibsndfileError as error:
            raise self._unreadable(error) from error
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        if not self._file.frames:
            self._file.close()
            raise InputError(f"{path}: it holds no sound; record or export it again")
        if not MIN_RATE <= self.rate <= MAX_RATE:
            self._file.close()
            raise InputError(f"{path}: its rate is {self.rate} Hz; convert it to {MIN_RATE} to {MAX_RATE} Hz")

    def blocks(self, samples: int) -> Iterator[NDArray[np.float32]]:
        """Blocks of shape (at most `samples`, channels). The file is closed after the last."""
        with self._file:
            try:
                while len(block := self._file.read(samples, dtype="float32", always_2d=True)):
                    if not np.isfinite(block).all():
                        raise InputError(f"{self.path}: it holds NaN or infinite samples; export it again")
                    yield block
            except soundfile.LibsndfileError as error:
                raise self._unreadable(error) from error

    def _unreadable(self, error: soundfile.LibsndfileError) -> InputError:
        cause = error.error_string.rstrip(". ")
        return InputError(f"{self.path}: cannot read it as audio ({cause}); save it as WAV, FLAC, Ogg or MP3")
