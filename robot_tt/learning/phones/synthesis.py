"""Synthetic Japanese sentences, since the real Japanese that we may use is single words by two people."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyopenjtalk
import soxr
from numpy.random import Generator

from robot_tt.clock import SAMPLE_RATE
from robot_tt.early.readings import read
from robot_tt.errors import InputError
from robot_tt.learning.japanese import FILLERS, chats, written
from robot_tt.learning.phones.clips import Clip, levels, trimmed

_SENTENCES_PER_VOICE = 12
_FILLERS = [f"{filler}、" for filler in FILLERS]


def _draw_text(rng: Generator, corpora: list[list[str]]) -> str:
    while True:
        texts = corpora[rng.integers(len(corpora))]
        clauses = re.split("(?<=、)", texts[rng.integers(len(texts))])
        text = "".join(str(rng.choice(_FILLERS)) * (rng.random() < 0.1) + clause for clause in clauses)
        try:
            if read(text, "ja"):
                return text
        except InputError:
            continue


def hts(data: Path, count: int, seed: int = 0) -> Iterator[Clip]:
    """Statistical voices: quick to run, but smoother than any person. Each folder is one speaker."""
    rng = np.random.default_rng(seed)
    spoken = [text for chat in chats(data) for text in chat if re.fullmatch(r"[\w、]{2,32}[。？！]", text)]
    corpora = [texts for texts in (written(data), spoken, spoken) if texts]
    speakers = [sorted(folder.glob("*.htsvoice")) for folder in sorted(data.glob("hts-voices/*/"))]
    for number in range(count if speakers else 0):
        if number % _SENTENCES_PER_VOICE == 0:
            moods = speakers[number // _SENTENCES_PER_VOICE % len(speakers)]
            voice = moods[rng.integers(len(moods))]
            engine = pyopenjtalk.HTSEngine(bytes(voice))
        text = _draw_text(rng, corpora)
        engine.set_speed(rng.uniform(0.9, 1.25))
        engine.add_half_tone(rng.uniform(-11, 1) if voice.stem.startswith("mei") else rng.uniform(-8, 3))
        samples = engine.synthesize(pyopenjtalk.extract_fullcontext(text)).astype(np.float32)
        sound = soxr.resample(samples, engine.get_sampling_frequency(), SAMPLE_RATE)
        yield Clip(voice.stem, "train", text, levels(trimmed(sound)))
