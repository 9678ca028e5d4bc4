"""The camera's process, on a video file and on loopback streams."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise

import cv2
import numpy as np
import pytest
from bridge.bridge_fakes import until

from robot_tt import protocol as p
from robot_tt.camera.settings import CameraSettings, check
from robot_tt.camera.sources import pictures
from robot_tt.errors import InputError

BITS = 12


def picture(number, size=(192, 96)):
    """Its number is written in black and white bars."""
    bars = np.array([[255 * (number >> bit & 1) for bit in range(BITS)]], np.uint8)
    return cv2.cvtColor(cv2.resize(bars, size, interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)


def decoded(frame):
    return cv2.imdecode(np.frombuffer(frame.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)


def number_of(frame):
    bars = cv2.resize(decoded(frame), (BITS, 1), interpolation=cv2.INTER_AREA)[0]
    return sum(1 << bit for bit in range(BITS) if bars[bit] > 127)


def numbers(service):
    return [number_of(frame) for frame in service.got(p.VideoFrame)]


def video(path, codec, frames, size):
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter_fourcc(*codec), 25, size)
    for number in range(frames):
        writer.write(picture(number, size))
    writer.release()
    return path


class Mjpeg(ThreadingHTTPServer):
    """Numbered pictures, 50 a second, unless it is `frozen` or not `serving`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Stream)
        self.numbers, self.frozen, self.serving = count(), False, True
        self.url = f"http://lab:hunter2@127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.serving = False
        self.shutdown()
        self.server_close()


class Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.server.serving else 503)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            while self.server.serving:
                if not self.server.frozen:
                    jpeg = cv2.imencode(".jpg", picture(next(self.server.numbers)))[1].tobytes()
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                    self.wfile.write(head + jpeg + b"\r\n")
                time.sleep(0.02)

    def log_message(self, *_):
        pass


def test_a_stream_that_starts_late_freezes_and_returns(service, child):
    with closing(Mjpeg()) as camera:
        camera.serving = False
        child("robot_tt.camera", CameraSettings(camera.url, fps=10))
        until(lambda: service.part.state == "lost")
        began, camera.serving = time.monotonic(), True
        until(lambda: service.part.state == "ok" and len(service.got(p.VideoFrame)) >= 6)
        assert len(service.got(p.VideoFrame)) <= 1 + 10 * (time.monotonic() - began)
        assert numbers(service)[-1] >= len(numbers(service))  # pictures were dropped, not queued

        camera.frozen = True
        until(lambda: service.part.state == "lost" and "start its sender" in service.part.detail)
        last, camera.frozen = numbers(service)[-1], False
        until(lambda: service.part.state == "ok" and numbers(service)[-1] > last)
    assert all(earlier < later for earlier, later in pairwise(numbers(service)))
    assert b"hunter2" not in p.encode(service.got(p.PartReport))
    assert not service.subscribed, "events that it never reads would pile up"


def test_it_ends_with_its_parent_while_a_source_keeps_it_waiting(service):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        settings = CameraSettings(f"http://127.0.0.1:{mute.getsockname()[1]}/")
        command = [sys.executable, "-m", "robot_tt.camera"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(p.encode([settings, service.publish, service.commands]) + b"\n")
            with mute.accept()[0]:
                assert (process.communicate(timeout=20)[1], process.returncode) == (b"", 0)


def test_a_file_is_scaled_paced_and_looped(service, child, tmp_path):
    path = video(tmp_path / "映画 1.avi", "MJPG", 20, (960, 540))
    child("robot_tt.camera", CameraSettings(str(path), fps=30))
    until(lambda: any(later < earlier for earlier, later in pairwise(numbers(service))))
    times = [at for at, command in service.log if isinstance(command, p.VideoFrame)]
    assert times[-1] - times[0] > 0.4  # it lasts 0.8 s, and decodes in far less
    assert decoded(service.got(p.VideoFrame)[0]).shape == (360, 640)
    assert "lost" not in {report.health.state for report in service.got(p.PartReport)}


def test_udp(service, child, tmp_path):
    stream = video(tmp_path / "a.ts", "mp4v", 50, (192, 96)).read_bytes()
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    child("robot_tt.camera", CameraSettings(f"udp://127.0.0.1:{address[1]}?localaddr=127.0.0.1"))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        starts = count(0, 188)

        def arrived():
            sender.sendto(stream[next(starts) % len(stream) :][:188], address)
            return len(set(numbers(service)) & set(range(50))) >= 3  # those before a key frame are grey

        until(arrived)
    assert decoded(service.got(p.VideoFrame)[-1]).shape == (96, 192)


def test_damaged_pictures_are_passed_over(tmp_path):
    data = video(tmp_path / "a.avi", "MJPG", 5, (192, 96)).read_bytes()
    start = data.index(b"\xff\xd8", data.index(b"\xff\xd9"))
    end = data.index(b"\xff\xd9", start)
    (tmp_path / "a.avi").write_bytes(data[:start] + bytes(end - start) + data[end:])
    assert len(list(pictures(CameraSettings(str(tmp_path / "a.avi"))))) == 4


def test_a_file_that_is_no_video_is_reported(service, child, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    child("robot_tt.camera", CameraSettings(str(tmp_path / "notes.mp4")))
    until(lambda: service.part.state == "lost" and "cannot play notes.mp4" in service.part.detail)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("absent.mp4", "'absent.mp4' is not a video file"),
        ("lab:hunter2@camera/video", "is not a video file"),
        (-1, "numbered from 0"),
        ("ftp://lab:hunter2@camera/", "ftp://, which is not supported"),
        ("lab:hunter2@http://camera/", "is not supported"),
        ("http://lab:hunter2/@camera/", "bad host or port"),
        ("udp://camera", "not complete"),
    ],
)
def test_a_bad_source_is_refused_without_its_password(source, advice):
    with pytest.raises(InputError, match=advice) as error:
        check(CameraSettings(source))
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("source", "device"), [("1", 1), (0, 0), ("/dev/video9",) * 2, ("udp://:5000", None)]
)
def test_a_camera_may_be_off_when_it_is_checked(source, device):
    check(CameraSettings(source))
    assert CameraSettings(source).device == device
