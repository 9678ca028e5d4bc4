"""Append to a take's files on a thread of its own, so that no disk can hold up the service.

What the disk refuses is kept in memory and offered again, so freeing some space loses nothing.
"""

import contextlib
import itertools
import os
import shutil
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import BinaryIO

from robot_tt.sessions import format
from robot_tt.sessions.session import lock_of

MAX_BACKLOG_BYTES = 200 << 20
_WRITE_S, _SYNC_S = 0.25, 1.0
_HUNG_S = 3.0


class Spool:
    """Makes a folder called `name` in `parent`, with these `first` contents. No method blocks but `join`.

    `trouble` says why the disk is behind. After a `failure` nothing more is taken.
    """

    def __init__(self, parent: Path, name: str, header: bytes, first: Mapping[str, bytes]) -> None:
        self.folder = parent / name
        self.failure = ""
        self.free_bytes: int | None = None
        self.backlog_bytes = 0
        self._refusal = ""
        self._alive_at = time.monotonic()
        self._fresh = {file: bytearray() for file in first}
        self._waiting: list[Future[str]] = []
        self._closing = self._done = False
        self._state = threading.Condition()
        self._thread = threading.Thread(target=self._run, args=(header, first), name="spool", daemon=True)
        self._thread.start()

    @property
    def trouble(self) -> str:
        hung = not self._done and time.monotonic() - self._alive_at > _HUNG_S
        return self.failure or self._refusal or "the disk is not responding" * hung

    @property
    def finished(self) -> bool:
        return self._done

    def append(self, parts: Mapping[str, bytes]) -> None:
        with self._state:
            if self.backlog_bytes > MAX_BACKLOG_BYTES and not self.failure:
                self.failure = (
                    f"{self.trouble or 'the disk is too slow'}, and memory for the take has run out"
                )
            if not self.failure:
                for file, data in parts.items():
                    self._fresh[file] += data
                    self.backlog_bytes += len(data)

    def synced(self) -> Future[str]:
        """Gives "" once the journal so far is safe on the disk, or else why it is not."""
        future: Future[str] = Future()
        with self._state:
            if self.failure:
                future.set_result(self.failure)
            else:
                self._waiting.append(future)
                self._state.notify()
        return future

    def close(self) -> Future[str]:
        """Like `synced`, for all the files, and the folder is then unlocked."""
        with self._state:
            self._closing = True
            self._state.notify()
            return self.synced()

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _run(self, header: bytes, first: Mapping[str, bytes]) -> None:
        try:
            self._create(header, first)
            with contextlib.ExitStack() as stack:
                stack.enter_context(lock_of(self.folder))
                files = {name: stack.enter_context((self.folder / name).open("r+b", 0)) for name in first}
                self._drain(files)
        except OSError as error:
            self.failure = f"cannot write in {self.folder.parent} ({error.strerror or error})"
        finally:
            self._done = True
            self._settle(len(self._waiting), self.failure)

    def _create(self, header: bytes, first: Mapping[str, bytes]) -> None:
        """Under a hidden name, so that a crash never leaves half a session."""
        wanted = self.folder
        wanted.parent.mkdir(0o700, parents=True, exist_ok=True)
        for number in itertools.count(1):
            self.folder = wanted.with_name(wanted.name + f"_{number}" * (number > 1))
            hidden = wanted.with_name(f".{self.folder.name}.new")
            with contextlib.suppress(FileExistsError):
                hidden.mkdir(0o700)
                if not self.folder.exists():
                    break
                hidden.rmdir()
        try:
            for name, data in {format.HEADER: header, **first}.items():
                with open(
                    hidden / name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)
                ) as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            hidden.rename(self.folder)
        except OSError:
            shutil.rmtree(hidden, ignore_errors=True)
            raise

    def _drain(self, files: Mapping[str, BinaryIO]) -> None:
        """Until closed and empty."""
        unwritten = {name: bytearray() for name in files}
        synced_at = -_SYNC_S
        while True:
            with self._state:
                self._state.wait_for(lambda: self._waiting or (self._closing and not self._refusal), _WRITE_S)
                for name, data in self._fresh.items():
                    unwritten[name] += data
                    data.clear()
                waiting, closing = len(self._waiting), self._closing
            self._alive_at = time.monotonic()
            try:
                for name, file in files.items():
                    self._write(file, unwritten[name], name.endswith(".wav"))
            except OSError as error:
                self._refusal = f"cannot write to {self.folder.parent} ({error.strerror})"
                self._settle(waiting, self._refusal)
                continue
            self._refusal = ""
            # A failed sync may have dropped what it was given, so it is not tried again.
            if closing or self._alive_at - synced_at >= _SYNC_S:
                synced_at = self._alive_at
                for file in files.values():
                    os.fsync(file.fileno())
                self._look_around(files[format.JOURNAL])
            elif waiting:
                os.fsync(files[format.JOURNAL].fileno())
            if closing:
                return
            self._settle(waiting, "")

    def _settle(self, count: int, trouble: str) -> None:
        with self._state:
            settled, self._waiting = self._waiting[:count], self._waiting[count:]
        for future in settled:
            future.set_result(trouble)

    def _write(self, file: BinaryIO, data: bytearray, is_wav: bool) -> None:
        if not data:
            return
        size = file.seek(0, os.SEEK_END)
        while data:
            count = file.write(data)
            del data[:count]
            size += count
            with self._state:
                self.backlog_bytes -= count
        if is_wav:
            file.seek(0)
            file.write(format.wav_header(size - format.WAV_HEADER_BYTES))

    def _look_around(self, journal: BinaryIO) -> None:
        if not os.fstat(journal.fileno()).st_nlink:
            raise OSError("the take's folder was deleted")
        with contextlib.suppress(OSError):  # a folder that was only moved still takes the recording
            self.free_bytes = shutil.disk_usage(self.folder).free
