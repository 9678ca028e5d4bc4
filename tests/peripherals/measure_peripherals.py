"""Time the buttons and the camera, each in its own process beside a stand-in service.

Run it with `PYTHONPATH=tests:tests/bridge`. It needs Linux, and `ffmpeg` with libx264.
"""

import os
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import numpy as np
from bridge_fakes import FakeService, until
from measure_bridge import cpu_seconds
from test_camera import number_of, picture

from robot_tt import protocol as p
from robot_tt.buttons.settings import ButtonSettings
from robot_tt.camera.settings import CameraSettings

SIZE, FPS, SEND_S, IDLE_S, PRESSES = (640, 480), 30, 5, 10, 15
ENCODERS = {
    "MJPEG over HTTP": "-c:v mjpeg -threads 1 -f mpjpeg -listen 1 "
    "-content_type multipart/x-mixed-replace;boundary=ffmpeg",
    "H.264 over UDP": "-c:v libx264 -pix_fmt yuv420p -preset ultrafast -tune zerolatency -g 15 -f h264",
}


@contextmanager
def running(module, settings):
    with (
        closing(FakeService()) as service,
        subprocess.Popen([sys.executable, "-m", module], stdin=subprocess.PIPE, bufsize=0) as part,
    ):
        part.stdin.write(p.encode([settings, service.publish, service.commands]) + b"\n")
        until(lambda: service.got(p.PartReport))
        time.sleep(1)
        yield service, part.pid


def idle(name, pid):
    before = cpu_seconds(pid)
    time.sleep(IDLE_S)
    print(f"{name}, idle: {(cpu_seconds(pid) - before) / IDLE_S:.1%} of a core")


def buttons():
    box, port = os.openpty()
    with running("robot_tt.buttons", ButtonSettings(os.ttyname(port))) as (service, pid):
        for token in (b"1\n", b"1"):
            rows = []
            for _ in range(PRESSES):
                at, t = time.monotonic(), service.now()
                os.write(box, token)
                time.sleep(0.8)
                got, speak = [entry for entry in service.log if isinstance(entry[1], p.Speak)][-1]
                rows.append((got - at, abs(speak.pressed - t)))
            delays, errors = 1000 * np.array(rows).T
            print(
                f"{token}: to the service {np.median(delays):.1f} ms, `pressed` within {errors.max():.1f} ms"
            )
        idle("box", pid)
    with running("robot_tt.buttons", ButtonSettings("loop://")) as (_, pid):
        idle("switch", pid)


def camera(name):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"{name.split()[-1].lower()}://127.0.0.1:{probe.getsockname()[1]}"
    url += "?localaddr=127.0.0.1" if url.startswith("udp") else "/"
    raw = f"-probesize 32 -f rawvideo -pix_fmt bgr24 -s {SIZE[0]}x{SIZE[1]} -r {FPS} -i -"
    command = f"ffmpeg -v quiet {raw} {ENCODERS[name]} -flush_packets 1 {url}".split()
    with running("robot_tt.camera", CameraSettings(url)) as (service, pid):
        for pause_s in (0.5, 1.7, 3):
            sent, before = [], cpu_seconds(pid)
            service.log.clear()
            with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as sender:
                for number in range(FPS * SEND_S):
                    sent.append(time.monotonic())
                    sender.stdin.write(picture(number, SIZE).tobytes())
                    time.sleep(max(0, sent[0] + len(sent) / FPS - time.monotonic()))
                frames = [entry for entry in service.log if isinstance(entry[1], p.VideoFrame)]
            late = [at - frame.age_s - sent[number_of(frame)] for at, frame in frames[10:]]
            print(
                f"{name}: first frame after {frames[0][0] - sent[0]:.1f} s, "
                f"stamped {1000 * np.median(late):.0f} ms late, "
                f"{(len(frames) - 1) / (frames[-1][0] - frames[0][0]):.1f} frames a second, "
                f"{(cpu_seconds(pid) - before) / SEND_S:.0%} of a core"
            )
            time.sleep(pause_s)


if __name__ == "__main__":
    for route in ENCODERS:
        camera(route)
    buttons()
