"""Trials through the real engine, and that nothing of the future or of the robot leaks into them."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from wizarding import START_DELAY_S, record

from robot_tt.evaluation.material import Rules, material
from robot_tt.evaluation.running import trial
from robot_tt.evaluation.scores import score
from robot_tt.evaluation.trial import PATIENCES
from robot_tt.features.phones import Recogniser
from robot_tt.sessions import format
from robot_tt.sessions.session import Session
from robot_tt.timing.equations import alpha_for
from robot_tt.timing.model import load

WAIT_S = 0.4


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return record(tmp_path_factory.mktemp("takes"), 6, WAIT_S)


def task(folder, **rules):
    return material(Session(folder), Rules(**rules))


class Wrapped:
    """The shipped hearing, with another opinion of when to speak."""

    def __init__(self, opinion, recogniser=None, **settings):
        self._model, self._opinion = load("light"), opinion
        self.settings = replace(
            self._model.settings, hurry_s=0, shortest_wait_s=0.05, longest_wait_s=9, **settings
        )
        self.recogniser, self.wording = recogniser, None

    def stream(self, people):
        self._stream = self._model.stream(people)
        return self

    def hear(self, inputs):
        return self._stream.hear(inputs)

    def judge(self, known):
        outputs = known | self._stream.judge(known)
        return outputs | self._opinion(known, outputs)


class Summing(Wrapped):
    """Its obligation adds up all the phones that it has been given."""

    total = 0

    def judge(self, known):
        heard = self.total + np.abs(known["phones"]).sum(axis=(1, 3)).cumsum(1)
        self.total = heard[:, -1:]
        return super().judge(known) | {"obligation": heard}


def steady(wait_s):
    return lambda _, outputs: {"alpha": np.full_like(outputs["alpha"], alpha_for(20 * wait_s))}


def test_the_reference_is_the_audible_onset_less_the_robots_delay_once(take):
    labels, found = Session(take).labels, task(take)
    assert found.delay_s == pytest.approx(START_DELAY_S, abs=0.03)
    assert found.references == pytest.approx([label.pressed for label in labels], abs=0.04)
    assert task(take, reaction_s=0.2).references == pytest.approx([t - 0.2 for t in found.references])


def test_a_trigger_can_be_late_because_the_pause_goes_on_as_silence(take):
    tried = trial(task(take), Wrapped(steady(1.2)))
    answered = [
        (pause, each)
        for pause, each in zip(tried.material.pauses, tried.decisions, strict=True)
        if pause.reference
    ]
    late = [each.trigger - pause.start for pause, each in answered if each.trigger]
    assert len(answered) == 6 and len(late) >= 5 and late == pytest.approx([1.3] * len(late), abs=0.15)
    # The curve's point at patience 1 is the engine's own decision.
    assert [each.waits[PATIENCES.index(1)] for _, each in answered if each.trigger] == pytest.approx(
        late, abs=1e-3
    )


def test_no_pause_is_extended_past_a_participants_return(take):
    tried = trial(task(take), Wrapped(steady(2.9)))
    assert tried.triggers == []


@pytest.mark.parametrize("cue", ["flag", "voice", "echo"])
def test_a_model_that_only_listens_for_the_robots_start_scores_nothing(take, cue):
    def eavesdrop(inputs, outputs):
        frames = outputs["alpha"].shape[1]
        peaks = (
            np.abs(inputs.get("audio", np.zeros((1, 3, frames * 800)))).reshape(3, frames, 800).max(axis=2)
        )
        # Loud sound that has been nobody's speech for a while is the robot's echo.
        noticed = {
            "flag": inputs["robot"][0].any(axis=1),
            "voice": peaks[2] > 0,
            "echo": peaks[:2].min(axis=0) > 0.01,
        }[cue]
        heard.append(noticed & (outputs["speech"][0].max(axis=0) < 0.1))
        return steady(0.3)(inputs, outputs) | {"willing": noticed[None] * 1.0}

    heard = []
    tried = trial(task(take), Wrapped(eavesdrop, willing_threshold=0.5))
    assert np.concatenate(heard).any(), "the cue is there to be heard, after the decision"
    assert score([tried], intervals=False).strict["1.6"].hits == 0
    assert score([trial(task(take), Wrapped(steady(0.3)))], intervals=False).strict["0.4"].hits == 6


def test_the_recogniser_hears_nothing_in_a_pause_that_goes_on_as_silence(take):
    def eavesdrop(inputs, outputs):
        given.append(("audio" in inputs, bool(inputs["phones"].any())))
        return {}

    given = []
    trial(task(take), Wrapped(eavesdrop, Recogniser()))
    assert set(given) - {(True, False)} == {(True, True), (False, False)}


@pytest.mark.parametrize("phones", [False, True])
def test_decisions_do_not_change_when_the_audio_after_them_is_altered(take, tmp_path, phones):
    model = Summing(steady(0.6), Recogniser()) if phones else "default"
    whole = trial(task(take), model)
    third = Session(take).labels[2]
    altered = shutil.copytree(take, tmp_path / "altered")
    for name in "mic1.wav", "mic2.wav", "robot.wav":
        samples = np.memmap(altered / name, "<i2", "r+", format.WAV_HEADER_BYTES)
        after = samples[round(third.received * 16_000) :]
        after[:] = np.random.default_rng(0).integers(-8_000, 8_000, len(after))
        samples.flush()
    changed = trial(task(altered), model)

    count = sum(pause.start < third.t for pause in whole.material.pauses)
    assert whole.decisions[count - 1].trigger > third.received, "so that this decision was made in the copy"
    assert changed.decisions[:count] == whole.decisions[:count]
    assert changed.decisions != whole.decisions
