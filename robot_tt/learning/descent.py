"""Fit a controller to pauses: seeded, resumable, and stopping when development pauses no longer gain."""

import copy
import math
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from tqdm import tqdm

from robot_tt.learning import objectives, reticence
from robot_tt.learning.checkpoints import store
from robot_tt.learning.controller import OUTPUTS, Controller, Design, Inputs, Memory, as_seen
from robot_tt.learning.methods import Method
from robot_tt.learning.windows import BEFORE, FRAMES, Windows

_LEARNING_RATE, _DECAY = 5e-3, 0.1
_CHECKS, _PATIENCE = 16, 5
_FEWEST_UPDATES = 480
_EPOCHS, _RECURRENT_EPOCHS = 4, 2
_AVERAGED_SHARE = 0.06
_AT_ONCE = 512
_MOST_CHECKED, _FEWEST_BATCHES = 32_000, 4


class Lessons(NamedTuple):
    """`train` and `dev` are rows of `windows`."""

    windows: Windows
    word_rows: Tensor
    train: Tensor
    dev: Tensor


def descend(controller: Controller, method: Method, lessons: Lessons, checkpoint: Path, seed: int) -> None:
    """Leaves the best weights in `controller`, on the CPU. Goes on from `checkpoint` if there is one."""
    controller.to("cuda" if torch.cuda.is_available() else "cpu")
    size = min(256, max(32, len(lessons.train) // 40))
    epochs = _RECURRENT_EPOCHS if method.recurrent else _EPOCHS
    updates = math.ceil(max(_FEWEST_UPDATES, epochs * len(lessons.train) / size) / _CHECKS)
    matrices = [weights for weights in controller.parameters() if weights.ndim > 1]
    rest = [weights for weights in controller.parameters() if weights.ndim == 1]
    optimiser = torch.optim.AdamW(
        [{"params": matrices, "weight_decay": _DECAY}, {"params": rest, "weight_decay": 0}]
    )
    # The running average of the weights is what is checked and kept: it is steadier than any one step.
    average, pace = copy.deepcopy(controller).eval(), min(1, 1 / (_AVERAGED_SHARE * updates * _CHECKS))
    parts: dict[str, nn.Module | torch.optim.Optimizer] = {
        "now": controller,
        "average": average,
        "optimiser": optimiser,
    }
    progress: dict[str, Any] = {
        "checks": 0,
        "best_at": 0,
        "least": math.inf,
        "best": copy.deepcopy(controller.state_dict()),
    }
    if checkpoint.exists():
        progress = torch.load(checkpoint, "cpu", weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(progress.pop(name))

    with tqdm(
        desc=method.title,
        initial=progress["checks"] * updates,
        total=_CHECKS * updates,
        leave=False,
        disable=None,
    ) as bar:
        while progress["checks"] < min(_CHECKS, progress["best_at"] + _PATIENCE):
            torch.manual_seed(seed * _CHECKS + progress["checks"])
            controller.train()
            thread = None
            for update in range(progress["checks"] * updates, (progress["checks"] + 1) * updates):
                rows = lessons.train[torch.randint(len(lessons.train), (size,))]
                loss, thread = _loss(controller, method, lessons, rows, thread)
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(controller.parameters(), 1)
                for group in optimiser.param_groups:
                    group["lr"] = _LEARNING_RATE * min((update + 1) / 30, 1.1 - update / (updates * _CHECKS))
                optimiser.step()
                with torch.no_grad():
                    for mean, weights in zip(average.parameters(), controller.parameters(), strict=True):
                        mean.lerp_(weights, max(pace, 1 / (update + 1)))
                bar.update()
            progress["checks"] += 1
            if (score := _check(average, method, lessons)) < progress["least"]:
                progress |= {
                    "best_at": progress["checks"],
                    "least": score,
                    "best": copy.deepcopy(average.state_dict()),
                }
            bar.set_postfix_str(f"development loss {score:.4f}")
            store(checkpoint, progress | {name: part.state_dict() for name, part in parts.items()})
    controller.cpu().eval().load_state_dict(progress["best"])


@torch.no_grad()
def outputs(controller: Controller, lessons: Lessons, camera: bool = True) -> Tensor:
    """For every frame of the development windows."""

    def given(rows: Tensor, frames: int) -> tuple[Inputs, Memory]:
        inputs, memory = lessons.windows.rows(rows).given(frames, lessons.word_rows)
        return as_seen(inputs, memory, torch.full((1, 1, 1), camera))

    found = []
    for rows in lessons.dev.split(_AT_ONCE):
        inputs, memory = given(rows, FRAMES)
        if controller.design.recurrent:  # as in training, and live, its LSTM has a past
            memory = memory._replace(thread=controller.judge(*given(rows.roll(1), BEFORE))[1].thread)
        found.append(controller.judge(inputs, memory)[0][..., : len(OUTPUTS)].sigmoid())
    return torch.cat(found)


def _loss(
    controller: Controller, method: Method, lessons: Lessons, rows: Tensor, thread: Tensor | None
) -> tuple[Tensor, Tensor]:
    device = controller.trust.device
    windows = Windows(*(part.to(device) for part in lessons.windows.rows(rows)))
    if controller.design.phones:
        windows = _cut_alike(windows)
    if controller.training:
        windows = reticence.hushed(windows)
    frames = objectives.frames_for(method, windows, windows.has_audio).to(device)
    inputs, memory = windows.given(int(frames.max()) + 1, lessons.word_rows.to(device))
    if controller.training:
        inputs, memory = _deprived(inputs, memory, controller.design)
    if method.recurrent:
        # Faces keep still once the robot has begun. An LSTM could learn that, so here they do in every pause.
        still = torch.arange(inputs.facing.shape[2], device=device).clamp(max=BEFORE)
        inputs = inputs._replace(
            facing=inputs.facing[:, :, still], bottlenecks=inputs.bottlenecks[:, :, still]
        )
        if windows.has_audio:  # and so do a take's transcripts
            inputs = inputs._replace(words=inputs.words[:, :, still])
    # A live LSTM is never fresh, so each window starts with the state that another left.
    memory = memory if thread is None else memory._replace(thread=thread)
    logits, memory = controller.judge(inputs, memory, None if method.recurrent else frames)
    losses = objectives.losses(method, logits, frames, objectives.pauses(windows, method), len(lessons.train))
    return torch.stack(list(losses.values())).sum(), memory.thread.detach()


def _cut_alike(windows: Windows) -> Windows:
    """A quick robot cuts the last phones off. Lest that give it away, unanswered pauses lose as many."""
    answered = windows.reference.isfinite()
    if not answered.any():
        return windows
    whole = windows.phones.any(3).any(1)[answered]
    kept = whole[torch.randint(len(whole), answered.shape)] | answered[:, None]
    return windows._replace(phones=windows.phones * kept[:, None, :, None])


def _deprived(inputs: Inputs, memory: Memory, design: Design) -> tuple[Inputs, Memory]:
    """A live run may lack transcripts, a camera, a view of someone, or its tracker's bottlenecks."""
    (batch, people, _), device = inputs.facing.shape, inputs.facing.device
    heard, seen = torch.rand(2, batch, 1, 1, device=device) > 0.15
    inputs = inputs._replace(words=inputs.words * heard[..., None])
    if design.phones:  # so that it does not lean on a few phrases, and can be scored without
        inputs = inputs._replace(phones=inputs.phones * (torch.rand(batch, 1, 1, 1, device=device) > 0.15))
    if design.bottlenecks:
        seen = seen & (torch.rand(batch, people, 1, device=device) > 0.1)
        ours = torch.rand(batch, 1, 1, 1, device=device) > 0.25
        inputs = inputs._replace(bottlenecks=inputs.bottlenecks * ours)
    return as_seen(inputs, memory, seen)


@torch.no_grad()
def _check(controller: Controller, method: Method, lessons: Lessons) -> float:
    with torch.random.fork_rng():
        torch.manual_seed(0)
        # A few pauses are gone over several times, each time at other frames.
        rows = lessons.dev[torch.randperm(len(lessons.dev))][: _MOST_CHECKED // (1 + 3 * method.recurrent)]
        batches = (rows.split(_AT_ONCE) * _FEWEST_BATCHES)[
            : max(_FEWEST_BATCHES, math.ceil(len(rows) / _AT_ONCE))
        ]
        return sum(
            float(_loss(controller, method, lessons, batch, None)[0]) * len(batch) for batch in batches
        ) / sum(map(len, batches))
