"""A second PortAudio, in a child process, for a microphone that has to be opened again.

PortAudio sees a replugged device only after a restart, which would close everyone else's stream; and in its
old list the same entry may by now be another microphone. A child can restart as often as it needs to.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from robot_tt.capture.portaudio import OnAudio, PortAudio, Stream, open_portaudio
from robot_tt.devices import Device
from robot_tt.errors import RobotTTError

_LIST_S = 10.0
# Short, because PortAudio takes a whole core while it waits for a suspended ALSA device's first block.
_OPEN_S = 2.0
_WATCH_S = 0.2
# Each restart of PortAudio leaks memory, which only the child's end gives back.
_MOST_LISTINGS = 200

# A device to open with so many channels, or None to list the devices.
_Request = tuple[Device, int] | None


class RelayError(RobotTTError):
    """The child has died or hangs, which says nothing about the device."""


class Relay:
    """Lists devices again and again, and then carries one stream. Closing that ends the child."""

    def __init__(self, backend: str) -> None:
        home = str(Path(__file__).parents[2])
        program = f"import sys; sys.path.append({home!r}); from {__name__} import serve; serve({backend!r})"
        try:
            # -P keeps files in the working directory from passing for modules.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            raise RelayError(f"cannot start a process ({error})") from error
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._on_audio: OnAudio | None = None
        self._listings = 0
        self._reader = threading.Thread(target=self._read, name="capture relay", daemon=True)
        self._reader.start()

    @property
    def worn(self) -> bool:
        """It should be replaced before it lists the devices again."""
        return self._listings >= _MOST_LISTINGS

    def devices(self) -> list[Device]:
        """The inputs that are there now."""
        self._listings += 1
        devices: list[Device] = self._ask(None)
        return devices

    def open(self, device: Device, channels: int) -> Stream:
        """Returns once audio is flowing, so that it can take over from another stream without a gap."""

        def start(on_audio: OnAudio) -> None:
            self._on_audio = on_audio

        rate, channels = self._ask((device, channels))
        return Stream(rate, channels, start, self._reader.is_alive, self.close)

    def close(self) -> None:
        self._on_audio = None
        self._child.kill()

    def _ask(self, request: _Request) -> Any:
        try:
            _send(self._child.stdin, request)
            answer = self._answers.get(timeout=_OPEN_S if request else _LIST_S)
        except (OSError, ValueError, queue.Empty) as error:
            raise RelayError("the sound system does not answer") from error
        if isinstance(answer, RobotTTError):
            raise answer
        return answer

    def _read(self) -> None:
        # Leaving the child's context closes its pipes and reaps it.
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._child:
            while self._child.stdout:
                kind, content = pickle.load(self._child.stdout)
                if kind == "answer":
                    self._answers.put(content)
                elif on_audio := self._on_audio:
                    on_audio(*content)
        self._answers.put(RelayError("the sound system does not answer"))


def serve(backend: str) -> None:
    """The child's main function."""
    # A driver that prints must not corrupt the messages.
    parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            # The parent has gone. An orderly exit could wait for ever on the sound server.
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    with open_portaudio(backend) as portaudio:
        try:
            _carry(_first_opened(portaudio, requests, parent), parent)
        finally:
            os._exit(1)


def _first_opened(portaudio: PortAudio, requests: queue.SimpleQueue[_Request], parent: IO[bytes]) -> Stream:
    stale = False
    while True:
        if request := requests.get():
            try:
                return portaudio.open(*request)
            except RobotTTError as error:
                _send(parent, ("answer", error))
        else:
            if stale:
                portaudio.rescan()
            stale = True
            _send(parent, ("answer", portaudio.devices()))


def _carry(stream: Stream, parent: IO[bytes]) -> None:
    unanswered = [(stream.rate, stream.channels)]

    def forward(data: bytes, overflowed: bool) -> None:
        if unanswered:
            _send(parent, ("answer", unanswered.pop()))
        _send(parent, ("audio", (data, overflowed)))

    stream.start(forward)
    while stream.active():
        time.sleep(_WATCH_S)


def _send(pipe: IO[bytes] | None, message: object) -> None:
    if pipe:
        pipe.write(pickle.dumps(message))
        pipe.flush()
