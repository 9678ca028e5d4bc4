"""Materials and trials made without a model."""

import random
from pathlib import Path

from robot_tt.evaluation.material import Material
from robot_tt.evaluation.result import Result
from robot_tt.evaluation.scores import score
from robot_tt.evaluation.trial import PATIENCES, Decision, Trial


def made_material(name="take", pauses=(), people=None, group="", references=None, **more):
    fields = {"duration": 120.0, "has_audio": False, "delay_s": 0.0, "estimated": 0, "ignored": []} | more
    if references is None:
        references = [pause.reference for pause in pauses if pause.reference is not None]
    people = [name] if people is None else people
    return Material(
        path=Path(name),
        name=name,
        people=people,
        group=group,
        references=references,
        pauses=[*pauses],
        **fields,
    )


def made_trial(material, triggers, obligations=None, waits=None, strays=()):
    """A trigger, or None, for each pause."""
    count = len(triggers)
    columns = zip(triggers, waits or [[]] * count, [0.1] * count, obligations or [None] * count, strict=True)
    fired = sorted([*(t for t in triggers if t is not None), *strays])
    return Trial(material, fired, [Decision(*row) for row in columns])


def noisy_trial(material, seed=0, spread_s=0.4):
    """A model that mostly knows when to speak, and is out by about `spread_s`."""
    rng = random.Random(seed)
    decisions = []
    for pause in material.pauses:
        wanted = rng.uniform(0.3, 2.5) if pause.reference is None else pause.reference - pause.start
        wait = max(0.1, rng.gauss(wanted, spread_s))
        limit = min(3, pause.end - pause.start) * (rng.random() < 0.9)
        waits = [wait * patience if wait * patience < limit else None for patience in PATIENCES]
        trigger = pause.start + wait if wait < limit else None
        decisions.append(
            Decision(trigger, waits, 1 - 0.2 ** (0.05 / wait), rng.random() / 2 + 0.4 * bool(pause.owed))
        )
    return Trial(material, [each.trigger for each in decisions if each.trigger is not None], decisions)


def noisy_result(materials, title, seed=0, spread_s=0.4, trained_on=()):
    trials = [noisy_trial(each, 100 * seed + index, spread_s) for index, each in enumerate(materials)]
    return Result(title, title, trials, score(trials), [*trained_on])
