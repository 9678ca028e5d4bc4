"""Models' scores side by side, in words that the terminal and the report share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from robot_tt.evaluation.bootstrap import FEWEST_UNITS, Interval
from robot_tt.evaluation.matching import SCORINGS
from robot_tt.evaluation.material import HORIZON_S
from robot_tt.evaluation.result import Result
from robot_tt.evaluation.scores import TOLERANCES, Scores

SCORING_TITLES = {"strict": "Strict", "paper": "Paper-style"}

_MOST_NAMED = 12


class Cell(NamedTuple):
    """`aside` is usually the interval."""

    value: str
    aside: str = ""


Rows = dict[str, list[Cell]]


def cell(value: float | None, interval: Interval | None = None, form: str = "{:.3f}") -> Cell:
    return Cell(
        "–" if value is None else form.format(value), "{:.2f}–{:.2f}".format(*interval) if interval else ""
    )


def sections(results: Sequence[Result]) -> dict[str, Rows]:
    """Headings, the rows under each, and in each row a cell for each model."""
    scores = [each.scores for each in results]

    def row(pick: Callable[[Scores], float | None], form: str = "{:.3f}") -> list[Cell]:
        return [cell(pick(each), None, form) for each in scores]

    table: dict[str, Rows] = {}
    for scoring in SCORINGS:
        rows = table[SCORING_TITLES[scoring]] = {}
        for tolerance in TOLERANCES:
            matches = [each.matches(scoring)[tolerance] for each in scores]
            rows[f"F1 at {tolerance} s"] = [cell(each.f1, each.f1_interval) for each in matches]
            rows[f"  precision at {tolerance} s"] = [
                cell(each.precision, each.precision_interval) for each in matches
            ]
            rows[f"  recall at {tolerance} s"] = [cell(each.recall, each.recall_interval) for each in matches]
    table["Timing"] = {
        "median absolute error": row(lambda each: each.onsets.median_absolute_error_s, "{:.2f} s"),
        "median signed error": row(lambda each: each.onsets.median_signed_error_s, "{:+z.2f} s"),
        "turn ends answered": row(lambda each: each.onsets.answered, "{:.1%}"),
        "cut-ins": row(lambda each: each.cut_ins, "{:.1%}"),
        "false triggers a minute": row(lambda each: each.false_triggers_per_minute, "{:.2f}"),
    }
    if any(obligations := [each.obligation for each in scores]):
        table["Response obligation"] = {
            "accuracy": [
                cell(each.accuracy, each.accuracy_interval) if each else cell(None) for each in obligations
            ],
            "always the commoner answer": [cell(each.majority if each else None) for each in obligations],
            "balanced accuracy": [cell(each.balanced if each else None) for each in obligations],
        }
    return table


def curve_rows(results: Sequence[Result]) -> Rows:
    """Cut-ins against wait, for where it cannot be drawn."""
    rows: Rows = {}
    for points in zip(*(each.scores.curve for each in results), strict=False):
        rows[f"patience {points[0].patience:g}"] = [
            Cell(
                f"{cell(point.cut_ins, form='{:.0%}').value} at {cell(point.wait_s, form='{:.2f} s').value}",
                cell(point.answered, form="{:.0%}").value,
            )
            for point in points
        ]
    return rows


def extent(scores: Scores) -> str:
    return (
        f"{scores.sessions:,} session{'s' * (scores.sessions != 1)}, {scores.hours:.2f} hours, "
        f"{scores.pauses:,} pauses, {scores.references:,} references"
    )


def notes(scores: Scores) -> list[str]:
    """What a reader needs to know of any model's scores on these sessions."""
    intervals = {
        "groups": "Ranges are 95% bootstrap intervals over groups of people.",
        "takes": f"Ranges are 95% bootstrap intervals over takes, since there are under {FEWEST_UNITS} "
        "known groups of people: they do not say how new people would score.",
        None: f"There are no intervals, since there are under {FEWEST_UNITS} takes.",
    }
    estimated = f"{scores.estimated:,} of the {scores.references:,} onsets were estimated, not heard."
    return [
        intervals[scores.intervals_over],
        f"In the median errors, a turn end that was not answered counts as {HORIZON_S:g} s late.",
        *[estimated] * bool(scores.estimated),
    ]


def warnings(results: Sequence[Result]) -> list[str]:
    return [
        f"{each.title} was trained on people in these sessions ({named(each.trained_on)}), "
        "so its scores may be too good. Score it on other people."
        for each in results
        if each.trained_on
    ]


def named(people: Sequence[str]) -> str:
    more = len(people) - _MOST_NAMED
    return ", ".join(people[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
