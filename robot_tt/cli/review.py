"""`robot-tt review`: the console's review page, with no service."""

import argparse
import threading
from contextlib import ExitStack
from pathlib import Path

from robot_tt.cli import options
from robot_tt.cli.printing import harmless
from robot_tt.console.address import listen, open_in_browser
from robot_tt.errors import InputError
from robot_tt.sessions import library


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sessions", nargs="?", metavar="DIR", help="a folder of sessions (default: the console's)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    options.add_config(parser)
    options.add_console(parser)


def run(args: argparse.Namespace) -> int:
    from robot_tt.console.server import serve

    config = options.configuration(args)
    folder = config.recording.path
    if args.sessions:
        library.find([Path(args.sessions)])
    with ExitStack() as cleanup:
        if (console := listen(config.console, cleanup)) is None:
            raise InputError("the console is off, so there is nothing to open: give --console a port")
        print(f"The sessions in {harmless(str(folder))} are at {console.url}\nCtrl+C stops.")
        if not args.no_browser:
            open_in_browser(console.url)
        serve(console.socket, console.token, folder, None, threading.Event())
    return 0
