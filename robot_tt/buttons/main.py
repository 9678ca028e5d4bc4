"""Send the service the command for each press. The port has a thread, so a slow reply never skews a time."""

import queue
import threading
import time

from msgspec.structs import replace

from robot_tt.buttons import actions, box
from robot_tt.buttons.settings import ButtonSettings
from robot_tt.buttons.tokens import Press
from robot_tt.errors import InputError, RobotTTError
from robot_tt.part import Link
from robot_tt.protocol import AnyCommand, PartHealth, Speak, Stop

STALE_S = 1.0
_WAKE_S = 0.25
_SHOWN_CHARACTERS = 200


def serve(settings: ButtonSettings, link: Link, stop: threading.Event) -> None:
    commands = actions.commands(settings)
    if not settings.port:
        raise InputError("the buttons have no port: set `port` under [buttons]")
    inbox: queue.SimpleQueue[Press | PartHealth] = queue.SimpleQueue()
    reader = threading.Thread(
        target=box.watch, args=(settings.port, settings.baud, commands, inbox.put, stop), daemon=True
    )
    reader.start()
    health = PartHealth("connecting", "opening the port")
    while reader.is_alive() and not stop.is_set():
        try:
            news = inbox.get(timeout=min(_WAKE_S, link.report(health)))
        except queue.Empty:
            continue
        if isinstance(news, Press):
            news = PartHealth("ok", _obey(news, commands.get(news.token), link)[:_SHOWN_CHARACTERS])
        health = news
    if not stop.is_set():
        raise SystemExit(2)  # the reader has crashed; with this code the service starts the buttons again


def _obey(press: Press, command: AnyCommand | None, link: Link) -> str:
    """What went wrong, if anything."""
    shown = ascii(press.token.decode("latin-1"))
    if command is None:
        return f"{shown} has no action: if it is a button, add it to [buttons.actions]; if not, check `baud`"
    if time.monotonic() - press.at > STALE_S and not isinstance(command, Stop):
        return f"{shown} was dropped, because the service was slow to answer: press it again"
    if isinstance(command, Speak) and (reading := link.audio_time(press.at)):
        command = replace(command, pressed=max(0.0, reading[0]), error_s=reading[1] + press.error_s)
    try:
        reply = link.send(command)
    except RobotTTError as error:
        return f"{shown} failed: {error}"
    return f"{shown} took effect, but did not reach the disk: {reply.error}" if reply.stored is False else ""
