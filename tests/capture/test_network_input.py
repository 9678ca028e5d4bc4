import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
import zmq
from listening import Listener, free_endpoint, noise

from robot_tt import sockets
from robot_tt.capture import Capture, pcm
from robot_tt.errors import InputError, RobotTTError
from robot_tt.features.resample import Resampler


@pytest.fixture
def endpoint():
    return free_endpoint()


@pytest.fixture
def sender(endpoint):
    with sockets.connect(zmq.Context.instance().socket(zmq.PUSH), endpoint) as socket:
        socket.sndtimeo = 5_000
        yield socket


def header(**fields) -> bytes:
    return json.dumps(fields).encode()


def int16(samples: np.ndarray) -> bytes:
    return (samples * 32768).astype("<i2").tobytes()


def received(listener: Listener) -> np.ndarray:
    return np.concatenate([block.samples for block in listener.blocks if not block.missing])


def test_a_lone_sender_is_heard_exactly_and_its_end_is_loss(endpoint, sender):
    sound = noise(0.52, rate=44_100, channels=2)
    with Capture({"A": f"{endpoint}:2", "B": f"{endpoint}:1"}) as capture:
        listener = Listener(capture)
        assert listener.frames(2)[-1].missing == ("A", "B")
        assert "start the sender" in capture.health()["A"].detail
        for piece in np.split(sound, [1, 500, 500, 9_000]):
            sender.send_multipart([header(sample_rate=44_100, channels=2, format="float32"), piece.tobytes()])
        listener.until_whole()
        listener.until_missing("A", "B")
        assert capture.health()["B"].state == "stalled"
    expected = Resampler(44_100, 2).push(sound)[:, ::-1]
    np.testing.assert_array_equal(received(listener), np.pad(expected, ((0, 8800 - len(expected)), (0, 0))))


@pytest.mark.parametrize("alone", [True, False])
def test_an_unpaced_sender_is_played_in_real_time(endpoint, sender, tmp_path, alone):
    soundfile.write(tmp_path / "other.wav", noise(0.1), 16_000)
    sound = noise(60)
    with Capture({"A": endpoint} | ({} if alone else {"B": f"{tmp_path}/other.wav"})) as capture:
        began = time.monotonic()
        listener = Listener(capture)
        for piece in np.split(sound, 600):
            sender.send(int16(piece))
        listener.until_whole()
        assert not any(block.missing for block in listener.frames(16))
        assert time.monotonic() - began > 0.75
    assert listener.share_heard(0, sound[3200:12_000]) > 0.95


def test_a_sender_that_does_not_stop_is_made_to_wait(endpoint, sender):
    sender.sndtimeo = 500
    with Capture({"A": endpoint}), pytest.raises(zmq.Again):
        for _ in range(1_600):
            sender.send(bytes(64_000), copy=False)


def test_a_bad_message_is_reported_and_the_next_is_heard(endpoint, sender):
    with Capture({"A": endpoint}) as capture:
        listener = Listener(capture)
        sender.send(b"odd")
        listener.until(lambda: "3 bytes" in capture.health()["A"].detail)
        sender.send(int16(noise(0.05)))
        listener.until_whole()
    np.testing.assert_array_equal(received(listener), noise(0.05))


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        ([b"", b"", b""], "3 parts"),
        ([b"\xff{", b""], "header is wrong"),
        ([b'{"\xff": 1}', b""], "header is wrong"),
        ([header(rate=16_000), b""], "unknown field `rate`"),
        ([header(sample_rate=16), b""], "sample_rate"),
        ([header(channels=1), b""], "has only 1"),
        ([header(format="float32"), bytes(12)], "multiple of 8"),
        ([header(format="float32"), np.float32([0, np.nan]).tobytes()], "NaN"),
        ([header(format="float32"), np.float32([0, -9_000]).tobytes()], "reach 9000"),
    ],
)
def test_what_is_wrong_with_a_message_is_named(message, complaint):
    with pytest.raises(InputError, match=complaint):
        pcm.decode(message, needed=2)


def test_a_busy_port_is_refused_and_what_was_opened_is_closed(endpoint):
    other = free_endpoint()
    with Capture({"A": endpoint}):
        with pytest.raises(RobotTTError, match="already in use"), Capture({"A": other, "B": endpoint}):
            pass
        time.sleep(0.1)
        with Capture({"A": other}) as again:
            assert again.health()["A"].state == "stalled"


def test_the_example_sends_a_file(endpoint, tmp_path):
    soundfile.write(tmp_path / "talk.wav", noise(0.3), 16_000)
    example = Path(__file__).parents[2] / "examples" / "send_pcm.py"
    with Capture({"A": endpoint}) as capture:
        listener = Listener(capture)
        with subprocess.Popen([sys.executable, example, tmp_path / "talk.wav", endpoint]) as process:
            listener.until_whole()
            listener.frames(7)
            process.kill()
    np.testing.assert_array_equal(received(listener), np.pad(noise(0.3), ((0, 1600), (0, 0))))
