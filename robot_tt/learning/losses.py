"""The two steps of the paper's Algorithm 1. Each returns named losses, whose sum is minimised."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from robot_tt.learning.batches import Batch
from robot_tt.learning.network import Inputs, Network, State
from robot_tt.learning.scenes import UNLABELLED
from robot_tt.timing.equations import SILENT_ABOVE, THRESHOLD, expect, gate, silence_of

Losses = dict[str, Tensor]

WRONG_TIME_TARGET = 0.2
"""The paper's T2."""

_REBUILT_EVERY = 4


def hearing(network: Network, batch: Batch, state: State) -> tuple[Losses, State]:
    """Step 1: the autoencoder and NSD, together, so that the bottleneck keeps what NSD needs."""
    heard, state = network.hear(batch.inputs, state)
    patches, codes = (
        part[:, :, ::_REBUILT_EVERY].flatten(0, 2) for part in (heard.spectra.patches, heard.bottleneck)
    )
    # Only frames with speech are rebuilt: the bottleneck has no room to spare for the grain of noise.
    spoken = batch.speech[:, :, ::_REBUILT_EVERY].flatten() > 0
    error = (network.autoencoder.decoder(codes[spoken]) - patches[spoken]).square().mean((1, 2))

    # A mistake matters most while the robot may be audible, and just as speech begins.
    robot = batch.inputs.robot.amax(2)[:, None]
    starting = batch.speech * (1 - batch.speech.roll(3, 2))
    weight = batch.inputs.present * (1 + robot + starting)
    losses = {
        "rebuild": 0.2 * error.sum() / (len(error) + 1),
        "speech": functional.binary_cross_entropy_with_logits(heard.speech, batch.speech, weight),
        "floor": 0.4 * functional.binary_cross_entropy_with_logits(heard.floor, batch.floor, weight),
    }
    return losses, state


class Overheard(NamedTuple):
    """A batch after the first step's layers, which the second leaves fixed. `inputs` has no audio."""

    inputs: Inputs
    speech: Tensor
    voice: Tensor
    onset: Tensor
    obligation: Tensor


@torch.no_grad()
def overhear(network: Network, batch: Batch) -> Overheard:
    scenes, people = batch.speech.shape[:2]
    heard, state = network.hear(batch.inputs, State.fresh(scenes, people, batch.speech.device))
    voice, speech, _ = network.attend(heard, batch.inputs, state)
    inputs = batch.inputs._replace(audio=batch.inputs.audio[..., :0].clone())
    return Overheard(inputs, speech, voice.half(), batch.onset, batch.obligation)


def timing(network: Network, batch: Overheard, state: State) -> tuple[Losses, State]:
    """Step 2: CTR, through its gate and FLT."""
    speech = batch.speech
    logits, _, state = network.ctr(batch.voice.float(), speech, batch.inputs, state)

    owed, labelled = logits[..., 1], batch.obligation != UNLABELLED
    # No answer is owed in mid-phrase. That labels many more frames than the ends of utterances do.
    near_an_end = functional.max_pool1d(labelled.float(), 9, 1, 4) > 0
    mid_phrase = (speech.amax(1) > 0.5) & ~near_an_end
    errors = functional.binary_cross_entropy_with_logits(
        owed, batch.obligation.clamp(min=0), reduction="none"
    )
    obligation = sum(errors[frames].sum() / (frames.sum() + 1) for frames in (labelled, mid_phrase))

    # The recurrence is many tiny steps, which a CPU takes faster than a GPU.
    frames = (logits[..., 0].sigmoid(), silence_of(speech.sum(1)), batch.inputs.robot[..., 0], batch.onset)
    at_onset, too_soon = algorithm_1(*(part.cpu() for part in frames))
    return {"onset": at_onset, "too_soon": too_soon, "obligation": torch.as_tensor(obligation).cpu()}, state


def algorithm_1(alpha: Tensor, silence: Tensor, robot: Tensor, onset: Tensor) -> tuple[Tensor, Tensor]:
    """Squared errors of y: from T1 at the robot's onsets, and from T2 where it crosses T1 at another time.

    As in the authors' experiments, a crossing counts as wrong only in a pause that the robot did not end.
    """
    # The robot's own start must not reset y before the onset's frame has been scored.
    frame = torch.arange(1, silence.shape[1] + 1)
    robot_spoke = (frame * (robot.roll(1, 1) > 0)).cummax(1).values
    # As in the engine, y rises only after speech that the robot has not answered.
    rising = (silence > SILENT_ABOVE) & ((frame * (silence <= SILENT_ABOVE)).cummax(1).values > robot_spoke)
    held = y = torch.zeros(len(alpha))
    trace = []
    for fresh, u, goes_on in zip(alpha.unbind(1), silence.unbind(1), rising.float().unbind(1), strict=True):
        held = gate(held, fresh, u)
        y = expect(y, held, u) * goes_on
        trace.append(y)
    expectation = torch.stack(trace, 1)

    pause = (~rising).cumsum(1)
    answered = (
        torch.zeros(len(alpha), pause.shape[1] + 1).scatter_add(1, pause, onset * rising).gather(1, pause) > 0
    )
    above = expectation >= THRESHOLD
    wrong = above & ~above.roll(1, 1) & ~answered
    right = (onset > 0) & rising
    events = right.sum() + 1
    return (
        (expectation[right] - THRESHOLD).square().sum() / events,
        (expectation[wrong] - WRONG_TIME_TARGET).square().sum() / events,
    )
