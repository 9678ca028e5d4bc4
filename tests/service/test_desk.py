"""The operator's controls, on the scripted network."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import ScriptedModel, only, types

from firmware_bridge.speech.outline import Outline, Prompt, SlotTable
from robot_tt import protocol as p
from robot_tt.errors import RobotTTError
from robot_tt.service.absence import Absence
from robot_tt.service.desk import Desk
from robot_tt.sessions.agreement import agreement
from robot_tt.timing import taker
from robot_tt.timing.settings import TimingSettings

SCRIPT = Outline(
    [Prompt("Hello."), Prompt("How about {Film}?", "keys", "q")], [SlotTable(["film"], [["Up"]])]
)


class Operator:
    def __init__(self):
        self.desk = Desk(["A", "B"], TimingSettings(), SCRIPT, p.Controls(slots=SCRIPT.first_values()))

    def __call__(self, *commands):
        return [event for command in commands for event in self.desk.obey(command, self.desk.taker.t + 0.02)]

    def hear(self, seat, speech=20, silence=20):
        pcm = np.tile(np.int16([30, 40, 0]), ((speech + silence) * 800, 1))
        pcm[: speech * 800, seat] = 13_000
        return self.desk.step(pcm, [])


@pytest.fixture
def operator(monkeypatch):
    monkeypatch.setattr(taker, "load", lambda _: ScriptedModel())
    return Operator()


@pytest.mark.parametrize("mode", ["auto", "wizard", "shadow"])
def test_a_queued_line_follows_its_slots_and_waits_until_it_is_really_said(operator, mode):
    operator(p.SetMode(mode), p.Queue(line="Q"), p.Fill({"FILM": "Heat"}))
    for _ in range(2):
        events = operator.hear(0) + operator(*[p.Speak()] * (mode != "auto"))
        line, trigger = only(events, "line"), only(events, "trigger")
        assert (line.text, line.line, line.id) == ("How about Heat?", 2, trigger.id)
        assert events.index(line) < events.index(trigger)
    assert only(operator(p.RobotStarted(trigger.id)), "controls").queued is None


def test_an_absence_lasts_from_the_last_page_leaving_until_it_has_no_point(operator):
    absence = Absence()

    def away(watched, recording=True):
        if command := absence.step(watched, recording, operator.desk.controls):
            operator(command)
        return operator.desk.controls.away

    operator(p.SetMode("wizard"))
    assert [away(watched) for watched in (False, True, False, False, True)] == [
        False,
        False,
        True,
        True,
        False,
    ]
    assert away(False) and not away(False, recording=False) and not away(False)
    for ending in p.Speak(), p.SetMode("auto"):
        assert not away(True) and away(False)
        operator(ending)
        assert not away(False) and not absence.marked
    operator(p.SetMode("wizard"), p.Away(True))
    assert all(away(watched) for watched in (True, False, True))


def test_a_hotkey_leaves_the_queue_alone(operator):
    operator(p.Queue("Later."))
    label = only(operator(p.Speak(line=1, kind="initiative")), "label")
    assert (label.text, label.kind) == ("Hello.", "initiative")
    operator(p.RobotStarted(label.id))
    assert operator.desk.controls.queued == p.Cue("Later.")


def test_the_chosen_addressee_holds_until_their_seat_is_empty_and_an_empty_seat_is_not_heard(operator):
    operator(p.Address("B"), p.Look("B"))
    assert only(operator.hear(0), "trigger").addressee == "B"
    controls = only(operator(p.Empty("B")), "controls")
    assert (controls.addressee, controls.gaze, controls.empty) == (None, None, ["B"])
    assert operator.hear(1) == []
    assert only(operator.hear(0), "trigger").addressee == "A"


def test_a_label_has_its_times_and_how_late_the_operator_heard_and_ends_an_absence(operator):
    operator(p.SetMode("wizard"), p.Away())
    operator.hear(0)
    events = operator(p.Listening(0.08), p.Speak(pressed=1.8))
    label = only(events, "label")
    assert (label.pressed, label.received, label.listening_s, label.mode) == (1.8, 2.02, 0.08, "wizard")
    assert not only(events, "controls").away
    operator.hear(0, silence=100)
    assert only(operator(p.Speak()), "label").listening_s is None


def test_new_visitors_get_a_fresh_start(operator):
    operator(p.Queue("Old."), p.Fill({"film": "Heat"}), p.Address("B"))
    operator.hear(0, silence=0)
    events = operator(p.NewVisitors())
    assert types(events) == ["speech_end", "controls"]
    assert operator.desk.controls == p.Controls(slots={"film": "Up"}, visit=1)
    assert operator.hear(0, speech=0, silence=300) == []


@pytest.mark.parametrize(
    ("before", "command", "cause"),
    [
        ([], p.Speak(pressed=-3), "was not triggered"),
        ([], p.Speak(pressed=1e9), "was not triggered"),
        ([], p.Speak(line="z"), "no line or hotkey 'z'"),
        ([], p.Speak(text="Hi", line=1), "not both"),
        ([], p.Queue(line=0), "no line or hotkey 0"),
        ([], p.Fill({"flim": "x"}), "its slots are film"),
        ([], p.Look("C"), "no participant 'C'"),
        ([], p.Retract(), "no such label"),
        ([p.Speak(), p.Speak(), p.Retract()], p.Retract(), "label 2 is already retracted"),
        ([p.Empty("A")], p.Speak("A"), "marked empty"),
        ([p.SetMode("wizard")], p.Hold(), "nothing to hold"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(operator, before, command, cause):
    operator(*before)
    state = operator.desk.controls, operator.desk.offers.count
    with pytest.raises(RobotTTError, match=cause):
        operator(command)
    assert (operator.desk.controls, operator.desk.offers.count) == state


TIMES = st.lists(st.integers(0, 40).map(lambda tenths: tenths / 10), max_size=5)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(TIMES, TIMES)
def test_agreement_finds_as_many_pairs_as_any_matching_could(triggers, labels):
    def most(left, right):
        if not left:
            return 0
        fitting = [i for i, t in enumerate(right) if abs(t - left[0]) < 0.401]
        return max(
            [most(left[1:], right), *(1 + most(left[1:], right[:i] + right[i + 1 :]) for i in fitting)]
        )

    score = agreement(triggers, labels)
    assert score.agreed == most(triggers, labels)
    assert (score.agreed + score.model_only, score.agreed + score.operator_only) == (
        len(triggers),
        len(labels),
    )
