"""The bridge as a child process, and with this computer's loudspeaker as the robot."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from bridge_fakes import tone, until

from firmware_bridge.robots import speaker
from firmware_bridge.speech import clip
from robot_tt import protocol as p


def say(service, id, seconds):
    service.emit(p.Line(id, audio=clip.to_wav(tone(seconds))))
    service.trigger(id, claimed=True)
    until(lambda: p.RobotStarted(id) in service.got(p.RobotStarted))


def ends_quietly(process):
    return (*process.communicate(timeout=20), process.returncode) == (b"", b"", 0)


def seconds_of_sound(recording):
    blocks = (samples := recording.samples())[: len(samples) // 160 * 160].reshape(-1, 160)
    return np.count_nonzero(np.abs(blocks).max(axis=1) > 0.1) / 100


@pytest.mark.parametrize("sota", ["classic"], indirect=True)
@pytest.mark.parametrize(
    "ending", [None, signal.SIGINT, signal.SIGTERM], ids=["parent", "ctrl-c", "terminate"]
)
def test_it_silences_the_robot_and_ends_quietly(service, sota, child, ending):
    if ending and sys.platform == "win32":
        pytest.skip("Windows cannot send these signals to one process")
    process = child(service.settings(sota.url))
    service.wait_ready()
    say(service, 1, 30)
    if ending:
        process.send_signal(ending)
        process.wait(20)
    assert ends_quietly(process)
    assert sota.sounds[0].stopped and service.got(p.RobotEnded)


def test_a_bad_setting_is_one_line(service, child):
    for settings, cause in ((service.settings("sota://"), b"sota://HOST"), ({"robt": 1}, b"robt")):
        process = child(settings)
        out, errors = process.communicate(timeout=20)
        assert (process.returncode, out, errors.count(b"\n")) == (1, b"", 1)
        assert cause in errors


def test_it_takes_only_the_protocol_and_the_client_from_robot_tt():
    code = "import sys, firmware_bridge.main; print(*sorted(m for m in sys.modules if 'robot_tt.' in m))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert loaded == [
        f"robot_tt.{m}" for m in ("client", "errors", "keys", "protocol", "sockets", "watchdog")
    ]


def test_it_starts_without_asyncio_or_another_robots_driver():
    code = "import sys, firmware_bridge.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"asyncio", "serial", "firmware_bridge.simulator"} & set(loaded)


def test_the_loudspeaker_plays_a_whole_line_and_stops_on_barge_in(service, child, rig):
    recording = rig.record()
    process = child(service.settings("speaker"))
    service.wait_ready()
    say(service, 1, 0.5)
    until(lambda: service.got(p.RobotEnded) and seconds_of_sound(recording) >= 0.5)
    assert np.abs(np.fft.rfft(recording.samples())).argmax() / len(recording.samples()) == pytest.approx(
        440 / 16_000, rel=0.05
    )
    say(service, 2, 60)
    service.emit(p.BargeIn("A"))
    until(lambda: len(service.got(p.RobotEnded)) == 2)
    assert ends_quietly(process)


def test_a_named_loudspeaker_is_lost_in_mid_line_and_comes_back(service, child, rig):
    process = child(service.settings("speaker:MIC3_play"))
    service.wait_ready()
    say(service, 1, 60)
    rig.unplug("mic3")
    until(lambda: service.got(p.RobotEnded) and service.health.state != "ready")
    assert "plug" in service.health.detail or "choose one of" in service.health.detail
    rig.replug("mic3")
    service.wait_ready()
    recording = rig.record("mic3")
    say(service, 2, 0.2)
    until(lambda: seconds_of_sound(recording) >= 0.2)
    assert ends_quietly(process)


def test_a_stalled_loudspeaker_ends_the_line_with_the_cause(service, child, rig):
    process = child(service.settings("speaker"))
    service.wait_ready()
    say(service, 1, 60)
    rig.suspend("spk")
    until(lambda: service.got(p.RobotEnded) and "stopped taking sound" in service.health.detail)
    assert ends_quietly(process)


@pytest.mark.parametrize(("name", "problem"), [("absent", "no loudspeaker is called"), ("_play", "several")])
def test_a_wrong_name_lists_the_loudspeakers(service, child, rig, name, problem):
    process = child(service.settings(f"speaker:{name}"))
    until(lambda: service.health.state == "fault")
    assert problem in service.health.detail and "'spk_play'" in service.health.detail
    assert ends_quietly(process)


def test_a_loudspeaker_that_stays_away_is_looked_for_less_often(rig, monkeypatch):
    monkeypatch.setattr(speaker, "_QUICK_TRIES", 1)
    robot = speaker.Speaker("late_play")
    assert [robot._tend(), robot._tend()] == [1.5, 10]
    rig.list_devices({"late": "spk"})
    assert robot._tend() is None and robot.can_speak
    rig.list_devices({"spk": "spk"})
    robot._lose("unplugged")
    assert robot._tend() == 1.5


def test_a_missing_portaudio_is_a_health_report(service, child, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    process = child(service.settings("speaker"), {**os.environ, "PYTHONPATH": str(tmp_path)})
    until(lambda: "libportaudio2" in service.health.detail)
    assert ends_quietly(process)
