"""Recordings kept as spectrograms of one byte a bin: training varies those far faster than it could audio."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE

WINDOW, HOP, FFT, BINS = 400, FRAME_SAMPLES // 4, 512, 256
HOP_RATE = SAMPLE_RATE // HOP
STEP_DB = 0.5
_MARGIN_HOPS = 10


class Clip(NamedTuple):
    speaker: str
    split: str
    text: str
    levels: NDArray[np.uint8]  # (hops, BINS); 255 is the loudest bin, and each step down is STEP_DB


def power(samples: NDArray[np.float32]) -> Tensor:
    """(hops, BINS), as the network's own front end computes it."""
    windows = torch.from_numpy(samples).unfold(0, WINDOW, HOP) * torch.hann_window(WINDOW)
    spectrum = torch.fft.rfft(windows, FFT)[:, :BINS]
    return torch.as_tensor(spectrum.real.square() + spectrum.imag.square())


def trimmed(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without most of the quiet at each end, which costs as much to train on as speech does."""
    loudness = 10 * (power(samples) + 1e-12)[:, 5:].sum(1).log10()
    floor, top = loudness.quantile(0.05), loudness.quantile(0.97)
    loud = torch.nonzero(loudness >= (floor + 0.35 * (top - floor)).clamp(top - 32, top - 14))
    return samples[max(0, int(loud[0]) - _MARGIN_HOPS) * HOP : (int(loud[-1]) + _MARGIN_HOPS + 1) * HOP]


def levels(samples: NDArray[np.float32]) -> NDArray[np.uint8]:
    spectrum = power(samples) + 1e-12
    steps = 255 + 10 * (spectrum / spectrum.max()).log10() / STEP_DB
    return steps.round().clamp(min=0).to(torch.uint8).numpy()


def save(path: Path, clips: Iterable[Clip]) -> None:
    """The index is written last, so it marks a finished file. A source with no clips gets none."""
    index = []
    with path.with_suffix(".levels").open("wb") as file:
        for clip in clips:
            file.write(clip.levels.tobytes())
            index.append([*clip[:3], len(clip.levels)])
    if index:
        path.write_text(json.dumps(index), encoding="utf-8")


def load(path: Path) -> list[Clip]:
    index = json.loads(path.read_text(encoding="utf-8"))
    rows = np.fromfile(path.with_suffix(".levels"), np.uint8).reshape(-1, BINS)
    parts = np.split(rows, np.cumsum([entry[3] for entry in index]))
    return [Clip(*entry[:3], part) for entry, part in zip(index, parts, strict=False)]  # type: ignore[call-arg]
