import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from robot_tt import TurnTaker
from robot_tt.early.readings import read
from robot_tt.early.units import likeliest_phones
from robot_tt.features.phones import SPOKEN
from robot_tt.learning.phones.borrowing import as_english
from robot_tt.learning.rhythm import Rhythm
from robot_tt.learning.turns import company, controller, recipe, spikes, texts, wording
from robot_tt.timing.model import load

RHYTHM = Rhythm([30, 60], [-20, 40])
RIVALS = spikes.confusions([])


def verdict(text, language="en", pace=2, graph=None):
    """Of the shipped model, on phones that are heard without error, one in each `pace` frames."""
    graph, phones = graph or load("default").wording, likeliest_phones(read(text, language))
    phones = as_english(phones) if language == "ja" else phones
    steps = np.zeros((len(phones) * pace + 3, 1, 2, SPOKEN), np.float32)
    steps[np.arange(len(phones)) * pace, 0, 0, np.array(phones) - 1] = 0.95
    state = graph.fresh_state(1, 1)
    for english in steps:
        outputs, state = graph.run({"english": english}, state, ["verdict"])
    return outputs["verdict"]


@pytest.mark.parametrize(
    ("whole", "part", "language"),
    [
        ("can you tell me where it is", "can you tell me where the", "en"),
        ("that would be great thank you", "that would be great and um", "en"),
        ("駅に行きたいです", "駅に行きたいんですけど", "ja"),
        ("明日は休みですか", "明日は、えーと", "ja"),
    ],
)
def test_words_tell_a_finished_turn_at_any_pace(whole, part, language):
    assert verdict(whole, language)[0] > verdict(part, language)[0] + 1
    assert verdict(whole, language, 1) == pytest.approx(verdict(whole, language, 3), abs=1e-3)


def test_a_short_reply_is_more_likely_finished_than_not():
    assert min(verdict("thank you")[0], verdict("はい", "ja")[0], verdict("ありがとう", "ja")[0]) > 0


def test_the_name_is_heard_at_either_end_of_a_turn():
    for text in "hey robot what do you think we should do tomorrow", "what do you think {S OW T AH}":
        assert verdict(text)[1] > 0.5
    assert verdict("what do you think we should do tomorrow")[1] < 0.1


def test_text_says_where_pauses_are_likely():
    words = texts.english("Um, it's 5:30. See you")
    assert [(word.text, word.completes) for word in words] == [
        *(("Um", False), ("it's", False), ("5:30", True), ("See", False), ("you", True))
    ]
    assert words[0].pause > words[1].pause < words[2].pause
    assert [word.text for word in texts.japanese("雨だけど駅に行く。")] == ["雨だけど", "駅に", "行く"]


def test_an_example_never_shows_what_follows_it_or_an_earlier_turn():
    turns = [texts.Turn(texts.english(text), "") for text in ("no", "yes")]
    source = spikes.Transcribed(np.random.default_rng(0), turns, texts.SOURCES["meetings"])
    phones, labels = source.draw(400)
    said = [likeliest_phones(read(text, "en")) for text in ("no", "yes")]
    for row, finished in zip(phones.tolist(), labels[:, 1].tolist(), strict=True):
        heard = [phone for phone in row if phone]
        assert any(heard == whole[: len(heard)] for whole in said) and bool(finished) == (heard in said)


@pytest.mark.parametrize("people", [1, 2, 4])
def test_scenes_have_one_holder_at_a_time(people):
    scenes = [company.Writer(np.random.default_rng(seed), RHYTHM, people).write() for seed in range(20)]
    assert all(scene.holder.sum(0).max() == 1 for scene in scenes)
    kinds = {float(value) for scene in scenes for value in scene.for_robot[scene.holder > 0]}
    assert kinds == ({1} if people == 1 else {0, 1})


def test_the_recipe_makes_a_model_that_learnt_its_words_and_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(wording, "_BATCH", 200)
    monkeypatch.setattr(controller, "_SCENES", 2)
    turns = [texts.Turn(texts.english("tea and, coffee please"), str(group)) for group in range(40)]
    # A clock that ticks when it is read, so that the number of updates is the same on any computer.
    monkeypatch.setattr(wording, "time", SimpleNamespace(process_time=itertools.count(0, 0.01).__next__))
    torch.manual_seed(0)
    words = wording.train({"meetings": turns}, RIVALS, 1.6, tmp_path / "wording.pt")
    (tmp_path / "made.tgn").write_bytes(recipe.packed(controller.train(RHYTHM, 2), words))
    graph = TurnTaker(["A", "B"], model=tmp_path / "made.tgn").engine.model.wording
    assert verdict("tea and coffee please", graph=graph)[0] > verdict("tea and", graph=graph)[0] + 1
