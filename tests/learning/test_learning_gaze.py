"""On synthetic takes: the visual stream is learnt, and a model that has learnt it can do without it."""

import numpy as np
import pytest
import torch
from facing_wizard import FACE_MODEL, write
from msgspec.structs import replace

from robot_tt.evaluation.corpus import gather
from robot_tt.evaluation.material import Rules
from robot_tt.evaluation.running import trial
from robot_tt.evaluation.scores import score
from robot_tt.evaluation.script import Script
from robot_tt.learning import descent, windows
from robot_tt.learning.controller import Controller, Design
from robot_tt.learning.export import bundle
from robot_tt.learning.methods import METHODS
from robot_tt.learning.training import Trainer
from robot_tt.sessions.session import Session
from robot_tt.timing.model import FORMAT, MULTIMODAL_FORMAT, Model, Settings, load


def corpus(folder, cue):
    for seed in range(6):
        write(folder / "takes" / str(seed), seed, cue)
    return gather([folder / "takes"], Rules(), pytest.fail)


def trained(materials, folder, without=(), **options):
    out = folder / f"{len(list(folder.iterdir()))}.tgn"
    Trainer(materials[:-1], folder / "work", **options).train("best", materials[:-1], out, without=without)
    return load(out), out


def f1(material, model, without=()):
    return score([trial(material, model, curve=False, without=without)], intervals=False).strict["0.4"].f1


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 160)


def test_a_wizard_who_answers_only_those_who_face_the_robot_is_learnt(tmp_path):
    materials = corpus(tmp_path, "facing")
    (seeing, _), (blind, _) = (trained(materials, tmp_path, without) for without in ([], ["gaze"]))
    assert f1(materials[-1], seeing) > 0.9 and f1(materials[-1], blind) < 0.7
    assert f1(materials[-1], seeing, ["gaze"]) > 0.4, "with no camera it must still answer"
    assert (seeing.settings.format, seeing.settings.face_model) == (FORMAT, "")
    assert "bottlenecks" not in seeing.controller.inputs and "facing" not in blind.controller.inputs


def test_a_cue_that_only_the_bottleneck_carries_is_learnt_and_only_from_its_face_model(tmp_path):
    materials = corpus(tmp_path, "bottleneck")
    model, _ = trained(materials, tmp_path)
    assert (model.settings.format, model.settings.face_model) == (MULTIMODAL_FORMAT, FACE_MODEL)
    assert f1(materials[-1], model) > 0.9
    assert 0.4 < f1(materials[-1], model, ["gaze"]) < 0.7
    model.settings = replace(model.settings, face_model="another@2")
    assert 0.4 < f1(materials[-1], model) < 0.7


def test_a_model_fine_tuned_with_video_also_works_with_facing_alone(tmp_path, monkeypatch):
    materials = corpus(tmp_path, "both")
    model, _ = trained(materials, tmp_path, start="meeting")
    tracked = gather([write(tmp_path / "tracked", 9, "facing")], Rules(), pytest.fail)[0]
    assert model.settings.face_model == FACE_MODEL
    assert f1(materials[-1], model) > 0.9 and f1(tracked, model) > 0.8

    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 1)
    blind, _ = trained(materials, tmp_path, ["gaze"])
    assert not {"facing", "bottlenecks"} & set(blind.controller.inputs) and not blind.settings.face_model


@pytest.fixture
def material(tmp_path):
    return gather([write(tmp_path / "take", 0, "both", 12)], Rules(), pytest.fail)[0]


def test_a_training_window_has_the_faces_of_evaluation_and_none_from_after_the_robots_start(material):
    torch.manual_seed(0)
    controller = Controller(Design(False, False, False, False, True, True, True)).eval()
    controller.heads.weight.data *= 100
    model = Model(bundle(controller, Settings(MULTIMODAL_FORMAT, 0, 0.1, 9, 0.5), None), "test")
    script = Script(Session(material.path), material, face_model=FACE_MODEL)
    number, fork = [(number, fork) for number, fork in enumerate(script.forks) if fork][-1]
    assert np.ptp(script.bottlenecks[:, fork.start : fork.stop], axis=1).all()
    script.bottlenecks[:, fork.start :], script.facing[:, fork.start :] = 127, 1

    stream, willing = model.stream(2), []
    for frames in [
        *(each for start, each in script.play(False) if start < fork.start),
        *script.silence(fork),
    ]:
        inputs = frames.inputs()
        willing += stream.judge(inputs | stream.hear(inputs))["willing"][0].tolist()
    cut, words = windows.cut(material, model.hearing, FACE_MODEL)
    length = int(cut.length[number])
    with torch.no_grad():
        taught = controller.judge(*cut.rows(torch.tensor([number])).given(length, words))[0][0, :, 2]
    np.testing.assert_allclose(taught.sigmoid(), willing[-length:], atol=1e-3)


def test_an_lstm_cannot_learn_that_faces_keep_still_once_the_robot_has_begun(material, monkeypatch):
    controller, given = Controller(Design(True, False, False, False, True, False, True)), []
    judge = controller.judge
    monkeypatch.setattr(controller, "judge", lambda *inputs: given.append(inputs[0]) or judge(*inputs))
    cut, words = windows.cut(material, load("default").hearing, FACE_MODEL)
    rows = torch.arange(len(cut.length))
    descent._loss(controller.eval(), METHODS["rtg"], descent.Lessons(cut, words, rows, rows), rows, None)
    for cue in given[0].facing, given[0].bottlenecks:
        assert cue[:, :, : windows.BEFORE].diff(dim=2).any()
        assert not cue[:, :, windows.BEFORE :].diff(dim=2).any()
