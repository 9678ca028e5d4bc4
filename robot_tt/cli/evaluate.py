"""`robot-tt evaluate`: score models on sessions, side by side."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec
from rich.console import Console
from rich.table import Table

from robot_tt.cli import corpus
from robot_tt.cli.printing import harmless, warn
from robot_tt.errors import InputError, plain, valid_text
from robot_tt.evaluation import comparison, running, saving
from robot_tt.evaluation.corpus import identities, with_faces
from robot_tt.evaluation.result import Result, as_json
from robot_tt.evaluation.scores import score
from robot_tt.timing import model
from robot_tt.timing.settings import TimingSettings

REPORT_NEEDS = ("matplotlib", "jinja2")


def configure(parser: argparse.ArgumentParser) -> None:
    corpus.add_rules(parser)
    parser.add_argument(
        "--model",
        action="append",
        metavar="NAME_OR_PATH",
        help="a model to score (default: default); repeat it to compare several",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object for each model")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a report, with figures")
    add_no_audio(parser)
    parser.add_argument(
        "--patience", type=float, default=1.0, help="multiplies every wait, from 0 to 10 (default: 1)"
    )
    parser.add_argument(
        "--without", action="append", choices=running.CUES, help="hide this cue from the models"
    )


def add_no_audio(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-audio", action="store_true", help="leave people's voices out of the report")


def run(args: argparse.Namespace) -> int:
    models = {name: model.load(name) for name in args.model or ["default"]}
    try:
        msgspec.convert({"patience": args.patience}, TimingSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"--patience {args.patience:g}: {plain(str(error))}") from None
    if args.report:
        _prepare(args.report)
    materials = corpus.materials(args)
    people = sorted({key for each in materials for key in identities(each)})
    without = sorted(set(args.without or ()))

    results = []
    for (name, loaded), title in zip(models.items(), _titles(list(models)), strict=True):
        seen = materials
        if "gaze" not in without:
            seen = with_faces(materials, args.faces, loaded.settings.face_model, warn)
            corpus.warn_of_other_faces(seen, loaded.settings.face_model)
        trials = running.trials(seen, name, patience=args.patience, without=without)
        results.append(
            Result(valid_text(name), title, trials, score(trials), [*filter(loaded.trained_on, people)])
        )
        if args.json:
            more = {"identity": valid_text(loaded.identity), "method": loaded.settings.method}
            print(as_json(results[-1], **more, patience=args.patience, without=without))
    if not args.json:
        _print_table(results)
    for warning in comparison.warnings(results):
        (warn if args.json else print)(harmless(f"WARNING: {warning}"))

    if args.report:
        from robot_tt.evaluation import figures, report

        used = corpus.described(args) | {
            "Models": ", ".join(loaded.identity for loaded in models.values()),
            "Patience": f"{args.patience:g}",
            "Cues hidden": ", ".join(without) or "none",
        }
        saving.save(args.report, report.page(results, figures.draw(results), used, audio=not args.no_audio))
        (warn if args.json else print)(harmless(f"The report is in {args.report}."))
    return 0


def _prepare(report: Path) -> None:
    corpus.require("--report", *REPORT_NEEDS)
    if report.suffix.lower() not in (".html", ".htm") or report.is_dir():
        raise InputError(f"--report {report}: give the name of a file that ends in .html")
    saving.prepare(report.parent)


def _titles(names: list[str]) -> list[str]:
    stems = [Path(name).stem for name in names]
    return [
        valid_text(stem if stems.count(stem) == 1 else name) for name, stem in zip(names, stems, strict=True)
    ]


def _print_table(results: Sequence[Result]) -> None:
    table = Table("", box=None, pad_edge=False, padding=(0, 2))
    for each in results:
        table.add_column(harmless(each.title) + "\nTRAINED ON THESE PEOPLE" * bool(each.trained_on))
    curve = {"Cut-ins at mean wait (answered)": comparison.curve_rows(results)}
    for heading, rows in (comparison.sections(results) | curve).items():
        table.add_row(heading, style="bold")
        for label, cells in rows.items():
            table.add_row(f"  {label}", *(value + f" ({aside})" * bool(aside) for value, aside in cells))
    print(comparison.extent(results[0].scores), end="\n\n")
    # Wide enough that no number is ever cut short, whatever the terminal.
    Console(width=10_000, markup=False, emoji=False, highlight=False).print(table)
    print("", *comparison.notes(results[0].scores), sep="\n")
