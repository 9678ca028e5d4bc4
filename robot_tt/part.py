"""What the service's parts share, each in its process: their start, their heartbeat and the audio clock."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from robot_tt import protocol
from robot_tt.client import Client
from robot_tt.errors import InputError, RobotTTError
from robot_tt.lifeline import follow_parent
from robot_tt.protocol import PartHealth, PartReport, Reply

HEARTBEAT_S = 0.5
_SERVICE_TIMEOUT_S = 1.0
_CLOCK_READINGS = 4

Settings = TypeVar("Settings")


class ServiceClock:
    """The audio clock against one of this process's, by the quickest of the last few replies."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, float]] = deque(maxlen=_CLOCK_READINGS)  # round trip, offset

    def note(self, sent: float, reply: Reply, answered: float) -> None:
        if reply.received:  # it stands at 0 until the first frame
            self._readings.append((answered - sent, reply.received - (sent + answered) / 2))

    def audio_time(self, at: float) -> tuple[float, float] | None:
        """The service's time at this process's time `at`, and the most by which that is wrong."""
        if not self._readings:
            return None
        round_trip_s, offset_s = min(self._readings)
        return at + offset_s, round_trip_s / 2


class Link(ServiceClock):
    """A part's connection to the service. Its times are `time.monotonic()`."""

    def __init__(self, part: protocol.Part, client: Client) -> None:
        super().__init__()
        self.send = client.send
        self._part = part
        self._told: PartHealth | None = None
        self._due = 0.0

    def report(self, health: PartHealth) -> float:
        """Send it if it has changed or a heartbeat is due. Returns the seconds until the next."""
        sent = time.monotonic()
        if health != self._told or sent >= self._due:
            self._told, self._due = health, sent + HEARTBEAT_S
            with suppress(RobotTTError):  # the service shows a part that it does not hear as lost
                self.note(sent, self.send(PartReport(self._part, health)), time.monotonic())
        return max(0.0, self._due - time.monotonic())


def run(
    part: protocol.Part, kind: type[Settings], serve: Callable[[Settings, Link, threading.Event], None]
) -> int:
    """Serve until the parent exits, whose greeting is `[settings, publish, commands]`. Gives an exit code."""
    try:
        greeting, gone = follow_parent()
        try:
            table, publish, commands = msgspec.json.decode(greeting, type=tuple[object, str, str])
            settings = msgspec.convert(table, kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(
                f"bad {part} settings on standard input ({error}): use `robot-tt run`"
            ) from error
        with Client(publish, commands, _SERVICE_TIMEOUT_S, events=False) as client:
            serve(settings, Link(part, client), gone)
    except RobotTTError as error:
        print(f"robot-tt: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0
