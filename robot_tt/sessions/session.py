"""Read a session folder, however its take ended. Reading changes nothing in it."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import filelock
import msgspec
import numpy as np
from numpy.typing import NDArray

from robot_tt import participants
from robot_tt.clock import SAMPLE_RATE, to_samples
from robot_tt.errors import InputError, RefusedError, valid_text
from robot_tt.protocol import Participant
from robot_tt.sessions import format
from robot_tt.sessions.format import Cues, End, Entry, Header, Marks
from robot_tt.sessions.labels import Edit, Label, corrected, decode_edit
from robot_tt.sessions.timeline import Span, Timeline, timeline

Row = TypeVar("Row")
State = Literal["complete", "recording", "interrupted"]

_MAX_PROBLEMS = 20


class Picture(NamedTuple):
    """One frame of video: when it was taken, where it is in the file, and where the head was facing."""

    t: float
    offset: int
    size: int
    bearing: float | None


class Session:
    """Each part is read when first asked for. Damage that leaves the rest usable is listed in `problems`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        # For showing. A folder's name need not be valid text, and "." is no name.
        self.name = valid_text(self.path.resolve().name)
        self.header = read_header(self.path)
        self.names = [person.name for person in self.header.take.people]
        self.audio_paths = [self.path / format.audio_name(seat) for seat in range(len(self.names))]
        self.robot_path = self.path / format.ROBOT_AUDIO
        self._problems: list[str] = []
        imported = self.header.imported
        self.has_audio = imported is None or imported.audio
        lengths = {
            path: self._length(path) for path in (*self.audio_paths, self.robot_path) if self.has_audio
        }
        self.samples = max(lengths.values(), default=to_samples(imported.duration) if imported else 0)
        for path, length in lengths.items():
            if 0 <= length < self.samples - SAMPLE_RATE:
                self._problem(f"{path.name} ends early, at {length / SAMPLE_RATE:.1f} s")
        self.samples = max(0, self.samples)
        self.duration = self.samples / SAMPLE_RATE

    @cached_property
    def entries(self) -> list[Entry]:
        if not (self.path / format.JOURNAL).is_file():
            self._problem(f"{format.JOURNAL} is missing, and with it the labels and events")
        return self._rows(format.JOURNAL, format.decode_entry)

    @cached_property
    def edits(self) -> list[Edit]:
        return self._rows(format.EDITS, decode_edit)

    @cached_property
    def marks(self) -> Marks:
        try:
            return read_marks(self.path)
        except InputError as error:
            self._problem(valid_text(error))
            return Marks()

    @cached_property
    def all_labels(self) -> list[Label]:
        """In order of time, with those that were retracted or deleted."""
        return corrected(self.entries, self.edits)

    @property
    def labels(self) -> list[Label]:
        return [label for label in self.all_labels if label.status == "kept"]

    @cached_property
    def timeline(self) -> Timeline:
        return timeline(self.header, self.entries, self.duration)

    @cached_property
    def cues(self) -> Cues:
        path = self.path / format.CUES
        try:
            return msgspec.json.decode(path.read_bytes(), type=Cues) if path.exists() else Cues()
        except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path}: it is damaged ({error}); import it again") from None

    @cached_property
    def pictures(self) -> list[Picture]:
        video = self.path / format.VIDEO
        stored = video.stat().st_size if video.is_file() else 0
        rows = self._rows(format.VIDEO_INDEX, _picture)
        return [row for row in rows if row and row.offset + row.size <= stored]

    @property
    def present(self) -> list[Participant]:
        """Everyone but the seats that were empty from start to end."""
        whole = [Span(0.0, self.duration)]
        return [person for person in self.header.take.people if self.timeline.empty[person.name] != whole]

    @property
    def has_video(self) -> bool:
        video = self.path / format.VIDEO
        return video.is_file() and video.stat().st_size > 0

    @property
    def video_consented(self) -> bool:
        """Pictures are not used once anyone in them has said no, even if they have not been erased yet."""
        return all(person.video_consent is not False for person in self.present)

    @property
    def state(self) -> State:
        if self._ended:
            return "complete"
        if not (self.path / format.LOCK).exists():  # trying the lock would make its file
            return "interrupted"
        try:
            with contextlib.suppress(InputError), locked(self.path, 0.05):  # read-only: no recorder
                pass
        except RefusedError:
            return "recording"
        return "interrupted"

    @property
    def problems(self) -> list[str]:
        _ = self._ended, self.edits, self.marks
        return self._problems

    def forget_edits(self) -> None:
        """Have the corrections read again, without the cost of the journal."""
        for name in ("edits", "all_labels"):
            vars(self).pop(name, None)

    def forget_journal(self) -> None:
        """Free the entries, which are most of a session's memory. What was worked out from them is kept."""
        _ = self._ended
        vars(self).pop("entries", None)

    def audio(self, start: int, stop: int) -> NDArray[np.int16]:
        """Samples `start` to `stop`: a column for each person, then the robot's voice as it was sent."""
        if start < 0:
            raise InputError(f"sample {start} is before the start of the audio: give 0 or more")
        block = np.zeros((max(0, min(stop, self.samples) - start), len(self.names) + 1), np.int16)
        for column, path in enumerate((*self.audio_paths, self.robot_path)):
            with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(format.WAV_HEADER_BYTES + 2 * start)
                data = file.read(2 * len(block))
                block[: len(data) // 2, column] = np.frombuffer(data, "<i2", len(data) // 2)
        return block

    def jpeg(self, picture: Picture) -> bytes:
        with (self.path / format.VIDEO).open("rb") as file:
            file.seek(picture.offset)
            return file.read(picture.size)

    @cached_property
    def _ended(self) -> bool:
        return bool(self.entries) and isinstance(self.entries[-1], End)

    def _length(self, path: Path) -> int:
        """In samples, by the file's size: after a crash its header may be behind. -1 if it is missing."""
        try:
            with path.open("rb") as file:
                head, size = file.read(format.WAV_HEADER_BYTES), os.fstat(file.fileno()).st_size
        except FileNotFoundError:
            self._problem(f"{path.name} is missing")
            return -1
        except OSError as error:
            raise InputError(f"{path}: cannot read it ({error.strerror})") from None
        if size >= format.WAV_HEADER_BYTES and head[8:40] != format.wav_header(0)[8:40]:
            raise InputError(f"{path}: another program has rewritten it; put the original back")
        return max(0, size - format.WAV_HEADER_BYTES) // 2

    def _rows(self, name: str, decode: Callable[[bytes], Row]) -> list[Row]:
        try:
            with (self.path / name).open("rb") as file:
                lines = file.readlines()
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"{self.path / name}: cannot read it ({error.strerror})") from None
        rows = []
        for number, line in enumerate(lines, 1):
            try:
                if not line.isspace():
                    rows.append(decode(line))
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                if line.endswith(b"\n"):  # a line with no end was being written, and never acknowledged
                    self._problem(f"{name}, line {number}, is damaged and was passed over ({error})")
        return rows

    def _problem(self, text: str) -> None:
        if len(self._problems) < _MAX_PROBLEMS and text not in self._problems:
            self._problems.append(text)


def lock_of(folder: Path) -> filelock.BaseFileLock:
    """Held by whoever writes to the folder. The system frees it if they die."""
    return filelock.FileLock(folder / format.LOCK, mode=0o600, thread_local=False)


@contextlib.contextmanager
def locked(folder: Path, patience_s: float = 1.0) -> Iterator[None]:
    if not folder.is_dir():  # the lock would make it, bringing back a session that has been erased
        raise InputError(f"{folder}: no such session; check the path")
    lock = lock_of(folder)
    try:
        lock.acquire(patience_s)
    except filelock.Timeout:
        raise RefusedError(f"{folder.name} is still being recorded: stop the take first") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot write there ({error.strerror})") from None
    try:
        yield
    finally:
        lock.release()


def read_header(folder: Path) -> Header:
    path = folder / format.HEADER
    try:
        fields = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict)
        if isinstance(version := fields.get("version"), int) and not 1 <= version <= format.VERSION:
            raise ValueError(
                f"its version is {version}, and this reads 1 to {format.VERSION}; upgrade robot-tt"
            )
        header = msgspec.convert(fields, Header)
        participants.checked(person.name for person in header.take.people)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder}: not a session; give a folder that holds {format.HEADER}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror})") from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot read it: {error}") from None
    return header


def read_marks(folder: Path) -> Marks:
    path = folder / format.MARKS
    try:
        fields = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict)
        if fields.get("version") != format.MARKS_VERSION:
            raise ValueError(
                f"its version is {fields.get('version')}, and this reads {format.MARKS_VERSION}; "
                "upgrade robot-tt"
            )
        return msgspec.convert(fields, Marks, str_keys=True)
    except FileNotFoundError:
        return Marks()
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror})") from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot read it: {error}") from None


def _picture(line: bytes) -> Picture | None:
    if line.strip() == format.VIDEO_COLUMNS.strip() or not line.endswith(b"\n"):
        return None
    t, offset, size, bearing = line.split(b",")
    return Picture(float(t), int(offset), int(size), float(bearing) if bearing.strip() else None)
