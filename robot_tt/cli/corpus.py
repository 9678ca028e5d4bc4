"""The options with which `train`, `evaluate` and `experiment` choose their sessions and labels."""

import argparse
from collections.abc import Sequence
from importlib import metadata, util
from pathlib import Path
from typing import get_args

from robot_tt.cli.printing import warn
from robot_tt.errors import InputError
from robot_tt.evaluation.corpus import face_model, gather, with_faces
from robot_tt.evaluation.material import HORIZON_S, Extra, Material, Rules


def add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="SESSIONS", help="sessions, or folders that hold them"
    )
    parser.add_argument(
        "--reference",
        choices=["onset", "press"],
        default="onset",
        help="time each label by the robot's audible onset (the default) or by the key press",
    )
    parser.add_argument(
        "--reaction",
        type=float,
        metavar="SECONDS",
        help="take the wizard's reaction time off each label, along with how late they heard",
    )
    parser.add_argument(
        "--include",
        action="append",
        choices=get_args(Extra),
        help="also use retracted labels, the operator's absences, practice takes or auto mode; repeatable",
    )
    parser.add_argument("--skip-damaged", action="store_true", help="go on without damaged sessions")
    parser.add_argument(
        "--faces", metavar="MODEL", help="see the takes' video with this face model: a path, or default"
    )


def rules(args: argparse.Namespace) -> Rules:
    if args.reaction is not None and not 0 <= args.reaction <= HORIZON_S:
        raise InputError(f"--reaction {args.reaction:g}: give seconds from 0 to {HORIZON_S:g}, such as 0.2")
    return Rules(args.reference, args.reaction, frozenset(args.include or ()))


def materials(args: argparse.Namespace, paths: Sequence[Path] | None = None) -> list[Material]:
    """Those of SESSIONS, or of other `paths` under the same rules."""
    return gather(paths or args.paths, rules(args), warn, skip_damaged=args.skip_damaged)


def to_learn_from(args: argparse.Namespace, found: Sequence[Material], needed: str = "") -> list[Material]:
    """With the faces of one face model, as far as can be: that asked for, or `needed`, or the commonest."""
    seen = with_faces(found, args.faces, needed or face_model(found), warn)
    warn_of_other_faces(seen, face_model(seen))
    return seen


def warn_of_other_faces(seen: Sequence[Material], used: str) -> None:
    if used and (count := sum(each.face_model not in ("", used) for each in seen)):
        warn(
            f"{count} of {len(seen)} takes have faces from another model than {used}, so only their facing "
            "is used: give that face model's file with --faces"
        )


def described(args: argparse.Namespace) -> dict[str, str]:
    """For a reader of the results."""
    return {
        "Sessions": ", ".join(map(str, args.paths)),
        "Reference": "the audible onset" if args.reference == "onset" else "the key press",
        "Reaction time": "not taken off" if args.reaction is None else f"{args.reaction:g} s",
        "Also included": ", ".join(sorted(set(args.include or ()))) or "nothing",
        "Face model": args.faces or "as recorded, or as the timing model needs",
        "Software": f"robot-tt {metadata.version('robot-tt')}",
    }


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed {seed}: give a whole number from 0 to {2**32 - 1}")


def require(purpose: str, *modules: str) -> None:
    """Of the `train` extra. Asked for first, so that a lack is not found after the long work."""
    if absent := [module for module in modules if not util.find_spec(module)]:
        raise InputError(
            f'{purpose} needs {" and ".join(absent)}: run `pip install ".[train]"` in the robot-tt folder'
        )
