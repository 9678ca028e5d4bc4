import pytest

from firmware_bridge.gaze import Gaze
from robot_tt import protocol as p


def seated(people="AB", **seats):
    gaze = Gaze(seats, dwell_s=0.6)
    gaze.see(p.Health("run", {name: p.InputHealth("ok") for name in people}, p.RobotHealth("ready"), 0, 0, 0))
    return gaze


def at(gaze, t, *events):
    for event in events:
        gaze.see(event)
    gaze.advance(t)
    return gaze.bearing


@pytest.mark.parametrize(
    ("people", "seats", "bearings"),
    [("A", {}, [0]), ("AB", {}, [30, -30]), ("ABC", {}, [30, 0, -30]), ("ABC", {"B": 75}, [30, 75, -30])],
)
def test_unlisted_people_are_spread_from_left_to_right(people, seats, bearings):
    gaze = seated(people, **seats)
    assert [at(gaze, 0, p.Prepare(1, 0.3, name, 1)) for name in people] == bearings


def test_the_head_waits_for_the_dwell_and_for_a_late_speech_end():
    gaze = seated()
    assert at(gaze, 1.84, p.SpeechStart("A", 1.0)) == 0
    assert gaze.due() == pytest.approx(1.85)
    assert at(gaze, 1.86) == 30
    assert gaze.due() is None


def test_a_backchannel_does_not_turn_the_head():
    gaze = seated()
    at(gaze, 1, p.SpeechStart("A", 0))
    assert at(gaze, 2.79, p.SpeechStart("B", 2.0)) == 30
    assert at(gaze, 5, p.SpeechEnd("B", 2.55)) == 30
    assert at(gaze, 9, p.SpeechEnd("A", 5), p.SpeechStart("B", 6), p.SpeechEnd("B", 6.3)) == 30


def test_the_head_goes_to_a_second_speaker_and_back_to_one_who_talks_on():
    gaze = seated()
    at(gaze, 1, p.SpeechStart("A", 0))
    assert at(gaze, 3, p.SpeechStart("B", 2)) == -30
    assert at(gaze, 4, p.SpeechEnd("B", 3.5)) == 30


def test_speech_that_ends_just_past_the_dwell_counts():
    assert at(seated(), 0.8, p.SpeechStart("B", 0), p.SpeechEnd("B", 0.65)) == -30


def test_the_operators_choice_holds_until_it_is_cleared_and_the_talk_is_followed_meanwhile():
    gaze = seated()
    gaze.obey(p.Controls(gaze="B", empty=["B"]))
    assert at(gaze, 1, p.SpeechStart("A", 0), p.BargeIn("A"), p.Prepare(1, 0.3, "A", 1)) == -30
    gaze.obey(p.Controls())
    assert gaze.bearing == 30


def test_the_head_leaves_an_empty_seat_and_does_not_return():
    gaze = seated()
    at(gaze, 1, p.SpeechStart("B", 0))
    gaze.obey(p.Controls(empty=["B"]))
    assert at(gaze, 9, p.SpeechStart("B", 2), p.BargeIn("B"), p.Prepare(1, 0.3, "B", 1)) == 0


def test_a_trigger_with_no_addressee_leaves_the_head_where_it_is():
    gaze = seated()
    assert at(gaze, 0, p.BargeIn("B"), p.Trigger(1, None, "lull", 1, None, None, 1)) == -30
