"""Choosing sessions, and splitting them by people."""

import random
import shutil

import pytest
from made_sessions import make_session
from made_trials import made_material

from robot_tt.errors import InputError
from robot_tt.evaluation.corpus import folds, gather, groups, identities
from robot_tt.evaluation.material import Rules
from robot_tt.protocol import Participant, Take


def names(materials):
    return [each.name for each in materials]


def test_copies_and_practice_are_named_and_left_out(tmp_path):
    shutil.copytree(make_session(tmp_path / "a", 10), tmp_path / "copy")
    make_session(tmp_path / "rehearsal", 10, seed=1, take=Take(practice=True))
    said = []
    assert names(gather([tmp_path, tmp_path / "a"], Rules(), said.append)) == ["a"]
    assert "copy: it is a copy of" in said[0] and "rehearsal: it is a practice take" in said[1]
    assert names(gather([tmp_path], Rules(include=frozenset(["practice"])), said.append)) == [
        "a",
        "rehearsal",
    ]


def test_every_damaged_session_is_named_before_the_error(tmp_path):
    make_session(tmp_path / "whole", 10)
    (make_session(tmp_path / "deaf", 10, seed=1) / "mic1.wav").unlink()
    (make_session(tmp_path / "garbled", 10, seed=2) / "session.json").write_text("{")
    said = []
    with pytest.raises(InputError, match=r"2 of 3 sessions.*--skip-damaged"):
        gather([tmp_path], Rules(), said.append)
    assert "deaf: mic1.wav is missing" in said[0] and "session.json: cannot read it" in said[1]
    assert names(gather([tmp_path], Rules(), said.append, skip_damaged=True)) == ["whole"]


def test_nothing_usable_says_why(tmp_path):
    with pytest.raises(InputError, match="no session in"):
        gather([tmp_path], Rules(), print)
    make_session(tmp_path / "short", 0.5)
    with pytest.raises(InputError, match="short: it has no labels"):
        gather([tmp_path], Rules(), print)


def test_identities_fall_back_to_the_group_and_then_the_take(tmp_path):
    assert identities(made_material(people=["p2", "p1"], group="g")) == ["p1", "p2"]
    assert identities(made_material(people=[], group="g")) == ["group g"]
    for seed, name in enumerate("ab"):
        make_session(tmp_path / name, 10, seed=seed, take=Take([Participant("A")]))
    a, b = map(identities, gather([tmp_path], Rules(), print))
    (tmp_path / "a").rename(tmp_path / "z")
    assert a != b and [*map(identities, gather([tmp_path], Rules(), print))] == [b, a]


@pytest.mark.parametrize("seed", range(5))
def test_groups_follow_chains_in_any_order(seed):
    materials = [
        made_material("a", people=["p1", "p2"]),
        made_material("b", people=["p3"], group="x"),
        made_material("c", people=["p2", "p3"]),
        made_material("d", people=[], group="x"),
        made_material("e", people=["x"]),
    ]
    random.Random(seed).shuffle(materials)
    assert [*map(names, groups(materials))] == [["a", "b", "c", "d"], ["e"]]


@pytest.mark.parametrize("seed", range(5))
def test_folds_hold_whole_groups_and_balance_labels(seed):
    rng = random.Random(seed)
    materials = [
        made_material(f"take{index}", group=f"g{index // 2}", references=[1.0] * rng.randint(1, 30))
        for index in range(30)
    ]
    dealt = folds(groups(materials), 4, seed)
    assert sorted(name for fold in dealt for name in names(fold)) == sorted(names(materials))
    assert sum(len({each.group for each in fold}) for fold in dealt) == 15
    labels = [sum(len(each.references) for each in fold) for fold in dealt]
    assert max(labels) < 1.35 * min(labels)
    assert dealt == folds(groups(materials), 4, seed) != folds(groups(materials), 4, seed + 1)
    assert [*map(len, folds(groups(materials[:6]), 5, seed))] == [2, 2, 2]
