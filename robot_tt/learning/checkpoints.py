"""Keep work in progress, so that a run that is stopped at any moment can go on."""

import io
from pathlib import Path

import torch

from robot_tt.evaluation.saving import save


def store(path: Path, tensors: object) -> None:
    torch.save(tensors, file := io.BytesIO())
    save(path, file.getvalue())
