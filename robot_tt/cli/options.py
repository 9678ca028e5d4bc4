"""Options that several commands share. Each overrides the configuration file."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from robot_tt import participants, protocol
from robot_tt.cli.printing import warn
from robot_tt.errors import InputError

if TYPE_CHECKING:
    from robot_tt.config import Config, Person

INIT_FILE = Path("robot-tt.toml")

# An option's name, and where it goes in the configuration.
_SETTINGS = {
    "language": ("language",),
    "mode": ("mode",),
    "model": ("timing", "model"),
    "patience": ("timing", "patience"),
    "lull": ("timing", "lull_s"),
    "phrases": ("early", "phrases"),
    "system": ("early", "system"),
    "robot": ("robot", "url"),
    "script": ("robot", "script"),
    "backend": ("audio", "backend"),
    "publish": ("sockets", "publish"),
    "commands": ("sockets", "commands"),
    "audio_out": ("sockets", "audio"),
    "console": ("console", "address"),
    "sessions": ("recording", "folder"),
    "record": ("recording", "folder"),
    "camera": ("camera", "source"),
    "buttons": ("buttons", "port"),
}


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a TOML configuration")


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mic",
        action="append",
        metavar="NAME=DEVICE",
        help="a person and their microphone, audio file or tcp:// endpoint; once for each person",
    )
    parser.add_argument("--backend", choices=["sounddevice", "pyaudio"], help="the audio library")
    parser.add_argument("--camera", metavar="SOURCE", help="the head camera: a number, a URL or a video file")


def add_timing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="NAME_OR_PATH", help="the timing model: default, light, meeting, timeout or a file"
    )
    parser.add_argument("--patience", type=float, help="multiplies every wait, from 0 to 10 (default: 1)")
    parser.add_argument(
        "--lull",
        type=float,
        metavar="SECONDS",
        help="take the initiative after this much silence; 0 for never",
    )


def add_early(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--phrases", metavar="FILE", help="what people are expected to say, and its answers")
    parser.add_argument(
        "--system",
        type=str.upper,
        choices=["A", "B", "C"],
        help="answer a phrase after it (A), just as it ends (B, the default) or as soon as it is known (C)",
    )


def add_robot(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--robot", metavar="URL", help="sota://HOST:PORT, serial://PORT, speaker (the default), sim or none"
    )
    parser.add_argument(
        "--script", metavar="FILE", help="what the robot says; `none` to leave that to a program"
    )
    add_language(parser)


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", type=str.lower, choices=["en", "ja"], help="the language that the robot speaks"
    )


def add_console(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--console",
        metavar="HOST:PORT",
        help="where the web console listens, or `off` (default: 127.0.0.1:8750, or a free port)",
    )


def add_endpoints(parser: argparse.ArgumentParser) -> None:
    for name, what, default in (
        ("--publish", "events", protocol.DEFAULT_PUBLISH),
        ("--commands", "commands", protocol.DEFAULT_COMMANDS),
    ):
        parser.add_argument(name, metavar="ENDPOINT", help=f"the socket for {what} (default: {default})")


def configuration(args: argparse.Namespace, defaults: "Config | None" = None) -> "Config":
    from robot_tt import config

    settings = config.load(args.config) if getattr(args, "config", None) else defaults or config.Config()
    for option, (*tables, name) in _SETTINGS.items():
        if (value := getattr(args, option, None)) is not None:
            setattr(getattr(settings, tables[0]) if tables else settings, name, config.spelt(name, value))
    if getattr(args, "mic", None):
        settings.people = _people(args.mic, settings)
    return settings


def mention_unused_file(args: argparse.Namespace) -> None:
    """A file is never taken up unasked, since it can name a robot. After `init`, that is easily forgotten."""
    if not (args.config or args.mic) and INIT_FILE.is_file():
        warn(f"{INIT_FILE} is here, but is not used: to use it, add --config {INIT_FILE}")


def _people(mics: list[str], config: "Config") -> "list[Person]":
    """These replace the configuration's people, but a name that is there keeps its seat."""
    from robot_tt.config import Person

    people = []
    for text in mics:
        name, equals, source = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f'--mic {text!r} names no person: write it as --mic "A={text}"')
        people.append(Person(name, source, config.seats.get(name)))
    participants.checked(person.name for person in people)
    return people


def endpoints(args: argparse.Namespace) -> tuple[str, str]:
    """Where a client on this computer finds the events and the commands."""
    from robot_tt.sockets import from_here

    publish, commands = args.publish, args.commands
    if getattr(args, "config", None):
        sockets = configuration(args).sockets
        publish, commands = sockets.publish, sockets.commands
    return from_here(publish or protocol.DEFAULT_PUBLISH), from_here(commands or protocol.DEFAULT_COMMANDS)
