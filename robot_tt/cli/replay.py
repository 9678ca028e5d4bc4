"""`robot-tt replay`: the events for recordings."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from robot_tt.cli import options
from robot_tt.cli.printing import as_json, as_text, harmless
from robot_tt.errors import InputError, valid_text
from robot_tt.protocol import AnyEvent
from robot_tt.replay import replay


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="audio files of one conversation, where a channel is a person; or a session's folder",
    )
    parser.add_argument("--each", action="store_true", help="treat each file as a conversation of its own")
    parser.add_argument("--names", metavar="A,B", help="what to call the people, in channel order")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each event")
    options.add_config(parser)
    options.add_timing(parser)


def run(args: argparse.Namespace) -> int:
    for paths in [[path] for path in args.paths] if args.each else [args.paths]:
        label = {"file": valid_text(paths[0])} if args.each else {}
        if label and not args.json:
            print(harmless(label["file"]))
        for event in _events(paths, args):
            print(as_json(event, **label) if args.json else as_text(event))
    return 0


def _events(paths: list[Path], args: argparse.Namespace) -> Iterator[AnyEvent]:
    if not any(path.is_dir() for path in paths):
        names = [name.strip() for name in args.names.split(",")] if args.names else None
        return replay(paths, names, options.configuration(args).timing)
    if len(paths) > 1 or args.names:
        raise InputError("a session is a whole conversation with its own names: give it alone, or use --each")
    return _session(paths[0], args)


def _session(path: Path, args: argparse.Namespace) -> Iterator[AnyEvent]:
    from robot_tt.config import Config
    from robot_tt.sessions import library
    from robot_tt.sessions.rerun import rerun
    from robot_tt.sessions.session import Session
    from robot_tt.timing.model import load

    session = Session(library.only(path))
    try:
        recorded = msgspec.convert({"timing": session.header.configuration.get("timing", {})}, Config)
    except msgspec.ValidationError as error:
        raise InputError(f"{session.path}: its configuration is damaged ({error})") from None
    timing = options.configuration(args, recorded).timing
    warnings = list(session.problems)
    if (
        not (args.model or session.header.imported)
        and (identity := load(timing.model).identity) != session.header.model
    ):
        warnings.append(
            f"it was recorded with the model {session.header.model}, and is replayed with {identity}"
        )
    for warning in warnings:
        print(f"robot-tt: {harmless(f'{session.path}: {warning}')}", file=sys.stderr)
    return rerun(session, timing)
