"""Model-labelled English: Whisper transcribes the clips that came without text."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch

from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE
from robot_tt.early.readings import read
from robot_tt.early.units import likeliest_phones
from robot_tt.errors import InputError
from robot_tt.features.phones import Floats, Recogniser, best_path
from robot_tt.learning.corpora import Recording, decode
from robot_tt.learning.phones import clips
from robot_tt.learning.phones.clips import Clip
from robot_tt.learning.phones.errors import prefix_distances
from robot_tt.learning.phones.fit import has_half_precision
from robot_tt.learning.phones.whisper import NAME

_WINDOW, _GAP = 29 * SAMPLE_RATE, SAMPLE_RATE // 5
_BATCH, _MOST_TOKENS = 16, 120
_MOST_NEIGHBOURS = 5
_MOST_ERRORS = 0.72


def untranscribed(data: Path) -> Iterator[Path]:
    """Clips are numbered as they arrive, so a cap on neighbours keeps a few voices from dominating."""
    tables = "".join(path.read_text(encoding="utf-8") for path in data.glob("common-voice/*validated.tsv"))
    listed, taken = set(re.findall(r"\S+\.mp3", tables)), Counter[str]()
    for path in sorted(data.glob("common-voice/clips/*.mp3")):
        taken[path.stem[:-2]] += 1
        if path.name not in listed and taken[path.stem[:-2]] <= _MOST_NEIGHBOURS:
            yield path


def orders(data: Path) -> Iterator[Path]:
    paths = sorted(data.glob("orders/*.opus"))
    return (path for path in paths if Recording("orders", path.stem, path).split == "train")


def _windows(paths: Iterable[Path]) -> Iterator[list[Floats]]:
    """Whisper's cost is the same for any clip up to 30 s, so it is given several at once."""
    window: list[Floats] = []
    for path in paths:
        sound = clips.trimmed(decode(path))
        if window and sum(len(other) + _GAP for other in window) + len(sound) > _WINDOW:
            yield window
            window = []
        window.append(sound * (0.05 / (sound.std() + 1e-6)))
    if window:
        yield window


def share_of(transcript: str, heard: list[int]) -> str | None:
    """The run of clauses that best matches what an earlier recogniser heard, if it is close enough."""
    clauses = re.split(r"(?<=[.,?!]) | (?=[A-Z])", transcript.strip())
    try:
        phones = [likeliest_phones(read(clause, "en")) for clause in clauses]
    except InputError:
        return None
    spans = []
    for first in range(len(clauses)):
        ends = np.cumsum([len(part) for part in phones[first:]])
        costs = prefix_distances(heard, list(itertools.chain(*phones[first:])))[ends]
        last = int(costs.argmin())
        spans.append((costs[last], ends[last], " ".join(clauses[first : first + last + 1])))
    errors, length, text = min(spans)
    return text if errors < _MOST_ERRORS * length else None


def labelled(paths: list[Path], student: Recogniser) -> Iterator[Clip]:
    if not paths:
        return
    import transformers

    kind = torch.bfloat16 if has_half_precision() else torch.float32
    processor = transformers.WhisperProcessor.from_pretrained(NAME)
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(NAME, dtype=kind)
    windows = _windows(paths)
    while batch := list(itertools.islice(windows, _BATCH)):
        joined = [np.concatenate([np.pad(sound, (0, _GAP)) for sound in window]) for window in batch]
        features = processor(joined, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        tokens = whisper.generate(features.to(kind), language="en", max_new_tokens=_MOST_TOKENS)
        for window, transcript in zip(
            batch, processor.batch_decode(tokens, skip_special_tokens=True), strict=True
        ):
            for sound in window:
                padded = np.pad(sound, (0, 3 * FRAME_SAMPLES - len(sound) % FRAME_SAMPLES))
                heard = best_path(student.run(padded[None], student.fresh_state(1), "en")[0].log_probs[0])[0]
                if text := share_of(transcript, heard):
                    yield Clip("unknown", "train", text, clips.levels(sound))
