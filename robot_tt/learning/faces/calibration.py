"""Fine-tune the gaze network on a lab's own pictures of people who were asked to look here, and away."""

import copy
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import cv2
import numpy as np
import torch
from cv2.typing import MatLike
from torch import Tensor
from torch.nn import functional

from robot_tt.errors import InputError
from robot_tt.learning.faces import hardship, samples, sitters
from robot_tt.learning.faces.fit import Examples, fit, through
from robot_tt.learning.faces.network import FACING, Gaze, Inputs
from robot_tt.learning.faces.prompts import WIDEST_GLANCE, Look
from robot_tt.learning.faces.samples import Truth
from robot_tt.vision.crops import Spot
from robot_tt.vision.model import FaceModel

LEAST_LOOKS = 40
_VARIATIONS, _MOST_EXAMPLES, _REMINDERS = 5, 10_000, 300
_STEPS, _BATCH, _RATE = 300, 32, 1e-3
_ANCHOR = 0.02


class Calibrated(NamedTuple):
    """`before` and `after` are balanced accuracies on `tried` faces, from prompts left out of a trial run.

    There is a `model` only if that run did better.
    """

    model: bytes | None
    before: float
    after: float
    tried: int


def calibrate(start: FaceModel, looks: Sequence[Look]) -> Calibrated:
    torch.set_num_threads(1)  # the network is so small that more only wait for each other
    left_out = set()
    for facing in (True, False):
        kind = [look.prompt for look in looks if look.prompt.facing == facing]
        if len(kind) < LEAST_LOOKS or len(set(kind)) < 2:
            raise InputError(
                f"there are {len(kind)} faces from {len(set(kind))} prompts to look "
                f"{'here' if facing else 'away'}, and it needs {LEAST_LOOKS} from 2: "
                "record it again to the end, with everyone in view and nearer the camera"
            )
        left_out |= set(list(dict.fromkeys(kind))[1::3])
    held = [look for look in looks if look.prompt in left_out]
    kept, reminders = [look for look in looks if look.prompt not in left_out], _reminders(start)
    trial = FaceModel(_tuned(start, kept, reminders), "the trial")
    before, after = (_accuracy(each, held) for each in (start, trial))
    return Calibrated(_tuned(start, looks, reminders) if after > before else None, before, after, len(held))


def _tuned(start: FaceModel, looks: Sequence[Look], reminders: Examples) -> bytes:
    """Only the eye branch and the bottleneck change, so faces are found and followed just as before."""
    torch.manual_seed(0)
    count = min(_MOST_EXAMPLES, _VARIATIONS * len(looks))
    examples = through(start.trunk, _varied(looks), count)
    original = Gaze.imported(start.data).eval().requires_grad_(False)
    network = copy.deepcopy(original)
    for part in network.eyes, network.narrow, network.direction:
        part.requires_grad_(True)

    def batch_loss() -> Tensor:
        rows = torch.randint(count, (_BATCH,))
        others = torch.randint(len(reminders.truth), (_BATCH // 2,))
        both = zip(examples.inputs.rows(rows), reminders.inputs.rows(others), strict=True)
        inputs = Inputs(*map(torch.cat, both))
        wanted = torch.cat([examples.truth[rows, FACING], reminders.truth[others, FACING]])
        outputs, earlier = network.judge(inputs)[0], original.judge(inputs)[0]
        # People blink and glance about, so no prompt is obeyed in every picture.
        facing = functional.binary_cross_entropy_with_logits(outputs[:, FACING], 0.03 + 0.94 * wanted)
        direction = functional.mse_loss(outputs[:, FACING + 1 :], earlier[:, FACING + 1 :])
        pairs = zip(network.parameters(), original.parameters(), strict=True)
        drift = sum((new - old).square().sum() for new, old in pairs if new.requires_grad)
        return facing + direction + _ANCHOR * drift

    fit(network, batch_loss, _STEPS, _RATE, decay=0)
    return network.exported()


def _reminders(start: FaceModel) -> Examples:
    """Drawn heads that are turned right away, which a short calibration may hold none of."""
    rng = np.random.default_rng(0)
    turned = (each for each in sitters.drawn(rng, 150) if abs(each.pan) > WIDEST_GLANCE)
    people = [each for portrait in turned if (each := sitters.seated(portrait, start.blaze))]
    rooms = [hardship.clutter(rng, 200, 150) for _ in range(5)]
    made = (samples.example(rng, each, rooms) for each in cycle(people))
    return through(start.trunk, (each for each in made if each[2].facing < 0.5), _REMINDERS)


def _varied(looks: Sequence[Look]) -> Iterator[tuple[MatLike, Spot, Truth]]:
    """As many of each kind, mirrored at times, in changing light."""
    rng = np.random.default_rng(0)
    kinds = [[look for look in looks if look.prompt.facing == facing] for facing in (False, True)]
    while True:
        for kind in kinds:
            scene, spot, prompt = kind[rng.integers(len(kind))]
            scene = cv2.flip(scene, 1) if rng.random() < 0.5 else scene
            scene = samples.badly_seen(rng, scene, spot.size) if rng.random() < 0.3 else scene
            yield scene, spot.moved(*rng.normal(0, 0.03, 4).tolist()), Truth(facing=prompt.facing)


def _accuracy(model: FaceModel, looks: Sequence[Look]) -> float:
    asked = np.array([look.prompt.facing for look in looks])
    right = np.array([model.read(look.scene, look.spot).facing >= 0.5 for look in looks]) == asked
    return float(right[asked].mean() + right[~asked].mean()) / 2
