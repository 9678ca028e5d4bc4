"""The engine while an operator drives, and when it forgets."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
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
