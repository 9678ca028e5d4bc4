"""The real recordings that have a transcript. English speakers are split as for the timing model."""

import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from robot_tt.early.kana import katakana
from robot_tt.learning.corpora import Recording, Split, common_voice_rows


class Transcript(NamedTuple):
    speaker: str
    split: Split
    text: str
    path: Path


def _english(corpus: str, speaker: str, text: str, path: Path) -> Transcript:
    return Transcript(speaker, Recording(corpus, speaker, path).split, text, path)


def _texts(folder: Path, pattern: str) -> dict[str, str]:
    lines = (line for path in folder.glob(pattern) for line in path.read_text(encoding="utf-8").splitlines())
    return {name: text.lower() for name, text in (line.split(maxsplit=1) for line in lines)}


def librispeech(data: Path) -> Iterator[Transcript]:
    texts = _texts(data, "librispeech/*/*/*/*.txt")
    for path in sorted(data.glob("librispeech/*/*/*/*")):
        if path.stem in texts:
            yield _english("librispeech", path.parts[-3], texts[path.stem], path)


def speechocean(data: Path) -> Iterator[Transcript]:
    texts = _texts(data, "speechocean762/*/text")
    for path in sorted(data.glob("speechocean762/WAVE/*/*.WAV")):
        if path.stem in texts:
            yield _english("speechocean762", path.parent.name, texts[path.stem], path)


def an4(data: Path) -> Iterator[Transcript]:
    lines = "".join(path.read_text(encoding="utf-8") for path in data.glob("an4/etc/*.transcription"))
    texts = {name: text for text, name in re.findall(r"(.+) \((.+)\)", re.sub("</?s>", "", lines))}
    for path in sorted(data.glob("an4/wav/*/*/*.wav")):
        if path.stem in texts:
            # A lone letter is spelt, and the full stop says so.
            spelt = re.sub(r"\b([a-z])\b", r"\1.", texts[path.stem].lower())
            yield _english("an4", path.parent.name, spelt, path)


def common_voice(data: Path) -> Iterator[Transcript]:
    for table in data.glob("common-voice/validated.tsv"):
        for row in common_voice_rows(table):
            if (path := table.parent / "clips" / row["path"]).exists():
                yield _english("common-voice", row["client_id"][:16], row["sentence"], path)


def tofugu(data: Path) -> Iterator[Transcript]:
    """Files are named word【kana】 and do not say which of the two voices speaks, so the split is by word."""
    words = {path.stem: path for kind in ("mp3", "ogg") for path in data.glob(f"tofugu/lib/{kind}/*")}
    for name, path in sorted(words.items()):
        if kana := re.search("【([ぁ-ゖァ-ヺー]+)】", name):
            split: Split = "dev" if zlib.crc32(kana[1].encode()) % 100 < 3 else "train"
            # The う that ends a verb, as in 思う, is a vowel of its own.
            reading = kana[1][:-1] + " ウ" if "う【" in name and kana[1].endswith("う") else kana[1]
            yield Transcript("tofugu", split, katakana(reading), path)


CORPORA: dict[str, Callable[[Path], Iterator[Transcript]]] = {
    "librispeech": librispeech,
    "common-voice": common_voice,
    "speechocean762": speechocean,
    "an4": an4,
    "tofugu": tofugu,
}
