import argparse
import shutil

import numpy as np
import pytest
import soundfile
import torch
from acoustics import RATE, track
from voices import MARGIN_S, player, reader

from robot_tt import TurnTaker
from robot_tt.errors import InputError
from robot_tt.learning import activity, losses, recipe, rhythm
from robot_tt.learning.corpora import Recording
from robot_tt.learning.export import export
from robot_tt.learning.fourier import Fourier
from robot_tt.learning.network import OUTPUTS, Inputs, Network, State
from robot_tt.learning.prepare import prepare
from robot_tt.learning.scoring import score_turns
from robot_tt.timing.equations import alpha_for, frames_to_threshold
from robot_tt.timing.model import FORMAT, GRAPH_FORMAT, Model, Settings


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return Network().eval()


@pytest.mark.parametrize(("batch", "people"), [(1, 1), (3, 2), (1, 8)])
def test_the_graph_a_frame_at_a_time_equals_torch_on_the_whole(network, batch, people):
    frames = 12
    inputs = Inputs(
        torch.randn(batch, people + 1, frames * 800) * 0.05,
        (torch.rand(batch, people, frames) < 0.8).float(),
        (torch.rand(batch, frames, 3) < 0.5).float(),
        torch.rand(batch, people, frames),
    )
    with torch.no_grad():
        whole = network(*inputs, *State.fresh(batch, people))
    model = Model(export(network, Settings(GRAPH_FORMAT, 0, 0.1, 2, 0.5)), "test")
    state, steps = model.hearing.fresh_state(people, batch), []
    for parts in zip(
        *(part.chunk(frames, axis) for part, axis in zip(inputs, (2, 2, 1, 2), strict=True)), strict=True
    ):
        given = {name: part.numpy() for name, part in Inputs(*parts)._asdict().items()}
        outputs, state = model.hearing.run(given, state, OUTPUTS, people if batch == 1 else None)
        steps.append(outputs)
    for name, expected in zip(OUTPUTS[:4], whole, strict=False):
        np.testing.assert_allclose(np.concatenate([step[name] for step in steps], -1), expected, atol=1e-4)


def test_the_two_products_are_the_fourier_transform():
    signal = torch.randn(1, 1, 1_440, generator=torch.Generator().manual_seed(0))
    real, imaginary = Fourier()(signal).flatten(2)
    expected = torch.fft.rfft(signal[0, 0].unfold(0, 800, 160) * torch.hann_window(800), 1_024)
    torch.testing.assert_close(torch.complex(real, imaginary)[:, :430], expected[:, :430], atol=1e-3, rtol=0)
    assert real[:, 490:].abs().max() < 0.05


def test_a_model_of_a_later_format_is_refused(network):
    with pytest.raises(InputError, match="upgrade"):
        Model(export(network, Settings(FORMAT + 1, 0, 0.1, 2, 0.5)), "test")


def test_the_wait_is_the_papers():
    assert [frames_to_threshold(0, alpha) / 20 for alpha in (0.17, 0.05)] == pytest.approx(
        [0.43, 1.57], abs=0.01
    )


def test_algorithm_1_learns_to_reach_the_threshold_at_the_onset_and_not_in_other_pauses():
    silence, onset = torch.ones(2, 40), torch.zeros(2, 40)
    silence[:, :10] = silence[1, 35:] = 0
    onset[0, 21] = 1
    logits = torch.full((2, 1), -1.0, requires_grad=True)
    optimiser = torch.optim.Adam([logits], 0.1)
    for _ in range(120):
        optimiser.zero_grad()
        sum(losses.algorithm_1(logits.sigmoid().expand(2, 40), silence, torch.zeros(2, 40), onset)).backward()
        optimiser.step()
    answered, passed_over = logits.sigmoid().flatten().tolist()
    assert answered == pytest.approx(alpha_for(12), rel=0.05)
    assert passed_over < alpha_for(25)


def test_speech_is_found_to_its_edges():
    samples = track(6, [(1, player(1))]) + np.random.default_rng(0).normal(0, 1e-4, 6 * RATE).astype(
        np.float32
    )
    runs = activity.speech_runs(samples)
    assert (runs[0][0] / 100, runs[-1][1] / 100) == pytest.approx(
        (1 + MARGIN_S, 1 + len(player(1)) / RATE - MARGIN_S), abs=0.2
    )


RTTM = "".join(
    f"SPEAKER m 1 {start} {length} <NA> <NA> {who} <NA> <NA>\n"
    for start, length, who in [(0, 2, "a"), (1, 0.3, "b"), (2.6, 1, "a"), (4, 2, "b"), (5.9, 1, "a")]
)


def test_rhythm_tells_pauses_from_gaps_and_ignores_backchannels(tmp_path):
    (tmp_path / "m.rttm").write_text(RTTM)
    assert rhythm.measure(tmp_path) == rhythm.Rhythm(pauses=[60], gaps=[40, -10])


def test_turn_scores():
    score = score_turns([(2, [2.5]), (2, [1, 2.3]), (2, []), (2, [2.4, 9])])
    assert score == pytest.approx((0.75, 0.25, 0.45, 0.5))


@pytest.mark.timeout(300)
def test_the_recipe_runs_from_recordings_to_a_model_and_resumes(tmp_path, capsys):
    data, work = tmp_path / "data", tmp_path / "work"
    for folder in "orders", "noise", "ami/activity/train":
        (data / folder).mkdir(parents=True)
    (data / "ami/activity/train/m.rttm").write_text(RTTM)
    for split in "train", "dev":
        names = (name for name in map(str, range(99)) if Recording("orders", name, data).split == split)
        for name, clip in zip(names, (reader(2), player(1)), strict=False):
            soundfile.write(data / "orders" / f"{name}.opus", clip, RATE, "OPUS", format="OGG")
    shutil.copy(next((data / "orders").iterdir()), data / "noise")
    args = argparse.Namespace(
        work=work,
        seed=0,
        bfloat16=False,
        hearing_updates=1,
        timing_batches=1,
        timing_updates=1,
        check_batches=1,
    )

    prepare(data, work / "bank")
    trained = recipe.train(args)
    assert "timing 1/1" in capsys.readouterr().out
    resumed = recipe.train(args)
    assert capsys.readouterr().out == ""
    torch.testing.assert_close(resumed.state_dict(), trained.state_dict())
    torch.manual_seed(0)
    assert not torch.equal(Network().nsd.cues.weight, trained.nsd.cues.weight)

    recipe.calibrate(trained, data, tmp_path / "model.onnx")
    assert TurnTaker(["A"], model=tmp_path / "model.onnx").engine.model.identity.startswith("model@")
