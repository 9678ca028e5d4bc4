"""Check the bridge's settings, and run it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import takewhile

from firmware_bridge.controls import ControlsFollower
from firmware_bridge.gaze import Gaze
from firmware_bridge.mouth import Mouth
from firmware_bridge.reporter import Reporter
from firmware_bridge.robots import urls
from firmware_bridge.robots.base import Robot
from firmware_bridge.settings import BridgeSettings
from firmware_bridge.speech import recordings, script
from firmware_bridge.speech.renderer import Renderer
from firmware_bridge.speech.repertoire import Repertoire
from firmware_bridge.speech.synthesiser import Synthesiser
from firmware_bridge.turns import Turns
from robot_tt.client import Client
from robot_tt.errors import RobotTTError
from robot_tt.keys import KeysError
from robot_tt.protocol import Controls, RobotStart
from robot_tt.watchdog import Watchdog

_SERVICE_TIMEOUT_S = 1.0
_IDLE_WAIT_S = 0.25  # Windows delivers Ctrl+C only between waits
_JOIN_S = 2.0


def check(settings: BridgeSettings) -> None:
    """Raise RobotTTError for what can be found wrong without a robot, a service or any synthesis."""
    if urls.parse(settings.robot.url).kind == "none":
        return
    synthesiser = Synthesiser(settings.language, settings.robot.voice)
    recordings.check(script.load(settings.robot.script, settings.language), synthesiser)


def serve(
    settings: BridgeSettings, stop: threading.Event, on_trouble: Callable[[str], None] = lambda _: None
) -> None:
    """Drive the robot until `stop` is set, then silence it. The service and the robot may come and go.

    `on_trouble` is told when either goes, for a bridge whose operator cannot see the service's `health`.
    Call `check` first, or a bad clip is found only after the robot has been opened.
    """
    if urls.parse(settings.robot.url).kind == "none":
        # Another program may be the robot, so nothing is reported or declined.
        while not stop.wait(_IDLE_WAIT_S):
            pass
        return
    lines = script.load(settings.robot.script, settings.language)
    with ExitStack() as stack:
        client = stack.enter_context(Client(settings.publish, settings.commands, _SERVICE_TIMEOUT_S))
        robot = stack.enter_context(urls.open_robot(settings.robot))
        synthesiser = stack.enter_context(closing(Synthesiser(settings.language, settings.robot.voice)))
        reporter = Reporter(client, robot, on_trouble)
        mouth = Mouth(client, robot, reporter)
        # They end in reverse: the mouth needs the robot to go quiet, and the reporter to say that it has.
        threads = [stack.enter_context(_running("robot", robot.keep, robot.close))]
        threads.append(stack.enter_context(_running("reporter", reporter.run, reporter.close)))
        stack.callback(reporter.flush, _IDLE_WAIT_S)
        threads.append(stack.enter_context(_running("mouth", mouth.run, mouth.close)))

        # The fixed lines are rendered first, so that none of them ever waits for an engine.
        fixed = dict(takewhile(lambda _: not stop.is_set(), recordings.render(lines, synthesiser)))
        renderer = Renderer(synthesiser)
        threads.append(stack.enter_context(_running("renderer", renderer.run, renderer.close)))
        repertoire = Repertoire(lines, fixed, renderer, reporter.upcoming, settings.answers)
        reporter.script_loaded()
        turns = Turns(mouth, repertoire, stop_on_barge_in=settings.robot.stop_on_barge_in)
        stack.callback(turns.close)
        gaze = Gaze(settings.seats, settings.robot)

        def obey(controls: Controls, new_visitors: bool) -> None:
            if new_visitors:
                repertoire.restart()
                gaze.recentre()
            repertoire.obey(controls)
            gaze.obey(controls)
            turns.obey(controls)

        follower = ControlsFollower(client, obey, gaze.locate)
        watchdog = Watchdog()
        while not stop.is_set():
            watchdog.beat()
            try:
                _step(client, follower, turns, gaze, mouth, robot)
            except KeysError:  # the reporter says so; whoever answers at that address must not end the bridge
                stop.wait(_IDLE_WAIT_S)
            if dead := [thread.name for thread in threads if not thread.is_alive()]:
                raise RobotTTError(f"the bridge's {dead[0]} thread has failed: start the bridge again")


def _step(
    client: Client, follower: ControlsFollower, turns: Turns, gaze: Gaze, mouth: Mouth, robot: Robot
) -> None:
    inbox = client.inbox
    restarts, missed, aim = inbox.restarts, inbox.missed, gaze.aim
    wait_s = gaze.due() - inbox.audio_time(time.monotonic())
    event = client.receive(min(_IDLE_WAIT_S, max(wait_s, 0.001)))
    if inbox.restarts != restarts:
        turns.forget()  # a new service counts its ids afresh, and would take the robot's voice for a person's
        follower.service_restarted()
        gaze.service_restarted()
    if (inbox.restarts, inbox.missed) != (restarts, missed):
        gaze.missed_events()
        follower.missed_events()
    if event:
        follower.see(event)
        turns.see(event)
        gaze.see(event, mouth.length_s(event.id) if isinstance(event, RobotStart) else 0.0)
    # Going by the event's own time keeps a backchannel short when its events are read late.
    gaze.advance(event.t if event else inbox.audio_time(time.monotonic()))
    if gaze.aim != aim:
        robot.aim(gaze.aim)


@contextmanager
def _running(name: str, run: Callable[[], None], end: Callable[[], None]) -> Iterator[threading.Thread]:
    # A daemon, because a frozen sound system can block a thread for good.
    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        end()
        thread.join(_JOIN_S)
