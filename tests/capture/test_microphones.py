"""Real PortAudio, on virtual devices."""

import argparse
import json
import subprocess
import sys
import time

import numpy as np
import pytest
from listening import Listener, noise
from rig import restart_portaudio
from running import until

from robot_tt.capture import Capture, portaudio
from robot_tt.cli import devices
from robot_tt.errors import RobotTTError

both_back_ends = pytest.mark.parametrize("backend", ["sounddevice", "pyaudio"])
TWO = {"A": "mic1_rec", "B": "mic2_rec"}


def hear(rig, listener: Listener, sounds: dict[str, np.ndarray]) -> None:
    listener.until_whole()
    players = [rig.play(sink, sound) for sink, sound in sounds.items()]
    listener.until(lambda: all(player.poll() is not None for player in players))
    listener.frames(3)


@both_back_ends
def test_each_person_gets_their_own_device_or_channel(rig, backend, capfd):
    one, two, pair = noise(0.5, 1), noise(0.5, 2), noise(0.5, 3, channels=2)
    with Capture({"A": "pair_rec:2", "B": "default", "C": "MIC2_R", "D": "pair_rec:1"}, backend) as capture:
        listener = Listener(capture)
        hear(rig, listener, {"mic1": one, "mic2": two, "pair": pair})
        listener.until_states("ok", "ok", "ok", "ok")
    for person, sound in enumerate([pair[:, 1], one, two, pair[:, 0]]):
        assert listener.share_heard(person, sound) > 0.7
    np.testing.assert_array_equal(listener.samples()[:, 0] != 0, listener.samples()[:, 3] != 0)
    assert capfd.readouterr() == ("", "")


def test_the_first_channel_alone_is_not_a_mix(rig):
    pair = noise(0.4, channels=2)
    with Capture({"A": "pair_rec:1"}) as capture:
        hear(rig, listener := Listener(capture), {"pair": pair})
    assert listener.share_heard(0, pair[:, 0]) > 0.7


@both_back_ends
def test_a_device_that_refuses_16_khz_is_resampled(rig, backend, monkeypatch):
    # Virtual devices take any rate, so the refusal is made here.
    library = {"sounddevice": portaudio._SoundDevice, "pyaudio": portaudio._PyAudio}[backend]
    real_open = library._open

    def picky_open(self, device, rate, *rest):
        if rate != device.rate:
            raise self._errors[0]("Invalid sample rate")
        return real_open(self, device, rate, *rest)

    monkeypatch.setattr(library, "_open", picky_open)
    tone = np.sin(np.arange(9_600) * 2 * np.pi * 1_000 / 16_000) / 4
    with Capture({"A": "mic1_rec"}, backend) as capture:
        assert capture._microphones[0]._stream.rate > 16_000
        hear(rig, listener := Listener(capture), {"mic1": tone})
    spectrum = np.abs(np.fft.rfft(listener.samples()[:, 0], 64_000))
    assert spectrum.argmax() / 4 == pytest.approx(1_000, abs=5)


@both_back_ends
def test_an_unplugged_mic_is_missing_and_rejoins_by_name_after_renumbering(rig, backend, capfd):
    with Capture(TWO, backend) as capture:
        listener = Listener(capture)
        rig.unplug("mic2")
        listener.until_states("ok", "unplugged")
        listener.until_missing("B")
        assert "plug it in" in capture.health()["B"].detail
        rig.list_devices({"mic2": "mic2", "mic3": "mic3", "mic1": "mic1"})
        rig.replug("mic2")
        hear(rig, listener, {"mic2": noise(0.4), "mic3": noise(0.4, 1)})
        assert capture.health()["B"].state == "ok"
        assert capture.health()["B"].lost_s > capture.health()["A"].lost_s
        assert capture._microphones[0].openings == 1
    assert listener.share_heard(1, noise(0.4)) > 0.7
    assert not listener.samples()[:, 0].any()
    assert capfd.readouterr().err == ""


def test_the_process_that_looks_for_a_mic_is_replaced_before_it_grows(rig, monkeypatch):
    monkeypatch.setattr("robot_tt.capture.relay._MOST_LISTINGS", 2)
    with Capture(TWO) as capture:
        listener, microphone = Listener(capture), capture._microphones[1]
        rig.unplug("mic2")
        listener.until(lambda: microphone._relay is not None)
        first = microphone._relay
        listener.until(lambda: first._child.returncode is not None)
        assert first.worn
        rig.replug("mic2")
        listener.until_states("ok", "ok")


@pytest.mark.parametrize(("backend", "frames"), [("sounddevice", 55), ("pyaudio", 4)])
def test_a_stalled_mic_is_missing_until_it_resumes(rig, backend, frames):
    with Capture(TWO, backend) as capture:
        listener = Listener(capture)
        rig.suspend("mic1")
        listener.until_states("stalled", "ok")
        listener.until_missing("A")
        assert all("A" in block.missing for block in listener.frames(frames))
        assert capture.health()["A"].state == "stalled"
        rig.suspend("mic1", False)
        hear(rig, listener, {"mic1": noise(0.4)})
    assert listener.share_heard(0, noise(0.4)) > 0.7


def test_a_reader_that_falls_too_far_behind_is_told_why_audio_is_lost(rig, monkeypatch):
    with Capture({"A": "mic1_rec"}) as capture:
        with monkeypatch.context() as patch:
            patch.setattr("robot_tt.capture.capture.now", lambda: time.perf_counter() - 6)
            capture.start()
        assert capture.read(5).missing == ("A",)
        until(lambda: "cannot keep up" in capture.health()["A"].detail)
        until(lambda: all(capture.read(5) for _ in range(20)) and capture.health()["A"].state == "ok")


def test_a_stalled_mic_that_has_left_the_list_is_unplugged_and_rejoins(rig):
    with Capture(TWO) as capture:
        listener = Listener(capture)
        rig.suspend("mic2")
        rig.list_devices({"mic1": "mic1"})
        listener.until_states("ok", "unplugged")
        rig.list_devices({"mic1": "mic1", "mic2": "mic3"})
        hear(rig, listener, {"mic3": noise(0.4)})
    assert listener.share_heard(1, noise(0.4)) > 0.7


def test_a_muted_mic_gives_zeros_that_are_not_missing(rig):
    rig.mute("mic1")
    with Capture(TWO) as capture:
        hear(rig, listener := Listener(capture), {"mic1": noise(0.4)})
        listener.until_states("ok", "ok")
    assert not listener.samples().any()


@pytest.mark.parametrize("rig", [True], indirect=True)
@pytest.mark.parametrize(("backend", "order"), [("sounddevice", "AB"), ("pyaudio", "BA")])
def test_a_stream_moved_to_another_mic_is_missing_until_its_own_is_back(rig, backend, order):
    with Capture({name: TWO[name] for name in order}, backend) as capture:
        listener = Listener(capture)
        rig.play("mic1", noise(40, 1))
        rig.unplug("mic2")
        listener.until(lambda: "another microphone's audio" in capture.health()["B"].detail)
        listener.until_missing("B")
        assert capture.health()["B"].state == "duplicate"
        assert not listener.blocks[-1].samples[:, order.index("B")].any()
        assert listener.blocks[-1].samples[:, order.index("A")].any()
        rig.replug("mic2")
        hear(rig, listener, {"mic2": noise(0.4)})
        listener.until_states("ok", "ok")
    assert listener.share_heard(order.index("B"), noise(0.4)) > 0.7


def test_an_interface_set_to_mono_is_reported(rig):
    with Capture({"A": "pair_rec", "B": "pair_rec"}) as capture:
        listener = Listener(capture)
        rig.play("pair", noise(20))
        listener.until_states("ok", "duplicate")
        assert "mono" in capture.health()["B"].detail
        assert "B" in listener.blocks[-1].missing


def test_twins_that_were_both_lost_are_not_guessed(rig):
    rig.list_devices({"lapel": "mic1"})
    with (rig.folder / "asound.conf").open("a") as conf:
        conf.writelines(f'pcm."Lapel ({n}- USB)" {{ type pulse; device "mic{n}.monitor" }}\n' for n in (2, 3))
    restart_portaudio()
    with Capture({"A": "(2- USB", "B": "(3- USB"}) as capture:
        listener = Listener(capture)
        rig.unplug("mic2")
        rig.unplug("mic3")
        listener.until(lambda: all("cannot be told" in each.detail for each in capture.health().values()))
        assert listener.frames(8)[-1].missing == ("A", "B")


@both_back_ends
def test_a_frozen_sound_server_stops_neither_frames_nor_exit(rig, backend):
    program = f"""
from robot_tt.capture import Capture
with Capture({TWO}, {backend!r}) as capture:
    capture.start()
    print("open", flush=True)
    while capture.read(10).missing != ("A", "B"):
        pass
    print(capture.health()["A"].state)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "open\n"
        with rig.frozen():
            assert process.wait(15) == 0
        assert process.stdout.read() == "stalled\n"


@both_back_ends
def test_a_device_that_cannot_be_used_gets_one_line(rig, backend, capfd):
    # Held open so that the list still has the device when it can no longer be opened.
    with portaudio.open_portaudio(backend):
        rig.unplug("mic2")
        for source, message in [
            ("mic2_rec", "cannot open the microphone 'mic2_rec' .*close any program"),
            ("mic4_rec", "nearest: 'mic._rec'"),
            ("mic1_rec:33", "channel 33 .* only 32"),
        ]:
            with pytest.raises(RobotTTError, match=message) as error, Capture({"A": source}, backend):
                pass
            assert "\n" not in str(error.value)
    assert capfd.readouterr().err == ""


def test_a_missing_library_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyaudio", None)
    with pytest.raises(RobotTTError, match=r"\.\[pyaudio\]"), Capture(TWO, "pyaudio"):
        pass
    program = """
import ctypes.util
ctypes.util.find_library = lambda name: None
from robot_tt.capture import Capture
Capture({"A": "default"}).__enter__()
"""
    if sys.platform == "linux":
        said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
        assert "apt install libportaudio2" in said.splitlines()[-1]


@both_back_ends
def test_the_devices_command_lists_what_to_pass(rig, backend, capfd):
    devices.configure(parser := argparse.ArgumentParser())
    assert devices.run(parser.parse_args(["--json", "--backend", backend])) == 0
    out, err = capfd.readouterr()
    inputs = [row for row in map(json.loads, out.splitlines()) if row["direction"] == "input"]
    assert {"mic1_rec", "pair_rec"} <= {row["source"] for row in inputs}
    assert [row["source"] for row in inputs if row["default"]] == ["default"]
    assert err == ""
    assert devices.run(parser.parse_args(["--backend", backend])) == 0
    assert '"mic1_rec"' in capfd.readouterr().out
