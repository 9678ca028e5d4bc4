"""What one model did in one session."""

from msgspec import Struct

from robot_tt.evaluation.material import Material

PATIENCES = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)


class Decision(Struct):
    """In one pause. `waits` run from its start to the trigger, at each of `PATIENCES`; None is no trigger.

    `alpha` and `obligation` are the model's as the pause begins. Not every model has an obligation.
    """

    trigger: float | None
    waits: list[float | None]
    alpha: float
    obligation: float | None


class Trial(Struct):
    """`decisions` go with the material's pauses. `triggers` are all that count, in a pause or not."""

    material: Material
    triggers: list[float]
    decisions: list[Decision]
