"""Read the AMI Meeting Corpus's own XML."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from msgspec import Struct, field

from robot_tt.errors import InputError
from robot_tt.sessions.imports.spans import rounded
from robot_tt.sessions.imports.text import read_xml, seconds
from robot_tt.sessions.timeline import Span

_NITE = "{http://nite.sourceforge.net/}"
_MEETINGS = Path("corpusResources", "meetings.xml")
_ID = re.compile(r"id\(([^)]*)\)")


class Speaker(Struct):
    code: str
    channel: str


class Act(Struct):
    """`kind` is the corpus's short name, such as `bck`. `answered_by` are the targets of its pairs."""

    kind: str = ""
    addressees: list[str] = field(default_factory=list)
    answered_by: set[str] = field(default_factory=set)


class Word(Struct):
    """Its times are the corpus's, which run on through a following pause."""

    start: float
    end: float
    text: str
    act: Act | None = None


class Corpus:
    """`folder` is that of the annotations, or its parent."""

    def __init__(self, folder: Path) -> None:
        found = [path for path in (folder, *sorted(folder.glob("*"))) if (path / _MEETINGS).is_file()]
        if not found:
            raise InputError(f"{folder}: it has no {_MEETINGS}; give the folder of AMI's manual annotations")
        self._root = found[0]
        self.speakers = {
            meeting.get("observation", ""): {
                each.get("nxt_agent", ""): Speaker(each.get("global_name", ""), each.get("channel", ""))
                for each in sorted(meeting.iter("speaker"), key=lambda each: each.get("nxt_agent", ""))
            }
            for meeting in read_xml(self._root / _MEETINGS).iter("meeting")
        }
        kinds = read_xml(self._root / "ontologies" / "da-types.xml").iter("da-type")
        self._kinds = {_id(each): each.get("name", "") for each in kinds}

    def has_acts(self, meeting: str) -> bool:
        return any(self._acts_path(meeting, seat).exists() for seat in self.speakers.get(meeting, ()))

    def group(self, meeting: str) -> str:
        """Its series. One outside any series takes the first name of those that share people with it."""
        if meeting[-1].isalpha():
            return meeting[:-1]
        codes = {
            name: {speaker.code for speaker in seats.values()}
            for name, seats in self.speakers.items()
            if not name[-1:].isalpha()
        }
        linked = [meeting]
        for name in linked:
            linked += [other for other in codes if other not in linked and codes[other] & codes[name]]
        return min(linked)

    def words(self, meeting: str) -> dict[str, list[Word]]:
        """Each seat's, in the order spoken, with their acts."""
        words, acts = {}, {}
        for seat in self.speakers[meeting]:
            path = self._root / "words" / f"{meeting}.{seat}.words.xml"
            tokens = {_id(each): _word(each, path) for each in read_xml(path)}
            for name, act in self._acts(self._acts_path(meeting, seat), tokens).items():
                acts[name] = seat, act
            words[seat] = [word for word in tokens.values() if word]
        pairs = self._root / "dialogueActs" / f"{meeting}.adjacency-pairs.xml"
        for pair in read_xml(pairs) if pairs.exists() else ():
            source, target = (acts.get(_pointed(pair, role)) for role in ("source", "target"))
            if source and target:
                source[1].answered_by.add(target[0])
        return words

    def focus(self, meeting: str, seat: str) -> list[Span]:
        """The text is the seat that is looked at, or empty for anything else."""
        path = self._root / "focus" / f"{meeting}.{seat}.foa.xml"
        timed = [(_times(each, path), each) for each in read_xml(path)] if path.exists() else []
        looks = [Span(*times, each.get("nxt_agent", "")) for times, each in timed if times]
        return sorted(looks, key=lambda look: look.start)

    def _acts_path(self, meeting: str, seat: str) -> Path:
        return self._root / "dialogueActs" / f"{meeting}.{seat}.dialog-act.xml"

    def _acts(self, path: Path, tokens: dict[str, Word | None]) -> dict[str, Act]:
        """Each act is also given to its words."""
        order, place = list(tokens.values()), {name: index for index, name in enumerate(tokens)}
        acts = {}
        for each in read_xml(path):
            kind = self._kinds.get(_pointed(each, "da-aspect"), "")
            act = acts[_id(each)] = Act(kind, each.get("addressee", "").split(","))
            for child in each.iter(f"{_NITE}child"):
                ends = _ID.findall(child.get("href", ""))
                if not ends or not all(name in place for name in ends):
                    raise InputError(
                        f"{path}: {_id(each)} names a word that is missing; unpack the corpus again"
                    )
                for word in filter(None, order[place[ends[0]] : place[ends[-1]] + 1]):
                    word.act = act
        return acts


def _id(element: Element) -> str:
    return element.get(f"{_NITE}id", "")


def _pointed(element: Element, role: str) -> str:
    pointers = (each for each in element.iter(f"{_NITE}pointer") if each.get("role") == role)
    return next((name for each in pointers for name in _ID.findall(each.get("href", ""))), "")


def _times(element: Element, path: Path) -> tuple[float, float] | None:
    start, end = element.get("starttime"), element.get("endtime")
    if not start or not end:
        return None
    where = f"{path}, {_id(element)}"
    first, last = rounded(seconds(start, where)), rounded(seconds(end, where))
    return first, max(first, last)


def _word(element: Element, path: Path) -> Word | None:
    """Punctuation and marks of laughter or disfluency are the transcriber's hindsight."""
    if element.tag != "w" or element.get("punc") == "true":
        return None
    text = re.sub(r"[^\w'-]|_", "", (element.text or "").lower()).strip("'-")
    times = _times(element, path)
    return Word(*times, text) if text and times else None
