"""A list of expected phrases: a text file with one a line. docs/phrases.md describes the format."""

import csv
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from firmware_bridge.speech.script import MAX_BYTES, read_text
from robot_tt.early import policy
from robot_tt.early.readings import Unit, Word, read
from robot_tt.early.transcripts import UNKNOWN
from robot_tt.early.tree import Tree, Way
from robot_tt.errors import InputError

VERSION = 1
MAX_PHRASES = 5_000
MAX_CHARACTERS = 200
MAX_ANSWER_CHARACTERS = 2_000
MAX_TOTAL_CHARACTERS = 150_000

# A phrase gets fewer pronunciations when the list is so long that they would slow it.
_MOST_WAYS, _MOST_UNITS = 16, 200_000
_LESS_LIKELY = 0.6  # each of a word's pronunciations, against the one before

_HEADING = re.compile(r"[\[［](.*)[\]］]")
_PHRASE, _ANSWER, _READING = ("phrase", "言葉", "フレーズ"), ("answer", "答え"), ("reading", "読み")


class Phrase(NamedTuple):
    """`text` is as written. One that is `ignored` is listened for only so that it is taken for no other."""

    text: str
    answer: str | None
    line: int
    reading: str | None = None
    ignored: bool = False


class PhraseList:
    """The phrases in `text`, ready to be listened for. It never changes, so listeners share it.

    `name` says where the text is from, in errors and in `warnings`.
    """

    def __init__(self, text: str, language: str, name: str = "the phrase list") -> None:
        read("", language)
        self.text, self.language, self._name = text, language, name
        self.phrases: list[Phrase] = []
        self.warnings: list[str] = []
        self._numbers: dict[tuple[int, ...], int] = {}
        readings = self._readings(_parse(text, name))
        self.units = [self._numbered(words) for words in readings]
        """Each phrase's likeliest reading, with the kinds of unit numbered from 1."""

        ways = min(max(_MOST_UNITS // sum(map(len, self.units)), 1), _MOST_WAYS)
        self.sounds = Tree(way for index, words in enumerate(readings) for way in _ways(words, index, ways))
        self.words = Tree(self._spellings())
        # A list with no answers has as many as it has phrases.
        answers = [phrase.answer or index for index, phrase in enumerate(self.phrases)]
        first = {answer: index for index, answer in reversed([*enumerate(answers)])}
        self.same_answer = np.array([first[answer] for answer in answers])
        self.expected = np.array([not phrase.ignored for phrase in self.phrases])

    def __deepcopy__(self, memo: object) -> "PhraseList":
        return self

    def __iter__(self) -> Iterator[Phrase]:
        return iter(self.phrases)

    def __len__(self) -> int:
        return len(self.phrases)

    @cached_property
    def policy(self) -> policy.Policy:
        """`load` and a `Listener`'s constructor ask for it, so it is never learnt in mid-speech."""
        return policy.for_list(self.units, self.language)

    def heard(self, text: str) -> list[int]:
        """The units of a transcript. Where it cannot be read it has units that are in no phrase."""
        try:
            units = _likeliest(read(text, self.language))
        except InputError:
            parts = (
                words if len(words := text.split()) > 1 else [text[: len(text) // 2], text[len(text) // 2 :]]
            )
            return [unit for part in parts for unit in self.heard(part)] if len(text) > 1 else [UNKNOWN]
        return [self._numbers.get(unit.phones, UNKNOWN) for unit in units]

    def _readings(self, phrases: list[Phrase]) -> list[list[Word]]:
        readings, first = [], dict[tuple[tuple[int, ...], ...], Phrase]()
        for phrase in phrases:
            place = f"{self._name}, line {phrase.line}"
            try:
                words = read(phrase.reading or phrase.text, self.language)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if not (units := _likeliest(words)):
                raise InputError(
                    f"{place}: {(phrase.reading or phrase.text)[:40]!r} has no words to listen for; "
                    "remove it, or start the line with #"
                )
            if (earlier := first.setdefault(tuple(unit.phones for unit in units), phrase)) is not phrase:
                self._repeated(phrase, earlier, place)
                continue
            for word in words if phrase.reading is None else ():
                if word.guessed:
                    said = (" " if self.language == "en" else "").join(unit.name for unit in word.ways[0])
                    self.warnings.append(
                        f"{place}: {word.text!r} is in no dictionary, and is read as {said}; "
                        "if that is wrong, give a reading"
                    )
            self.phrases.append(phrase)
            readings.append(words)
        return readings

    def _repeated(self, phrase: Phrase, earlier: Phrase, place: str) -> None:
        kind = "repeats" if phrase.text == earlier.text else "sounds the same as"
        problem = f"{place}: {phrase.text!r} {kind} line {earlier.line}"
        if phrase.ignored != earlier.ignored or phrase.answer not in (None, earlier.answer):
            raise InputError(f"{problem}, and has another answer; remove or reword one of them")
        self.warnings.append(f"{problem}, which stands for both")

    def _numbered(self, words: list[Word]) -> tuple[int, ...]:
        return tuple(
            self._numbers.setdefault(unit.phones, len(self._numbers) + 1) for unit in _likeliest(words)
        )

    def _spellings(self) -> Iterator[Way]:
        """A transcript may have a phrase as it is said, or as it is written."""
        for index, (phrase, said) in enumerate(zip(self.phrases, self.units, strict=True)):
            yield Way.plain(said, index)
            try:
                written = self._numbered(read(phrase.text, self.language)) if phrase.reading else ()
            except InputError:
                continue
            if written:
                yield Way.plain(written, index)._replace(prior=_LESS_LIKELY)


def load(path: str | PathLike[str], language: str) -> PhraseList:
    file = Path(os.path.expanduser(path))
    text = read_text(file, "phrase list")
    if file.suffix.lower() == ".csv" and re.search("^[^#|\t]*[,;][^|\t]*$", text, re.MULTILINE):
        raise InputError(
            f"{file}: commas and semicolons do not divide columns; save it as tab-delimited text"
        )
    phrases = PhraseList(text, language, str(file))
    _ = phrases.policy
    return phrases


def _likeliest(words: list[Word]) -> list[Unit]:
    return [unit for word in words for unit in word.ways[0]]


def _ways(words: list[Word], phrase: int, most: int) -> Iterator[Way]:
    """The likeliest combinations of the words' pronunciations."""
    combinations: list[tuple[int, tuple[Unit, ...]]] = [(0, ())]
    for word in words:
        longer = [
            (ranks + rank, units + way) for ranks, units in combinations for rank, way in enumerate(word.ways)
        ]
        combinations = sorted(longer, key=lambda each: each[0])[:most]
    for ranks, units in combinations:
        said = [
            n + (part + 1) / len(unit.phones)
            for n, unit in enumerate(units)
            for part in range(len(unit.phones))
        ]
        yield Way(
            tuple(phone for unit in units for phone in unit.phones), phrase, _LESS_LIKELY**ranks, tuple(said)
        )


def _parse(text: str, name: str) -> list[Phrase]:
    if len(text) > MAX_BYTES:
        raise InputError(f"{name}: a phrase list holds at most {MAX_BYTES:,} bytes; shorten it")
    phrases: list[Phrase] = []
    ignored, tabs, characters = False, False, 0
    for number, row in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        place = f"{name}, line {number}"
        if not row.strip() or row.lstrip().startswith(("#", "＃")):
            continue
        if heading := _HEADING.fullmatch(row.strip()):
            ignored = _ignoring(heading[1], ignored, place)
            continue
        tabs = tabs or "\t" in row.strip()
        said, answer, reading = _columns(row, tabs, place)
        if _is_header(row):
            in_order = said.lower() in _PHRASE and answer.lower() not in _READING
            if phrases or not in_order or reading.lower() not in ("", *_READING):
                raise InputError(
                    f"{place}: a table starts with its header, and has the columns phrase, answer and "
                    "reading in that order, with tabs or | between"
                )
            continue
        if ignored and answer:
            raise InputError(
                f"{place}: a phrase under [ignore] is never answered; move it, or remove its answer"
            )
        phrases.append(Phrase(said, answer or None, number, reading or None, ignored))
        characters += len(reading or said)
        if len(phrases) > MAX_PHRASES or characters > MAX_TOTAL_CHARACTERS:
            raise InputError(
                f"{place}: a list holds at most {MAX_PHRASES:,} phrases, "
                f"of {MAX_TOTAL_CHARACTERS:,} characters in all; shorten it"
            )
    if all(phrase.ignored for phrase in phrases):
        raise InputError(f"{name}: it is empty of phrases to listen for; write one a line")
    return phrases


def _ignoring(written: str, so_far: bool, place: str) -> bool:
    heading = " ".join(unicodedata.normalize("NFKC", written).lower().split())
    if heading in ("phrases", "ignore"):
        return heading == "ignore"
    if not heading.startswith("version"):
        raise InputError(
            f"{place}: [{heading[:40]}] is not [phrases] or [ignore]; if it is a phrase, start it with >"
        )
    if heading != f"version {VERSION}":
        raise InputError(
            f"{place}: this robot-tt reads [version {VERSION}] lists; upgrade it for [{heading[:40]}]"
        )
    return so_far


def _is_header(row: str) -> bool:
    cells = {cell.strip(' "').lower() for cell in re.split("[|｜\t,;]", row)}
    return sum(not cells.isdisjoint(names) for names in (_PHRASE, _ANSWER, _READING)) > 1


def _columns(row: str, tabs: bool, place: str) -> list[str]:
    """With `tabs`, the list is from a spreadsheet, which quotes some cells."""
    if len(row) > 2 * MAX_CHARACTERS + MAX_ANSWER_CHARACTERS + 100:
        raise InputError(f"{place}: it is {len(row):,} characters long; write one phrase a line")
    cells = re.split("[|｜]", row)
    if len(cells) == 1 and tabs:
        try:
            cells = next(csv.reader([row], delimiter="\t", strict=True))
        except csv.Error:
            raise InputError(f"{place}: a quoted cell does not end there; keep each on one line") from None
    said, answer, reading, *more = [cell.strip() for cell in [*cells, "", ""]]
    said = said.removeprefix(">").lstrip()
    if any(more) or not said:
        problem = "it has more than three columns" if said else "it has no phrase"
        raise InputError(
            f"{place}: {problem}; write `phrase | answer | reading`, or only the first one or two"
        )
    for what, cell, most in (
        ("phrase", said, MAX_CHARACTERS),
        ("answer", answer, MAX_ANSWER_CHARACTERS),
        ("reading", reading, MAX_CHARACTERS),
    ):
        if len(cell) > most:
            raise InputError(f"{place}: the {what} has over {most:,} characters; shorten it")
    return [said, answer, reading]
