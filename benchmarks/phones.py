"""Measure the phone recogniser on real voices that it never trained on: `python benchmarks/phones.py DATA`.

It fails if a figure is outside its bound. The bounds on errors only guard against getting worse. The voices
are real; the room, the noise and the changes of level are simulated.
"""

import argparse
import csv
import io
import sys
import tarfile
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path, PurePosixPath

import numpy as np
from acoustics import RATE, Audio, gain, levelled, through_room, trimmed
from figures import Figure, report
from recordings import decode

from robot_tt.clock import FRAME_SAMPLES
from robot_tt.early.readings import read
from robot_tt.early.units import likeliest_phones
from robot_tt.features.phones import STEP_S, WEIGHTS, Recogniser, best_path
from robot_tt.learning.corpora import Recording
from robot_tt.learning.phones.errors import edit_distance
from robot_tt.learning.scoring import loud_span

Said = list[tuple[str, Audio]]


def read_english(data: Path) -> Said:
    with tarfile.open(data / "librispeech.tar") as archive:
        files = {
            name: file.read()
            for member in archive
            if (file := archive.extractfile(member))
            and len((name := PurePosixPath(member.name)).parts) > 3
            and Recording("librispeech", name.parts[-3], Path()).split == "test"
        }
    lines = (line for name in files if name.suffix == ".txt" for line in files[name].decode().splitlines())
    texts = dict(line.lower().split(maxsplit=1) for line in lines)
    clips = sorted(name for name in files if name.suffix == ".opus")
    return [(texts[name.stem], decode(io.BytesIO(files[name]))) for name in clips[:: len(clips) // 40]]


def english_phrases(data: Path) -> Said:
    with tarfile.open(data / "phrases-en.tar") as archive:
        names = sorted(name for name in archive.getnames() if name.endswith(".opus"))
        return [
            (PurePosixPath(name).parent.name, decode(io.BytesIO(file.read())))
            for name in names[::4]
            if (file := archive.extractfile(name))
        ]


def japanese_sentences(data: Path) -> Said:
    folder = data / "sentences-ja"
    with (folder / "sentences.tsv").open(encoding="utf-8", newline="") as rows:
        return [
            (row["sentence"], decode(folder / row["path"])) for row in csv.DictReader(rows, delimiter="\t")
        ]


class Checks:
    def __init__(self, weights: Path) -> None:
        self._recogniser = Recogniser(weights)

    def _hear(self, clip: Audio, language: str) -> tuple[list[int], list[int]]:
        padded = np.pad(clip, (0, 8 * FRAME_SAMPLES - len(clip) % FRAME_SAMPLES))
        return best_path(
            self._recogniser.run(padded[None], self._recogniser.fresh_state(1), language)[0].log_probs[0]
        )

    def _errors(self, said: Said, language: str) -> float:
        """Against each word's likeliest reading, so a speaker who picks another is counted wrong."""
        pairs = [
            (self._hear(clip, language)[0], likeliest_phones(read(text, language))) for text, clip in said
        ]
        return sum(edit_distance(*pair) for pair in pairs) / sum(len(phones) for _, phones in pairs)

    def voices(self, data: Path) -> Iterator[Figure]:
        reading, phrases, sentences = read_english(data), english_phrases(data), japanese_sentences(data)
        yield Figure(
            "phone error rate: LibriSpeech, held-out speakers", self._errors(reading, "en"), most=0.21
        )
        yield Figure("phone error rate: English phrases", self._errors(phrases, "en"), most=0.35)
        yield Figure("phone error rate: Japanese sentences", self._errors(sentences, "ja"), most=0.45)

        rng = np.random.default_rng(0)
        clips = [(text, levelled(clip)) for text, clip in reading]
        for name, change, most in (
            ("at -55 dBFS", lambda clip: (clip * gain(-29) * 32_768).round() / 32_768, 0.21),
            ("in a room", lambda clip: through_room(clip, rng, 3), 0.29),
            ("in white noise at 15 dB", lambda clip: clip + rng.normal(0, gain(-41), len(clip)), 0.29),
        ):
            changed = [(text, change(clip)) for text, clip in clips]
            yield Figure(f"phone error rate: LibriSpeech {name}", self._errors(changed, "en"), most=most)
        stream = (" ".join(text for text, _ in clips), np.concatenate([clip for _, clip in clips]))
        yield Figure("phone error rate: LibriSpeech as one stream", self._errors([stream], "en"), most=0.21)

        for name, said, language in (("English", phrases, "en"), ("Japanese", sentences, "ja")):
            first, last = np.median(list(self._delays(said, language)), axis=0)
            yield Figure(f"first phone after the speech starts, median s: {name}", first, most=0.3)
            yield Figure(f"last phone after the speech ends, median s: {name}", last, most=0.18)

    def _delays(self, said: Said, language: str) -> Iterator[tuple[float, float]]:
        for _, whole in said:
            clip = trimmed(whole)
            if steps := self._hear(clip, language)[1]:
                start, end = loud_span(clip, RATE)
                yield (steps[0] + 1) * STEP_S - start, (steps[-1] + 1) * STEP_S - end

    def quiet(self) -> Iterator[Figure]:
        white = np.random.default_rng(1).standard_normal(10 * RATE)
        rumble = np.convolve(white, np.hanning(40) / 4, "same")
        sounds = [noise * gain(db) for noise in (white, rumble) for db in (-200, -70, -45, -20)]
        heard = sum(len(self._hear(sound, language)[0]) for sound in sounds for language in ("en", "ja"))
        yield Figure("phones a minute in silence and steady noise", heard * 6 / (2 * len(sounds)), most=2)

    def cost(self) -> Iterator[Figure]:
        frame = np.random.default_rng(2).normal(0, 0.05, (1, FRAME_SAMPLES)).astype(np.float32)
        stream, began = self._recogniser.stream(), time.process_time()
        for _ in range(500):
            self._recogniser.step(stream, frame, "en")
        yield Figure("CPU for a frame, ms", 2 * (time.process_time() - began))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/measurements.md describes")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    for name in ("librispeech.tar", "phrases-en.tar", "sentences-ja"):
        if not (args.data / name).exists():
            parser.error(f"{args.data} has no {name}: docs/measurements.md lists the recordings needed")

    checks = Checks(args.weights)
    return report(chain(checks.voices(args.data), checks.quiet(), checks.cost()))


if __name__ == "__main__":
    sys.exit(main())
