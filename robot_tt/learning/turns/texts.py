"""Turns of talk as text, with where their speakers pause. Only AMI's pauses are all real ones."""

import csv
import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from robot_tt.learning.corpora import common_voice_rows
from robot_tt.learning.japanese import FILLERS as JAPANESE_FILLERS
from robot_tt.learning.japanese import chats, written
from robot_tt.learning.rhythm import speech_by_person
from robot_tt.learning.turns import dictation, replies
from robot_tt.sessions.imports import textgrid
from robot_tt.sessions.imports.nxt import Corpus
from robot_tt.sessions.imports.spurts import spurts
from robot_tt.sessions.timeline import Span

FILLERS = {
    "en": ("um", "uh", "uh", "um", "er", "like", "you know", "so", "and", "well", "I mean", "let me see"),
    "ja": (*JAPANESE_FILLERS, "なんか", "あの"),
}
# The chance of a pause after a word: in mid-phrase, before a comma, after a sentence, and after a filler.
_ANYWHERE, _CLAUSE, _SENTENCE, _FILLER = 0.03, 0.3, 0.55, 0.55
_BACKCHANNEL = re.compile(
    r"(\W*\b(o?k|okay|m+|h+m+|mhm+|uh|huh|yeah|yep|yes|right|sure|oh|ah|all|alright)\b)*\W*", re.I
)
_JOINING = re.compile("(けど|けれど|けれども|て|ので|から|が|し|たら|のに)$")
_LONGEST_PAUSE_S = 3


class Said(NamedTuple):
    """A word or two, the chance that a `pause` follows, and whether it `completes` a sentence."""

    text: str
    pause: float
    completes: bool


class Turn(NamedTuple):
    """`ended` is how surely its last word hands the floor over. `group` decides its split."""

    words: list[Said]
    group: str
    ended: float = 1.0

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.group.encode()) % 12 == 0


def english(text: str) -> list[Said]:
    words = []
    for word, marks in re.findall(r"([\w$@&%]+(?:['.:,]\w+)*)([^\w$]*)", text):
        completes = bool(re.search("[.?!]", marks)) and ".." not in marks
        filler = word.lower() in ("um", "uh", "er", "erm") or ".." in marks
        pause = _SENTENCE if completes else _FILLER if filler else _CLAUSE if "," in marks else _ANYWHERE
        words.append(Said(word, pause, completes))
    return [*words[:-1], words[-1]._replace(completes=True)] if words else []


def japanese(text: str) -> list[Said]:
    """A piece ends where kana give way to kanji, which is near enough a phrase."""
    words = []
    for piece, marks in re.findall(r"((?:(?![ぁ-ゖ])\w)*[ぁ-ゖー]*)(\W*)", text):
        completes = bool(re.search("[。？！?!\n]", marks))
        pause = _SENTENCE if completes else _CLAUSE if marks or _JOINING.search(piece) else 2 * _ANYWHERE
        words += [Said(piece, pause, completes)] * bool(piece)
    return [*words[:-1], words[-1]._replace(completes=True)] if words else []


def meetings(data: Path) -> Iterator[Turn]:
    corpus = Corpus(data / "ami")
    for path in sorted(data.glob("ami/activity/train/*.rttm")):
        if not corpus.has_acts(path.stem):
            continue
        words = corpus.words(path.stem)
        spoken = [
            (spurt, name)
            for name, runs in speech_by_person(path).items()
            for spurt in spurts([Span(start / 100, end / 100) for start, end in runs], words[name[-1]])
            if any(word.act and word.act.kind != "bck" for word in spurt.words)
        ]
        spoken.sort(key=lambda each: each[0].start)
        following = {id(word): after for own in words.values() for word, after in pairwise(own)}
        turn: list[Said] = []
        for (spurt, name), (later, other) in pairwise(spoken):
            for word in spurt.words:
                act, after = word.act, following.get(id(word))
                completes = bool(act and act.kind not in ("stl", "fra") and not (after and after.act is act))
                turn.append(Said(word.text, 1 if word is spurt.words[-1] else 0.005, completes))
            if other != name or later.start - spurt.end > _LONGEST_PAUSE_S:
                # Someone who is cut off has not chosen to stop.
                yield Turn(turn, corpus.group(path.stem), float(turn[-1].completes))
                turn = []


def consultations(data: Path) -> Iterator[Turn]:
    """PriMock57: a doctor asks and a patient answers, so its turns are the most like those to a robot."""
    for path in sorted(data.glob("primock57/*_doctor.TextGrid")):
        marks = [
            (mark, who)
            for who in ("doctor", "patient")
            for tier in textgrid.read(path.with_name(path.name.replace("doctor", who)))[0].tiers.values()
            for mark in tier
        ]
        turn: list[Said] = []
        holder, until = "", 0.0
        for mark, who in sorted(marks, key=lambda each: each[0].start):
            text = re.sub("<.*?>", "", mark.text)
            if who != holder and (mark.end < until or (mark.start < until and _BACKCHANNEL.fullmatch(text))):
                continue
            if turn and (who != holder or mark.start - until > _LONGEST_PAUSE_S):
                yield Turn(turn, path.name, float(turn[-1].completes))
                turn = []
            if words := english(text):
                turn += [*words[:-1], Said(words[-1].text, 1, bool(re.search(r"(?<!\.)[.?!]\s*$", text)))]
            holder, until = who, mark.end


def _typed(data: Path) -> Iterator[str]:
    for path in sorted(data.glob("taskmaster-4/*.json")):
        for dialogue in json.loads(path.read_bytes())[::3]:
            yield from (said["text"] for said in dialogue["utterances"] if said["speaker"] == "user")
    for path in sorted(data.glob("sgd/*.json")):
        for dialogue in json.loads(path.read_bytes()):
            yield from (said["utterance"] for said in dialogue["turns"] if said["speaker"] == "USER")
    for path in sorted(data.glob("polyai/*.json")):
        yield from (said["userInput"]["text"] for said in json.loads(path.read_bytes()))
    for path in sorted(data.glob("polyai/*.csv")):
        with path.open(encoding="utf-8", newline="") as rows:
            yield from (row["text"] for row in csv.DictReader(rows))
    for path in sorted(data.glob("common-voice/*validated.tsv")):
        yield from (row["sentence"] for row in common_voice_rows(path))


def tasks(data: Path) -> Iterator[Turn]:
    """Requests to an assistant, and some sentences on anything at all."""
    return (Turn(words, text) for text in _typed(data) if (words := english(text)))


def dictated(data: Path) -> Iterator[Turn]:
    rng = np.random.default_rng(0)
    for number in range(16_000):
        yield Turn(
            [Said(*word) for word in (dictation.turn if number % 4 else dictation.order)(rng)], str(number)
        )


def replied(language: str, data: Path) -> Iterator[Turn]:
    rng, words = np.random.default_rng(0), english if language == "en" else japanese
    return (Turn(words(replies.reply(rng, language)), str(number)) for number in range(3_000))


def messages(data: Path) -> Iterator[Turn]:
    for text in (*(text for chat in chats(data) for text in chat[::2]), *written(data)):
        if words := japanese(text):
            # A typed message may trail off. Spoken, it is more often followed by the rest.
            yield Turn(words, text, 0.25 if _JOINING.search(words[-1].text) else 1)


def hesitant(rng: Generator, words: list[Said], language: str) -> list[Said]:
    """Typed text, with the fillers and repeats of speech."""
    readiness, spoken = rng.choice([0, 0.3, 0.8]), []
    for before, word in zip([Said("", _CLAUSE, False), *words], words, strict=False):
        if rng.random() < readiness * before.pause:
            spoken.append(Said(str(rng.choice(FILLERS[language])), _FILLER, False))
        if rng.random() < readiness * 0.02 and not word.completes:
            spoken.append(word._replace(pause=_CLAUSE))
        spoken.append(word)
    return spoken


class Source(NamedTuple):
    turns: Callable[[Path], Iterator[Turn]]
    language: str
    share: float
    typed: bool


SOURCES = {
    "meetings": Source(meetings, "en", 0.28, False),
    "consultations": Source(consultations, "en", 0.09, False),
    "tasks": Source(tasks, "en", 0.3, True),
    "dictation": Source(dictated, "en", 0.11, True),
    "chats": Source(messages, "ja", 0.18, True),
    "replies": Source(partial(replied, "en"), "en", 0.025, True),
    "replies in Japanese": Source(partial(replied, "ja"), "ja", 0.015, True),
}
