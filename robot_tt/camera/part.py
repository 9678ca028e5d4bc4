"""What the camera's and the buttons' processes share: their start, their heartbeat and the service's time."""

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
from robot_tt.protocol import PartHealth, PartReport

HEARTBEAT_S = 0.5
_SERVICE_TIMEOUT_S = 1.0
_CLOCK_READINGS = 4

Settings = TypeVar("Settings")


class Link:
    """A part's connection to the service."""

    def __init__(self, part: protocol.Part, client: Client) -> None:
        self.send = client.send
        self._part = part
        self._told: PartHealth | None = None
        self._due = 0.0
        self._readings: deque[tuple[float, float]] = deque(maxlen=_CLOCK_READINGS)  # round trip, offset

    def report(self, health: PartHealth) -> float:
        """Send it if it has changed or a heartbeat is due. Returns the seconds until the next."""
        sent = time.monotonic()
        if health != self._told or sent >= self._due:
            self._told, self._due = health, sent + HEARTBEAT_S
            with suppress(RobotTTError):  # the service shows a part that it does not hear as lost
                received = self.send(PartReport(self._part, health)).received
                answered = time.monotonic()
                if received is not None:
                    self._readings.append((answered - sent, received - answered))
        return max(0.0, self._due - time.monotonic())

    def audio_time(self, at: float) -> tuple[float, float] | None:
        """The service's time at the monotonic time `at`, and how much too early that may be."""
        if not self._readings:
            return None
        round_trip_s, offset_s = min(self._readings)
        return at + offset_s, round_trip_s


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
        with Client(publish, commands, _SERVICE_TIMEOUT_S) as client:
            serve(settings, Link(part, client), gone)
    except RobotTTError as error:
        print(f"robot-tt: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0
