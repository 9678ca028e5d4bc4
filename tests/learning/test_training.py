"""From recorded takes to a model that runs live."""

import hashlib
import io
import json
import zipfile

import facing_wizard
import numpy as np
import onnx
import pytest
import torch
from phonetic import listening_model
from running import robot_tt
from voices import two_turns
from wizarding import record

from robot_tt import TurnTaker
from robot_tt.evaluation.corpus import gather
from robot_tt.evaluation.material import Rules
from robot_tt.evaluation.running import trial
from robot_tt.evaluation.scores import score
from robot_tt.evaluation.script import Script
from robot_tt.features import phones
from robot_tt.features.phones import Recogniser
from robot_tt.learning import descent, windows
from robot_tt.learning.controller import OUTPUTS, Controller, Design, Inputs, Memory
from robot_tt.learning.export import bundle
from robot_tt.learning.methods import METHODS
from robot_tt.learning.training import Trainer
from robot_tt.sessions.session import Session
from robot_tt.timing.model import FORMAT, MULTIMODAL_FORMAT, RECOGNISER, WEIGHTS, Model, Settings, load

WAIT_S = 1.2


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for seed in range(4):
        record(folder, 8, WAIT_S, seed)
    return folder


@pytest.fixture(scope="module")
def materials(takes):
    return gather([takes], Rules(), pytest.fail)


@pytest.fixture(scope="module")
def trainer(materials, tmp_path_factory):
    return Trainer(materials, tmp_path_factory.mktemp("work"))


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def waits(model):
    audio, ends = two_turns()
    triggers = [
        event.t for event in TurnTaker(["A", "B"], model=model).push(audio) if event.type == "trigger"
    ]
    return [min((t - end for t in triggers if t > end), default=None) for end in ends]


def test_one_command_learns_the_wizards_style_and_changes_no_session(takes, tmp_path):
    before, out = contents(takes), tmp_path / "新しい model"
    result = robot_tt("train", takes, "--out", out, "--json")
    assert result.returncode == 0, result.stderr
    verdict = json.loads(result.stdout)
    assert verdict["beats_start"] and verdict["held_out_by"] == "people"
    old, new = (verdict[when]["onsets"]["median_absolute_error_s"] for when in ("before", "after"))
    assert new < old / 2
    assert waits(out) == pytest.approx([WAIT_S] * 2, abs=0.25)
    assert contents(takes) == before and list(tmp_path.iterdir()) == [out]
    assert sum(load(out).trained_on(f"a{seed}") for seed in range(4)) == 3

    with (
        zipfile.ZipFile(out) as archive,
        np.load(io.BytesIO(archive.read(WEIGHTS)), allow_pickle=False) as weights,
    ):
        assert {weights[name].dtype for name in weights} == {np.dtype("float32")}
        assert b"a0" not in archive.read("model.json").split(b'"')


@pytest.mark.parametrize("method", ["timeout", "pb+ror", "rtg", "tgn+ror"])
def test_each_family_of_the_table_trains_is_scored_and_runs_live(
    trainer, materials, tmp_path, monkeypatch, method
):
    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 160)
    trainer.train(method, materials[:3], out := tmp_path / "row.tgn")
    scores = score([trial(materials[3], out)], intervals=False)
    assert scores.strict["0.8"].f1 > 0.7
    assert (scores.obligation is not None) == METHODS[method].obligation
    assert (load(out).settings.ends == "webrtcvad") == METHODS[method].hard_vad
    assert (load(out).recogniser is None) == (method == "timeout")
    assert all(wait and 0.4 < wait < 2 for wait in waits(out))


def test_training_that_is_stopped_goes_on_to_the_same_model(materials, trainer, tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 32)
    trainer.train("best", materials, tmp_path / "straight")
    check, calls = descent._check, []

    def stopping(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return check(*arguments)

    monkeypatch.setattr(descent, "_check", stopping)
    with pytest.raises(KeyboardInterrupt):
        Trainer(materials, tmp_path / "work").train("best", materials, tmp_path / "resumed")
    monkeypatch.setattr(
        "robot_tt.learning.training.cut", lambda *_: pytest.fail("the features were not kept")
    )
    Trainer(materials, tmp_path / "work").train("best", materials, tmp_path / "resumed")
    assert len(calls) <= descent._CHECKS + 1
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "straight").read_bytes()


def test_a_model_goes_on_with_the_recogniser_that_it_learnt_from(materials, tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 1)
    monkeypatch.setattr(descent, "_CHECKS", 1)
    monkeypatch.setattr(descent, "_LEARNING_RATE", 0)
    graph = onnx.load(phones.WEIGHTS)
    graph.doc_string = "from an earlier release"
    start = listening_model(tmp_path, recogniser=graph.SerializeToString(), method="best")
    for scratch in True, False:
        assert (
            Trainer(materials, tmp_path / "work", start=start, scratch=scratch)._recogniser.data
            == graph.SerializeToString()
        ) != scratch

    tuner = Trainer(materials[:2], tmp_path / "work", start=start)
    tuner.train("best", materials[:2], tmp_path / "tuned")
    tuner.train("best", materials[:2], tmp_path / "plain", without=["phones"])
    tuned, plain = load(tmp_path / "tuned"), load(tmp_path / "plain")
    assert tuned.recogniser.data == graph.SerializeToString() and tuned.settings.format == MULTIMODAL_FORMAT
    assert np.array_equal(
        *(np.load(io.BytesIO(each.weights))["phrasing.weight"] for each in (tuned, load(start)))
    )
    assert plain.recogniser is None and plain.settings.format == FORMAT
    assert RECOGNISER not in zipfile.ZipFile(tmp_path / "plain").namelist()


def test_without_sound_a_model_has_phones_but_no_acoustic_input(trainer, materials, tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 48)
    monkeypatch.setattr(descent, "_CHECKS", 2)
    trainer.train("best", materials[:3], out := tmp_path / "deaf.tgn", without=["sound"])
    assert {"voice", "manner", "phones"} & set(load(out).controller.inputs) == {"phones"}
    assert waits(out) == pytest.approx([WAIT_S] * 2, abs=0.4)


@pytest.mark.parametrize("opinion", [True, False])
def test_facing_can_be_kept_from_coming_in_through_the_prior(opinion, tmp_path):
    controller = Controller(Design(False, True, True, False, False, True, opinion=opinion)).eval()
    (model := tmp_path / "model").write_bytes(bundle(controller, Settings(FORMAT, 0, 0.1, 9, 0.5), None))
    away, towards = [], []
    for share, frames in enumerate([away, towards]):
        taker = TurnTaker(["A", "B"], model=model, on_frame=frames.append)
        taker.push(two_turns()[0][:48_000], {"A": share, "B": share})
    assert (away != towards) == opinion


def test_remembered_phones_give_the_same_trial_unheard(materials, tmp_path, monkeypatch):
    memos = {materials[0].path: tmp_path / "memo"}
    (tmp_path / "memo").write_bytes(b"PK\3\4 damaged")
    heard = trial(materials[0], "default", memos=memos)
    monkeypatch.setattr(Recogniser, "step", lambda *_: pytest.fail("it was heard again"))
    assert trial(materials[0], "default", memos=memos) == heard
    assert trial(materials[0], "default", without=["phones"]) != heard


def test_a_training_window_gives_what_the_engine_is_given_in_evaluation(materials):
    torch.manual_seed(0)
    controller = Controller(Design(False, True, True, False, False, True)).eval()
    model = Model(bundle(controller, Settings(FORMAT, 0, 0.1, 9, 0.5), None), "test")
    script = Script(Session(materials[0].path), materials[0])
    number, fork = [(number, fork) for number, fork in enumerate(script.forks) if fork][-1]
    stream, willing = model.stream(2), []
    for frames in [
        *(frames for start, frames in script.play(False) if start < fork.start),
        *script.silence(fork),
    ]:
        inputs = frames.inputs()
        willing += stream.judge(inputs | stream.hear(inputs))["willing"][0].tolist()

    cut, words = windows.cut(materials[0], model.hearing)
    length = int(cut.length[number])
    with torch.no_grad():
        taught = controller.judge(*cut.rows(torch.tensor([number])).given(length, words))[0][
            0, :, 2
        ].sigmoid()
    assert fork.start < fork.stop - 10
    given = willing[round(20 * materials[0].pauses[number].start) :][: length - windows.BEFORE]
    np.testing.assert_allclose(taught[windows.BEFORE :], given, atol=0.01)


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_graph_in_any_pieces_and_any_order_of_people_equals_torch_on_the_whole(recurrent):
    torch.manual_seed(0)
    controller, blank = (
        Controller(Design(recurrent, True, True, True, True, True, True, True)).eval(),
        Inputs.blank(2, 3, 128),
    )
    controller.heads.weight.data *= 60
    controller.phrasing.reset_parameters()
    words, faces = torch.randint(2_048, blank.words.shape), torch.randint_like(blank.bottlenecks, -127, 128)
    inputs = Inputs(
        *(torch.rand(part.shape) for part in blank[:-3]), words, faces, torch.randn(blank.phones.shape)
    )
    inputs = inputs._replace(present=(inputs.present < 0.9).float(), robot=(inputs.robot < 0.2).float())
    with torch.no_grad():
        whole = controller(*inputs, *Memory.fresh(2, 3))
    graph = Model(
        bundle(controller, Settings(FORMAT, 0, 0.1, 9, 0.5), None, Recogniser().data), "test"
    ).controller
    state, pieces = graph.fresh_state(3, 2), []
    for piece in slice(0, 1), slice(1, 40), slice(40, 128):
        given = {
            name: (part[:, piece] if name == "robot" else part.flip(1)[:, :, piece]).numpy()
            for name, part in inputs._asdict().items()
        }
        outputs, state = graph.run(given, state, OUTPUTS)
        pieces.append(outputs)
    for name, expected in zip(OUTPUTS, whole, strict=False):
        assert expected.std() > 0.01
        np.testing.assert_allclose(np.concatenate([piece[name] for piece in pieces], 1), expected, atol=1e-3)


@pytest.mark.parametrize("heard_frames", [0, 9])
def test_training_skips_the_silence_after_speech_and_judges_the_same(heard_frames):
    torch.manual_seed(0)
    controller, inputs = (
        Controller(Design(False, True, True, False, False, True, phones=True)),
        Inputs.blank(2, 2, 30),
    )
    controller.phrasing.reset_parameters()
    for part in inputs.speech, inputs.voice, inputs.manner, inputs.phones:
        part[:, :, :heard_frames].uniform_()
    whole = controller.eval().judge(inputs, Memory.fresh(2, 2))[0]
    controller.training = True  # but with no dropout in its parts
    torch.testing.assert_close(controller.judge(inputs, Memory.fresh(2, 2))[0], whole)


def test_a_mistake_is_one_line_and_harms_nothing(takes, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("precious")
    few = record(tmp_path / "few", 3, WAIT_S)
    for sessions, out, cause in [
        (takes, notes, "is not a model"),
        (takes, next(takes.iterdir()) / "m.tgn", "must stay as recorded"),
        (few, tmp_path / "m.tgn", "record more"),
    ]:
        result = robot_tt("train", sessions, "--out", out)
        assert result.returncode == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    assert notes.read_text() == "precious" and sorted(path.name for path in tmp_path.iterdir()) == [
        "few",
        "notes.txt",
    ]


def test_too_few_labels_are_counted_before_some_are_set_aside(tmp_path):
    take = facing_wizard.write(tmp_path / "take", 0, "facing", turns=11, looking=1)
    result = robot_tt("train", take, "--out", tmp_path / "m.tgn")
    assert result.returncode == 1
    assert "11 of the labels" in result.stderr and "2 of those must be set aside" in result.stderr
