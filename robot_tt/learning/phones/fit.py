"""Train the recogniser until a set time, and pick up where it left off if it is stopped."""

import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from robot_tt.features.phones import best_path, language_bias
from robot_tt.learning.checkpoints import store
from robot_tt.learning.phones import variation
from robot_tt.learning.phones.borrowing import as_english, as_japanese
from robot_tt.learning.phones.errors import edit_distance
from robot_tt.learning.phones.lessons import SOURCES, Batch, Example, Lessons
from robot_tt.learning.phones.network import HISTORY_HOPS, STEP_HOPS, Network, compress
from robot_tt.learning.phones.whisper import Encoder

BATCH_S = 48
_RATE, _NEW_RATE, _WARM_UP = 1.6e-4, 1e-3, 40
_NEW = ("narrow", "head", "ending")
_BORROWED_WEIGHT, _FINISHED_WEIGHT = 0.45, 3.0
_REPORT_S = 240
_DEV_CLIPS = 40


def has_half_precision() -> bool:
    return bool(torch.cpu._is_avx512_bf16_supported())


def _ctc(scores: Tensor, phones: list[list[int]], languages: list[str]) -> Tensor:
    bias = torch.from_numpy(np.stack([language_bias(language) for language in languages]))
    return functional.ctc_loss(
        (scores.transpose(0, 1) + bias).log_softmax(2),
        torch.tensor([phone for row in phones for phone in row], dtype=torch.long),
        torch.full((len(phones),), scores.shape[1]),
        torch.tensor([len(row) for row in phones]),
        reduction="sum",
        zero_infinity=True,
    )


def losses(
    network: Network, batch: Batch, teacher: Encoder | None, share: float
) -> tuple[Tensor, list[float]]:
    """The loss to descend, with this `share` of its labelled part; and that of a phone and of an ending."""
    half = has_half_precision()
    with torch.autocast("cpu", torch.bfloat16, half):
        made = network(
            batch.log_mel, network.fresh(len(batch.phones), torch.bfloat16 if half else torch.float32)
        )
        distance = teacher.distance(made.layers, batch.log_mel) if teacher else 0
    scores, judged = made.scores.float(), ~batch.finished.isnan()
    main = _ctc(scores, batch.phones, batch.languages)
    endings = functional.binary_cross_entropy_with_logits(
        made.finished.float()[judged], batch.finished[judged], reduction="sum"
    )
    loss = main + _FINISHED_WEIGHT * endings / 6
    for own, other, borrow, every in ("en", "ja", as_japanese, 2), ("ja", "en", as_english, 1):
        if rows := [row for row, language in enumerate(batch.languages) if language == own][::every]:
            borrowed = [borrow(batch.phones[row]) for row in rows]
            loss = loss + _BORROWED_WEIGHT * _ctc(scores[rows], borrowed, [other] * len(rows))
    parts = [main.item() / max(1, sum(map(len, batch.phones))), endings.item() / max(1, int(judged.sum()))]
    return share * loss / judged.numel() + distance, parts


@torch.no_grad()
def error_rates(network: Network, dev: Mapping[str, list[Example]]) -> dict[str, float]:
    rates = {}
    for name, examples in dev.items():
        wrong = total = 0
        for levels, phones in examples[:: max(1, len(examples) // _DEV_CLIPS)]:
            mel = 100 * variation.plain_mel(levels)
            mel = functional.pad(mel, (0, 0, HISTORY_HOPS, 24 + len(levels) % STEP_HOPS))
            with torch.autocast("cpu", torch.bfloat16, has_half_precision()):
                scores = (
                    network.eval()(compress(mel[None] + 1e-6), network.fresh(1)).scores[0].float().numpy()
                )
            wrong += edit_distance(best_path(scores + language_bias(SOURCES[name].language))[0], phones)
            total += len(phones)
        rates[name] = round(wrong / total, 3)
    return rates


class Run:
    """A network in training."""

    def __init__(self, network: Network, checkpoint: Path) -> None:
        self.network, self._checkpoint = network, checkpoint
        groups = [
            {"params": [value for name, value in network.named_parameters() if name.startswith(_NEW) == new]}
            for new in (False, True)
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self.step, self.progress = 0, 0.0
        if checkpoint.exists():
            self.step, self.progress, weights, moments = torch.load(checkpoint)
            network.load_state_dict(weights)
            self._optimiser.load_state_dict(moments)

    def train(
        self,
        lessons: Lessons,
        dev: Mapping[str, list[Example]],
        until: float,
        seconds: float,
        teacher: Encoder | None = None,
    ) -> None:
        """Take `seconds` to bring the progress to `until`.

        The rate follows the clock, so that training ends on time however busy the computer is.
        """
        began = reported = time.monotonic()
        done, recent = self.progress, []
        while self.progress < until:
            self.step += 1
            # Before the layers have settled, the labels would only flatten them.
            loss, parts = losses(
                self.network.train(), lessons.batch(BATCH_S), teacher, min(1, self.step / 100)
            )
            self._descend(loss)
            recent.append(parts)
            now = time.monotonic()
            self.progress = min(until, done + (until - done) * (now - began) / seconds)
            if now - reported > _REPORT_S or self.progress == until:
                states = self.network.state_dict(), self._optimiser.state_dict()
                store(self._checkpoint, (self.step, self.progress, *states))
                means, errors = np.mean(recent, 0).round(3), error_rates(self.network, dev)
                print(f"{self.progress:.0%}, step {self.step}: losses {means}, {errors}", flush=True)
                reported, recent = now, []

    def _descend(self, loss: Tensor) -> None:
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, error_if_nonfinite=True, foreach=True)
        share = min(1, self.step / _WARM_UP, 0.01 + (1 - self.progress) / 0.85)
        for group, rate in zip(self._optimiser.param_groups, (_RATE, _NEW_RATE), strict=True):
            group["lr"] = rate * share
        self._optimiser.step()
