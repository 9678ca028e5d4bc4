"""Phones and transcripts reach a model alike in a live run, in evaluation and in training."""

import copy
import io
import random
import shutil
import zipfile

import msgspec
import numpy as np
import pytest
import torch
from facing_wizard import write
from phonetic import listening_controller, listening_model
from wizarding import record

from robot_tt import TurnTaker
from robot_tt import protocol as p
from robot_tt.cli import main
from robot_tt.errors import InputError
from robot_tt.evaluation.material import Rules, material
from robot_tt.evaluation.running import trial
from robot_tt.evaluation.script import Script
from robot_tt.features.phones import HIDDEN, Recogniser
from robot_tt.learning import descent, experiment, windows
from robot_tt.learning.controller import LATE_FRAMES, Controller, Design, Inputs, Memory
from robot_tt.learning.methods import METHODS
from robot_tt.learning.training import Trainer
from robot_tt.learning.windows import BEFORE, SOUND_FRAMES
from robot_tt.sessions.format import JOURNAL, Input
from robot_tt.sessions.rerun import rerun
from robot_tt.sessions.session import Session
from robot_tt.timing.model import RECOGNISER, Model, ModelStream, built_in, load
from robot_tt.timing.settings import TimingSettings

WORDS = ["rhubarb", "marzipan", "that’s", "ありがとう", "Tangerine", "quince"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return listening_model(tmp_path_factory.mktemp("model"))


def transcribed(folder, *others):
    """Journals a transcript every third frame from the fifth, and the `others`."""
    rng, session = random.Random(0), Session(folder)
    entries = [*session.entries, *others]
    for frame in range(5, session.samples // 800, 3):
        said = p.Transcript(rng.choice("AB"), " ".join(rng.choices(WORDS, k=3)), rng.random() < 0.3)
        entries.append(Input(frame / 20, frame / 20, said))
    (folder / JOURNAL).write_bytes(msgspec.json.Encoder().encode_lines(sorted(entries, key=lambda e: e.t)))
    return folder


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    folder = transcribed(record(tmp_path_factory.mktemp("takes"), 4, 0.6), Input(0.6, 0.6, p.NewVisitors()))
    return material(Session(folder), Rules())


@pytest.fixture
def calls(monkeypatch):
    """The inputs and outputs of each run of a model."""
    made, judge = [], ModelStream.judge

    def noting(self, known):
        outputs = judge(self, known)
        made.append(copy.deepcopy(known | outputs))
        return outputs

    monkeypatch.setattr(ModelStream, "judge", noting)
    return made


def track(calls, name):
    """Of the frames that had audio."""
    parts = [each[name][0] for each in calls if "audio" in each and name in each]
    return np.concatenate(parts, min(1, parts[0].ndim - 1))


def test_evaluation_gives_the_phones_and_the_words_of_the_live_run(model, tmp_path, calls):
    folder = transcribed(record(tmp_path, 2, 0.6))
    calls.clear()
    list(rerun(Session(folder), TimingSettings(model=str(model))))
    live = calls[2:]  # the first two are the warm-up
    found = material(Session(folder), Rules())
    calls.clear()
    trial(found, model)
    assert track(live, "words").any() and not track(calls, "words")[:, :5].any()
    assert np.array_equal(track(live, "words"), track(calls, "words")[:, 5:])
    np.testing.assert_allclose(track(live, "phones"), track(calls, "phones"), atol=1e-3)
    # From there on evaluation says that the robot speaks, which live it reports later.
    until = next(fork.start for fork in Script(Session(folder), found).forks if fork)
    expected = track(live, "willing")[:until]
    np.testing.assert_allclose(track(calls, "willing")[:until], expected, atol=1e-3)

    for cue in "phones", "words":
        calls.clear()
        assert main(["evaluate", str(folder), "--model", str(model), "--without", cue, "--json"]) == 0
        assert not any(cue in each for each in calls)
        assert np.abs(track(calls, "willing")[:until] - expected).max() > 2e-3
    assert load(model).recogniser and experiment.cues([found]) == ["sound", "words", "phones", "obligation"]


def test_new_visitors_have_said_nothing(take):
    script = Script(Session(take.path), take)
    words = script.word_rows[script.said]
    assert words[:, 11].any() and not words[:, 12:14].any() and words[:, 14].any()


def test_a_training_window_is_evaluations_and_has_nothing_from_after_the_robots_start(model, take, calls):
    script = Script(Session(take.path), take)
    number, fork = [(number, fork) for number, fork in enumerate(script.forks) if fork][-2]
    assert np.ptp(script.said[:, fork.start : fork.stop], axis=1).any(), "transcripts went on coming"
    trial(take, model)
    twin = [each for each in calls if "audio" not in each][-2]
    assert np.array_equal(
        twin["words"][0], script.word_rows[script.said[:, [fork.start - 1] * (fork.stop - fork.start)]]
    )
    given = np.concatenate([track(calls, "willing")[: fork.start], twin["willing"][0]])

    cut, words = windows.cut(take, load(model).hearing, recogniser=load(model).recogniser)
    length = int(cut.length[number])
    with torch.no_grad():
        logits, _ = listening_controller().judge(*cut.rows(torch.tensor([number])).given(length, words))
    start = round(20 * take.pauses[number].start)
    np.testing.assert_allclose(logits[0, BEFORE:, 2].sigmoid(), given[start:][: length - BEFORE], atol=0.02)


def test_a_robot_that_starts_at_once_is_not_in_the_windows_phones(model, tmp_path):
    quick = material(Session(record(tmp_path, 2, 0.1)), Rules())
    cut, _ = windows.cut(quick, load(model).hearing, recogniser=load(model).recogniser)
    forks = Script(Session(quick.path), quick).forks
    starts = {
        n: BEFORE + fork.start - round(20 * quick.pauses[n].start) for n, fork in enumerate(forks) if fork
    }
    assert starts and max(starts.values()) < SOUND_FRAMES
    for number, start in starts.items():
        assert cut.phones[number].any(2).any(0).tolist() == [frame < start for frame in range(SOUND_FRAMES)]


def test_only_a_speakers_own_phones_count_and_only_until_just_after_the_speech():
    controller, inputs = listening_controller(), Inputs.blank(1, 2, 30)
    inputs.speech[0, 0, 5:15] = 1
    phones = torch.randn(inputs.phones.shape, requires_grad=True)
    controller.judge(inputs._replace(phones=phones), Memory.fresh(1, 2))[0][0, -1].sum().backward()
    assert phones.grad[0].any(2).nonzero().tolist() == [[0, frame] for frame in range(5, 15 + LATE_FRAMES)]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Synthetic: no audio, and phones that are noise but for the last, which comes after the speech."""
    found = material(Session(write(tmp_path_factory.mktemp("made") / "take", 0, "facing", 300)), Rules())
    cut, words = windows.cut(found, load("default").hearing)
    torch.manual_seed(0)
    phones = torch.randn(len(cut.length), 2, SOUND_FRAMES, HIDDEN)
    last = torch.randn(2, HIDDEN)[cut.reference.isfinite().long()]
    phones[:, :, BEFORE + LATE_FRAMES - 1] += last[:, None]
    rows = torch.arange(len(cut.length))
    return descent.Lessons(cut._replace(phones=phones.half()), words, rows[:200], rows[200:])


@pytest.mark.parametrize("phones", [False, True])
def test_synthetic_a_wizard_whom_only_the_last_phone_explains_is_learnt(
    planted, tmp_path, monkeypatch, phones
):
    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 100)
    monkeypatch.setattr(descent, "_CHECKS", 2)
    torch.set_num_threads(1)  # as the trainer does
    torch.manual_seed(0)
    controller = Controller(Design(False, False, False, False, False, False, phones=phones))
    descent.descend(controller, METHODS["best"], planted, tmp_path / "checkpoint", 0)
    willing = descent.outputs(controller, planted)[:, BEFORE + 10, 2]
    answered = planted.windows.reference[planted.dev].isfinite()
    ranked_right = (willing[answered, None] > willing[~answered]).float().mean()
    assert ranked_right > 0.95 if phones else ranked_right < 0.7


def test_phones_that_the_robot_cut_off_do_not_tell_training_that_it_spoke(planted, monkeypatch):
    answered = planted.windows.reference.isfinite()
    phones = planted.windows.phones.clone()
    phones[answered, :, BEFORE:] = 0
    controller, given = listening_controller(), []
    judge = controller.judge
    monkeypatch.setattr(controller, "judge", lambda *inputs: given.append(inputs[0]) or judge(*inputs))
    lessons = planted._replace(windows=planted.windows._replace(phones=phones))
    descent._loss(controller, METHODS["best"], lessons, planted.train, None)
    assert given[0].phones[:, :, :BEFORE].any(3).all() and not given[0].phones[:, :, BEFORE:].any()


def test_a_model_learns_from_transcripts_and_quotes_none(take, tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "_FEWEST_UPDATES", 1)
    monkeypatch.setattr(descent, "_CHECKS", 1)
    monkeypatch.setattr("robot_tt.evaluation.holdout.FEWEST_LABELS", 1)
    Trainer([take], tmp_path / "work", phones=False).train("best", [take], out := tmp_path / "lab.tgn")
    assert "words" in load(out).controller.inputs and load(out).recogniser is None
    with zipfile.ZipFile(out) as archive:
        stored = b"".join(map(archive.read, archive.namelist())).lower()
    assert not any(word.lower().encode() in stored for word in WORDS)


def test_a_model_that_has_lost_its_recogniser_is_refused(model):
    with zipfile.ZipFile(model) as whole, zipfile.ZipFile(file := io.BytesIO(), "w") as less:
        for name in set(whole.namelist()) - {RECOGNISER}:
            less.writestr(name, whole.read(name))
    with pytest.raises(InputError, match="not a robot-tt model"):
        Model(file.getvalue(), "lab.tgn")


@pytest.mark.parametrize("name", ["default", "meeting"])
def test_a_model_without_the_stream_loads_no_recogniser(name, monkeypatch, tmp_path):
    monkeypatch.setattr(Recogniser, "__init__", lambda *_: pytest.fail("it was loaded"))
    taker = TurnTaker(["A"], model=shutil.copy(built_in()[name], tmp_path))
    taker.push(np.zeros((1_600, 1), np.int16))
    assert taker.t == 0.1
