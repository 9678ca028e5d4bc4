"""Write what an importer has found as an ordinary session folder."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, field

from robot_tt import protocol
from robot_tt.errors import InputError
from robot_tt.protocol import Controls, Kind, Take
from robot_tt.sessions import format, library, overview
from robot_tt.sessions.format import Cues, End, Entry, Header, Imported
from robot_tt.sessions.labels import IMPORTED
from robot_tt.sessions.session import Session
from robot_tt.sessions.timeline import Span

_SOFTWARE = f"robot-tt {version('robot-tt')}"


class Conversation(Struct, kw_only=True):
    """`speech` and `robot` are joined. A label has an onset if one of the robot's spans starts with it."""

    imported: Imported
    take: Take
    speech: dict[str, list[Span]]
    robot: list[Span]
    labels: list[tuple[float, Kind]]
    pressed: bool = False
    cues: Cues = field(default_factory=Cues)


@contextlib.contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A private folder that no search for sessions finds, and that is gone afterwards."""
    if inside := library.around(parent):
        raise InputError(f"{parent} is in the session {inside}, which must stay as it is: give another --out")
    try:
        parent.mkdir(0o700, parents=True, exist_ok=True)
        hidden = Path(tempfile.mkdtemp(".new", ".import-", parent))
        try:
            yield hidden
        finally:
            shutil.rmtree(hidden, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"cannot write in {parent} ({error.strerror}); check the disk's free space and permissions"
        ) from None


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """What is put in the yielded folder becomes `folder` whole, or not at all."""
    if os.path.lexists(folder):
        raise InputError(f"{folder} already exists, and was left as it is: move it, or give another --out")
    with scratch(folder.parent) as hidden:
        yield hidden
        hidden.rename(folder)


@contextlib.contextmanager
def created(path: Path) -> Iterator[BinaryIO]:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_header(folder: Path, conversation: Conversation) -> None:
    header = Header(
        started=datetime.now().astimezone().replace(microsecond=0),
        software=_SOFTWARE,
        model="",
        take=conversation.take,
        controls=Controls(mode="wizard"),
        imported=conversation.imported,
    )
    store(folder / format.HEADER, format.encode_header(header))


def write_rest(folder: Path, conversation: Conversation) -> None:
    """The header, and any audio, are already in `folder`."""
    store(folder / format.JOURNAL, b"".join(protocol.encode(row) + b"\n" for row in _journal(conversation)))
    if conversation.cues != Cues():
        store(folder / format.CUES, protocol.encode(conversation.cues))
    if conversation.imported.audio:
        store(folder / format.OVERVIEW, overview.read(Session(folder)))


def store(path: Path, data: bytes) -> None:
    with created(path) as file:
        file.write(data)


def _journal(conversation: Conversation) -> list[Entry]:
    events: list[protocol.AnyEvent] = []
    for name, spans in conversation.speech.items():
        for span in spans:
            events.append(protocol.SpeechStart(name, span.start, t=span.start))
            events.append(protocol.SpeechEnd(name, span.end, t=span.end))
    onsets = {}
    for number, (t, kind) in enumerate(conversation.labels, 1):
        events.append(
            protocol.Label(id=number, kind=kind, pressed=t, received=t, mode="wizard", via=IMPORTED, t=t)
        )
        if not conversation.pressed:
            onsets[t] = number
    for span in conversation.robot:
        events.append(protocol.RobotStart(onsets.get(span.start), span.text or None, t=span.start))
        events.append(protocol.RobotEnd(onsets.get(span.start), t=span.end))
    events.sort(key=lambda event: event.t)
    for seq, event in enumerate(events):
        event.seq = seq
    return [*events, End(conversation.imported.duration)]
