"""The engine while an operator drives, and when it forgets."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scripted import only, play, taker, types
from voices import two_turns

from robot_tt import TurnTaker

TURN = "S" * 20
ROW = st.lists(st.tuples(st.sampled_from("S."), st.integers(1, 30)), max_size=8).map(
    lambda runs: "".join(mark * count for mark, count in runs)
)


def passenger(**timing):
    engine = taker(**timing)
    engine.drive(False)
    return engine


@settings(max_examples=60, deadline=None, derandomize=True)
@given(ROW, ROW)
def test_suggestions_come_exactly_when_triggers_would_have(first, second):
    rows = first + "." * 20, second
    driven, shadowed = play(taker(lull_s=0), *rows), play(passenger(lull_s=1), *rows)
    assert [(e.t, e.addressee) for e in shadowed if e.type == "suggestion"] == [
        (e.t, e.addressee) for e in driven if e.type == "trigger"
    ]
    assert set(types(shadowed)) <= {"speech_start", "speech_end", "suggestion"}


def test_an_operator_who_is_quicker_does_not_hide_the_models_moment():
    due = only(play(taker(), TURN + "." * 30), "trigger").t
    engine = passenger()
    play(engine, TURN + "." * 4)
    assert only(engine.speak(), "trigger").turn_start is not None
    assert only(play(engine, "." * 60, robot="." + "R" * 20), "suggestion").t == due


def test_an_operator_who_is_slower_still_answers_the_turn():
    engine = passenger()
    assert "suggestion" in types(play(engine, "", TURN + "." * 30))
    trigger = only(engine.speak(), "trigger")
    assert (trigger.addressee, trigger.turn_start is None) == ("B", False)
    assert "suggestion" not in types(play(engine, "." * 80))


def test_a_pause_that_someone_ends_gets_no_suggestion():
    engine = passenger()
    play(engine, TURN + "." * 4)
    engine.speak()
    assert "suggestion" not in types(play(engine, "S" * 40))


def test_a_hold_cancels_the_prepare_and_its_release_brings_no_stale_trigger():
    engine = taker(lull_s=3)
    assert types(play(engine, TURN + "." * 5))[-1] == "prepare"
    assert only(engine.drive(False), "cancel").reason == "stopped"
    assert types(play(engine, "." * 100)) == ["suggestion"]
    engine.drive(True)
    released = engine.t
    lull = only(play(engine, "." * 100), "trigger")
    assert (lull.cause, lull.initiative, lull.t) == ("lull", True, released + 3)
    assert only(play(engine, TURN + "." * 20), "trigger").cause == "model"


def choosy(willing, **timing):
    """A model that is willing only in these frames of a pause that follows `TURN`."""
    engine, frames = taker(**timing), itertools.count(-len(TURN))
    model = engine.engine.model
    model.settings = replace(model.settings, willing_threshold=0.5, horizon_s=3.2)
    scripted = model.judge
    model.judge = lambda known: scripted(known) | {"willing": np.array([[next(frames) in willing]])}
    engine.forget()
    return engine


def test_a_pause_that_the_model_lets_go_has_no_trigger_and_leaves_room_for_the_lull():
    events = play(choosy(range(5), lull_s=5), TURN + "." * 120)
    assert types(events)[2:] == ["prepare", "cancel", "prepare", "trigger"]
    assert (events[3].reason, events[-1].cause) == ("declined", "lull")
    assert types(play(choosy(()), TURN + "." * 80)) == ["speech_start", "speech_end"]


def test_a_model_may_become_willing_late_and_patience_only_delays_it():
    assert only(play(choosy(range(30, 40)), TURN + "." * 60), "trigger").t == 2.55
    waits = [only(play(choosy(range(15), patience=p), TURN + "." * 60), "trigger").t - 1 for p in (1, 4)]
    assert waits == pytest.approx([0.5, 1.9], abs=0.06)


def test_after_forgetting_in_mid_speech_the_real_model_decides_as_a_new_one():
    audio = two_turns()[0]
    used, fresh = [], []
    engine = TurnTaker(["A", "B"], on_frame=used.append)
    engine.push(audio[:32_000, ::-1])
    assert types(engine.forget()) == ["speech_end"]
    used.clear()
    events = engine.push(audio)
    assert types(events) == types(TurnTaker(["A", "B"], on_frame=fresh.append).push(audio))
    assert types(events).count("trigger") == 2
    assert np.array_equal([(f.y, f.speech["A"]) for f in used], [(f.y, f.speech["A"]) for f in fresh])
