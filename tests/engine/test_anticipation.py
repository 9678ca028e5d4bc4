"""The early decision beside the TGN, on exact speech times, with the words given as transcripts."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import ScriptedModel, only, play, types

from firmware_bridge.speech.outline import Outline, SlotTable
from robot_tt import TurnTaker
from robot_tt import protocol as p
from robot_tt.early.phrases import PhraseList
from robot_tt.errors import InputError, RefusedError
from robot_tt.service.desk import Desk
from robot_tt.timing import taker as module
from robot_tt.timing.settings import TimingSettings
from robot_tt.timing.words import last_words

STATION = "Could you tell me the way to the nearest station"
PHRASES = PhraseList(
    f"""{STATION} | Turn left, {{name}}.
    Could you tell me the way out
    What time does it open | At nine.
    Thank you""",
    "en",
)
OTHER = "Could you tell me the way to get all these gadgets working again before my boss arrives"


@pytest.fixture(autouse=True, scope="module")
def scripted():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "load", lambda _: ScriptedModel())
        yield


def expecting(system="B", **options):
    return TurnTaker(["A", "B"], phrases=PHRASES, system=system, recogniser=False, **options)


def say(taker, text, start=0, stop=None, other="", robot=""):
    """A says each word in 0.25 s, by when it is in the transcript. `other` and `robot` go on meanwhile."""
    words, events = text.split(), []
    for count in range(start, len(words) if stop is None else stop):
        events += play(taker, "S" * 4, other * 4, robot=robot * 4)
        taker.read("A", " ".join(words[: count + 1]))
        events += play(taker, "S", other, robot=robot)
    return events


def finish(taker, text, robot=""):
    events = play(taker, "." * 8, robot=robot * 8)
    taker.read("A", text, final=True)
    return events + play(taker, "." * 60, robot=robot * 60)


def test_the_three_systems_answer_after_at_and_before_the_end():
    times = {}
    for system in "ABC":
        taker = expecting(system)
        events = say(taker, STATION) + finish(taker, STATION)
        prepare, trigger = only(events, "prepare"), only(events, "trigger")
        assert (prepare.phrase, prepare.answer, prepare.addressee) == (STATION, "Turn left, {name}.", "A")
        assert (trigger.cause, trigger.phrase, trigger.id) == ("early", STATION, prepare.id)
        assert prepare.t < 2 and "cancel" not in types(events)
        times[system] = trigger.t - 2.5
    assert times["C"] < -0.5 and abs(times["B"]) <= 0.25 and 0.4 <= times["A"] <= 0.5


def test_b_allows_for_the_robots_start():
    quick, slow = expecting(), expecting(start_delay_s=0.5)
    quick_t, slow_t = (
        only(say(each, STATION) + finish(each, STATION), "trigger").t for each in (quick, slow)
    )
    assert 0.2 < quick_t - slow_t < 0.6  # the estimate moves with each word


def test_other_talk_is_left_to_the_tgn():
    taker, text = expecting("C"), "My uncle keeps bees on his roof"
    trigger = only(say(taker, text) + finish(taker, text), "trigger")
    assert (trigger.cause, trigger.phrase) == ("model", None)


def test_a_contradicted_decision_is_cancelled_and_the_tgn_answers():
    taker = expecting("A")
    events = say(taker, STATION, stop=7) + say(taker, OTHER, 7) + finish(taker, OTHER)
    first, second = (event for event in events if event.type == "prepare")
    assert (first.phrase, second.phrase) == (STATION, None)
    assert (only(events, "cancel").id, only(events, "cancel").reason) == (first.id, "contradicted")
    assert (only(events, "trigger").id, only(events, "trigger").cause) == (second.id, "model")


def test_the_rest_of_an_answered_phrase_is_no_barge_in_and_no_new_turn():
    taker = expecting("C")
    trigger = only(say(taker, STATION, stop=7), "trigger")
    taker.claim(trigger.id)
    events = play(taker, "." * 6) + say(taker, STATION, 7, 8)
    events += say(taker, STATION, 8, robot="R") + finish(taker, STATION, robot="R") + play(taker, "." * 40)
    assert not {"barge_in", "cancel", "prepare", "trigger"} & set(types(events))
    assert only(events, "robot_start").id == trigger.id

    assert "barge_in" in types(play(taker, "S" * 20, robot="R" * 20))
    assert only(play(taker, "." * 40), "trigger").cause == "model"


def test_a_wrong_answer_is_cut_off():
    taker = expecting("C")
    trigger = only(say(taker, STATION, stop=7), "trigger")
    events = play(taker, "SS", robot="RR") + say(taker, OTHER, 7, robot="R")
    assert (only(events, "cancel").id, only(events, "cancel").reason) == (trigger.id, "contradicted")


def test_speech_that_runs_on_past_the_phrase_may_interrupt():
    taker = expecting("C")
    say(taker, STATION)
    assert "barge_in" in types(play(taker, "S" * 40, robot="R" * 40))


def test_a_hesitation_inside_a_decided_phrase_is_waited_out():
    taker = expecting("A")
    events = say(taker, STATION, stop=7) + play(taker, "." * 16) + say(taker, STATION, 7)
    assert types(events).count("prepare") == 1 and not {"cancel", "trigger"} & set(types(events))
    assert only(finish(taker, STATION), "trigger").cause == "early"


def test_a_late_recognition_replaces_the_plain_prepare():
    taker = expecting()
    plain = only(play(taker, "S" * 20 + "." * 6), "prepare")
    taker.read("A", "what time does it open", final=True)
    cancel, prepare, trigger = play(taker, "." * 60)
    assert (cancel.id, cancel.reason, prepare.answer, trigger.cause) == (
        plain.id,
        "recognised",
        "At nine.",
        "early",
    )


def test_a_transcript_that_comes_after_the_trigger_brings_no_second():
    taker = expecting()
    only(play(taker, "S" * 20 + "." * 14), "trigger")
    taker.read("A", "what time does it open", final=True)
    assert play(taker, "." * 60) == []


def test_nobody_else_is_talked_over():
    taker = expecting("C")
    events = say(taker, STATION, stop=1) + say(taker, STATION, 1, other="S") + play(taker, "", "S" * 30)
    assert not {"prepare", "trigger"} & set(types(events))


def test_a_declined_phrase_is_not_offered_again():
    taker = expecting()
    taker.decline(only(say(taker, STATION, stop=7), "prepare").id)
    assert only(say(taker, STATION, 7) + finish(taker, STATION), "trigger").cause == "model"


def test_lost_audio_cancels():
    taker = expecting()
    events = say(taker, STATION, stop=7) + play(taker, "?" * 40)
    assert only(events, "cancel").reason == "lost" and "trigger" not in types(events)


def test_it_only_suggests_while_an_operator_drives():
    taker = expecting("C")
    taker.drive(False)
    assert types(say(taker, STATION) + finish(taker, STATION)) == ["speech_start", "suggestion", "speech_end"]


def test_each_phrase_in_a_row_gets_its_own_answer():
    taker = expecting()
    for text in (STATION, "What time does it open", STATION):
        events = say(taker, text) + play(taker, "." * 10)
        assert only(events, "trigger").phrase == text


def test_telemetry_shows_the_belief_moving():
    frames = []
    taker = expecting("A", on_frame=frames.append)
    say(taker, STATION), finish(taker, STATION)
    beliefs = [frame.beliefs["A"] for frame in frames if frame.beliefs]
    assert (beliefs[0].none, beliefs[0].decided, beliefs[-1].decided) == (1, None, STATION)
    assert beliefs[-1].phrases[STATION] > 0.95 and not frames[-1].beliefs


def test_the_bridge_gets_the_answer_on_prepare_but_a_queued_line_comes_last():
    script = Outline([], [SlotTable(["name"], [["Aiko"]])])
    early = {"phrases": PHRASES, "recogniser": False}
    desk = Desk(["A"], TimingSettings(), script, p.Controls(slots=script.first_values()), early=early)
    for command in p.SetSystem("C"), p.Queue("Wait."), p.Transcript("A", STATION[:-8]):
        desk.step(np.tile(np.int16([13_000, 0]), (8_000, 1)), [])
        desk.obey(command, 0)
    events = desk.step(np.tile(np.int16([13_000, 0]), (800, 1)), [])
    assert types(events) == ["prepare", "line", "line", "trigger"]
    assert [events[0].answer, events[1].text, events[2].text] == ["Turn left, Aiko."] * 2 + ["Wait."]
    with pytest.raises(RefusedError, match="no phrase list"):
        Desk(["A"], TimingSettings(), script, p.Controls()).obey(p.SetSystem("C"), 0)


def test_a_model_that_takes_words_gets_them(monkeypatch):
    given, judge = [], ScriptedModel.judge
    monkeypatch.setattr(
        ScriptedModel, "judge", lambda *each: given.append(each[1].get("words")) or judge(*each)
    )
    taker, silence = TurnTaker(["A", "B"]), np.zeros((800, 2), np.float32)
    taker.read("B", "Well, OK.", final=True)
    taker.push(silence, transcripts={"B": "that"})
    taker.push(silence, transcripts={"B": "That’s 赤い"})
    taker.push(silence)
    assert given[-1][0, :, 0].tolist() == [
        [0] * 12,
        last_words(["well", "ok", "that's", "赤", "い"])[-1].tolist(),
    ]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: expecting("D"), "system is 'D'"),
        (lambda: expecting(start_delay_s=-1), "start_delay_s is -1"),
        (lambda: TurnTaker(["A"], phrases=["hello"]), "phrases is a list"),
        (lambda: TurnTaker(["A"], phrases="absent.txt"), "absent.txt"),
        (lambda: expecting().read("C", "hello"), "'C'"),
        (lambda: expecting().read("A", "x" * 2_001), "2,000 characters"),
        (lambda: expecting().push(np.zeros((8, 2)), transcripts="hello"), "transcripts is a str"),
    ],
)
def test_mistakes_are_named(act, cause):
    with pytest.raises(InputError, match=cause):
        act()


ACTS = st.one_of(
    st.tuples(*[st.sampled_from("SS..?")] * 2, st.sampled_from("...R"), st.integers(1, 20)),
    st.tuples(st.sampled_from("AB"), st.sampled_from([STATION, OTHER, "thank you"]), st.integers(1, 12)),
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from("ABC"), st.lists(ACTS, max_size=30))
def test_whatever_is_said_the_order_of_events_holds(system, acts):
    taker, events = expecting(system, lull_s=0), []
    for act in acts:
        if len(act) == 4:
            events += play(taker, act[0] * act[3], act[1] * act[3], robot=act[2] * act[3])
        else:
            taker.read(act[0], " ".join(act[1].split()[: act[2]]), final=act[2] > 10)
    fork = copy.deepcopy(taker)
    rest = play(taker, "." * 40)
    assert play(fork, "." * 40) == rest

    prepared, early, owed, speaking, robot = None, set(), False, set(), False
    for event in events + rest:
        match event:
            case p.SpeechStart():
                owed, speaking = True, speaking | {event.participant}
            case p.SpeechEnd():
                speaking -= {event.participant}
            case p.RobotStart() | p.RobotEnd() | p.BargeIn():
                robot, owed = event.type != "robot_end", owed or bool(speaking)
            case p.Prepare():
                assert prepared is None
                prepared = event
            case p.Cancel() if prepared and event.id == prepared.id:
                prepared = None
            case p.Cancel():
                assert event.reason == "contradicted"
                early.remove(event.id)
            case p.Trigger():
                assert (event.id, event.phrase, owed, robot) == (prepared.id, prepared.phrase, True, False)
                assert speaking <= ({event.addressee} if event.cause == "early" else set())
                prepared, owed = None, False
                early |= {event.id} if event.cause == "early" else set()
    assert prepared is None
