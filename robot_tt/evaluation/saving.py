"""Write results so that only their owner can read them, and never by halves."""

import contextlib
import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from robot_tt.errors import InputError
from robot_tt.sessions import library


def prepare(folder: Path) -> None:
    """Make the folder and try it, so that a mistake is found before the long work."""
    if inside := library.around(folder):
        raise InputError(f"{folder} is in the session {inside}, which must stay as recorded: write elsewhere")
    with _writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def save(path: Path, content: str | bytes) -> None:
    with _writing(path), tempfile.TemporaryDirectory(prefix=".saving-", dir=path.parent) as staging:
        new = Path(staging, path.name)
        new.touch(0o600)
        new.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        new.replace(path)


def digest(*parts: object) -> str:
    """A name for work that is kept, from all that it depends on."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write there ({error.strerror}); choose another place") from None
