"""Find sessions on disk, and erase them."""

import contextlib
import os
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

import platformdirs

from robot_tt.errors import InputError, RefusedError
from robot_tt.protocol import Participant
from robot_tt.sessions import editing, format
from robot_tt.sessions.session import locked, read_header

Stamp = tuple[tuple[str, int, int], ...]

_VIDEO = (format.VIDEO, format.VIDEO_INDEX, editing.NEW_JOURNAL)
_OURS = {
    format.HEADER,
    format.JOURNAL,
    format.EDITS,
    format.MARKS,
    format.CUES,
    format.OVERVIEW,
    format.ROBOT_AUDIO,
    format.LOCK,
    editing.NEW_HEADER,
    editing.NEW_MARKS,
}
# The microphones, and what file managers leave behind.
_ALSO_ERASED = re.compile(r"mic\d\.wav|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini")
_SYSTEM_FOLDERS = ("lost+found", "System Volume Information")


def default_folder() -> Path:
    return platformdirs.user_data_path("robot-tt", appauthor=False) / "sessions"


def is_session(folder: Path) -> bool:
    """One that has lost its header still counts, so that the loss is reported."""
    return os.path.lexists(folder / format.HEADER) or all(
        os.path.lexists(folder / name) for name in (format.JOURNAL, format.ROBOT_AUDIO)
    )


def around(path: Path) -> Path | None:
    """The session that this path is, or lies in. Nothing else may be written there."""
    real = path.resolve()
    return next(filter(is_session, [real, *real.parents]), None)


def find(paths: Iterable[Path]) -> list[Path]:
    """The sessions at or under these folders.

    A folder that cannot be listed is returned as if it were one, so that opening it says what is wrong.
    """
    waiting = deque(paths)
    for path in waiting:
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises if a parent may not be read)
            raise InputError(f"{path}: no such folder; give a session, or a folder that holds sessions")
    found: list[Path] = []
    seen: set[Path] = set()
    while waiting:
        folder = waiting.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        if is_session(folder):
            found.append(folder)
            continue
        try:
            inside = [path for path in folder.iterdir() if not path.name.startswith(".") and path.is_dir()]
        except OSError:
            found.append(folder)
        else:
            inside.sort(key=lambda path: (path.is_symlink(), path))  # a folder's own name beats a link's
            waiting += [path for path in inside if path.name not in _SYSTEM_FOLDERS]
    return sorted(found)


def stamp(folder: Path) -> Stamp:
    """It changes when the session does."""
    try:
        files = [(path.name, path.stat()) for path in sorted(folder.glob("[!.]*"))]
    except OSError as error:
        raise InputError(f"{folder}: cannot read it ({error.strerror})") from None
    return tuple((name, status.st_size, status.st_mtime_ns) for name, status in files)


def only(folder: Path) -> Path:
    """This session, or the one that this folder holds."""
    found = find([folder])
    if not found:
        raise InputError(f"{folder} holds no session: give the folder of a take")
    if len(found) > 1:
        raise InputError(
            f"{folder} holds {len(found)} sessions: choose one from `robot-tt sessions list {folder}`"
        )
    return found[0]


def with_participant(
    root: Path, code: str, unreadable: Callable[[InputError], object] | None = None
) -> list[Path]:
    """The sessions that this person is in.

    A session that cannot be read may hold them too. Its error goes to `unreadable`, or else is raised.
    """
    if not folded_code(code):
        raise InputError("the participant's code is empty: give the code that their takes were recorded with")
    found = []
    for folder in find([root]):
        try:
            if _called(code, read_header(folder).take.people):
                found.append(folder)
        except InputError as error:
            doubt = InputError(f"{error}. It may hold {code.strip()}: repair it, or delete it by hand")
            if unreadable is None:
                raise doubt from None
            unreadable(doubt)
    return found


def erase(folder: Path, video_only: bool = False, *, code: str = "") -> None:
    """Delete a whole take, since each voice is in every microphone, or only its video and the faces in it.

    With `video_only`, the participant with this `code` is marked as having refused video. The header goes
    last, so that an erase that is cut short is found, and finished, by the next.
    """
    real = folder.resolve()
    read_header(real)
    try:
        with locked(real):
            for path in _doomed(real, video_only):
                path.unlink()
            if video_only:
                editing.forget_faces(real)
                take = read_header(real).take
                for person in _called(code, take.people):
                    person.video_consent = False
                editing.rewrite_take(real, take)
                return
            (real / format.HEADER).unlink()
        (real / format.LOCK).unlink(missing_ok=True)  # Windows cannot delete it while it is held
        with contextlib.suppress(OSError):  # it is empty, but may be a mount point or in use
            real.rmdir()
            if folder.is_symlink():
                folder.unlink()
    except OSError as error:
        raise InputError(
            f"{error.filename or folder}: cannot erase it ({error.strerror}); put that right and erase again"
        ) from None


def _doomed(folder: Path, video_only: bool) -> list[Path]:
    """Refuses before anything is deleted, if some of the data could survive or is not ours to delete."""
    paths = sorted(path for path in folder.iterdir() if not video_only or _is_video(path))
    for path in [*paths, folder / format.JOURNAL]:
        if path.is_symlink():
            raise RefusedError(
                f"{path} is a link to {path.readlink()}, which would survive: "
                "move that file back in place of the link, then erase again"
            )
        if path.is_dir() or not (path.name in _OURS or _is_video(path) or _ALSO_ERASED.fullmatch(path.name)):
            raise RefusedError(f"{path} is not part of the recording: move or delete it, then erase again")
    return [path for path in paths if path.name not in (format.HEADER, format.LOCK)]


def _is_video(path: Path) -> bool:
    return path.name in _VIDEO or path.name.startswith(format.FOUND_FACES)


def _called(code: str, people: list[Participant]) -> list[Participant]:
    return [person for person in people if folded_code(person.code) == folded_code(code) != ""]


def folded_code(code: str) -> str:
    """A Japanese keyboard types P01 as Ｐ０１."""
    return unicodedata.normalize("NFKC", code).casefold().strip()
