"""Who has talked how much, and after whom, over the last moment to the last twenty minutes.

It has nothing to learn, so its state at any pause can be worked out once, and training needs only the pauses.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from robot_tt.clock import FRAME_S

_TALK_S = (0.25, 0.6, 1.5, 4, 10, 30, 90, 300, 1_200)
_EXCHANGE_S = (6, 45, 400)
_RECENT = 5  # of the spans of talk, those that also tell how long ago
_THIS_TURN = 4  # and those that hold little but the latest turn
_NEAREST = [3, 5, 7]  # the span of talk that is nearest to each of the exchanges'
_KINDS = 10
_OF_THE_ROBOT = [1, 3, 4, 5, 7]  # the kinds of exchange that it has a part in
_ROOM = 3

TALK_SHAPE, EXCHANGE_SHAPE, ROOM_SHAPE = (len(_TALK_S),), (_KINDS, len(_EXCHANGE_S)), (_ROOM, len(_TALK_S))
PERSON_CUES = 2 + len(_TALK_S) + _RECENT + _KINDS * len(_EXCHANGE_S)
ROOM_CUES = _ROOM * (len(_TALK_S) + _RECENT)


class Means(NamedTuple):
    """Running means, with or without an axis of frames after the people or the batch."""

    talk: Tensor  # (B, P, spans)
    exchanges: Tensor  # (B, P, kinds, spans)
    room: Tensor  # (B, 3, spans): the robot, anyone, and time itself

    def at(self, frames: int | Tensor) -> "Means":
        return Means(self.talk[:, :, frames], self.exchanges[:, :, frames], self.room[:, frames])


class History(nn.Module):
    talk_rates: Tensor
    exchange_rates: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("talk_rates", FRAME_S / torch.tensor(_TALK_S), persistent=False)
        self.register_buffer("exchange_rates", FRAME_S / torch.tensor(_EXCHANGE_S), persistent=False)

    def forward(self, mine: Tensor, robot: Tensor, facing: Tensor, before: Means) -> Means:
        """`mine` and `facing` are (B, P, T), and `robot` is (B, T). Speech is 0 or 1."""
        anyone = mine.amax(1)
        talk = _means(mine[..., None], self.talk_rates, before.talk[:, :, None], 2)
        tracks = torch.stack([robot, anyone, torch.ones_like(robot)], 2)[..., None]
        room = _means(tracks, self.talk_rates, before.room[:, None], 1)

        just, lately = talk[..., 0], talk[..., 2]
        robot, quiet = robot[:, None], (1 - anyone[:, None]) * (1 - robot[:, None])
        robot_just, robot_lately = room[:, None, :, 0, 0], room[:, None, :, 0, 2]
        starts, robot_starts = mine * (1 - just), robot * (1 - robot_just)
        others_lately = (lately.sum(1, keepdim=True) - lately).clamp(0, 1)
        kinds = [
            starts,
            starts * robot_lately,
            starts * others_lately,
            robot_starts * lately,
            robot_starts * talk[..., 1] * (1 - anyone[:, None]),
            robot_starts * (1 - lately),
            quiet * just,
            mine * robot,
            mine * (mine.sum(1, keepdim=True) - mine).clamp(0, 1),
            mine * facing.clamp(min=0),
        ]
        exchanges = _means(
            torch.stack(kinds, 3)[..., None], self.exchange_rates, before.exchanges[:, :, None], 2
        )
        return Means(talk, exchanges, room)


def as_seen(exchanges: Tensor, seen: Tensor) -> Tensor:
    """Only the last kind of exchange rests on gaze."""
    return torch.cat([exchanges[:, :, :-1], exchanges[:, :, -1:] * seen[..., None]], 2)


def robot_has_spoken(means: Means) -> Tensor:
    return means.room[:, 0, -1] > 0


def with_past_of(means: Means, others: Means) -> Means:
    """Only who spoke in the last few seconds is kept. All else is that of `others`."""
    talk, room = others.talk.clone(), others.room.clone()
    talk[..., :_THIS_TURN], room[:, 1:, :_THIS_TURN] = (
        means.talk[..., :_THIS_TURN],
        means.room[:, 1:, :_THIS_TURN],
    )
    return Means(talk, others.exchanges, room)


def with_quiet_robot(means: Means, quiet_s: Tensor, elapsed_s: Tensor) -> Means:
    """As if the robot had been quiet `quiet_s` longer, in a run that began `elapsed_s` ago. Both are (B,)."""
    talk_s, exchange_s = (means.room.new_tensor(spans) for spans in (_TALK_S, _EXCHANGE_S))
    scale = (1 - torch.exp(-elapsed_s[:, None, None] / talk_s)) / means.room[:, 2:].clamp(min=1e-9)
    exchanges, room = means.exchanges * scale[:, None, :, _NEAREST], means.room * scale
    exchanges[:, :, _OF_THE_ROBOT] *= torch.exp(-quiet_s[:, None, None, None] / exchange_s)
    room[:, 0] *= torch.exp(-quiet_s[:, None] / talk_s)
    return Means(means.talk * scale, exchanges, room)


def cues(means: Means, mine: Tensor, facing: Tensor) -> tuple[Tensor, Tensor]:
    """For each person, (B, P, T, PERSON_CUES), and for the room, (B, T, ROOM_CUES)."""
    # Dividing by the mean of ones makes a share right from the first frame. That mean is itself a cue.
    elapsed = means.room[:, :, 2:]
    talk, room = means.talk / elapsed[:, None, :, 0], torch.cat([means.room[:, :, :2] / elapsed, elapsed], 2)
    exchanges = (means.exchanges / elapsed[:, None, :, :, _NEAREST] + 1e-5).sqrt().flatten(3) * 5 - 0.5
    own = torch.cat([mine[..., None], facing[..., None], _spread(talk), exchanges], 3)
    return own, _spread(room).flatten(2)


def _spread(shares: Tensor) -> Tensor:
    """The logarithm of a mean that is dying away falls in step with time."""
    ago = torch.log(shares[..., :_RECENT] + 1e-5) * 0.25 + 1
    return torch.cat([(shares + 1e-5).sqrt() * 3 - 1.5, ago], -1)


def _means(values: Tensor, rates: Tensor, before: Tensor, axis: int) -> Tensor:
    """m_t = d m_(t-1) + (1 - d) x_t, with d = exp(-rate), as one cumulative sum along `axis`.

    Its terms grow as exp(rate t), which is why a controller takes only so many frames at once.
    """
    shape = [-1] + [1] * (values.ndim - axis - 1)
    growth = torch.exp(torch.arange(1, values.shape[axis] + 1, device=values.device).reshape(shape) * rates)
    return (before + (values * (growth * (1 - torch.exp(-rates)))).cumsum(axis)) / growth
