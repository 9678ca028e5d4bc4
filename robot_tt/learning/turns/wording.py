"""Whether a turn's last few words finish it, and whether it has called the robot by its name."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from robot_tt.features.phones import SPOKEN, STEPS_PER_FRAME
from robot_tt.learning.checkpoints import store
from robot_tt.learning.fit import optimisers_for
from robot_tt.learning.phones.fit import has_half_precision
from robot_tt.learning.scoring import area_under_curve
from robot_tt.learning.tracing import traced
from robot_tt.learning.turns.spikes import Transcribed, heard
from robot_tt.learning.turns.texts import SOURCES, Turn

_FRAMES, _SLOTS = 80, 16
_SOUND, _SPAN, _PIECES, _ORDERED, _WIDTH = 32, 4, 192, 7, 320
_BATCH, _RATE = 1_024, 3e-3
_ERRORS = (0.04, 0.4)
_REPORT_S = 60


class Wording(nn.Module):
    """It reads probabilities, not the likeliest phones, so a slight change of sound moves it but slightly."""

    def __init__(self) -> None:
        super().__init__()
        self.sounds = nn.Linear(SPOKEN, _SOUND, bias=False)
        nn.init.normal_(self.sounds.weight)
        self.pieces = nn.Linear(_SPAN * _SOUND, _PIECES)
        self.whole = nn.Sequential(
            nn.Linear((_ORDERED + 1) * _PIECES, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU()
        )
        self.head = nn.Linear(_WIDTH, 4)

    def read(self, begun: Tensor) -> Tensor:
        """From (turns, moments, SPOKEN), logits of all `Labels` but the first.

        Each moment is placed by how many phones have come since, so the pace of speech does not matter.
        """
        mass = begun.sum(2)
        since = mass.sum(1, keepdim=True) - mass.cumsum(1) + mass / 2
        places = (1 - (since[:, None] - 0.5 - torch.arange(_SLOTS)[:, None]).abs()).relu()
        slots = self.sounds(places @ begun)
        spans = torch.cat([slots[:, at : at + _SLOTS - _SPAN + 1] for at in range(_SPAN)], 2)
        pieces = self.pieces(spans).relu()
        logits: Tensor = self.head(
            self.whole(torch.cat([pieces[:, :_ORDERED].flatten(1), pieces.amax(1)], 1))
        )
        return logits

    def forward(self, english: Tensor, before: Tensor, begun: Tensor, opened: Tensor) -> tuple[Tensor, ...]:
        """The exported graph, for one frame of one person: the logit of finished and the chance of called."""
        line = torch.cat([before, english], 1)
        begun = torch.cat([begun[:, 1:], (line[:, 1:] - line[:, :-1]).relu().sum(1, keepdim=True)], 1)
        logits = self.read(begun)[0]
        opened = torch.maximum(opened, logits[2:3].sigmoid())
        return (
            torch.cat([logits[:1], torch.maximum(opened, logits[3:].sigmoid())]),
            english[:, -1:],
            begun,
            opened,
        )

    def exported(self) -> bytes:
        state = {
            "before": torch.zeros(1, 1, SPOKEN),
            "begun": torch.zeros(1, _FRAMES, SPOKEN),
            "opened": torch.zeros(1),
        }
        for weights in self.parameters():  # so that the file packs to half its size
            weights.data = weights.data.bfloat16().float()
        inputs = {"english": torch.zeros(1, STEPS_PER_FRAME, SPOKEN)} | state
        return bytes(
            traced(self, inputs, ["verdict", *(f"next_{name}" for name in state)], {}).SerializeToString()
        )


def _logits(network: Wording, phones: Tensor, rivals: Tensor, errors: Tensor) -> Tensor:
    begun = heard(phones, rivals, errors)
    with torch.autocast("cpu", torch.bfloat16, has_half_precision()):
        return network.read(begun).float()


def _loss(network: Wording, sources: Mapping[str, Transcribed], rivals: Tensor) -> Tensor:
    drawn = [source.draw(round(_BATCH * SOURCES[name].share)) for name, source in sources.items()]
    phones, labels = map(torch.cat, zip(*drawn, strict=True))
    pause, truth, chance = labels[:, 0], labels[:, 1:-1], labels[:, -1]
    weights = truth.isfinite() * torch.tensor([1, 0.5, 0.5, 0.5])
    weights[:, 0] *= pause / chance
    logits = _logits(network, phones, rivals, torch.empty(len(phones)).uniform_(*_ERRORS))
    return functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), weights)


@torch.no_grad()
def scores(
    network: Wording, dev: Mapping[str, Transcribed], rivals: Tensor, errors: float
) -> dict[str, float]:
    """For each source, the area under the ROC curve between turns' ends and the pauses inside them."""
    areas = {}
    for name, source in dev.items():
        phones, labels = source.draw(4_000)
        logits = _logits(network, phones, rivals, torch.full((len(phones),), errors))[:, 0]
        paused, ended = torch.rand(len(phones)) < labels[:, 0] / labels[:, -1], labels[:, 1] > 0.5
        areas[name] = round(area_under_curve(*(logits[paused & side].numpy() for side in (ended, ~ended))), 3)
    return areas


def train(turns: Mapping[str, list[Turn]], rivals: Tensor, seconds: float, checkpoint: Path) -> Wording:
    """The rate follows the time spent. It goes on from the `checkpoint` if there is one."""
    network, done, rng = Wording(), 0.0, np.random.default_rng(0)
    optimisers = optimisers_for(network)
    parts: list[Any] = [network, *optimisers]
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    kept, dev = (
        {
            name: Transcribed(rng, some, SOURCES[name])
            for name, found in turns.items()
            if (some := [turn for turn in found if turn.held_out == side])
        }
        for side in (False, True)
    )
    torch.manual_seed(round(done * 1e6))
    began, reported = time.process_time() - done * seconds, time.process_time()
    while done < 1:
        network.zero_grad()
        _loss(network, kept, rivals).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _RATE * min(0.2 + 50 * done, 1, 0.01 + (1 - done) / 0.8)
            optimiser.step()
        done = (time.process_time() - began) / seconds
        if time.process_time() - reported > _REPORT_S or done >= 1:
            store(checkpoint, (done, [part.state_dict() for part in parts]))
            print(f"wording {done:.0%}: {scores(network, dev, rivals, 0.2)}", flush=True)
            reported = time.process_time()
    return network
