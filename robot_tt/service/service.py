"""Open the microphones and sockets, start the other processes, and run until stopped."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import zmq
from numpy.typing import NDArray

from firmware_bridge.main import check as check_bridge
from firmware_bridge.speech.script import outline
from robot_tt import protocol, sockets
from robot_tt.buttons.actions import check as check_buttons
from robot_tt.camera.settings import check as check_camera
from robot_tt.capture import Block, Capture
from robot_tt.clock import FRAME_S, FRAME_SAMPLES
from robot_tt.config import Config
from robot_tt.console.address import listen
from robot_tt.console.messages import Greeting
from robot_tt.errors import RobotTTError
from robot_tt.protocol import AnyEvent, Part, Take
from robot_tt.service import commands
from robot_tt.service.children import Child
from robot_tt.service.feed import Feed
from robot_tt.service.loop import Loop
from robot_tt.service.outlets import Outlets
from robot_tt.watchdog import Watchdog

Listener = Callable[[NDArray[np.float32], NDArray[np.float32] | None], None]

_POLL_S = 0.25
# A listening operator gets the sound this often, since whole frames would make it 50 ms late.
_LISTENING_S = 0.0125
# ZeroMQ subscribers that started first try again every 0.1 to 0.2 s.
_SUBSCRIBERS_S = 0.25
_BRIDGE_START_S = 3.0


class Service:
    """A context manager. Frames are handled on the thread that calls `run`, and commands on another.

    `on_event` is called on either of them, and must not block. `file` is where `config` came from.
    """

    def __init__(
        self, config: Config, on_event: Callable[[AnyEvent], None] = lambda _: None, file: Path | None = None
    ) -> None:
        self._config, self._on_event, self._file = config, on_event, file
        self._lock = threading.Lock()
        self._children: list[Child] = []

    def __enter__(self) -> Self:
        config = self._config
        check_bridge(config.for_bridge(config.sockets.publish, config.sockets.commands))
        check_camera(config.camera)
        check_buttons(config.buttons)
        # With the bridge on another computer, a shared configuration may name a script that is only there.
        name = config.robot.script
        elsewhere = config.robot.url == "none" and name and not Path(os.path.expanduser(name)).exists()
        script = outline("none" if elsewhere else name, config.language)
        with ExitStack() as cleanup:
            outlets = Outlets(config.sockets, cleanup, self._on_event)
            socket = cleanup.enter_context(
                sockets.bind(zmq.ROUTER, config.sockets.commands, "commands, with --commands", 4)
            )
            socket.linger = 200  # so that the last replies get out
            self.commands_address = sockets.address(socket)
            self._bound_at = time.monotonic()
            self.console = listen(config.console, cleanup)
            self._feed = Feed(cleanup)
            wanted: dict[Part, object] = {
                "camera": config.camera.source,
                "buttons": config.buttons.port,
                "console": self.console,
            }
            parts = [part for part, given in wanted.items() if given is not None]
            self._loop = Loop(config, script, outlets, self._feed, parts, self._file)
            self.info, self.sessions = self._loop.info(), self._loop.takes.folder
            self.warnings = self._loop.phrases.warnings if self._loop.phrases else []
            mics = {person.name: person.mic for person in config.people}
            self._capture = cleanup.enter_context(Capture(mics, config.audio.backend))

            cleanup.callback(self._loop.takes.close)
            ending = threading.Event()
            self._commands = threading.Thread(
                target=commands.answer,
                args=(socket, self._loop, self._lock, ending),
                name="commands",
                daemon=True,
            )
            self._commands.start()
            cleanup.callback(self._commands.join)
            cleanup.callback(ending.set)
            for child in self._start_children(parts):
                self._children.append(cleanup.enter_context(closing(child)))
            for child in self._children:
                cleanup.callback(child.dismiss)  # so that they all end at once
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @property
    def watched(self) -> bool:
        """The console is open in a browser."""
        return self._feed.watched

    def start_take(self, take: Take) -> None:
        """Before `run`, so that the take has the first sample. Raises RobotTTError if it cannot be stored."""
        with self._lock:
            _, stored = self._loop.obey(protocol.StartTake(take), 0.0)
        if stored and (trouble := stored.result()):
            raise RobotTTError(
                f"{trouble}: give --record a folder that you can write in, on a disk with room"
            )

    def run(
        self,
        stop: threading.Event,
        listener: Listener | None = None,
        again: Callable[[], bool] = lambda: False,
    ) -> None:
        """Until `stop` is set or, if every input is a file, until they end and the robot has finished.

        `listener` is given each frame of the microphones and of the robot's voice. The files start over
        while `again` is true.
        """
        self._await_subscribers(stop)
        self._capture.start()
        watchdog = Watchdog()
        while not stop.is_set():
            if self._capture.finished and again():
                self._capture.rewind()
            if self._capture.finished:
                if not self._loop.answering:
                    return
                block = self._after_the_end(stop)
            elif (read := self._capture.read(_LISTENING_S if self._feed.heard else _POLL_S)) is not None:
                block = read
            else:
                with self._lock:
                    self._loop.overhear(self._capture.peek())
                continue
            captured = self._capture.health()
            with self._lock:
                voice = self._loop.step(block, captured)
            # Frames go on when a microphone is unplugged, so only a hang brings a restart.
            if self._commands.is_alive():
                watchdog.beat()
            if listener:
                listener(block.samples, voice)
            for child in self._children:
                child.revive()

    def _start_children(self, parts: list[Part]) -> Iterator[Child]:
        config = self._config
        publish, commands = map(sockets.plain, (self.info.publish, self.commands_address))
        if config.robot.url != "none":
            answers = (phrase.answer for phrase in self._loop.phrases or ())
            yield Child("firmware_bridge", protocol.encode(config.for_bridge(publish, commands, answers)))
        for part, settings in ("camera", config.camera), ("buttons", config.buttons):
            if part in parts:
                orders = protocol.encode([settings, publish, commands])
                yield Child(f"robot_tt.{part}", orders, yielding=part == "camera")
        if self.console:
            # json escapes a file name that is not valid text, which msgspec would refuse.
            launch = json.dumps([msgspec.to_builtins(config), self._file and str(self._file.absolute())])
            greeting = Greeting(
                self.console.token,
                str(self.sessions),
                commands,
                self._feed.address,
                self._feed.secret,
                launch,
            )
            yield Child("robot_tt.console", protocol.encode(greeting), self.console.socket)

    def _after_the_end(self, stop: threading.Event) -> Block:
        """Time goes on for the robot's sake, but there is no audio, so nothing more can be triggered."""
        stop.wait(FRAME_S)
        names = tuple(self.info.participants)
        return Block(
            np.zeros((FRAME_SAMPLES, len(names)), np.float32), names, time.monotonic(), time.perf_counter()
        )

    def _await_subscribers(self, stop: threading.Event) -> None:
        """A file starts at once, so its first turn would otherwise come before anyone can hear of it."""
        deadline = time.monotonic() + _BRIDGE_START_S
        while self._loop.monitor.robot.state == "connecting" and time.monotonic() < deadline:
            if stop.wait(0.01):
                return
        stop.wait(self._bound_at + _SUBSCRIBERS_S - time.monotonic())
