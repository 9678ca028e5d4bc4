"""Rebuild models/faces, as its README says. Run it again with the same WORK folder to resume."""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import chain, count
from pathlib import Path

import cv2
import numpy as np
import torch
from cv2.typing import MatLike
from torch import Tensor

from robot_tt.learning.checkpoints import store
from robot_tt.learning.faces import hardship, portraits, samples, sitters
from robot_tt.learning.faces.fit import Examples, fit, through
from robot_tt.learning.faces.network import DEGREES, FACING, Gaze, Inputs, loss
from robot_tt.vision import model
from robot_tt.vision.detectors import Blaze

_SHARD, _DECOY_SHARDS, _BATCH = 20_000, 1, 128
_FIRST_EPOCHS, _TEMPERING = 2, 0.6
# How often each source is drawn on, whatever its number of pictures.
_SHARES = {"pointing": 0.6, "london": 0.36, "drawn": 0.04}


def main() -> None:
    from robot_tt.learning.faces import pretrained  # only this needs ai-edge-litert

    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mediapipe", "pointing", "london", "rooms", "work"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--shards", type=int, default=5, help=f"each of {_SHARD:,} examples")
    parser.add_argument("--epochs", type=int, default=6)
    args = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    args.work.mkdir(parents=True, exist_ok=True)
    pretrained.convert(args.mediapipe, args.work)
    blaze = Blaze((args.work / model.DETECTOR).read_bytes())
    trunk = model.Trunk((args.work / model.TRUNK).read_bytes())

    @cache
    def material() -> tuple[list[sitters.Sitter], list[MatLike]]:
        rng = np.random.default_rng(0)
        everyone = chain(
            portraits.pointing(args.pointing), portraits.london(args.london), sitters.drawn(rng, 300)
        )
        seated = (sitters.seated(each, blaze) for each in everyone if not each.held_out)
        rooms = [*_pictures(args.rooms), *(hardship.clutter(rng, 480, 360) for _ in range(150))]
        return [each for each in seated if each], rooms

    paths = [args.work / f"shard-{number}.pt" for number in range(args.shards + _DECOY_SHARDS)]
    for number, path in enumerate(paths):
        if not path.exists():
            (people, rooms), rng = material(), np.random.default_rng([1, number])
            chosen = rng.choice(len(people), _SHARD, p=_chances(people))
            faces = (samples.example(rng, people[each], rooms) for each in chosen)
            made = through(
                trunk, faces if number < args.shards else samples.decoys(rng, rooms, blaze), _SHARD
            )
            store(path, [*made.inputs, made.truth])
    *inputs, truth = map(torch.cat, zip(*(torch.load(path, mmap=True) for path in paths), strict=True))
    examples = Examples(Inputs(*inputs), truth)
    examples = tempered(examples, train(examples, _FIRST_EPOCHS))
    (args.work / model.GAZE).write_bytes(train(examples, args.epochs).exported())


@torch.no_grad()
def tempered(examples: Examples, first: Gaze) -> Examples:
    """With each pose moved towards what a briefly trained network reads.

    Some sitters were 20 degrees from the pose that they were asked for, and long training learns each such
    picture by heart.
    """
    truth, angles = examples.truth.clone(), slice(FACING + 1, FACING + 3)
    for rows in torch.arange(len(truth)).split(_BATCH):
        read = first.judge(examples.inputs.rows(rows))[0][:, angles] * DEGREES
        truth[rows, angles] = truth[rows, angles].lerp(read, _TEMPERING)
    truth[:, FACING] = torch.tensor([samples.facing(*pose) for pose in truth[:, angles].tolist()])
    return examples._replace(truth=truth)


def train(examples: Examples, epochs: int) -> Gaze:
    network = Gaze()
    network.scale_to(examples.inputs.rows(torch.arange(min(2_000, len(examples.truth)))))

    def batch_loss() -> Tensor:
        rows = torch.randint(len(examples.truth), (_BATCH,))
        return loss(network.judge(examples.inputs.rows(rows))[0], examples.truth[rows])

    fit(network, batch_loss, epochs * len(examples.truth) // _BATCH, 2e-3, decay=0.05)
    return network


def _chances(people: list[sitters.Sitter]) -> np.ndarray:
    """Most of Pointing'04 is tilted further than people who talk are."""
    sources = np.array([each.portrait.person.split()[0] for each in people])
    chances = np.array([1 if abs(each.portrait.tilt) <= 30 else 0.4 for each in people])
    for source, share in _SHARES.items():
        chances[sources == source] *= share / chances[sources == source].sum()
    return chances


def _pictures(folder: Path) -> Iterator[MatLike]:
    """One in twenty from each video, and each still picture."""
    for path in sorted(folder.iterdir()):
        capture = cv2.VideoCapture(str(path))
        for number in count():
            decoded, image = capture.read()
            if not decoded:
                break
            if number % 20 == 0:
                yield image


if __name__ == "__main__":
    main()
