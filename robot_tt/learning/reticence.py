"""Keep a model from learning that a robot which has been quiet stays quiet.

In a take, the robot's past is the wizard's doing, and it foretells what they do next. Live it is the model's
own doing, so a model that waits for the robot to have spoken never speaks.
"""

import math

import torch
from torch import Tensor

from robot_tt.learning import history
from robot_tt.learning.history import Means
from robot_tt.learning.windows import Windows

_HUSHED_SHARE = 0.15
_QUIET_S, _ELAPSED_S = (10, 300), (1, 3_600)


def without_openings(windows: Windows, lenders: Tensor) -> Windows:
    """Each pause before the robot's first speech gets the past of a later one, among `lenders`.

    It still teaches by its sound, words and faces, but no longer that the robot has yet to speak.
    """
    means = Means(windows.talk, windows.exchanges, windows.room)
    spoken = history.robot_has_spoken(means)
    if not len(lenders := lenders[spoken[lenders]]):
        return windows
    drawn = lenders[torch.randint(len(lenders), spoken.shape)]
    return _changed(windows, ~spoken, history.with_past_of(means, Means(*(part[drawn] for part in means))))


def hushed(windows: Windows) -> Windows:
    """In some pauses the robot has been quiet for longer than it was, and in half of those all along."""
    chosen, never, quiet, elapsed = torch.rand(4, len(windows.room), device=windows.room.device)
    quiet_s = torch.where(never < 0.5, math.inf, _between(quiet, *_QUIET_S))
    means = Means(windows.talk, windows.exchanges, windows.room)
    return _changed(
        windows,
        chosen < _HUSHED_SHARE,
        history.with_quiet_robot(means, quiet_s, _between(elapsed, *_ELAPSED_S)),
    )


def _between(share: Tensor, least: float, most: float) -> Tensor:
    return least * torch.pow(most / least, share)


def _changed(windows: Windows, chosen: Tensor, means: Means) -> Windows:
    """Fills in the rows of `means` that are not `chosen`."""
    for new, old in zip(means, (windows.talk, windows.exchanges, windows.room), strict=True):
        new[~chosen] = old[~chosen]
    return windows._replace(talk=means.talk, exchanges=means.exchanges, room=means.room)
