"""Read a script: a text file with one utterance a line. docs/scripts.md describes the format."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from firmware_bridge.settings import Language
from firmware_bridge.speech.outline import SLOT, Outline, Prompt, Section, SlotTable, slot_name
from firmware_bridge.speech.slots import Slots
from robot_tt.errors import InputError

VERSION = 1
MAX_BYTES = 1_000_000
MAX_LINES = 1_000
MAX_CHARACTERS = 2_000

# It lists formats that cannot be read too, so that they get an error and their names are never spoken.
_SUFFIX = r"\.(?:wav|flac|ogg|opus|mp3|aiff?|m4a|aac|wma)"
_CLIP = re.compile(
    rf"""(?:["“]|'(?=.*{_SUFFIX}'))?(?P<path>[^|]+?{_SUFFIX})["”']?"""
    r"(?:(?:\s*[|｜]|[^\S\t]*\t)\s*(?P<words>.*)|\s+[#＃].*)?",
    re.IGNORECASE,
)
_CLIP_WITHOUT_BAR = re.compile(rf'\S+{_SUFFIX}"?\s*[,;:，；：、]', re.IGNORECASE)
# Only a known heading may have other brackets or a comment: any other such line is words to say.
_KNOWN_HEADING = re.compile(
    r"[\[［【](\s*(?:answers|lull|keys|slot|version)\b[^\]］】]*)[\]］】]\s*(?:[#＃].*)?", re.IGNORECASE
)
_HEADING = re.compile(r"[\[［](.*)[\]］]")
_HEADING_WORDS = re.compile(r"\s*([^\s:：]*)[\s:：]*(.*)")
_KEYED = re.compile(r"(?:(?P<key>[a-zA-Zａ-ｚＡ-Ｚ])\s*[:：\t]|[-－])\s*(?P<rest>.*)")


@dataclass(frozen=True)
class ScriptLine:
    """Its words are synthesised unless there is a `clip`. `place` is the file and line, for errors."""

    prompt: Prompt
    clip: Path | None
    place: str

    @property
    def words(self) -> str:
        return self.prompt.words


@dataclass(frozen=True)
class Script:
    """A line's number is its place in `lines`, from 1."""

    lines: list[ScriptLine] = field(default_factory=list)
    tables: list[SlotTable] = field(default_factory=list)

    def __iter__(self) -> Iterator[ScriptLine]:
        return iter(self.lines)

    @property
    def outline(self) -> Outline:
        return Outline([line.prompt for line in self.lines], self.tables)

    @cached_property
    def values(self) -> dict[str, set[str]]:
        """Every value that the tables give each slot."""
        return {
            name: {row[column] for row in table.rows}
            for table in self.tables
            for column, name in enumerate(table.names)
        }

    def slots_in(self, line: ScriptLine) -> list[str]:
        return [name for name in map(slot_name, SLOT.findall(line.words)) if name in self.values]


def builtin(language: Language) -> Path:
    return Path(__file__).parent / "builtin" / f"{language}.txt"


def load(name: str | None, language: Language) -> Script:
    """`name` is as in `RobotSettings.script`."""
    if name == "none":
        return Script()
    return read(builtin(language) if name is None else Path(os.path.expanduser(name)))


def outline(name: str | None, language: Language) -> Outline:
    return load(name, language).outline


def read(path: Path) -> Script:
    return parse(read_text(path, "script"), path)


def read_text(path: Path, kind: str) -> str:
    """Of a script, or another `kind` of file that is written like one."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot open the {kind} ({error.strerror}); check the path") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: a {kind} is a text file of at most {MAX_BYTES:,} bytes; check the path")
    not_utf8 = InputError(f"{path}: the {kind} is not UTF-8 text (Shift-JIS or UTF-16?); save it as UTF-8")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8 from error
    if "\0" in text:  # UTF-16 with no byte-order mark is valid UTF-8
        raise not_utf8
    return text


def parse(text: str, path: Path) -> Script:
    """`path` is the script's own: clips are looked for from its folder."""
    reader = _Reader(path)
    rows = text.replace("\ufeff", "").splitlines()  # files that were joined have a byte-order mark each
    for number, row in enumerate(map(str.strip, rows), 1):
        if row and not row.startswith(("#", "＃")):
            reader.take(row, number)
    return reader.finish()


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: list[ScriptLine] = []
        self._slots = Slots()
        self._section: Section | None = "answers"  # None in a table
        self._title = ""
        self._keys: dict[str, int] = {}
        self._unmarked: list[ScriptLine] = []  # text in which braces can only be slots
        # With no [keys] or [slot], braces are ordinary characters.
        self._strict = False

    def take(self, row: str, number: int) -> None:
        place = f"{self._path}, line {number}"
        if len(row) > MAX_CHARACTERS:
            raise InputError(
                f"{place}: it has over {MAX_CHARACTERS:,} characters; split it into several lines"
            )
        if heading := _KNOWN_HEADING.fullmatch(row) or _HEADING.fullmatch(row):
            self._head(heading[1], place)
        elif self._section is None:
            self._slots.add_row(row, place)
        elif len(self._lines) == MAX_LINES:
            raise InputError(f"{place}: a script holds at most {MAX_LINES:,} utterances; split it")
        else:
            key, row = self._hotkey(row, number, place) if self._section == "keys" else (None, row)
            words, clip = _utterance(row, self._path.parent, place)
            self._lines.append(ScriptLine(Prompt(words, self._section, key, self._title), clip, place))
            if clip is None and not row.startswith(">"):
                self._unmarked.append(self._lines[-1])

    def finish(self) -> Script:
        script = Script(self._lines, self._slots.finish())
        if all(line.prompt.section == "lull" for line in self._lines):
            raise InputError(
                f"{self._path}: the script has no answers; write one utterance a line, above any heading"
            )
        for line in self._unmarked if self._strict else ():
            self._slots.check(line.words, line.place)
        for line in self._lines:
            if line.clip and script.slots_in(line):
                raise InputError(f"{line.place}: a clip cannot say a slot; write the line as text")
        return script

    def _head(self, written: str, place: str) -> None:
        heading = " ".join(written.lower().split())
        words = _HEADING_WORDS.fullmatch(written)
        assert words
        if heading in ("answers", "lull"):
            self._section, self._title = "lull" if heading == "lull" else "answers", ""
        elif words[1].lower() == "keys":
            self._section, self._title, self._strict = "keys", " ".join(words[2].split()), True
        elif words[1].lower() == "slot":
            self._slots.add_table(words[2], place)
            self._section, self._strict = None, True
        elif not heading.startswith("version"):
            close = difflib.get_close_matches(words[1].lower(), ("answers", "lull", "keys", "slot"), 1)
            advice = f"did you mean {close[0]}?" if close else "to have it spoken, start it with >"
            raise InputError(f"{place}: [{heading}] is not [answers], [lull], [keys] or [slot]; {advice}")
        elif heading != f"version {VERSION}":
            raise InputError(
                f"{place}: this robot-tt reads [version {VERSION}] scripts; upgrade it for [{heading}]"
            )

    def _hotkey(self, row: str, number: int, place: str) -> tuple[str | None, str]:
        """The line's key, and the rest of it."""
        keyed = _KEYED.fullmatch(row)
        if not keyed:
            raise InputError(
                f"{place}: a line under [keys] starts with a letter and a colon, as in `q: Hello`, "
                "or with - if it has no key"
            )
        if not keyed["key"]:
            return None, keyed["rest"]
        key = unicodedata.normalize("NFKC", keyed["key"]).lower()
        if (first := self._keys.setdefault(key, number)) != number:
            raise InputError(f"{place}: line {first} has the key {key} too; give one of them another")
        return key, keyed["rest"]


def _utterance(row: str, folder: Path, place: str) -> tuple[str, Path | None]:
    if row.startswith(">"):
        row = row[1:].strip()
    elif match := _CLIP.fullmatch(row):
        clip = folder / match["path"].replace("\\", "/")  # a script written on Windows works elsewhere
        return match["words"] or clip.name, clip
    elif _CLIP_WITHOUT_BAR.match(row):
        raise InputError(
            f"{place}: put | between a clip and its words or, to have it spoken, start it with >"
        )
    if not any(character.isalnum() for character in row):
        raise InputError(f"{place}: {row[:40]!r} has no words to say; remove it, or start it with #")
    return row.replace("\xa0", " "), None
