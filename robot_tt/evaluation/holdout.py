"""Set part of a corpus aside: other people if there are any, and else the nearest thing."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from robot_tt.errors import InputError
from robot_tt.evaluation.corpus import folds, groups, named
from robot_tt.evaluation.material import HORIZON_S, Material, merged

FEWEST_LABELS = 10

_FOLDS = 6


class Holdout(NamedTuple):
    kept: list[Material]
    held: list[Material]
    by: Literal["people", "takes", "time"]


def holdout(materials: Sequence[Material], seed: int = 0) -> Holdout:
    """About a sixth. With under three groups of people, it is the end of each take."""
    if len(linked := groups(materials)) >= 3:
        dealt = sorted(
            folds(linked, _FOLDS, seed), key=lambda fold: sum(len(each.references) for each in fold)
        )
        held = dealt.pop((len(dealt) - 1) // 2)
        return Holdout(
            [each for fold in dealt for each in fold], held, "people" if named(materials) else "takes"
        )
    kept, held = [], []
    for each in materials:
        count = len(each.references)
        last = each.references[count - 1 - max(1, count // (_FOLDS - 1))] if count > 1 else each.duration
        cut = next((pause.start for pause in each.pauses if pause.start > last + 1), each.duration)
        kept.append(_portion(each, 0, cut))
        held.append(_portion(each, cut, each.duration))
    if not (held := [each for each in held if each.references]):
        raise InputError("no take has enough labels to set some aside: record longer takes, or more groups")
    return Holdout(kept, held, "time")


def require_labels(kept: Sequence[Material], given: Sequence[Material]) -> None:
    """`kept` are those of the `given` that are left to train on."""
    left, usable = (
        sum(pause.reference is not None for each in part for pause in each.pauses) for part in (kept, given)
    )
    if left < FEWEST_LABELS:
        aside = f", and {usable - left} of those must be set aside for testing" * (usable > left)
        raise InputError(
            f"{usable} of the labels come within {HORIZON_S:g} s of someone's speech{aside}: "
            f"record more, so that at least {FEWEST_LABELS} are left to train on"
        )


def _portion(whole: Material, start: float, end: float) -> Material:
    references = [t for t in whole.references if start <= t < end]
    return replace(
        whole,
        references=references,
        estimated=min(whole.estimated, len(references)),
        pauses=[pause for pause in whole.pauses if start <= pause.start < end],
        ignored=merged([*whole.ignored, (0, start), (end, whole.duration)]),
    )
