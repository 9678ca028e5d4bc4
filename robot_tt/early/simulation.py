"""The paper's experiment with a simulated user: its correct rate and early rate at each error rate."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from robot_tt.early import policy
from robot_tt.early.policy import Policy, Rule
from robot_tt.early.simulator import Episodes, Simulator, User
from robot_tt.early.transcripts import Reliability

GUIDE = Path(__file__).with_name("guide-ja.txt")
ERROR_RATES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_LATENESS = (0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0, 1.4)
_SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


class Score(NamedTuple):
    correct_rate: float  # equation 5
    early_rate: float  # the mean of equation 4


class Outcome(NamedTuple):
    """The curves are Figure 4's: of policies that mind lateness more or less, and of the rule's threshold."""

    error_rate: float
    learnt: Score
    learnt_curve: list[Score]
    rule_curve: list[Score]

    @property
    def rule_correct_rate(self) -> float:
        """When the rule decides as early as the learnt policy."""
        correct, early = zip(*self.rule_curve, strict=True)
        return float(np.interp(self.learnt.early_rate, early, correct))


def score(episodes: Episodes, chooser: Policy | Rule) -> Score:
    """As in the paper, an episode ends at its first decision, which the final result forces."""
    final = np.arange(len(episodes.right))[:, None] >= episodes.last
    steps = (chooser.decides(episodes.belief, episodes.progress) | final).argmax(axis=0)
    decided = steps, np.arange(len(steps))
    return Score(float(episodes.right[decided].mean()), float(episodes.early_rate[decided].mean()))


def outcome(simulator: Simulator, user: User, episodes: int, seed: int, baseline: bool = True) -> Outcome:
    """Policies learn from as many other episodes. The rule hears the same results, and keeps the latest."""
    trust = Reliability(user.error_rate, user.persistence, memory=1, open=False)
    training, test = (simulator.run(user, trust, episodes, 2 * seed + part) for part in (0, 1))
    learnt = score(test, policy.learn(training))
    if not baseline:
        return Outcome(user.error_rate, learnt, [], [])
    latest = simulator.run(user, trust._replace(persistence=1, memory=0), episodes, 2 * seed + 1)
    curve = [
        learnt if lateness == policy.LATENESS else score(test, policy.learn(training, lateness))
        for lateness in _LATENESS
    ]
    return Outcome(user.error_rate, learnt, curve, [score(latest, Rule(share)) for share in _SHARES])
