"""Every score of a model's trials. docs/evaluating.md defines each."""

import statistics
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from robot_tt.errors import InputError
from robot_tt.evaluation.bootstrap import Bootstrap, Interval, Unit, interval
from robot_tt.evaluation.matching import SCORINGS, Numbers, Scoring, decided, rates, tally
from robot_tt.evaluation.material import HORIZON_S
from robot_tt.evaluation.trial import PATIENCES, Trial
from robot_tt.sessions.agreement import TOLERANCE_S

TOLERANCES = ("0.4", "0.8", "1.6")
"""In seconds. They are text, as the keys of JSON must be."""

HEADLINE = str(TOLERANCE_S)


class Match(Struct):
    precision: float
    recall: float
    f1: float
    precision_interval: Interval | None
    recall_interval: Interval | None
    f1_interval: Interval | None
    hits: int
    false_positives: int
    misses: int


class Obligation(Struct):
    """`majority` is the accuracy of always giving the commoner answer. `balanced` needs both to occur."""

    accuracy: float
    accuracy_interval: Interval | None
    majority: float
    balanced: float | None
    pauses: int


class Onsets(Struct):
    """Over the pauses that have a reference. One left unanswered counts as `HORIZON_S` late."""

    median_absolute_error_s: float | None
    median_signed_error_s: float | None
    answered: float | None


class Point(Struct):
    """`wait_s` is the mean over the turn ends that were answered."""

    patience: float
    cut_ins: float | None
    wait_s: float | None
    answered: float | None


class Scores(Struct):
    """`estimated` counts the references whose onset was not found in the microphones."""

    strict: dict[str, Match]
    paper: dict[str, Match]
    obligation: Obligation | None
    false_triggers_per_minute: float | None
    cut_ins: float | None
    onsets: Onsets
    curve: list[Point]
    intervals_over: Unit | None
    sessions: int
    hours: float
    pauses: int
    references: int
    estimated: int

    def matches(self, scoring: Scoring) -> dict[str, Match]:
        return self.strict if scoring == "strict" else self.paper


class Difference(Struct):
    """In strict F0.4."""

    f1: float
    interval: Interval | None
    intervals_over: Unit | None


def score(trials: Sequence[Trial], *, intervals: bool = True) -> Scores:
    materials = [trial.material for trial in trials]
    bootstrap = Bootstrap(materials if intervals else [])
    strict, paper = (_matches(trials, scoring, bootstrap) for scoring in SCORINGS)
    minutes = sum(each.scored_s for each in materials) / 60
    return Scores(
        strict=strict,
        paper=paper,
        obligation=_obligation(trials, bootstrap),
        false_triggers_per_minute=paper[HEADLINE].false_positives / minutes if minutes > 0 else None,
        cut_ins=_mean(each.trigger is not None for pause, each in decided(trials) if pause.inside_turn),
        onsets=_onsets(trials),
        curve=_curve(trials),
        intervals_over=bootstrap.over,
        sessions=len(materials),
        hours=minutes / 60,
        pauses=sum(len(each.pauses) for each in materials),
        references=sum(len(each.references) for each in materials),
        estimated=sum(each.estimated for each in materials),
    )


def difference(trials_a: Sequence[Trial], trials_b: Sequence[Trial]) -> Difference:
    """By how much A beats B. Both are resampled alike, so what makes a group hard for both cancels."""
    a, b = (sorted(trials, key=lambda trial: trial.material.path) for trials in (trials_a, trials_b))
    if [trial.material.path for trial in a] != [trial.material.path for trial in b]:
        raise InputError("the two models were tried on different sessions: try both on the same ones")
    bootstrap = Bootstrap([trial.material for trial in a])
    rows = np.stack([tally(trials, "strict", TOLERANCE_S) for trials in (a, b)])
    f1_a, f1_b = rates(rows.sum(axis=1))[2]
    draws_a, draws_b = (rates(bootstrap.totals(each))[2] for each in rows)
    return Difference(float(f1_a - f1_b), interval(draws_a - draws_b), bootstrap.over)


def onset_errors(trials: Sequence[Trial]) -> list[float | None]:
    """How late the trigger was in each pause that has a reference. None is no trigger."""
    return [
        None if decision.trigger is None else round(decision.trigger - pause.reference, 6)
        for pause, decision in decided(trials)
        if pause.reference is not None
    ]


def _matches(trials: Sequence[Trial], scoring: Scoring, bootstrap: Bootstrap) -> dict[str, Match]:
    return {
        tolerance: _match(tally(trials, scoring, float(tolerance)), bootstrap) for tolerance in TOLERANCES
    }


def _match(rows: Numbers, bootstrap: Bootstrap) -> Match:
    totals = rows.sum(axis=0)
    precision, recall, f1 = map(float, rates(totals))
    of_precision, of_recall, of_f1 = map(interval, rates(bootstrap.totals(rows)))
    return Match(precision, recall, f1, of_precision, of_recall, of_f1, *map(int, totals))


def _obligation(trials: Sequence[Trial], bootstrap: Bootstrap) -> Obligation | None:
    confusion = np.zeros((len(trials), 2, 2))  # by trial, by what was owed, by whether the model was right
    for row, trial in zip(confusion, trials, strict=True):
        for pause, decision in decided([trial]):
            if pause.owed is not None and decision.obligation is not None:
                row[int(pause.owed), int((decision.obligation >= 0.5) == pause.owed)] += 1
    right, known = confusion.sum(axis=0)[:, 1], confusion.sum(axis=(0, 2))
    if not known.any():
        return None
    draws = bootstrap.totals(confusion.sum(axis=1))
    draws = draws[draws.any(axis=1)]
    return Obligation(
        accuracy=float(right.sum() / known.sum()),
        accuracy_interval=interval(draws[:, 1] / draws.sum(axis=1)),
        majority=float(known.max() / known.sum()),
        balanced=float(np.mean(right / known)) if known.all() else None,
        pauses=int(known.sum()),
    )


def _onsets(trials: Sequence[Trial]) -> Onsets:
    errors = onset_errors(trials)
    if not errors:
        return Onsets(None, None, None)
    # No trigger counts for more than a miss does, or silence would be a way to score better.
    charged = np.clip([HORIZON_S if error is None else error for error in errors], -HORIZON_S, HORIZON_S)
    answered = _mean(error is not None for error in errors)
    return Onsets(float(np.median(np.abs(charged))), float(np.median(charged)), answered)


def _curve(trials: Sequence[Trial]) -> list[Point]:
    tried = [(pause, decision.waits) for pause, decision in decided(trials) if decision.waits]
    points = []
    for index, patience in enumerate(PATIENCES if tried else ()):
        ends = [waits[index] for pause, waits in tried if pause.reference is not None]
        points.append(
            Point(
                patience,
                cut_ins=_mean(waits[index] is not None for pause, waits in tried if pause.inside_turn),
                wait_s=_mean(wait for wait in ends if wait is not None),
                answered=_mean(wait is not None for wait in ends),
            )
        )
    return points


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return statistics.fmean(listed) if listed else None
