"""Intervals from resampling whole groups of people, since one person's pauses are not independent."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from robot_tt.evaluation.corpus import groups, named
from robot_tt.evaluation.matching import Numbers
from robot_tt.evaluation.material import Material

Interval = tuple[float, float]
Unit = Literal["groups", "takes"]

FEWEST_UNITS = 3
_DRAWS = 2000


class Bootstrap:
    """`over` is what is resampled: takes if there are too few known groups, and None if too few of either."""

    def __init__(self, materials: Sequence[Material], seed: int = 0) -> None:
        units = groups(materials)
        self.over: Unit | None = "groups" if named(materials) else "takes"
        if len(units) < FEWEST_UNITS:
            self.over, units = "takes", [[each] for group in units for each in group]
        if len(units) < FEWEST_UNITS:
            self.over = None
            return
        drawn = np.random.default_rng(seed).multinomial(len(units), [1 / len(units)] * len(units), _DRAWS)
        unit_of = {id(each): index for index, unit in enumerate(units) for each in unit}
        self._weights = drawn[:, [unit_of[id(each)] for each in materials]]

    def totals(self, rows: Numbers) -> Numbers:
        """For each draw, the sum of `rows`, which go with the materials."""
        return self._weights @ rows if self.over else rows[:0]


def interval(draws: Numbers) -> Interval | None:
    """The middle 95%."""
    if not len(draws):
        return None
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)
