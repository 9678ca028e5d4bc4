"""The training loop: resumable, seeded, and keeping the weights that do best on held-out speakers."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import torch
from torch import nn
from torch.optim import AdamW, Muon, Optimizer

from robot_tt.learning.batches import Batch
from robot_tt.learning.checkpoints import store
from robot_tt.learning.losses import Losses, Overheard
from robot_tt.learning.network import Network, State

_LEARNING_RATE = 2e-3
_CHECKS = 20
_CARRIED_SHARE = 0.25

AnyBatch = TypeVar("AnyBatch", Batch, Overheard)


@dataclass(frozen=True)
class Step(Generic[AnyBatch]):
    """One step of Algorithm 1. `train` gives a batch for each update, and `dev` always the same ones."""

    name: str
    losses: Callable[[Network, AnyBatch, State], tuple[Losses, State]]
    parts: tuple[str, ...]
    train: Callable[[range], Iterable[AnyBatch]]
    dev: Callable[[], Iterable[AnyBatch]]
    updates: int


def fit(network: Network, step: Step[AnyBatch], folder: Path, seed: int) -> None:
    """Leaves the best weights in `network`. Goes on from the checkpoint in `folder` if there is one."""
    trained = nn.ModuleList(getattr(network, part) for part in step.parts)
    optimisers = optimisers_for(trained)
    path = folder / f"{step.name}.pt"
    done, best, least = 0, trained.state_dict(), math.inf
    if path.exists():
        saved = torch.load(path, "cpu", weights_only=True)
        trained.load_state_dict(saved["weights"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        done, best, least = saved["done"], saved["best"], saved["least"]

    torch.manual_seed(seed + done)
    started = time.monotonic()
    carried: dict[int, State] = {}
    for update, batch in enumerate(
        step.train(range(done, step.updates)) if done < step.updates else (), done + 1
    ):
        network.eval()
        trained.train()
        people = batch.speech.shape[1]
        losses, carried[people] = step.losses(network, batch, _starting_state(batch, carried.get(people)))
        trained.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(trained.parameters(), 0.5)
        for optimiser in optimisers:
            share = min(update / 60, 1.005 - update / step.updates)
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * share
            optimiser.step()

        if update % math.ceil(step.updates / _CHECKS) == 0 or update == step.updates:
            scores = _check(network, step)
            if sum(scores.values()) < least:
                best, least = copy.deepcopy(trained.state_dict()), sum(scores.values())
            saved = {
                "weights": trained.state_dict(),
                "optimisers": [each.state_dict() for each in optimisers],
            }
            store(path, saved | {"done": update, "best": best, "least": least})
            report = ", ".join(f"{name} {score:.4f}" for name, score in scores.items())
            print(
                f"{step.name} {update}/{step.updates} ({time.monotonic() - started:.0f} s): {report}",
                flush=True,
            )
    trained.load_state_dict(best)
    network.eval()


def optimisers_for(trained: nn.Module) -> list[Optimizer]:
    """Muon learns in fewer updates than Adam, which matters on a CPU. It takes only matrices."""
    matrices = [weights for weights in trained.parameters() if weights.ndim == 2 and min(weights.shape) > 8]
    rest = [weights for weights in trained.parameters() if not any(weights is matrix for matrix in matrices)]
    return [
        Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01),
    ]


def _starting_state(batch: Batch | Overheard, last: State | None) -> State:
    """Some scenes start where another ended, so that the network copes with long runs and changed rigs."""
    scenes, people = batch.speech.shape[:2]
    state = State.fresh(scenes, people, batch.speech.device)
    if last and torch.rand(()) < 0.9:
        kept = min(round(scenes * _CARRIED_SHARE), len(last.nsd))
        for part, old in zip(state, last, strict=True):
            part[:kept] = old[:kept].detach()
    return state


def _check(network: Network, step: Step[AnyBatch]) -> dict[str, float]:
    network.eval()
    scores: dict[str, list[float]] = defaultdict(list)
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        for batch in step.dev():
            for name, loss in step.losses(network, batch, _starting_state(batch, None))[0].items():
                scores[name].append(float(loss))
    return {name: sum(values) / len(values) for name, values in scores.items()}
