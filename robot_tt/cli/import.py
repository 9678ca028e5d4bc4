"""`robot-tt import`: sessions from other programs' labels, and from the AMI corpus."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from robot_tt.cli.printing import harmless
from robot_tt.cli.sessions import counted
from robot_tt.errors import InputError
from robot_tt.sessions.imports import ami
from robot_tt.sessions.imports.nxt import Corpus


def configure(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_subparsers(dest="format", metavar="FORMAT", required=True)
    meetings = formats.add_parser("ami", help="the AMI Meeting Corpus: a session for each seat of a meeting")
    meetings.add_argument("annotations", type=Path, metavar="ANNOTATIONS", help="the manual annotations")
    meetings.add_argument(
        "--activity", type=Path, required=True, metavar="RTTM_DIR", help="who spoke when, as MEETING.rttm"
    )
    meetings.add_argument("--audio", type=Path, metavar="DIR", help="the corpus's headset recordings")
    meetings.set_defaults(outcomes=_meetings)
    for each in formats.choices.values():
        each.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to make the sessions")
        each.set_defaults(parser=each)


def run(args: argparse.Namespace) -> int:
    made = failed = 0
    for outcome in args.outcomes(args):
        if isinstance(outcome, InputError):
            _warn(str(outcome))
            failed += 1
        else:
            made += 1
    if made:
        done = f"Imported {counted(made, 'session')} into {args.out}."
        print(harmless(done) + f" {failed} failed." * bool(failed))
    elif not failed:
        raise InputError("nothing was imported")
    return int(failed > 0)


def _meetings(args: argparse.Namespace) -> Iterator[Path | InputError]:
    corpus = Corpus(args.annotations)
    if args.audio and not args.audio.is_dir():
        raise InputError(f"{args.audio}: no such folder; give the one that holds the headset recordings")
    for path in ami.activity_files(args.activity):
        if not corpus.has_acts(path.stem):
            _warn(f"{path.stem} has no dialogue acts, and was passed over")
            continue
        audio = ami.headsets(corpus, path.stem, args.audio) if args.audio else {}
        if args.audio and not audio:
            _warn(f"{path.stem} lacks a headset recording in {args.audio}, so its sessions have no audio")
        try:
            yield from ami.import_meeting(corpus, path, audio, args.out)
        except InputError as error:
            yield error


def _warn(text: str) -> None:
    print(harmless(f"robot-tt: {text}"), file=sys.stderr)
