"""The whole bridge, between a fake service and the simulator."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import pytest
from bridge_fakes import answer, lengths, rebind, tone, until

from firmware_bridge.reporter import Reporter
from firmware_bridge.robots.speaker import Speaker
from firmware_bridge.speech import clip
from robot_tt import protocol as p
from robot_tt.errors import NoServiceError

both = pytest.mark.parametrize("sota", ["streaming", "classic"], indirect=True)
LONG = clip.to_wav(tone(30))
SHORT = clip.to_wav(tone(0.15))


def start_long_line(service, id=1):
    service.emit(p.Line(id, audio=LONG))
    service.trigger(id, claimed=True)
    until(lambda: p.RobotStarted(id) in service.got(p.RobotStarted))


@both
def test_a_trigger_is_claimed_referenced_spoken_and_reported(service, sota, bridge):
    bridge()
    answer(service, 7)
    pcm = clip.to_pcm(tone(0.1))
    assert service.got(p.Claim, p.RobotAudio, p.RobotStarted, p.RobotEnded, p.Decline) == [
        p.Claim(7),
        p.RobotAudio(pcm, clip.RATE),
        p.RobotStarted(7, "One"),
        p.RobotEnded(),
    ]
    (sound,) = sota.sounds
    assert sound.route == {"streaming": "audio_stream_v1", "classic": "play_wav"}[sota.flavour]
    assert (sound.pcm, sound.rate, sound.stopped) == (pcm, clip.RATE, False)
    assert service.time_of(p.Claim) <= sound.received <= service.time_of(p.RobotStarted)
    assert service.time_of(p.RobotEnded) >= sound.end
    assert sota.spinning == 0


def test_lines_go_in_order_and_round_again_and_a_lull_gets_an_initiative(service, sota, bridge):
    bridge()
    for id, cause in enumerate(["model", "lull", "wizard", "model"]):
        answer(service, id, cause=cause)
    assert lengths(sota) == [0.1, 0.3, 0.2, 0.1]


def test_a_turn_that_has_gone_is_silent_and_keeps_its_line(service, sota, bridge):
    bridge()
    service.gone.add(1)
    service.trigger(1)
    until(lambda: service.got(p.Claim))
    service.trigger(2, valid_s=-1)
    answer(service, 3)
    assert service.got(p.Claim) == [p.Claim(1), p.Claim(3)]
    assert lengths(sota) == [0.1]


def test_a_line_may_come_before_or_after_its_trigger_and_leaves_the_script_alone(service, sota, bridge):
    bridge()
    service.emit(p.Line(1, audio=SHORT))
    answer(service, 1)
    service.trigger(2, claimed=True)
    service.emit(p.Line(2, audio=SHORT))
    until(lambda: len(service.got(p.RobotEnded)) == 2)
    answer(service, 3)
    assert lengths(sota) == [0.15, 0.15, 0.1]


@pytest.mark.parametrize("ending", [p.Cancel(1, "resumed"), p.Prepare(2, 0.5, None, 1.0), p.Hush()])
def test_a_line_that_comes_too_late_is_not_said(service, sota, bridge, ending):
    bridge()
    service.trigger(1, claimed=True)
    service.emit(ending)
    service.emit(p.Line(1, audio=SHORT))
    time.sleep(0.1)
    answer(service, 3)
    assert service.got(p.Claim) == [p.Claim(3)]


def test_with_no_script_only_an_integrators_text_is_said_and_none_of_it_is_kept(service, sota, bridge, cache):
    bridge(script="none")
    service.trigger(1)
    service.trigger(2)
    service.emit(p.Line(2, text="Good evening."))
    until(lambda: service.health.detail == 'saying "Good evening."')
    until(lambda: service.got(p.RobotEnded) and not service.health.detail)
    assert service.got(p.RobotStarted) == [p.RobotStarted(2, "Good evening.")]
    assert 0.4 < lengths(sota)[0] < 2
    assert not cache.exists()


def test_a_line_that_cannot_be_rendered_is_declined_with_the_reason(service, sota, bridge):
    bridge()
    service.emit(p.Line(1, audio=b"not a sound"))
    service.trigger(1, claimed=True)
    until(lambda: service.got(p.Decline) == [p.Decline(1)] and "save it as WAV" in service.health.detail)
    assert not service.got(p.Claim, p.RobotAudio)


@both
@pytest.mark.parametrize("event", [p.BargeIn("A"), p.Hush(), p.Cancel(1, "resumed")], ids=lambda e: e.type)
def test_speech_stops(service, sota, bridge, event):
    bridge()
    start_long_line(service)
    service.emit(event)
    until(lambda: service.got(p.RobotEnded))
    assert sota.sounds[0].stopped
    answer(service, 2)
    assert not any(sound.garbled for sound in sota.sounds)
    assert not sota.loudspeaker.stream_errors


def test_speech_goes_on_through_another_turns_cancel_and_through_barge_in_if_so_set(service, sota, bridge):
    bridge(stop_on_barge_in=False)
    start_long_line(service)
    service.emit(p.Cancel(2, "resumed"))
    service.emit(p.BargeIn("A"))
    until(lambda: sota.angles()["HEAD_Y"] > 20)
    assert not service.got(p.RobotEnded)


def test_a_new_trigger_replaces_the_line_being_said(service, sota, bridge):
    bridge()
    start_long_line(service)
    service.trigger(2, cause="wizard")
    until(lambda: len(service.got(p.RobotEnded)) == 2)
    order = service.got(p.Claim, p.RobotEnded)[-4:]  # a line that is still being decoded is claimed twice
    assert order == [p.Claim(1), p.RobotEnded(), p.Claim(2), p.RobotEnded()]
    assert [sound.stopped for sound in sota.sounds] == [True, False]


@both
def test_stopping_the_bridge_silences_the_robot(service, sota, bridge):
    stop = bridge()
    start_long_line(service)
    stop.set()
    until(lambda: sota.sounds[0].stopped and service.got(p.RobotEnded))
    assert sota.spinning == 0


def test_the_head_goes_to_the_speaker_and_then_to_the_addressee(service, sota, bridge):
    bridge(seats={"B": -70.0}, dwell_s=0.1)
    service.emit(p.SpeechStart("A", service.now()))
    until(lambda: service.health.bearing == 30)
    service.emit(p.Prepare(1, 0.3, "B", 1.0))
    until(lambda: abs(service.health.bearing + 70) <= 1)
    assert sota.poses[-1].servos == {"BODY_Y": -45, "HEAD_Y": -25, "HEAD_P": -5}


def test_sim_runs_a_robot_of_its_own(service, bridge):
    bridge("sim", script=None)
    answer(service, 1, addressee="B")
    assert any(
        report.health.detail == 'saying "I see. Tell me more."' for report in service.got(p.RobotReport)
    )
    until(lambda: service.health.bearing == -30)


def test_none_leaves_the_service_to_another_robot(service, bridge):
    bridge("none", ready=False)
    service.trigger(1)
    time.sleep(0.3)
    assert service.log == []


def test_the_service_may_start_later(service, sota, bridge):
    service.close()
    bridge(ready=False)
    until(lambda: sota.poses)
    with closing(until(lambda: rebind(service))) as late:
        late.wait_ready()
        answer(late, 1)
    assert lengths(sota) == [0.1]


def test_a_restarted_service_gets_nothing_of_the_old_ones(service, sota, bridge):
    bridge()
    start_long_line(service)
    service.emit(p.Line(2, audio=SHORT))
    service.emit(p.Prepare(2, 0.5, "A", 1.0))
    until(lambda: sota.angles()["HEAD_Y"] > 0)
    service.close()
    with closing(until(lambda: rebind(service))) as second:
        second.wait_ready()
        until(lambda: sota.sounds[0].stopped and second.got(p.RobotEnded))
        answer(second, 2)
    assert lengths(sota)[1:] == [0.1]


def test_a_stalled_service_still_learns_that_the_robot_is_quiet_and_gets_no_unclaimed_speech(
    service, sota, bridge
):
    bridge()
    start_long_line(service)
    service.answering = False
    time.sleep(0.05)
    service.trigger(2)
    until(lambda: sota.sounds[0].stopped)
    time.sleep(2.2)  # two of the bridge's timeouts
    service.answering = True
    until(lambda: service.got(p.RobotEnded))
    assert len(sota.sounds) == 1


def test_a_service_that_goes_in_mid_line_is_told_of():
    client, troubles = Mock(), []
    client.send.side_effect = NoServiceError("no answer")
    reporter = Reporter(client, Speaker(None), troubles.append)
    reporter.tell(p.RobotEnded())
    with ThreadPoolExecutor(1) as thread, closing(reporter):
        thread.submit(reporter.run)
        until(lambda: troubles == ["no answer"])
        assert not reporter.flush(0)
        client.send.side_effect = None
        assert reporter.flush(20)
