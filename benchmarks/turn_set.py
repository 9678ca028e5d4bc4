"""Turns in real voices that training leaves out, with pauses as long as in speaking to an agent."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import recordings
from acoustics import RATE, Audio
from pausing import Span, Turn, opened, pause_lengths, retimed, speech_spans

from robot_tt.learning.corpora import Recording, Split, common_voice_rows

_SHARED = {"orders": 45, "librispeech": 45}
_WITH_CORPORA = {"orders": 32, "librispeech": 20, "an4": 22, "speechocean762": 28, "common-voice": 18}
_LONGEST_CLIP_S, _LONGEST_JOINED_S, _MOST_PAUSES = 8, 10, 4
_JOIN_EVERY, _OPEN_EVERY = 4, 5
# How long the pauses that nobody made are taken to have been, when all are put in order of length.
_NOMINAL_S = {"join": 0.4, "opened": 0.3}
_DIGITS = "ZERO|OH|ONE|TWO|THREE|FOUR|FIVE|SIX|SEVEN|EIGHT|NINE"


class _Entry(NamedTuple):
    speaker: str
    text: str
    load: Callable[[], Audio]


class _Draft(NamedTuple):
    clip: Audio
    spans: list[Span]
    kinds: list[str]
    source: str
    speaker: str
    text: str


def turn_set(data: Path, split: Split, corpora: Path | None = None) -> list[Turn]:
    """`corpora` is the folder of training corpora, which adds digit strings, hesitations and questions."""
    rng, drafts = np.random.default_rng(0), []
    for source, count in (_WITH_CORPORA if corpora else _SHARED).items():
        listed = _shared(data, source, split) if source in _SHARED else _unpacked(corpora / source)
        entries = [each for each in listed if Recording(source, each.speaker, Path()).split == split]
        if not entries:
            raise SystemExit(f"no {source} recordings: models/README.md shows how to lay the data out")
        # Read speech is more fluent than talk, so the turns with most pauses of their own are kept.
        pool = islice(_drafts(source, entries, rng), (3 if corpora else 2) * count)
        drafts += sorted(pool, key=lambda each: ("?" not in each.text, -each.kinds.count("made")))[:count]

    # A pause that was long tends to stay long, so that its length still goes with how it was led up to.
    made = [
        _NOMINAL_S.get(kind, after[0] - before[1])
        for draft in drafts
        for kind, (before, after) in zip(draft.kinds, pairwise(draft.spans), strict=True)
    ]
    ranks = (made * rng.lognormal(0, 0.6, len(made))).argsort().argsort()
    lengths = iter(np.array(pause_lengths(len(made)))[ranks])
    return [
        Turn(*retimed(clip, spans, list(islice(lengths, len(kinds))), rng), kinds, *origin)
        for clip, spans, kinds, *origin in drafts
    ]


def single_words(corpora: Path) -> list[Audio]:
    """Words such as "yes", "no" and "stop". They are few, so both of the splits that training leaves out."""
    entries = _unpacked(corpora / "an4", r"^\w+$")
    return [each.load() for each in entries if Recording("an4", each.speaker, Path()).split != "train"]


def _drafts(source: str, entries: list[_Entry], rng: np.random.Generator) -> Iterator[_Draft]:
    """Each recording is used once. Questions are scarce, so they come first."""
    left = sorted((entries[i] for i in rng.permutation(len(entries))), key=lambda each: "?" in each.text)

    def take(speaker: str | None = None, longest_s: float = _LONGEST_CLIP_S) -> _Draft | None:
        for entry in [each for each in reversed(left) if speaker in (None, each.speaker)]:
            left.remove(entry)
            clip = entry.load()
            spans = speech_spans(clip)
            if 0 < len(spans) <= _MOST_PAUSES + 1 and spans[-1][1] - spans[0][0] <= longest_s:
                return _Draft(clip, spans, ["made"] * (len(spans) - 1), source, entry.speaker, entry.text)
        return None

    for number, draft in enumerate(iter(take, None)):
        spare_s = _LONGEST_JOINED_S - len(draft.clip) / RATE
        start, end = max(draft.spans, key=lambda span: span[1] - span[0])
        if number % _JOIN_EVERY == 1 and spare_s > 3 and (first := take(draft.speaker, spare_s)):
            shift = len(first.clip) / RATE
            yield draft._replace(
                clip=np.concatenate([first.clip, draft.clip]),
                spans=first.spans + [(a + shift, b + shift) for a, b in draft.spans],
                kinds=[*first.kinds, "join", *draft.kinds],
                text=f"{first.text} | {draft.text}",
            )
        elif number % _OPEN_EVERY == 0 and end - start > 1.5:
            at = draft.spans.index((start, end))
            yield draft._replace(
                spans=opened(draft.clip, draft.spans, (start + 0.5, end - 0.5)),
                kinds=[*draft.kinds[:at], "opened", *draft.kinds[at:]],
            )
        else:
            yield draft


def _shared(data: Path, source: str, split: Split) -> Iterator[_Entry]:
    for speaker, file in recordings.undecoded(data, source, split):
        yield _Entry(speaker, "", partial(recordings.decode, file))


def _unpacked(folder: Path, pattern: str = rf"\b({_DIGITS})\b") -> Iterator[_Entry]:
    """Of AN4, only what has the `pattern`."""

    def lines(files: str) -> Iterator[str]:
        return (line for path in sorted(folder.glob(files)) for line in path.open(encoding="utf-8"))

    if folder.name == "common-voice":
        rows = (row for table in folder.glob("validated.tsv") for row in common_voice_rows(table))
        found = [(row["client_id"][:16], row["sentence"], folder / "clips" / row["path"]) for row in rows]
    elif folder.name == "an4":
        said = (re.match(r"(?:<s> )?(.*?)(?: </s>)? \((.*)\)", line) for line in lines("etc/*.transcription"))
        texts = {match[2]: match[1] for match in said if match and re.search(pattern, match[1])}
        paths = sorted(folder.glob("wav/*/*/*.wav"))
        found = [(path.parent.name, texts[path.stem], path) for path in paths if path.stem in texts]
    else:
        texts = dict(line.strip().split(maxsplit=1) for line in lines("*/text"))
        paths = sorted(folder.glob("WAVE/*/*.WAV"))
        found = [(path.parent.name, texts.get(path.stem, ""), path) for path in paths]
    for speaker, text, path in found:
        if path.exists():
            yield _Entry(speaker, text, partial(recordings.decode, path))
