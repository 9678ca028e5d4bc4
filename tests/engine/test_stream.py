"""A stream's bound buffers must behave as if the state were passed by value."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from robot_tt.clock import FRAME_SAMPLES
from robot_tt.timing import graph as graphs
from robot_tt.timing.model import load
from robot_tt.timing.stream import Stream

PEOPLE, FRAMES = 2, 40
AUDIO = np.random.default_rng(0).normal(0, 0.05, (1, PEOPLE + 1, FRAMES * FRAME_SAMPLES)).astype(np.float32)


def piece(start, count):
    return {
        "audio": AUDIO[..., start * FRAME_SAMPLES : (start + count) * FRAME_SAMPLES],
        "present": np.ones((1, PEOPLE, count), np.float32),
        "robot": np.zeros((1, count, 3), np.float32),
        "facing": np.zeros((1, PEOPLE, count), np.float32),
    }


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_steps_runs_copies_and_restarts_equals_one_run(seed):
    rng, graph = np.random.default_rng(seed), load("light").hearing
    whole, _ = graph.run(piece(0, FRAMES), graph.fresh_state(PEOPLE, 1), ["manner"])
    stream = Stream(graph, PEOPLE, ["manner"])
    for start in range(seed):
        stream.run(piece(start, 1))
    stream.restart()

    start, parts = 0, []
    while start < FRAMES:
        if rng.random() < 0.3:
            left, stream = rng.permutation([stream, copy.deepcopy(stream)])
            left.run(piece(0, 1))
        count = min(int(rng.choice([1, 1, 1, 3])), FRAMES - start)
        parts.append(stream.run(piece(start, count), count)["manner"])
        start += count
    np.testing.assert_allclose(np.concatenate(parts, 2), whole["manner"], atol=1e-3)


def test_threads_that_begin_together_share_one_session(monkeypatch):
    graph, both_opening = graphs.Graph(load("light").hearing.data), threading.Barrier(2)
    monkeypatch.setattr(graphs, "open_session", lambda *_, **__: [both_opening.wait(10)])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(graph.session, [PEOPLE] * 2)
    assert first is second is graph.session(PEOPLE)
