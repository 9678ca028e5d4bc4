"""Count hits and false positives, strictly and as the TGN paper does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_tt.evaluation.material import Pause
from robot_tt.evaluation.trial import Decision, Trial
from robot_tt.sessions.agreement import agreement

Scoring = Literal["strict", "paper"]
SCORINGS: tuple[Scoring, ...] = ("strict", "paper")

Numbers = NDArray[np.float64]


class Counts(NamedTuple):
    hits: int
    false_positives: int
    misses: int


def decided(trials: Sequence[Trial]) -> Iterator[tuple[Pause, Decision]]:
    for trial in trials:
        yield from zip(trial.material.pauses, trial.decisions, strict=True)


def counts(trial: Trial, scoring: Scoring, tolerance_s: float) -> Counts:
    references = trial.material.references
    matched = agreement(trial.triggers, references, tolerance_s)
    false_positives = matched.model_only
    if scoring == "paper":
        in_right_pause = Counter(trial.triggers) & Counter(
            decision.trigger
            for pause, decision in decided([trial])
            if pause.reference is not None and decision.trigger is not None
        )
        false_positives -= agreement(in_right_pause.elements(), references, tolerance_s).model_only
    return Counts(matched.agreed, false_positives, matched.operator_only)


def tally(trials: Sequence[Trial], scoring: Scoring, tolerance_s: float) -> Numbers:
    """A row of `Counts` for each trial."""
    return np.array([counts(trial, scoring, tolerance_s) for trial in trials], float).reshape(-1, 3)


def rates(totals: Numbers) -> Numbers:
    """Precision, recall and F1 on the first axis, from `Counts` on the last. Each is 0 without a hit."""
    hits, false_positives, misses = np.moveaxis(totals, -1, 0)
    wrong = np.stack([false_positives, misses, (false_positives + misses) / 2])
    return np.asarray(hits / np.maximum(hits + wrong, 1))
