"""`robot-tt train`: from sessions to a model, and whether it beats the one that it started from."""

import argparse
import contextlib
import shutil
from pathlib import Path

import msgspec

from robot_tt.cli import corpus
from robot_tt.cli.printing import harmless
from robot_tt.errors import InputError, valid_text
from robot_tt.evaluation import comparison, saving
from robot_tt.evaluation.corpus import identities
from robot_tt.evaluation.holdout import Holdout, holdout, require_labels
from robot_tt.evaluation.running import trials
from robot_tt.evaluation.scores import Difference, Scores, difference, score
from robot_tt.learning.experiment import ABLATIONS
from robot_tt.learning.methods import METHODS
from robot_tt.timing import model

_TRIED_ON = {
    "people": "people whom it did not train on",
    "takes": "other takes",
    "time": "the end of each take",
}


def configure(parser: argparse.ArgumentParser) -> None:
    corpus.add_rules(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="MODEL", help="the file to write, such as lab.tgn"
    )
    parser.add_argument(
        "--from",
        dest="start",
        default="default",
        metavar="NAME_OR_PATH",
        help="the model to fine-tune (default: default)",
    )
    parser.add_argument(
        "--scratch", action="store_true", help="learn the timing afresh; only the hearing is kept"
    )
    parser.add_argument("--method", type=str.lower, choices=METHODS, default="best", help="(default: best)")
    parser.add_argument("--without", action="append", choices=ABLATIONS, help="do not learn from this cue")
    parser.add_argument("--seed", type=int, default=0, help="for the split and the training (default: 0)")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> int:
    corpus.require("train", "torch", "onnx")
    start, out = model.load(args.start), args.out
    corpus.check_seed(args.seed)
    _check_place(out)
    materials, without = corpus.materials(args), args.without or ()
    if "gaze" not in without:
        materials = corpus.to_learn_from(args, materials, "" if args.scratch else start.settings.face_model)
    split = holdout(materials, args.seed)
    require_labels(split.kept, materials)
    before = trials(split.held, args.start, curve=False)

    from robot_tt.learning.training import Trainer

    # The same command finds it again, and goes on from where it was stopped.
    work = out.with_name(f".{out.name}.work")
    try:
        trainer = Trainer(
            split.kept,
            work,
            seed=args.seed,
            start=args.start,
            scratch=args.scratch,
            phones="phones" not in without,
        )
        trainer.train(args.method, split.kept, fresh := work / out.name, without=without)
        after = trials(split.held, fresh, curve=False)
        if out.exists():
            shutil.copy(out, out.with_name(f"{out.name}.previous"))
        fresh.replace(out)
    except OSError as error:
        raise InputError(
            f"cannot write beside {out} ({error.strerror}): put that right, and run it again"
        ) from None
    except InputError:
        with contextlib.suppress(OSError):
            work.rmdir()  # only if nothing has been done
        raise
    shutil.rmtree(work)

    old, new, gain = score(before), score(after), difference(after, before)
    known = sorted({key for each in split.held for key in identities(each) if start.trained_on(key)})
    if args.json:
        fields = {
            "model": valid_text(out),
            "start": valid_text(args.start),
            "face_model": model.load(out).settings.face_model or None,
            "held_out_by": split.by,
            "beats_start": gain.f1 > 0,
        }
        print(
            msgspec.json.encode(
                fields | {"difference": gain, "before": old, "after": new, "start_trained_on": known}
            ).decode()
        )
    else:
        print("\n".join(map(harmless, _verdict(args, split, old, new, gain, known))))
    return 0


def _check_place(out: Path) -> None:
    saving.prepare(out.parent)
    if out.is_dir():
        raise InputError(f"--out {out} is a folder: give a file's name, such as {out / 'lab.tgn'}")
    if str(out) in model.built_in():
        raise InputError(f"--out {out} is the name of a built-in model: call it {out}.tgn")
    if out.exists() and out.stat().st_size:
        try:
            model.load(out)
        except InputError:
            raise InputError(
                f"--out {out} is there already, and is not a model: choose another name"
            ) from None


def _verdict(
    args: argparse.Namespace, split: Holdout, old: Scores, new: Scores, gain: Difference, known: list[str]
) -> list[str]:
    def row(title: str, form: str, *values: float | None) -> str:
        return f"  {title:<26}" + "".join(
            f"{comparison.cell(value, form=form).value:>10}" for value in values
        )

    both, start = (old, new), Path(args.start).stem
    whom = _TRIED_ON[split.by]
    unsure = gain.interval is not None and gain.interval[0] <= 0 <= gain.interval[1]
    spread = " (95% interval {:+.2f} to {:+.2f})".format(*gain.interval) if gain.interval else ""
    lines = [
        f"Trained on {sum(len(each.references) for each in split.kept):,} labels, "
        f"and tried on {whom}: {comparison.extent(new)}.",
        "",
        f"{start[:10]:>38}{'new':>10}",
        row("strict F1 at 0.4 s", "{:.3f}", *(each.strict["0.4"].f1 for each in both)),
        row("median error of the onset", "{:.2f} s", *(each.onsets.median_absolute_error_s for each in both)),
        row("turn ends answered", "{:.0%}", *(each.onsets.answered for each in both)),
        row("false triggers a minute", "{:.1f}", *(each.false_triggers_per_minute for each in both)),
        "",
        f"The new model {'beats' if gain.f1 > 0 else 'does not beat'} {start}: F1 {gain.f1:+.3f}{spread}."
        + " That could be luck." * (unsure and gain.f1 != 0),
    ]
    if split.by != "people":
        lines.append(
            "To learn how new people would fare, it needs three groups, with codes or a group on every take."
        )
    if known:
        lines.append(f"{start} had trained on {comparison.named(known)}, so its score is too good.")
    if face_model := model.load(args.out).settings.face_model:
        lines.append(
            f"It has learnt from the face model {face_model}. With any other it goes by facing alone."
        )
    return [*lines, f"To use it: robot-tt run --model {args.out}"]
