"""A trained model does not wait for the robot to have spoken. The takes are synthetic, and have no audio."""

import facing_wizard
import torch

from robot_tt.evaluation.material import Rules, material
from robot_tt.evaluation.running import trial
from robot_tt.learning import history
from robot_tt.learning.controller import Memory
from robot_tt.learning.history import History, Means
from robot_tt.learning.training import Trainer
from robot_tt.sessions.session import Session


def take(folder, seed, ignored):
    """The wizard answers all of its 40 turns but the first few."""
    path = facing_wizard.write(folder / str(seed), seed, "facing", 40, 1, range(1, ignored + 1))
    return material(Session(path), Rules())


def test_takes_that_open_with_unanswered_turns_give_a_model_that_speaks_first(tmp_path):
    takes = [take(tmp_path, seed, ignored) for seed, ignored in enumerate([3, 11, 19, 25])]
    Trainer(takes, tmp_path / "work").train("best", takes, out := tmp_path / "lab.tgn", without=["gaze"])
    answered = [each.trigger is not None for each in trial(take(tmp_path, 9, 39), out, curve=False).decisions]
    assert any(answered[:3]) and sum(answered) >= 35


def test_a_robot_that_is_quiet_all_along_leaves_the_history_of_a_run_without_it():
    torch.manual_seed(0)
    mine, robot = (torch.rand(1, 2, 120) < 0.4).float(), (torch.rand(1, 120) < 0.4).float()
    spoke, silent = (
        History()(mine, track, mine * 0, Means(*Memory.fresh(1, 2)[:3])).at(-1)
        for track in (robot, robot * 0)
    )
    hushed = history.with_quiet_robot(spoke, torch.tensor([torch.inf]), torch.tensor([6.0]))
    assert history.robot_has_spoken(spoke) and not history.robot_has_spoken(hushed)
    torch.testing.assert_close(hushed.talk, silent.talk, rtol=0.01, atol=0)
    torch.testing.assert_close(hushed.room, silent.room, rtol=0.01, atol=0)
    assert torch.equal(hushed.exchanges == 0, silent.exchanges == 0)
