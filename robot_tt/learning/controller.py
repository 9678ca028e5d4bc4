"""The CTR that is trained on sessions. Every method has these features; they differ in what they learn.

People are a set, and whatever a corpus lacks is zeros: sound, phones, words or faces.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from robot_tt.features.phones import HIDDEN
from robot_tt.learning import history
from robot_tt.learning.history import History, Means
from robot_tt.learning.network import Recurrent
from robot_tt.protocol import BOTTLENECK
from robot_tt.timing.model import LAST_WORDS, MANNER, VOICE
from robot_tt.timing.words import KINDS_OF_WORD

OUTPUTS = ("alpha", "obligation", "willing")
FORESIGHTS = 3
"""Further outputs, which serve only to teach it."""

LATE_FRAMES = 2
"""The last phone can come this long after NSD has heard the speech end. No trigger comes so soon."""

_WORD, _ORDERED_WORDS, _SOUND, _PHONE, _FACE, _PERSON, _JOINED, _LSTM = 12, 3, 16, 16, 8, 48, 96, 64
# How much of a summary each frame of speech replaces: its last instant, syllable and word or two.
_SOUND_SHARES = (0.9, 0.4, 0.15)


class Inputs(NamedTuple):
    speech: Tensor  # (B, P, T)
    present: Tensor  # (B, P, T)
    robot: Tensor  # (B, T, 3)
    facing: Tensor  # (B, P, T)
    voice: Tensor  # (B, P, T, VOICE)
    manner: Tensor  # (B, P, T, MANNER)
    words: Tensor  # (B, P, T, LAST_WORDS), the latest first
    bottlenecks: Tensor  # (B, P, T, BOTTLENECK), as signed bytes
    phones: Tensor  # (B, P, T, HIDDEN)

    @classmethod
    def blank(cls, batch: int, people: int, frames: int) -> "Inputs":
        shape = batch, people, frames
        voice, manner = torch.zeros(*shape, VOICE), torch.zeros(*shape, MANNER)
        words = torch.zeros(*shape, LAST_WORDS, dtype=torch.int64)
        return cls(
            torch.zeros(shape),
            torch.ones(shape),
            torch.zeros(batch, frames, 3),
            torch.zeros(shape),
            voice,
            manner,
            words,
            torch.zeros(*shape, BOTTLENECK, dtype=torch.int8),
            torch.zeros(*shape, HIDDEN),
        )


class Memory(NamedTuple):
    talk: Tensor
    exchanges: Tensor
    room: Tensor
    sound: Tensor
    ending: Tensor
    spoke: Tensor
    thread: Tensor

    @classmethod
    def fresh(cls, batch: int, people: int) -> "Memory":
        shapes = [
            (people, *history.TALK_SHAPE),
            (people, *history.EXCHANGE_SHAPE),
            history.ROOM_SHAPE,
            (len(_SOUND_SHARES), 1, _SOUND + 1),
            (len(_SOUND_SHARES), 1, _PHONE),
            (people, LATE_FRAMES),
            (2, _LSTM),
        ]
        return cls(*(torch.zeros(batch, *shape) for shape in shapes))


def as_seen(inputs: Inputs, memory: Memory, seen: Tensor) -> tuple[Inputs, Memory]:
    """As if there had never been a camera, for the people who are not `seen`, which is (B, P or 1, 1)."""
    faces = inputs._replace(facing=inputs.facing * seen, bottlenecks=inputs.bottlenecks * seen[..., None])
    return faces, memory._replace(exchanges=history.as_seen(memory.exchanges, seen))


class Design(NamedTuple):
    """Which parts a controller has. `prior` is the CTR of the model that it is fine-tuned from.

    That CTR's `opinion` depends on `facing`, and its state does not.
    """

    recurrent: bool
    sound: bool
    prior: bool
    words: bool
    gaze: bool
    obligation: bool
    bottlenecks: bool = False
    phones: bool = False
    opinion: bool = True


class Controller(nn.Module):
    """Its outputs are logits of alpha, of the response obligation, and of a trigger being right.

    `unseen_shift` is added to the last while nobody's facing is known. It is set on development data.
    """

    sound_shares: Tensor

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        self.unseen_shift = 0.0
        self.register_buffer("sound_shares", torch.tensor(_SOUND_SHARES)[:, None], persistent=False)
        self.history = History()
        self.person = nn.Linear(history.PERSON_CUES, _PERSON)
        self.setting = nn.Linear(history.ROOM_CUES, _PERSON)
        self.deeper = nn.Sequential(nn.ReLU(), nn.Linear(_PERSON, _PERSON), nn.ReLU())
        self.join = nn.Linear(3 * _PERSON + history.ROOM_CUES, _JOINED)
        if design.words:
            self.vocabulary = nn.Embedding(KINDS_OF_WORD, _WORD, padding_idx=0)
            self.vocabulary.weight.data *= 0.05
            self.wording = nn.Sequential(
                nn.Dropout(0.2), nn.Linear((_ORDERED_WORDS + 1) * _WORD, _JOINED, False)
            )
        if design.sound:
            self.timbre = nn.Sequential(nn.Dropout(0.3), nn.Linear(VOICE + MANNER * design.prior, _SOUND))
            self.sounding = nn.Linear(len(_SOUND_SHARES) * (_SOUND + 1), _JOINED, False)
        self.thread = Recurrent(_JOINED, _LSTM) if design.recurrent else nn.Linear(_JOINED, _LSTM)
        self.dropout = nn.Dropout(0.1)
        self.heads = nn.Linear(_LSTM, len(OUTPUTS) + FORESIGHTS)
        # Before any training it goes by the prior alone: what sounded finished is answered, and sooner.
        self.heads.weight.data *= 0.1
        self.trust = nn.Parameter(torch.tensor([0.15, 0.5, 0.5] + [0.0] * FORESIGHTS))
        if design.bottlenecks:
            # Narrow, since a corpus has few faces. With no biases, a face that is not seen adds nothing.
            self.looks = nn.Sequential(
                nn.Dropout(0.2),
                nn.Linear(BOTTLENECK, _FACE, False),
                nn.Tanh(),
                nn.Linear(_FACE, _PERSON, False),
            )
        if design.phones:
            self.diction = nn.Sequential(nn.Dropout(0.3), nn.Linear(HIDDEN, _PHONE), nn.Tanh())
            # At first they add nothing, so a model that had none goes on from where it was.
            self.phrasing = nn.Linear(len(_SOUND_SHARES) * _PHONE, _JOINED, False)
            self.phrasing.weight.data.zero_()

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        """The exported graph: `Inputs` then `Memory` in; `OUTPUTS` then the next `Memory` out."""
        inputs = Inputs(*tensors[: len(Inputs._fields)])
        logits, memory = self.judge(inputs, Memory(*tensors[len(Inputs._fields) :]))
        alpha, owed, willing, *_ = logits.unbind(2)
        if self.unseen_shift:
            willing = willing + self.unseen_shift * (inputs.facing.abs().amax(1) == 0).float()
        return alpha.sigmoid(), (owed * float(self.design.obligation)).sigmoid(), willing.sigmoid(), *memory

    def judge(self, inputs: Inputs, memory: Memory, chosen: Tensor | None = None) -> tuple[Tensor, Memory]:
        """Logits, (B, T, outputs). One that is not recurrent can be asked for only `chosen` frames."""
        # A hard decision, so that a pause that goes on as silence cannot be told from a real one.
        mine = (inputs.speech > 0.5) * inputs.present
        facing = inputs.facing if self.design.gaze else torch.zeros_like(mine)
        means = self.history(mine, inputs.robot[..., 0], facing, Means(*memory[:3]))
        sound = self._sound(inputs, mine, memory.sound) if self.design.sound else None
        # Adding 0 makes an unused part an output of its own, which the export needs.
        ending, spoke = self._ending(inputs, mine, memory) if self.design.phones else (None, memory.spoke + 0)
        last = (
            before + 0 if summary is None else summary[:, :, -1:]
            for before, summary in ((memory.sound, sound), (memory.ending, ending))
        )
        memory = Memory._make([*means.at(-1), *last, spoke, memory.thread + 0])

        present, words = inputs.present, inputs.words
        if chosen is not None:
            means = means.at(chosen)
            sound, ending = (
                None if summary is None else summary[:, :, chosen] for summary in (sound, ending)
            )
            mine, facing, present, words = (part[:, :, chosen] for part in (mine, facing, present, words))
        own, room = history.cues(means, mine, facing)
        people = self.person(own) + self.setting(room)[:, None]
        if self.design.bottlenecks:
            faces = inputs.bottlenecks if chosen is None else inputs.bottlenecks[:, :, chosen]
            people = people + self.looks(faces.float() / 127)
        people = self.deeper(people) * present[..., None]
        latest = (means.talk[..., :1] + 1e-12) * present[..., None]
        latest = latest / (latest.sum(1, keepdim=True) + 1e-20)
        joined = self.join(
            torch.cat([(people * latest).sum(1), people.amax(1), people.sum(1) * 0.3, room], 2)
        )
        if self.design.words:
            # Only the latest speaker's words count. Between two who tie, the hashes decide, not the order.
            said = self.vocabulary((words * (latest == latest.amax(1, keepdim=True))).amax(1))
            joined = joined + self.wording(
                torch.cat([said[:, :, :_ORDERED_WORDS].flatten(2), said.sum(2) * 0.5], 2)
            )
        if sound is not None:
            joined = joined + self.sounding(sound.transpose(1, 2).flatten(2))
        if ending is not None:
            joined = joined + self.phrasing(ending.transpose(1, 2).flatten(2))

        joined = self.dropout(joined.relu())
        if self.design.recurrent:
            hidden, thread = self.thread(joined, memory.thread)
            memory = memory._replace(thread=thread)
        else:
            hidden = self.thread(joined).relu()
        logits = self.heads(hidden)
        return (logits if sound is None else logits + sound[:, 1, :, :1] * self.trust), memory

    def _sound(self, inputs: Inputs, mine: Tensor, before: Tensor) -> Tensor:
        """How the latest speech sounded."""
        heard = mine * (inputs.voice[..., :8].abs().sum(3) > 0)
        used = self._used(heard)
        voice, manner = inputs.voice[:, :, used], inputs.manner[:, :, used]
        manner = manner if self.design.prior else manner[..., :0]
        if not self.design.opinion:
            manner = functional.pad(manner[..., 1:], (1, 0))
        finished = manner[..., :1].clamp(-4, 4) if self.design.prior else torch.zeros_like(voice[..., :1])
        each = torch.cat([finished, self.timbre(torch.cat([voice, manner], 3)).tanh()], 3)
        return self._summary(each, used, heard, before)

    def _ending(self, inputs: Inputs, mine: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """The latest phones, and who spoke in the last `LATE_FRAMES`."""
        spoke = torch.cat([memory.spoke, mine], 2)
        lately = functional.max_pool1d(spoke, LATE_FRAMES + 1, 1)
        heard = lately * inputs.present * (inputs.phones.abs().sum(3) > 0)
        used = self._used(heard)
        ending = self._summary(self.diction(inputs.phones[:, :, used]), used, heard, memory.ending)
        return ending, spoke[:, :, -LATE_FRAMES:]

    def _used(self, heard: Tensor) -> slice:
        """The frames worth projecting. In training, most of a window is the silence after them."""
        if not self.training:
            return slice(None)
        return slice(1 + int(heard.flatten(0, 1).sum(0).cumsum(0).argmax()))

    def _summary(self, each: Tensor, used: slice, heard: Tensor, before: Tensor) -> Tensor:
        """Running means of whoever is `heard`, (B, shares, T, size). Like alpha, they hold in silence."""
        fresh = (each * heard[:, :, used, None]).sum(1) / heard.sum(1).clamp(min=1)[:, used, None]
        share = heard.amax(1)[:, None] * self.sound_shares
        kept = torch.log1p(-share).cumsum(2)
        frame = torch.arange(heard.shape[2], device=heard.device)
        faded = functional.relu(kept[:, :, None, used] - kept[..., None]).neg().exp()
        weights = faded * (frame[:, None] >= frame[used]) * share[:, :, None, used]
        return weights @ fresh[:, None] + before * kept.exp()[..., None]
