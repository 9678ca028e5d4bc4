"""`robot-tt replay`: the events for recordings."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from robot_tt.cli import options
from robot_tt.cli.printing import as_json, as_text, harmless, warn
from robot_tt.errors import InputError, valid_text
from robot_tt.protocol import AnyEvent
from robot_tt.replay import replay

# The parts of a take's configuration that its events depend on.
_DECISIVE = ("timing", "early", "language", "robot")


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
    parser.add_argument(
        "--faces", metavar="MODEL", help="see a session's video with this face model: a path, or default"
    )
    options.add_config(parser)
    options.add_timing(parser)
    options.add_early(parser)
    options.add_language(parser)


def run(args: argparse.Namespace) -> int:
    for paths in [[path] for path in args.paths] if args.each else [args.paths]:
        label = {"file": valid_text(paths[0])} if args.each else {}
        if label and not args.json:
            print(harmless(label["file"]))
        for event in _events(paths, args):
            print(as_json(event, **label) if args.json else as_text(event))
    return 0


def _events(paths: list[Path], args: argparse.Namespace) -> Iterator[AnyEvent]:
    if not any(map(os.path.isdir, paths)):
        if args.faces:
            raise InputError("--faces needs a session with video, and audio files have none: leave it out")
        names = [name.strip() for name in args.names.split(",")] if args.names else None
        config = options.configuration(args)
        return replay(paths, names, config.timing, **config.for_taker())
    if len(paths) > 1 or args.names:
        raise InputError("a session is a whole conversation with its own names: give it alone, or use --each")
    return _session(paths[0], args)


def _session(path: Path, args: argparse.Namespace) -> Iterator[AnyEvent]:
    from robot_tt.config import Config
    from robot_tt.early.phrases import PhraseList
    from robot_tt.sessions import faces, library
    from robot_tt.sessions.rerun import rerun
    from robot_tt.sessions.session import Session
    from robot_tt.sessions.watching import Faces, Watcher
    from robot_tt.timing.model import load

    session = Session(library.only(path))
    try:
        stored = session.header.configuration
        recorded = msgspec.convert({name: stored[name] for name in _DECISIVE if name in stored}, Config)
    except msgspec.ValidationError as error:
        raise InputError(f"{session.path}: its configuration is damaged ({error})") from None
    recorded.early.phrases, recorded.early.system = None, session.header.controls.system
    if session.header.version == 1:  # whose triggers did not come early, and whose default is now `light`
        recorded.robot.start_delay_s = None
        if session.header.model == load("light").identity.replace("light", "default"):
            recorded.timing.model, session.header.model = "light", load("light").identity
    config = options.configuration(args, recorded)
    timing, early = config.timing, config.for_taker()
    if session.header.phrases and not config.early.phrases:
        early["phrases"] = PhraseList(session.header.phrases, config.language, f"{session.path}: its phrases")
    model, warnings = load(timing.model), list(session.problems)
    if not (args.model or session.header.imported) and model.identity != session.header.model:
        warnings.append(
            f"it was recorded with the model {session.header.model}, and is replayed with {model.identity}"
        )
    if args.faces and not (session.pictures and session.video_consented):
        lack = "consent to video" if session.pictures else "video"
        raise InputError(f"{session.path}: --faces needs {lack}, which this take lacks: leave it out")
    # With its own timing model, it keeps the faces of the live run.
    seen, needed = Faces(faces.journalled_model(session)), model.settings.face_model
    if args.faces or (needed and model.identity != session.header.model):
        seen = Watcher(args.faces, needed, [session.path], warn).faces(session)
    if seen.model and (mismatch := model.settings.face_warning(seen.model)):
        warnings.append(mismatch)
    for warning in warnings:
        warn(f"{session.path}: {warning}")
    return rerun(session, timing, seen.found, early)
