"""Sessions with exactly the journal that a test needs."""

import errno
import os
from pathlib import Path

import msgspec
from made_sessions import make_session

from robot_tt import protocol
from robot_tt.protocol import Participant, Take
from robot_tt.sessions import format


def written(folder: Path, entries, seconds=10, names=("A", "B"), **details) -> Path:
    make_session(folder, seconds, take=Take([Participant(name) for name in names], **details))
    (folder / format.JOURNAL).write_bytes(msgspec.json.Encoder().encode_lines(entries))
    return folder


def label(id, pressed, kind="answer"):
    return protocol.Label(id, kind, pressed, pressed + 0.01, "wizard", t=pressed + 0.05)


def said(name, start, end):
    return [protocol.SpeechStart(name, start, t=start + 0.1), protocol.SpeechEnd(name, end, t=end + 0.2)]


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != format.LOCK}


def cut(path: Path, count: int) -> None:
    os.truncate(path, path.stat().st_size - count)


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
