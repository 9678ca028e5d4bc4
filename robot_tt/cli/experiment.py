"""`robot-tt experiment`: every method on held-out people, with the tables and figures for a paper."""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from robot_tt.cli import corpus
from robot_tt.cli.evaluate import REPORT_NEEDS, add_no_audio
from robot_tt.cli.printing import harmless, warn
from robot_tt.errors import InputError
from robot_tt.evaluation import comparison, saving, tables
from robot_tt.evaluation.corpus import face_model, with_faces
from robot_tt.evaluation.matching import SCORINGS
from robot_tt.evaluation.material import Material
from robot_tt.evaluation.result import Result, as_json
from robot_tt.evaluation.scores import HEADLINE
from robot_tt.learning import experiment
from robot_tt.learning.experiment import Experiment, Row, Split
from robot_tt.learning.methods import METHODS


def configure(parser: argparse.ArgumentParser) -> None:
    corpus.add_rules(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where to write; use it again to resume"
    )
    held_out = parser.add_mutually_exclusive_group()
    held_out.add_argument(
        "--folds", type=int, default=5, metavar="N", help="of cross-validation (default: 5)"
    )
    held_out.add_argument(
        "--test", nargs="+", type=Path, metavar="SESSIONS", help="train once, and score on these instead"
    )
    parser.add_argument(
        "--methods",
        action="extend",
        nargs="+",
        choices=list(METHODS),
        metavar="METHOD",
        help=f"any of {', '.join(METHODS)} (default: all)",
    )
    parser.add_argument(
        "--ablations",
        action="store_true",
        help="add rows for `best` without sound, words, phones, gaze and obligation",
    )
    parser.add_argument(
        "--without", action="append", choices=experiment.ABLATIONS, help="add just the row without this cue"
    )
    parser.add_argument("--seed", type=int, default=0, help="for the folds and the training (default: 0)")
    add_no_audio(parser)


def run(args: argparse.Namespace) -> int:
    corpus.require("the experiment", "torch", "onnx", *REPORT_NEEDS)
    if args.folds < 2:
        raise InputError(f"--folds {args.folds}: give 2 or more, or score on other sessions with --test")
    corpus.check_seed(args.seed)
    materials = corpus.to_learn_from(args, corpus.materials(args))
    if args.test:
        test = with_faces(corpus.materials(args, args.test), args.faces, face_model(materials), warn)
        corpus.warn_of_other_faces(test, face_model(materials))
        splits = [Split(materials, test)]
        parts, design = {"Training": materials, "Test": test}, "Trained once, scored on the test sessions"
        if shared := sorted(experiment.shared_people(splits[0])):
            warn(f"WARNING: in both the training and the test sessions: {comparison.named(shared)}")
    else:
        splits = experiment.cross_validation(materials, args.folds, args.seed)
        parts, design = {"All": materials}, f"Cross-validated in {len(splits)} folds of people"
    ablated = experiment.cues(materials) if args.ablations or args.without else []
    if lacking := [cue for cue in args.without or () if cue not in ablated]:
        raise InputError(f"--without {lacking[0]}: these sessions have none to leave out")
    ablated = [cue for cue in ablated if args.ablations or cue in args.without]
    if args.ablations and not ablated:
        warn("there are no ablations, since these sessions have no audio, words, gaze or obligation")
    rows = experiment.rows(args.methods or METHODS, ablated)

    work = Experiment(splits, args.out, args.seed)
    print(f"{design}. Strict F1 at {HEADLINE} s:")
    results = []
    for row in rows:
        results.append(work.result(row))
        match = results[-1].scores.strict[HEADLINE]
        value, interval = comparison.cell(match.f1, match.f1_interval)
        print(f"  {row.title:<{max(len(each.title) for each in rows)}}  {value}  {interval}".rstrip())
    print(comparison.notes(results[0].scores)[0])

    used = corpus.described(args) | {"Design": design, "Seed": str(args.seed)}
    used |= {"Test sessions": ", ".join(map(str, args.test))} if args.test else {}
    saving.save(args.out / "settings.json", _settings(args, used["Software"], rows, splits))
    _publish(results, parts, used, args.out, audio=not args.no_audio)
    print(harmless(f"The tables, the figures and report.html are in {args.out}."))
    return 0


def _settings(args: argparse.Namespace, software: str, rows: Sequence[Row], splits: Sequence[Split]) -> str:
    settings = {
        "software": software,
        "sessions": args.paths,
        "test": args.test,
        "reference": args.reference,
        "reaction_s": args.reaction,
        "include": sorted(corpus.rules(args).include),
        "faces": args.faces,
        "seed": args.seed,
        "rows": [row.name for row in rows],
        "splits": [
            {"train": [each.path for each in split.train], "test": [each.path for each in split.test]}
            for split in splits
        ],
    }
    return json.dumps(settings, default=str, ensure_ascii=False, indent=2) + "\n"


def _publish(
    results: Sequence[Result],
    parts: Mapping[str, Sequence[Material]],
    used: Mapping[str, str],
    out: Path,
    audio: bool,
) -> None:
    from robot_tt.evaluation import figures, report

    saving.save(out / "scores.jsonl", "".join(f"{as_json(each, title=each.title)}\n" for each in results))
    named = {f"table-{scoring}": tables.score_tables(results, scoring) for scoring in SCORINGS}
    for name, forms in (named | {"corpus": tables.corpus_tables(parts)}).items():
        for suffix, text in forms.items():
            saving.save(out / f"{name}.{suffix}", text)
    saving.prepare(out / "figures")
    drawings = figures.draw(results, ("svg", "pdf"))
    for name, drawing in drawings.items():
        saving.save(out / "figures" / name, drawing)
    saving.save(out / "report.html", report.page(results, drawings, used, audio=audio))
