"""When to stop waiting and decide: the policy that Q-learning finds, and the paper's rule-based baseline."""

import contextlib
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
import platformdirs
from numpy.typing import NDArray

from robot_tt.early.belief import LOOKALIKES, Indices, Numbers
from robot_tt.early.simulator import RESULT_S, UNITS_A_SECOND, Episodes, Simulator, User
from robot_tt.early.transcripts import Reliability
from robot_tt.errors import InputError
from robot_tt.evaluation import saving

# Raise it whenever the same list would learn another policy.
_CACHE_VERSION = 2

# The state is the belief in the likeliest phrase, and how much of that phrase has been said, each in bins.
_BELIEFS = np.array([0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.997])
_PROGRESS = np.array([0.35, 0.55, 0.75, 0.9])
_NEVER = 2.0
_FINAL = -1
_PASSES = 3
# A state that is seldom visited starts from what its belief promises, as if from this many visits.
_PRIOR_VISITS = 30

LATENESS = 0.5
"""A right decision earns 1, less this times its early rate. A wrong one costs 1, and none earns 0."""

# A longer list is stood for by runs of alphabetical neighbours, and a phrase by its beginning.
_RUNS, _RUN_PHRASES, _LONGEST_S = 5, 10, 3
_EPISODES = 1_000
_LIVE_ERROR_RATE, _LIVE_OTHERS = 0.1, 0.5

_Least = Annotated[float, msgspec.Meta(ge=0.5, le=_NEVER)]
_Stored = Annotated[list[_Least], msgspec.Meta(min_length=len(_PROGRESS) + 1, max_length=len(_PROGRESS) + 1)]


class Policy(NamedTuple):
    """The least belief at which deciding is worth more than waiting, for each bin of progress."""

    least: list[float]

    def decides(self, belief: Numbers | float, progress: Numbers | float) -> NDArray[np.bool_]:
        return np.asarray(belief >= np.take(self.least, np.searchsorted(_PROGRESS, progress, "right")))


class Rule(NamedTuple):
    """The baseline decides on the best match once a fixed share of it has been said."""

    share: float

    def decides(self, belief: Numbers | float, progress: Numbers | float) -> NDArray[np.bool_]:
        return np.asarray(progress >= self.share)


def learn(episodes: Episodes, lateness: float = LATENESS) -> Policy:
    """Q-learning, off-policy: each episode is heard to its end, and both actions are tried on the way."""
    levels = np.searchsorted(_BELIEFS, episodes.belief, "right")
    states: Indices = np.searchsorted(_PROGRESS, episodes.progress, "right") * (len(_BELIEFS) + 1) + levels
    rewards = np.where(episodes.right, 1 - lateness * episodes.early_rate, -1)
    # At the final result there is no waiting, only the choice between a phrase and none.
    endings = np.where(episodes.belief >= _BELIEFS[0], rewards, 0)
    beliefs, shares = np.array([0.25, *_BELIEFS]), np.array([0.2, *_PROGRESS])[:, None]
    promised = (beliefs * (2 - lateness * shares) - 1).ravel().tolist()
    waiting, deciding = [1 - lateness] * len(promised), promised

    # Each episode's steps, the last first. The final result is no state, and has only its reward.
    steps = np.arange(len(states))[:, None]
    taken, final = (steps <= episodes.last).T[:, ::-1], steps == episodes.last
    path = np.where(final, _FINAL, states).T[:, ::-1][taken].tolist()
    earned = np.where(final, endings, rewards).T[:, ::-1][taken].tolist()
    for _ in range(_PASSES):
        visits, future = [_PRIOR_VISITS] * len(promised), 0.0
        for state, reward in zip(path, earned, strict=True):
            if state == _FINAL:
                future = reward
                continue
            visits[state] = count = visits[state] + 1
            waiting[state] = wait = waiting[state] + (future - waiting[state]) / count
            deciding[state] = decide = deciding[state] + (reward - deciding[state]) / count
            future = wait if wait > decide else decide  # much quicker than a call of max

    # More belief is never a reason to wait, so each bin keeps the threshold that gains the most.
    gains = (np.subtract(deciding, waiting) * visits).reshape(len(shares), -1)[:, 1:]
    from_each = np.cumsum(np.pad(gains, ((0, 0), (0, 1)))[:, ::-1], axis=1)[:, ::-1]
    return Policy(np.append(_BELIEFS, _NEVER)[from_each.argmax(axis=1)].tolist())


def for_list(phrases: Sequence[tuple[int, ...]], language: str) -> Policy:
    """The policy for live use, from the cache if it is there. The same phrases always learn the same one."""
    rates = UNITS_A_SECOND[language]
    sample = _sample(phrases, round(_LONGEST_S * max(rates)))
    name = saving.digest(_CACHE_VERSION, RESULT_S, LATENESS, rates, sample)
    path = platformdirs.user_cache_path("robot-tt", appauthor=False) / "policies" / f"{name}.json"
    with contextlib.suppress(OSError, ValueError):
        return Policy(msgspec.json.decode(path.read_bytes(), type=_Stored))
    trust = Reliability(lookalikes=LOOKALIKES[language])
    user = User(rates, _LIVE_ERROR_RATE, trust.persistence, others=_LIVE_OTHERS)
    policy = learn(Simulator(sample).run(user, trust, _EPISODES, seed=0))
    with contextlib.suppress(InputError):
        saving.prepare(path.parent)
        saving.save(path, msgspec.json.encode(policy.least))
    return policy


def _sample(phrases: Sequence[tuple[int, ...]], longest: int) -> list[tuple[int, ...]]:
    ordered = sorted({units[:longest] for units in phrases})
    if len(ordered) <= _RUNS * _RUN_PHRASES:
        return ordered
    starts = np.linspace(0, len(ordered) - _RUN_PHRASES, _RUNS).astype(int)
    return [units for start in starts for units in ordered[start : start + _RUN_PHRASES]]
