"""`robot-tt demo`: a synthesised conversation through the real service, bridge and simulator."""

import argparse
import json
import sys
import threading
from contextlib import ExitStack, closing

from robot_tt.cli import options
from robot_tt.cli.run import announce, narration
from robot_tt.config import Person
from robot_tt.console.address import open_in_browser
from robot_tt.demo import CONVERSATION, Loudspeaker
from robot_tt.service.children import Child
from robot_tt.service.service import Service

_CAPTION = "Demo: two synthesised voices and a simulated Sota. The service, sockets and bridge are real."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mute", action="store_true", help="do not play the sound")
    parser.add_argument("--no-browser", action="store_true", help="do not open the console")
    options.add_console(parser)
    options.add_language(parser)
    options.add_timing(parser)
    options.add_endpoints(parser)


def run(args: argparse.Namespace) -> int:
    config = options.configuration(args)
    config.people = [Person(name, f"file:{CONVERSATION}") for name in "AB"]
    config.robot.url = "sim"
    with ExitStack() as stack:
        loudspeaker = None if args.mute else Loudspeaker.open(stack)
        caption = _CAPTION + " No loudspeaker was found." * (not args.mute and loudspeaker is None)
        if sys.stdout.isatty():
            service = stack.enter_context(Service(config))
            caption += f" Console: {service.console.url}" if service.console else ""
            greeting = json.dumps([service.info.publish, service.commands_address, caption])
            stack.enter_context(closing(Child("robot_tt.view", greeting.encode())))
        else:
            print(caption)
            service = stack.enter_context(Service(config, stack.enter_context(narration())))
            announce(service)
        if service.console and not args.no_browser:
            open_in_browser(service.console.url)
        service.run(threading.Event(), loudspeaker.play if loudspeaker else None, lambda: service.watched)
    print("To talk to it yourself, through this computer's microphone and loudspeaker: robot-tt run")
    return 0
