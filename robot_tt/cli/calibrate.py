"""`robot-tt calibrate`: from look-here takes to a face model, if that beats the one that it started from."""

import argparse
from pathlib import Path

import msgspec

from robot_tt.cli import corpus
from robot_tt.cli.printing import harmless, warn
from robot_tt.errors import InputError, valid_text
from robot_tt.evaluation import saving
from robot_tt.sessions import library
from robot_tt.sessions.session import Session

MAX_LOOKS = 20_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="TAKES", help="calibration takes, or folders that hold them"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="MODEL", help="the file to write, such as lab-faces.onnx"
    )
    parser.add_argument(
        "--from", dest="start", default="default", metavar="PATH", help="the face model to fine-tune"
    )
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> int:
    corpus.require("calibrate", "torch", "onnx")
    from robot_tt.learning.faces import prompts
    from robot_tt.vision.model import load

    start, out = load(args.start), args.out
    saving.prepare(out.parent)
    if out.exists() or str(out) == "default":
        raise InputError(f"--out {out} is taken, and timing models may depend on it: choose another name")
    takes = [take for take in map(Session, library.find(args.paths)) if prompts.prompts(take)]
    if not takes:
        raise InputError("none of those takes is a calibration: record one with Look here, in the console")
    looks: list[prompts.Look] = []
    for take in takes:
        for problem in take.problems:
            warn(f"{take.path}: {problem}")
        looks += prompts.looks(take, start)
        if len(looks) > MAX_LOOKS:
            raise InputError(f"those takes have over {MAX_LOOKS:,} faces, far more than it needs: give fewer")

    from robot_tt.learning.faces.calibration import calibrate

    model, before, after, tried = calibrate(start, looks)
    if model:
        saving.save(out, model)
    if args.json:
        result = {"model": valid_text(out) if model else None, "before": before, "after": after}
        print(msgspec.json.encode(result | {"faces": len(looks), "tried_on": tried}).decode())
    else:
        print(f"Of {len(looks):,} faces, {tried:,} were from prompts left out of a trial run.")
        print(f"On those, balanced accuracy went from {before:.1%} to {after:.1%}.")
        use = f"To use it, set model = '{out.absolute()}' under [camera]."
        print(
            harmless(use) if model else "That is no better, so nothing was written: keep the model you have."
        )
    return 0
