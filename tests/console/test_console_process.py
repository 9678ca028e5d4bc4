"""The console's process, with no browser."""

import subprocess
import sys

from robot_tt import protocol as p
from robot_tt.console.board import Board


def test_it_starts_without_what_only_review_and_set_up_need():
    code = "import sys, robot_tt.console.hub, robot_tt.console.server; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "uvicorn" in loaded and not loaded & {"fastapi", "numpy"}


def test_on_a_long_day_a_label_is_not_scored_against_a_suggestion_that_is_no_longer_kept():
    board = Board()
    board.see(p.Controls(mode="shadow"))
    for turn in range(3_000):
        t = 10.0 * turn
        board.see(p.Suggestion("A", 1, t=t))
        if turn % 2:
            board.see(p.Label(turn, "answer", t, t, "shadow", t=t))
    score = board.agreement
    assert (score.agreed, score.model_only, score.operator_only) == (1_000, 1_000, 0)
