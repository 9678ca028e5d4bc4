"""What each method learns from a batch of pauses. docs/training.md describes them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from robot_tt.clock import FRAME_RATE, FRAME_S, to_frames
from robot_tt.evaluation.running import LEAD_FRAMES
from robot_tt.learning.losses import Losses, algorithm_1
from robot_tt.learning.methods import Method
from robot_tt.learning.windows import BEFORE, FRAMES, SOUND_FRAMES, Windows
from robot_tt.sessions.agreement import TOLERANCE_S
from robot_tt.timing.equations import SILENT_ABOVE, THRESHOLD, silence_of

END_OF_UTTERANCE_S = 0.2
"""The silence after which a conventional method takes an utterance to be over."""

# The authors' weights for ROR: of the task, and of its rarer class.
_OBLIGATION_WEIGHT, _OWED_WEIGHT = 0.5, 3.0
# Frames into a pause. `best` is asked about one from each range, which is far cheaper than all of them.
_MOMENTS = (2, 5, 8, 11, 16, 26, FRAMES - BEFORE)
_SOON_S = (0.4, 1.25)
_FORGIVEN_FRAMES = 0.15 * FRAME_RATE
# Few pauses cannot show where the edges of the tolerance lie, so the centre then counts for more.
_CENTRING, _CENTRING_WITH_FEW, _FEW_PAUSES = 0.1, 0.5, 20_000


class Pauses(NamedTuple):
    """A batch as the method hears it. `first` is the frame in which u first says that the pause has begun."""

    windows: Windows
    silence: Tensor
    first: Tensor
    usable: Tensor


def pauses(windows: Windows, method: Method) -> Pauses:
    frame = torch.arange(FRAMES, device=windows.length.device)
    silence = 1 - windows.voiced.float() if method.hard_vad else silence_of(windows.speech.float().sum(1))
    silence = silence * (frame < windows.length[:, None]) * (frame > BEFORE - LEAD_FRAMES)
    begun = (silence > SILENT_ABOVE) & (frame >= BEFORE - 1)
    return Pauses(windows, silence, begun.int().argmax(1), begun.any(1))


def frames_for(method: Method, windows: Windows, sound: bool) -> Tensor:
    """The frames of each window that this update needs the controller's outputs for.

    They are drawn without regard to any pause's length, which would tell the future.
    """
    if method.family == "rtg":
        usual = int(2 * (windows.reference.nanmedian() - BEFORE).nan_to_num(0))
        return torch.arange(FRAMES if torch.rand(()) < 0.25 else min(FRAMES, BEFORE + max(FRAME_RATE, usual)))
    if method.recurrent:
        return torch.arange(SOUND_FRAMES if sound else BEFORE + 1)
    edges = torch.tensor(_MOMENTS)
    moments = edges[:-1] + (torch.rand(len(edges) - 1) * edges.diff()).long()
    return BEFORE + torch.cat([torch.arange(-1, 2 if sound else 0), moments])


def losses(method: Method, logits: Tensor, frames: Tensor, batch: Pauses, corpus_pauses: int) -> Losses:
    """`logits` are the controller's at `frames`."""
    alpha, owed, willing, *foresights = logits.unbind(2)
    waited = frames - batch.first[:, None] + 1
    # The gate holds what CTR said in the last frames of speech, or the last that are asked about.
    ending = (waited >= -2) & (waited <= 1) | (frames == frames.max()) & (waited < -2)
    ending = ending & batch.usable[:, None]
    # A reference in someone's speech is moved to the first frame of silence.
    due = (batch.windows.reference - batch.first).clamp(min=1)[:, None]
    answered = ~due.isnan()
    due = due.nan_to_num(1)
    silent = (batch.silence[:, frames] > SILENT_ABOVE) & (waited > 0) & batch.usable[:, None]
    wait = wait_frames(alpha)

    found: Losses = {}
    if method.family == "tgn":
        found |= _tgn(alpha, batch, due[:, 0], answered[:, 0])
    elif method.family == "pb":
        # In a pause that the robot let go, any wait that outlasts the pause is right.
        outlast = (batch.windows.length - batch.first)[:, None] + 1
        error = torch.where(answered, wait - due, functional.relu(outlast - wait)) * FRAME_S
        found["pause"] = _mean(error.square(), ending)
    elif method.family == "rtg":
        earliest = to_frames(END_OF_UTTERANCE_S)
        now = torch.where(answered, due.round().clamp(min=earliest), math.inf)
        found["now"] = _mean(
            _surprise(willing, waited == now), silent & (waited >= earliest) & (waited <= now)
        )
    else:
        # A trigger comes at the end of its frame. The aim is to be within the tolerance; the log, which makes
        # a wizard's stray presses count for little, then centres the wait.
        error = wait + 0.5 - due
        centring = _CENTRING_WITH_FEW if corpus_pauses < _FEW_PAUSES else _CENTRING
        off = centring * torch.log1p((error / _FORGIVEN_FRAMES).square()) - _within(error)
        found["wait"] = 0.3 * _mean(off, ending & answered)
        chosen = ((wait * ending).sum(1) / ending.sum(1).clamp(min=1)).detach()[:, None]
        right = answered * _within(torch.maximum(waited, chosen + 0.5) - due)
        found["right"] = _mean(_surprise(willing, right), silent)
        # Labels are few, but every pause can teach whether someone is about to resume.
        left = batch.windows.length[:, None] - frames
        futures = *(left < to_frames(soon_s) for soon_s in _SOON_S), answered.expand_as(left)
        found["foresight"] = 0.5 * _mean(
            _surprise(torch.stack(foresights), torch.stack(futures)).mean(0), silent
        )
    if method.obligation:
        known = batch.windows.owed[:, None].expand_as(owed)
        weight = 1 + (_OWED_WEIGHT - 1) * known.nan_to_num() if method.recurrent else 0.2
        found["obligation"] = _OBLIGATION_WEIGHT * _mean(
            _surprise(owed, known.nan_to_num()) * weight, ending & ~known.isnan()
        )
    return found


def wait_frames(logit: Tensor) -> Tensor:
    """How much full silence takes y to the threshold, for the alpha with this logit."""
    return -math.log(1 - THRESHOLD) / functional.softplus(logit).clamp(min=1e-3)


def _tgn(alpha: Tensor, batch: Pauses, due: Tensor, answered: Tensor) -> Losses:
    """Algorithm 1. Past the frames that CTR was run for, the gate is shut and alpha does not matter."""
    alpha = functional.pad(alpha.sigmoid()[:, None], (0, FRAMES - alpha.shape[1]), "replicate")[:, 0]
    frame = torch.arange(FRAMES, device=alpha.device)
    onset = (frame == (batch.first + due.round() - 1)[:, None]) & answered[:, None]
    parts = (
        part[:, BEFORE - LEAD_FRAMES :].float().cpu()
        for part in (alpha, batch.silence, alpha.detach() * 0, onset)
    )
    at_onset, too_soon = algorithm_1(*parts)
    return {"onset": at_onset.to(alpha.device), "too_soon": too_soon.to(alpha.device)}


def _within(error: Tensor) -> Tensor:
    return torch.sigmoid((TOLERANCE_S * FRAME_RATE - error.abs()) / 0.7)


def _surprise(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth.float(), reduction="none")


def _mean(values: Tensor, where: Tensor) -> Tensor:
    return (values * where).sum() / where.sum().clamp(min=1)
