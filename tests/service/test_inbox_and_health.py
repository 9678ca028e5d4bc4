"""These take the time as an argument, so nothing here sleeps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robot_tt import protocol
from robot_tt.client import Inbox
from robot_tt.features.resample import Resampler
from robot_tt.protocol import Health, InputHealth, RobotHealth, Trigger
from robot_tt.service.health import Monitor
from robot_tt.service.reference import Reference
from robot_tt.timing.talker import Talker


def wire(event):
    return [event.type.encode(), protocol.encode(event)]


def health(t, seq, run="first"):
    return wire(Health(run, {}, RobotHealth("none"), 0, 0, 0, t=t, seq=seq))


def trigger(t, seq):
    return wire(Trigger(1, "A", "model", 1, 0, t, t + 1, t=t, seq=seq))


def read(inbox, now):
    return [event.type for event in iter(lambda: inbox.take(now), None)]


@pytest.mark.parametrize("skew_s", [0, -1e6, 1e9])
@pytest.mark.parametrize(("late_s", "kept"), [(0.01, True), (0.9, True), (1.1, False), (5, False)])
def test_expiry_does_not_depend_on_the_subscribers_clock(skew_s, late_s, kept):
    inbox = Inbox()
    inbox.put(health(10, 0), skew_s + 10)
    inbox.put(trigger(10.5, 1), skew_s + 10.5 + late_s)
    assert read(inbox, skew_s + 10.5 + late_s) == ["health", "trigger"][: 1 + kept]


def test_a_slow_audio_clock_does_not_expire_fresh_triggers_after_a_day():
    inbox = Inbox()
    for second in range(0, 86_400, 10):
        inbox.put(health(second, second // 10), second * 1.0003)
    inbox.put(trigger(86_400, 8_640), 86_400 * 1.0003)
    assert read(inbox, 86_400 * 1.0003)[-1] == "trigger"


def test_missed_events_restarts_and_unknown_types_are_accounted_for():
    inbox = Inbox()
    for frames in health(50, 40), [b"novelty", b"{}"], health(51, 42), health(55, 46):
        inbox.put(frames, 100)
    assert (inbox.missed, inbox.restarts) == (43, 0)
    inbox.put(health(0.05, 0, "second"), 200)
    inbox.put(trigger(1, 1), 201)
    assert (read(inbox, 201), inbox.missed, inbox.restarts) == (["health", "trigger"], 43, 1)


def test_an_event_that_cannot_be_read_counts_as_missed():
    inbox = Inbox()
    newer = [b"cancel", b'{"type": "cancel", "t": 1, "seq": 1, "id": 1, "reason": "novelty"}']
    for frames in health(1, 0), newer, [b"trigger"], health(2, 2):
        inbox.put(frames, 100)
    assert (read(inbox, 100), inbox.missed) == (["health", "health"], 1)


def states(levels_db):
    """One microphone's state in each event; None is digital silence."""
    monitor, seen = Monitor("run", [Talker("A")], RobotHealth("none")), {}
    for now, level in enumerate(levels_db, 1):
        monitor.timed(1, 1)
        if event := monitor.check(now, {"A": InputHealth("ok")}, {"A": level or -100}, [level is not None]):
            seen[now / 20] = event.inputs["A"]
    return seen


def test_zeros_from_the_start_suggest_the_permission_and_later_ones_the_mute_switch():
    seen = states([None] * 20 + [-60] * 20 + [None] * 20)
    assert {t: each.state for t, each in seen.items()} == {
        0.05: "ok", 0.5: "silent", 1: "silent", 1.05: "ok", 2: "ok", 2.5: "muted", 3: "muted",
    }  # fmt: skip
    assert "permission" in seen[1].detail and "mute" in seen[3].detail


def test_a_microphone_that_is_never_quiet_is_flagged_but_one_with_pauses_is_not():
    assert states([-40] * 220)[11].state == "noisy"
    assert {each.state for each in states(([-25] * 150 + [-65] * 5) * 4).values()} == {"ok"}


def test_a_bridge_that_stops_reporting_is_lost_once():
    monitor = Monitor("run", [], RobotHealth("connecting"))
    monitor.report(10, RobotHealth("ready"))
    assert [now for now in range(11, 200) if monitor.bridge_just_lost(now)] == [51]
    assert monitor.robot.state == "lost"


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from([16_000, 22_050, 24_000]), st.lists(st.integers(0, 9_000), max_size=8))
def test_the_reference_is_paid_out_whole_however_it_was_sent(rate, cuts):
    samples, reference = np.random.default_rng(0).integers(-9_000, 9_000, 9_000, np.int16), Reference()
    for part in np.split(samples, sorted(cuts)):
        reference.add(part.tobytes(), rate)
    paid = []
    while (frame := reference.next_frame()) is not None:
        paid += frame.tolist()
    whole = Resampler(rate, 1).push(samples[:, None].astype(np.float32) / 32_768)[:, 0]
    np.testing.assert_allclose(paid, np.pad(whole, (0, -len(whole) % 800)), atol=1e-6)
