"""How well the model's triggers agree with an operator's labels."""

import statistics
from collections.abc import Iterable

from msgspec import Struct

TOLERANCE_S = 0.4


class Agreement(Struct):
    """`lag_s` is the median by which the model was later, where they agreed."""

    agreed: int
    model_only: int
    operator_only: int
    f1: float | None
    lag_s: float | None


def agreement(
    triggers: Iterable[float], labels: Iterable[float], tolerance_s: float = TOLERANCE_S
) -> Agreement:
    """Matched one to one. Taking the earliest pair that fits gives the most pairs."""
    model, operator = sorted(triggers), sorted(labels)
    lags: list[float] = []
    m = o = 0
    while m < len(model) and o < len(operator):
        lag = round(model[m] - operator[o], 6)
        if abs(lag) <= tolerance_s:
            lags.append(lag)
        m, o = m + (lag <= tolerance_s), o + (lag >= -tolerance_s)
    agreed, total = len(lags), len(model) + len(operator)
    f1, lag_s = 2 * agreed / total if total else None, statistics.median(lags) if lags else None
    return Agreement(agreed, len(model) - agreed, len(operator) - agreed, f1, lag_s)
