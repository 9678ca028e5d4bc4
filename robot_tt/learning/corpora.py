"""The public recordings that train the shipped models, and how they are split."""

import csv
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from robot_tt.clock import SAMPLE_RATE
from robot_tt.errors import InputError

Split = Literal["train", "dev", "test"]

# How often each corpus supplies a voice. One that is absent is left out.
SHARES = {"common-voice": 0.4, "librispeech": 0.22, "speechocean762": 0.13, "an4": 0.1, "orders": 0.15}
_UNKNOWN = "unknown-"
_MOST_CLIPS = {"common-voice": 24, "librispeech": 45, "speechocean762": 10}


class Recording(NamedTuple):
    corpus: str
    speaker: str
    path: Path

    @property
    def split(self) -> Split:
        """By speaker. The orders name none, so they are split by clip, with much held out for measuring."""
        if self.speaker.startswith(_UNKNOWN):
            return "train"
        draw = zlib.crc32(self.speaker.encode()) % 100
        train, dev = (40, 60) if self.corpus == "orders" else (86, 93)
        return "train" if draw < train else "dev" if draw < dev else "test"


def recordings(data: Path) -> Iterator[Recording]:
    """Speech under `data`, with a cap on each speaker so that a few voices do not dominate."""
    taken: Counter[tuple[str, str]] = Counter()
    for recording in _all_recordings(data):
        taken[recording[:2]] += 1
        most = 3 if recording.speaker.startswith(_UNKNOWN) else _MOST_CLIPS.get(recording.corpus, 1_000)
        if taken[recording[:2]] <= most:
            yield recording
    if not taken:
        raise InputError(f"{data}: no speech found; models/README.md shows how to lay the data out")


def decode(path: Path) -> NDArray[np.float32]:
    """A whole file, as one channel at 16 kHz."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return np.asarray(soxr.resample(samples.mean(axis=1), rate, SAMPLE_RATE), np.float32)


def common_voice_rows(table: Path) -> Iterator[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as rows:
        yield from csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE)


def _all_recordings(data: Path) -> Iterator[Recording]:
    for path in sorted(data.glob("orders/*.opus")):
        yield Recording("orders", path.stem, path)
    for path in sorted(data.glob("librispeech/*/*/*/*")):
        if path.suffix != ".txt":
            yield Recording("librispeech", path.parts[-3], path)
    for path in sorted(data.glob("an4/wav/*/*/*.wav")):
        yield Recording("an4", path.parent.name, path)
    for path in sorted(data.glob("speechocean762/WAVE/*/*.WAV")):
        yield Recording("speechocean762", path.parent.name, path)
    yield from _common_voice(data / "common-voice")


def _common_voice(folder: Path) -> Iterator[Recording]:
    def speakers(table: str) -> dict[str, str]:
        return {row["path"]: row["client_id"] for row in common_voice_rows(folder / table)}

    if folder.exists():
        known, rejected = speakers("validated.tsv"), speakers("invalidated.tsv")
        for path in sorted(folder.glob("clips/*.mp3")):
            if path.name not in rejected:
                # Clips are numbered as they arrive, so neighbours are mostly one person's.
                speaker = known.get(path.name, _UNKNOWN + path.stem[-8:-2])
                yield Recording("common-voice", speaker[:16], path)
