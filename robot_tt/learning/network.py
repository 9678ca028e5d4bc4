"""The Timing Generating Network, up to the inputs of its gate and filter (`timing/equations.py`).

People are a set: every weight is shared, and people meet only in order-free pools. All recurrent state goes
in and out as arguments, so one call on a whole scene equals a call for each frame.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from robot_tt.clock import FRAME_HOPS
from robot_tt.learning.fourier import BINS, TAIL
from robot_tt.learning.prosody import HABIT_SHAPE, PROSODY, Prosody
from robot_tt.learning.spectra import (
    AVERAGES_SHAPE,
    LOUDNESS,
    PAIR_CUES,
    PATCH_COLUMNS,
    Spectra,
    Spectrogram,
)

BOTTLENECK = 128
_PERSON, _PAIR, _NSD, _CTR = 128, 64, 128, 64
_ROBOT_FLAGS = 3


class Inputs(NamedTuple):
    audio: Tensor  # (B, P + 1, 800 T): each person, then the aligned echo reference
    present: Tensor  # (B, P, T): 0 where a person's audio is lost
    robot: Tensor  # (B, T, 3): speaking; its echo is being searched for; it may be audible with no reference
    facing: Tensor  # (B, P, T): -1 (away) to 1 (at the robot), and 0 where unknown


class State(NamedTuple):
    """An LSTM's state has its hidden and cell values stacked on the last axis but one."""

    tail: Tensor
    columns: Tensor
    averages: Tensor
    pairs: Tensor
    nsd: Tensor
    habit: Tensor
    acoustic: Tensor
    context: Tensor

    @classmethod
    def fresh(cls, batch: int, people: int, device: torch.device | None = None) -> "State":
        shapes = [
            (people + 1, TAIL),
            (people, 1, FRAME_HOPS, BINS),
            (people + 1, *AVERAGES_SHAPE),
            (people, people + 1, 2, _PAIR),
            (people, 2, _NSD),
            (people, *HABIT_SHAPE),
            (people, 2, _CTR),
            (people, 2, _CTR),
        ]
        return cls(*(torch.zeros(batch, *shape, device=device) for shape in shapes))


class Heard(NamedTuple):
    """What the first training step learns. `speech` and `floor` are logits of shape (B, P, T)."""

    spectra: Spectra
    bottleneck: Tensor
    speech: Tensor
    floor: Tensor


class Recurrent(nn.Module):
    """An LSTM over (..., T, features), with any number of leading axes."""

    def __init__(self, features: int, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, size, batch_first=True)
        with torch.no_grad():  # forget gates start with memories from a frame to some seconds long
            self.get_parameter("lstm.bias_hh_l0")[size : 2 * size] = torch.linspace(0, 3, size)

    def forward(self, values: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        size = self.lstm.hidden_size
        hidden, cell = state.reshape(1, -1, 2 * size).split(size, 2)
        flat = values.reshape(-1, values.shape[-2], self.lstm.input_size)
        out, after = self.lstm(flat, (hidden.contiguous(), cell.contiguous()))
        return out.reshape(*values.shape[:-1], size), torch.cat(after, 2).reshape(state.shape)


def _along_frequency(given: int, made: int, width: int, stride: int, padding: int) -> nn.Module:
    """Written in two dimensions, for which processors have the faster kernels."""
    layer = nn.Conv2d(given, made, (1, width), (1, stride), (0, padding))
    layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
    return layer


class Autoencoder(nn.Module):
    """A CNN along frequency, with a patch's 10 columns as its channels."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            _along_frequency(PATCH_COLUMNS, 32, 12, 4, 4),
            nn.ReLU(),
            _along_frequency(32, 32, 6, 2, 2),
            nn.ReLU(),
            _along_frequency(32, 48, 4, 4, 0),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(48 * 16, BOTTLENECK),
            nn.LayerNorm(BOTTLENECK),
        )
        self.decoder = nn.Sequential(
            nn.Linear(BOTTLENECK, 64 * 16),
            nn.ReLU(),
            nn.Unflatten(1, (64, 16)),
            nn.ConvTranspose1d(64, 48, 8, 4, 2),
            nn.ReLU(),
            nn.ConvTranspose1d(48, PATCH_COLUMNS, 16, 8, 4),
        )


class NonSpeechDetector(nn.Module):
    """NSD: is this microphone's wearer speaking, and are they taking the floor?

    Each channel is compared with each other channel and with the robot's voice. That comparison has a memory,
    in which it learns the rig's gains and bleed as people speak.
    """

    def __init__(self) -> None:
        super().__init__()
        self.loudness = nn.Linear(LOUDNESS, _PERSON)
        self.timbre = nn.Linear(BOTTLENECK, _PERSON)
        self.cues = nn.Linear(PAIR_CUES, _PAIR)
        self.mine = nn.Linear(_PERSON, _PAIR)
        self.theirs = nn.Linear(_PERSON, _PAIR)
        self.robot = nn.Linear(_ROBOT_FLAGS, _PAIR)
        self.pairs = Recurrent(_PAIR, _PAIR)
        self.verdict = nn.Sequential(nn.Linear(2 * _PAIR, _PAIR), nn.ReLU())
        self.join = nn.Sequential(nn.Linear(_PERSON + 2 * _PAIR + _ROBOT_FLAGS + 1, _NSD), nn.ReLU())
        self.own = Recurrent(_NSD, _NSD)
        self.heads = nn.Sequential(nn.Linear(2 * _NSD, 64), nn.ReLU(), nn.Linear(64, 2))

    def forward(
        self, bottleneck: Tensor, spectra: Spectra, inputs: Inputs, state: State
    ) -> tuple[Tensor, State]:
        # The robot's own voice needs no bottleneck: only its loudness and its likeness to a channel matter.
        timbre = functional.pad(self.timbre(bottleneck), (0, 0, 0, 0, 0, 1))
        channels = torch.relu(self.loudness(spectra.loudness) + timbre)
        people = channels[:, :-1]
        theirs = self.theirs(channels)
        theirs = torch.cat([theirs[:, :-1], theirs[:, -1:] + self.robot(inputs.robot)[:, None]], 1)
        pairs = torch.relu(self.cues(spectra.pairs) + self.mine(people)[:, :, None] + theirs[:, None])
        remembered, pair_state = self.pairs(pairs, state.pairs)
        pairs = self.verdict(torch.cat([pairs, remembered], 4))

        seat = torch.arange(people.shape[1], device=people.device)
        others = (seat[:, None] != seat).float()[:, :, None, None] * inputs.present[:, None, :, :, None]
        rival = (pairs[:, :, :-1] * others).amax(2)
        present = inputs.present[..., None]
        joined = torch.cat([people, rival, pairs[:, :, -1], inputs.robot[:, None] * present, present], 3)
        joined = self.join(joined)
        hidden, nsd_state = self.own(joined, state.nsd)
        return self.heads(torch.cat([joined, hidden], 3)), state._replace(pairs=pair_state, nsd=nsd_state)


class ResponseController(nn.Module):
    """CTR, with the response-obligation head: an LSTM for each modality, joined by one linear layer."""

    def __init__(self) -> None:
        super().__init__()
        self.timbre = nn.Sequential(nn.Dropout(0.2), nn.Linear(BOTTLENECK, _CTR))
        self.tune = nn.Linear(PROSODY, _CTR)
        self.acoustic = Recurrent(_CTR, _CTR)
        self.context = Recurrent(5, _CTR)
        self.obligation = nn.Linear(2 * _CTR, 1)
        # Alpha is read from the obligation, which has far more labels to learn from than onsets give.
        self.alpha = nn.Linear(1, 1)
        nn.init.constant_(self.alpha.weight, 0.5)
        nn.init.constant_(self.alpha.bias, -2.2)

    def forward(
        self, voice: Tensor, speech: Tensor, inputs: Inputs, state: State
    ) -> tuple[Tensor, Tensor, State]:
        """Logits of alpha and of obligation, (B, T, 2), from whoever is speaking; and each person's manner.

        The manner is what a controller that is trained on top of this one starts from.
        """
        mine = speech[..., None]
        # Only a person's own speech is evidence of how their turn ends: not bleed, and not the room.
        bottleneck, prosody = voice.split([BOTTLENECK, PROSODY], 3)
        sound = torch.relu(self.timbre(bottleneck) + self.tune(prosody)) * mine
        acoustic, acoustic_state = self.acoustic(sound, state.acoustic)

        others = (speech.sum(1, keepdim=True) - speech).clamp(max=1)
        company = (inputs.present.sum(1, keepdim=True) - inputs.present).clamp(max=1)
        robot = inputs.robot[:, None, :, 0] * inputs.present
        scene = torch.stack([speech, others, company, robot, inputs.facing], 3)
        context, context_state = self.context(scene, state.context)

        weight = mine + 1e-4
        each = self.obligation(torch.cat([acoustic, context], 3))
        owed = (each * weight).sum(1) / weight.sum(1)
        logits = torch.cat([self.alpha(owed), owed], 2)
        return (
            logits,
            torch.cat([each, acoustic], 3),
            state._replace(acoustic=acoustic_state, context=context_state),
        )


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.spectrogram = Spectrogram()
        self.autoencoder = Autoencoder()
        self.nsd = NonSpeechDetector()
        self.prosody = Prosody()
        self.ctr = ResponseController()
        self.low_precision = False  # for the encoder in training, where the processor has it

    def hear(self, inputs: Inputs, state: State) -> tuple[Heard, State]:
        spectra = self.spectrogram(inputs.audio, state.tail, state.columns, state.averages)
        with torch.autocast(inputs.audio.device.type, torch.bfloat16, self.low_precision):
            bottleneck = self.autoencoder.encoder(spectra.patches.reshape(-1, PATCH_COLUMNS, 1, BINS))
        bottleneck = bottleneck.float().reshape(*spectra.patches.shape[:3], BOTTLENECK)
        logits, state = self.nsd(bottleneck, spectra, inputs, state)
        heard = Heard(spectra, bottleneck, *logits.unbind(3))
        return heard, state._replace(tail=spectra.tail, columns=spectra.columns, averages=spectra.averages)

    def attend(self, heard: Heard, inputs: Inputs, state: State) -> tuple[Tensor, Tensor, State]:
        """What CTR takes: each person's bottleneck and prosody, and how surely they are speaking."""
        speech = heard.speech.sigmoid() * inputs.present
        prosody, habit = self.prosody(heard.spectra, speech, state.habit)
        return torch.cat([heard.bottleneck, prosody], 3), speech, state._replace(habit=habit)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        """The exported graph: `Inputs` then `State` in; `OUTPUTS` then the next `State` out."""
        inputs, state = Inputs(*tensors[: len(Inputs._fields)]), State(*tensors[len(Inputs._fields) :])
        heard, state = self.hear(inputs, state)
        voice, speech, state = self.attend(heard, inputs, state)
        logits, manner, state = self.ctr(voice, speech, inputs, state)
        return speech, heard.floor.sigmoid(), *logits.sigmoid().unbind(2), voice, manner, *state


OUTPUTS = ("speech", "floor", "alpha", "obligation", "voice", "manner")
