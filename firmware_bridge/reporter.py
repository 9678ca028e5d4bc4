"""Tell the service about the robot, on a thread of its own, so that a slow service never holds up speech."""

import threading
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from firmware_bridge.robots.base import Robot
from robot_tt.client import Client
from robot_tt.errors import NoServiceError, RefusedError
from robot_tt.protocol import AnyCommand, Kind, RobotEnded, RobotHealth, RobotReport

HEARTBEAT_S = 0.5


class Reporter:
    def __init__(self, client: Client, robot: Robot, on_trouble: Callable[[str], None]) -> None:
        self._on_trouble = on_trouble
        self._client = client
        self._robot = robot
        self._loading = True
        self._doing: str | None = None
        self._upcoming: dict[Kind, int] = {}
        self._outbox: deque[AnyCommand] = deque()
        self._state = threading.Condition()
        self._changed = False
        self._closing = False
        robot.on_change = self._poke

    def script_loaded(self) -> None:
        self._loading = False
        self._poke()

    def upcoming(self, numbers: dict[Kind, int]) -> None:
        self._upcoming = numbers
        self._poke()

    def doing(self, detail: str | None) -> None:
        """What a ready robot is saying, or why it could not."""
        self._doing = detail
        self._poke()

    def tell(self, command: AnyCommand) -> None:
        """Send it soon, after those told before."""
        with self._state:
            self._outbox.append(command)
            self._state.notify_all()

    def flush(self, timeout_s: float) -> bool:
        """Wait until all that was told has been sent."""
        with self._state:
            return self._state.wait_for(lambda: not self._outbox, timeout_s)

    def close(self) -> None:
        self._closing = True
        self._poke()

    def run(self) -> None:
        told: set[str] = set()
        while not self._closing:
            with self._state:
                self._changed = False
            emptied = self._empty_outbox()
            health = self._health()
            troubles = {health.detail} if health.state in ("fault", "lost") else set()
            try:
                self._client.send(RobotReport(health))
            except (NoServiceError, RefusedError) as error:
                troubles.add(str(error))
            for trouble in troubles - told:
                self._on_trouble(trouble)
            told = troubles
            self._rest(emptied)

    def _rest(self, emptied: bool) -> None:
        """A command that is still owed waits for the next heartbeat, as a try can fail at once."""
        with self._state:
            self._state.wait_for(
                lambda: self._changed or (emptied and self._outbox) or self._closing, HEARTBEAT_S
            )

    def _empty_outbox(self) -> bool:
        while self._outbox and not self._closing:
            try:
                self._client.send(self._outbox[0])
            except NoServiceError:
                # A service that missed the end of a line would wait for ever. The rest is stale.
                if isinstance(self._outbox[0], RobotEnded):
                    return False
            except RefusedError:
                pass
            with self._state:
                self._outbox.popleft()
                self._state.notify_all()
        return True

    def _health(self) -> RobotHealth:
        health, doing = replace(self._robot.health, upcoming=self._upcoming), self._doing
        if health.state != "ready":
            return health
        if self._loading:
            return replace(health, state="connecting", detail="loading the script")
        return replace(health, detail=doing) if doing else health

    def _poke(self) -> None:
        with self._state:
            self._changed = True
            self._state.notify_all()
