"""Make a session of each recording that a label file describes."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from robot_tt import participants
from robot_tt.clock import SAMPLE_RATE, to_samples
from robot_tt.errors import InputError, plain
from robot_tt.protocol import Participant, Take
from robot_tt.sessions.exports.naming import one_line, word
from robot_tt.sessions.format import Imported
from robot_tt.sessions.imports import (
    audacity,
    casting,
    channels,
    elan,
    recordings,
    rttm,
    table,
    textgrid,
    writing,
)
from robot_tt.sessions.imports.casting import Cast, Person
from robot_tt.sessions.imports.spans import SHORTEST_PAUSE_S, TAIL_S, joined
from robot_tt.sessions.imports.tiers import Sheet, check
from robot_tt.sessions.library import folded_code
from robot_tt.sessions.session import Session
from robot_tt.sessions.timeline import Span

READERS: dict[str, Callable[[Path, str], list[Sheet]]] = {
    "elan": elan.read,
    "textgrid": textgrid.read,
    "audacity": audacity.read,
    "rttm": rttm.read,
    "csv": table.read,
}


class Options(Struct, kw_only=True):
    """Those of `robot-tt import`, which docs/importing.md describes."""

    robot: str | None = None
    presses: bool = False
    robot_speech: str | None = None
    join_s: float = 0.5
    people: Sequence[str] = ()
    audio: Sequence[Path] = ()
    no_audio: bool = False
    robot_channel: int | None = None
    encoding: str = "utf-8"
    codes: Sequence[str] = ()
    group: str = ""
    wizard: str = ""
    condition: str = ""


def import_file(form: str, path: Path, options: Options, out: Path) -> Iterator[Path | InputError]:
    """Yields each session, or why it was not made."""
    sheets = READERS[form](path, options.encoding)
    if options.audio and len(sheets) > 1:
        raise InputError(
            f"{path}: it labels {len(sheets)} recordings, and --audio is of one; "
            "put each one's audio beside it, under the recording's name"
        )
    for sheet in sheets:
        # An RTTM file that was renamed is still named like its audio. A table of sessions is not.
        own = sheet.name if len(sheets) > 1 or form == "csv" else ""
        stem = own or path.stem.removesuffix(".labels")
        source = f"{path}, {own}" if own else str(path)
        try:
            with writing.staged(folder := out / word(stem)) as hidden:
                _import(form, path, stem, source, sheet, options, hidden)
        except InputError as error:
            yield error if str(path) in str(error) else InputError(f"{source}: {error}")
        else:
            yield folder


def _import(
    form: str, path: Path, stem: str, source: str, sheet: Sheet, options: Options, folder: Path
) -> None:
    if not sheet.tiers:
        raise InputError(f"{source}: it holds no labels; check the file and its format")
    cast = Cast(source, sheet.tiers)
    if options.robot is None:
        raise cast.error("say which tier is the robot, with --robot")
    marks = cast.marks(options.robot)[1]
    spoken = cast.marks(options.robot_speech)[1] if options.robot_speech else []
    given = options.people or (cast.speakers(form == "rttm") if options.no_audio else [])
    people = [cast.person(each) for each in given]
    used = [*marks, *spoken, *(mark for person in people for mark in person.marks)]

    if options.no_audio:
        if not people:
            raise cast.error("without audio, say which tiers are the people's speech, with --person")
        take = _take([person.name for person in people], options)
        duration = to_samples(max(mark.end for mark in used) + TAIL_S) / SAMPLE_RATE
    else:
        files = [(each, 0.0) for each in options.audio] or recordings.beside(path, stem, sheet.links)
        wiring = channels.Wiring(files, people, options.robot_channel)
        take = _take([person.name for person in people] or participants.lettered(len(wiring.seats)), options)
        duration = wiring.store(folder)
        check(used, duration)

    if options.presses:
        robot, labels = casting.audible(spoken, duration), casting.presses(marks)
    else:
        robot, labels = casting.utterances(marks, options.join_s, duration)
    annotated = bool(people) and not any(person.by_model for person in people)
    conversation = writing.Conversation(
        imported=Imported(
            one_line(path.name), duration, not options.no_audio, "annotated" if annotated else "model"
        ),
        take=take,
        speech={person.name: _speech(person, duration) for person in people},
        robot=robot,
        labels=labels,
        pressed=options.presses,
    )
    writing.write_header(folder, conversation)
    if not people:
        from robot_tt.sessions.imports import hearing  # it loads the model

        heard = hearing.heard(Session(folder), robot)
        conversation.speech, conversation.robot = heard.speech, robot or heard.robot
    writing.write_rest(folder, conversation)


def _speech(person: Person, duration: float) -> list[Span]:
    spans = (span for span in casting.spans_of(person.marks, duration) if span.end > span.start)
    return joined(spans, 0.0 if person.by_model else SHORTEST_PAUSE_S)


def _take(names: list[str], options: Options) -> Take:
    people = [Participant(name) for name in participants.checked(names)]
    folded = [folded_code(name) for name in names]
    for pair in options.codes:
        name, _, code = pair.rpartition("=")
        if name not in names and folded_code(name) not in folded:
            raise InputError(f"--code {pair} names no seat: write SEAT=CODE, with one of {', '.join(names)}")
        people[names.index(name) if name in names else folded.index(folded_code(name))].code = code.strip()
    try:
        return msgspec.json.decode(
            msgspec.json.encode(Take(people, options.group, options.wizard, options.condition)), type=Take
        )
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"cannot store those details: {plain(str(error))}") from None
