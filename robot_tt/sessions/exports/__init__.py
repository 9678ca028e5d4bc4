"""Sessions in other programs' formats. docs/exports.md describes each."""

import filecmp
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from robot_tt.errors import InputError, RefusedError
from robot_tt.sessions import library
from robot_tt.sessions.exports import audacity, elan, lhotse, rttm, tables, textgrid
from robot_tt.sessions.exports.media import media_files
from robot_tt.sessions.exports.subject import Files, Subject, subjects
from robot_tt.sessions.exports.tiers import TIMES, Time
from robot_tt.sessions.session import Session

__all__ = ["FORMATS", "TIMES", "check", "export"]

_WRITERS: dict[str, Callable[[Sequence[Subject]], Files]] = {
    "elan": elan.files,
    "textgrid": textgrid.files,
    "audacity": audacity.files,
    "rttm": rttm.files,
    "csv": tables.files,
    "lhotse": lhotse.files,
}
FORMATS = tuple(_WRITERS)
_LINK_TO_MEDIA = {"elan", "lhotse"}


def check(session: Session) -> None:
    """Raises if the session may not be exported."""
    if session.state == "recording":
        raise RefusedError(f"{session.name} is still being recorded: stop the take first")
    if refusing := [person.name for person in session.present if person.audio_consent is False]:
        raise RefusedError(
            f"{session.name}: {', '.join(refusing)} did not consent to audio; "
            "erase the take, or correct its details with `robot-tt sessions describe`"
        )
    session.forget_journal()


def export(
    sessions: Sequence[Session],
    formats: Iterable[str],
    out: Path,
    *,
    time: Time = "press",
    media: bool = False,
    movable: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write the files into `out`, and return them. If any cannot be made, `out` gains none.

    With `media`, nothing refers to anything outside `out`. With that or `movable`, nothing depends on
    where `out` is. A file that is there already and differs may be someone's work, and is replaced only
    with `overwrite`.
    """
    chosen = _chosen(formats)
    if time not in TIMES:
        raise InputError(f"{time!r} is not a time of a label: use {' or '.join(TIMES)}")
    if not sessions:
        raise InputError("there are no sessions to export: give a session, or a folder that holds some")
    for session in sessions:
        check(session)
    if inside := library.around(out):
        raise InputError(f"{out} is in the session {inside}, which must stay as recorded: export elsewhere")
    try:
        everyone = subjects(sessions, Path() if media or movable else out.resolve(), time, media)
        files = [file for name in chosen for file in _WRITERS[name](everyone)]
        if media or _LINK_TO_MEDIA.intersection(chosen):  # last, so that a refusal comes before the slow part
            files += media_files(everyone)
        return _publish(files, out, overwrite)
    except OSError as error:
        raise InputError(
            f"{out}: cannot export there ({error.strerror or error}); free some space, or export elsewhere"
        ) from None


def _chosen(formats: Iterable[str]) -> list[str]:
    wanted = [formats] if isinstance(formats, str) else list(formats)
    for name in wanted or [""]:
        if name not in (*FORMATS, "all"):
            raise InputError(f"{name!r} is not a format: use {', '.join(FORMATS)} or all")
    return [name for name in FORMATS if name in wanted or "all" in wanted]


def _publish(files: Files, out: Path, overwrite: bool) -> list[Path]:
    out.mkdir(0o700, parents=True, exist_ok=True)
    names = []
    with tempfile.TemporaryDirectory(prefix=".export-", dir=out) as staging:
        for name, write in files:
            new, old = Path(staging, name), out / name
            new.touch(0o600, exist_ok=False)
            write(new)
            if old.is_dir():
                raise RefusedError(f"{old} is a folder: move it, or export elsewhere")
            if not overwrite and old.exists() and not filecmp.cmp(new, old, shallow=False):
                raise RefusedError(
                    f"{old} is there already and differs, so it may hold someone's work: "
                    "export to another folder, or add --overwrite"
                )
            names.append(name)
        return [Path(staging, name).replace(out / name) for name in names]
