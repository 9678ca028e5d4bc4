"""Subscribe to a running service and send it commands, with or without asyncio."""

import contextlib
import math
import os
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Self

import msgspec
import zmq

from robot_tt import protocol, sockets
from robot_tt.errors import NoServiceError, RefusedError
from robot_tt.keys import KeysError
from robot_tt.protocol import AnyCommand, AnyEvent, Claim, Health, Reply, Trigger

# The most by which the service's audio clock is assumed to run slower than this computer's clock.
_DRIFT = 1e-3
# Windows delivers Ctrl+C only between waits, and refused keys are noticed there too.
_WAIT_S = 0.25
_KNOWN_TYPES = {name.encode() for name in protocol.EVENT_TYPES}


class Inbox:
    """Events waiting to be read. It counts those that never came and drops triggers that have expired.

    Expiry needs the service's time. No wall clocks are compared: the least delayed event so far gives
    the offset between the audio clock and this computer's monotonic clock.
    """

    def __init__(self) -> None:
        self.missed = 0
        self.expired = 0
        self.restarts = 0
        self._waiting: deque[AnyEvent] = deque()
        self._next_seq = 0
        self._run: str | None = None
        self._anchor: tuple[float, float] | None = None

    def audio_time(self, now: float) -> float:
        """The service's time when this computer's monotonic clock reads `now`."""
        if self._anchor is None:
            return 0.0
        t, arrival = self._anchor
        return t + (now - arrival) * (1 - _DRIFT)

    def put(self, frames: list[bytes], now: float) -> None:
        if frames[0] not in _KNOWN_TYPES:  # from a newer service
            self._next_seq += 1
            return
        try:
            event = protocol.decode_event(frames[-1])
        except (msgspec.DecodeError, UnicodeDecodeError):  # the gap in `seq` counts it as missed
            return
        other_run = isinstance(event, Health) and self._run not in (None, event.run)
        if other_run or event.seq < self._next_seq:
            self.restarts += 1
            self._waiting.clear()
            self._next_seq, self._run, self._anchor = 0, None, None
        self.missed += event.seq - self._next_seq
        self._next_seq = event.seq + 1
        if isinstance(event, Health):
            self._run = event.run
        if event.t >= self.audio_time(now):
            self._anchor = (event.t, now)
        self._waiting.append(event)

    def take(self, now: float) -> AnyEvent | None:
        while self._waiting:
            event = self._waiting.popleft()
            if not isinstance(event, Trigger) or self.audio_time(now) <= event.expires:
                return event
            self.expired += 1
        return None


class _Connection:
    """What the two clients share. Each command has a socket of its own, so callers never queue.

    Off loopback they use the file `keys`, or else the one that `robot-tt keys` made or installed.
    One that only sends should have `events` off, or a thousand unread ones pile up, in some 10 MB.
    """

    def __init__(
        self,
        publish: str = protocol.DEFAULT_PUBLISH,
        commands: str = protocol.DEFAULT_COMMANDS,
        timeout_s: float = 2.0,
        keys: str | os.PathLike[str] | None = None,
        *,
        events: bool = True,
    ) -> None:
        self.inbox = Inbox()
        self._publish, self._commands, self._events = publish, commands, events
        self._key_file = Path(keys) if keys else None
        self._timeout_ms = round(timeout_s * 1000)
        sockets.client_keys(commands, self._key_file)  # so that missing keys are told of at once
        self._subscriber = self._subscribe()
        self._idle: list[sockets.Line] = []
        self._lock = threading.Lock()

    def close(self) -> None:
        for line in (self._subscriber, *self._idle):
            line.close()

    def _subscribe(self) -> sockets.Line:
        line = sockets.Line(zmq.SUB, self._publish, self._key_file)
        if self._events:
            line.socket.subscribe(b"")
        return line

    def _next_event(self) -> AnyEvent | None:
        try:
            self._subscriber.check()
        except KeysError:
            # ZeroMQ never tries again after a refusal, but the right service or keys may yet come.
            refused, self._subscriber = self._subscriber, self._subscribe()
            refused.close()
            raise
        # Read everything first: the newest event shows how old the others are.
        while self._subscriber.socket.poll(0):
            self.inbox.put(self._subscriber.socket.recv_multipart(), time.monotonic())
        return self.inbox.take(time.monotonic())

    def _ask(self, command: AnyCommand) -> sockets.Line:
        with self._lock:
            line = self._idle.pop() if self._idle else None
        line = line or sockets.Line(zmq.REQ, self._commands, self._key_file)
        with contextlib.suppress(zmq.Again):  # it has been turned away already, which `_answer` finds
            line.socket.send(protocol.encode(command), zmq.NOBLOCK)
        return line

    def _answer(self, line: sockets.Line) -> Reply:
        if not line.socket.poll(0):
            # Closing drops the command, so that a service that starts later never acts on it.
            with contextlib.closing(line):
                line.check()
            raise NoServiceError(f"no answer from {self._commands}: is `robot-tt run` running there?")
        try:
            reply = protocol.decode_reply(line.socket.recv())
        except (msgspec.DecodeError, UnicodeDecodeError):
            line.close()
            raise NoServiceError(
                f"what answers at {self._commands} is not this version of robot-tt: check the address"
            ) from None
        with self._lock:
            self._idle.append(line)
        if not reply.ok:
            raise RefusedError(reply.error)
        return reply


class Client(_Connection):
    """Iterate over it for events. One thread may read events while any others send commands."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[AnyEvent]:
        while True:
            if event := self.receive(_WAIT_S):
                yield event

    def receive(self, timeout_s: float) -> AnyEvent | None:
        """The next event, or None if there is none in time. Raises KeysError, after which it tries again."""
        deadline = time.monotonic() + timeout_s
        while (event := self._next_event()) is None:
            if (left_s := deadline - time.monotonic()) <= 0:
                break
            self._subscriber.socket.poll(math.ceil(min(left_s, _WAIT_S) * 1000))
        return event

    def send(self, command: AnyCommand) -> Reply:
        """Raises RefusedError with the service's reason, or NoServiceError."""
        line = self._ask(command)
        line.socket.poll(self._timeout_ms)
        return self._answer(line)

    def claim(self, id: int) -> bool:
        """Hold turn `id`. False means that it has gone, and the robot must not speak."""
        try:
            self.send(Claim(id))
        except RefusedError:
            return False
        return True


class AsyncClient(_Connection):
    """`Client` for asyncio."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def __aiter__(self) -> AsyncIterator[AnyEvent]:
        while True:
            yield await self.receive()

    async def receive(self) -> AnyEvent:
        while (event := self._next_event()) is None:
            await _readable(self._subscriber.socket, round(_WAIT_S * 1000))
        return event

    async def send(self, command: AnyCommand) -> Reply:
        line = self._ask(command)
        try:
            await _readable(line.socket, self._timeout_ms)
        except BaseException:
            line.close()
            raise
        return self._answer(line)

    async def claim(self, id: int) -> bool:
        try:
            await self.send(Claim(id))
        except RefusedError:
            return False
        return True


async def _readable(socket: zmq.Socket[bytes], timeout_ms: int) -> None:
    from zmq.asyncio import Poller  # here, because loading asyncio slows the start of every other client

    poller = Poller()
    poller.register(socket, zmq.POLLIN)
    await poller.poll(timeout_ms)
