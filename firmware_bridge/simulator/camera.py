"""The simulated head's camera, as MJPEG over HTTP. The bridge never imports this, and so never loads cv2."""

import contextlib
import math
import threading
import time
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal, Self

import cv2
import numpy as np

from firmware_bridge.simulator.room import HEIGHT, WIDTH, Figure, Room
from firmware_bridge.simulator.server import Simulator, listening
from robot_tt.errors import InputError

_HOST = "127.0.0.1"
_GRAIN = 5  # levels of noise; without any, a still room would look like a frozen camera
_COVERED_LEVEL = 8


class Camera:
    """It serves from when it is made until `close`, and draws only while it is watched.

    `people`, their fields, `delay_s` and `fault` may be changed at any time.
    """

    def __init__(
        self,
        robot: Simulator,
        people: dict[str, Figure],
        port: int = 0,
        *,
        delay_s: float = 0.2,
        field_of_view: float = 48.0,
        fps: float = 15.0,
    ) -> None:
        _check("the camera's delay", delay_s, 0, 2, "s")
        _check("the field of view", field_of_view, 10, 120, "degrees")
        _check("the frame rate", fps, 1, 30, "a second")
        for name, person in people.items():
            _check(f"the bearing of {name}", person.bearing, -180, 180, "degrees")
            _check(f"the elevation of {name}", person.elevation, -60, 60, "degrees")
            _check(f"the distance of {name}", person.distance_m, 0.3, 5, "m")
        self.people = people
        self.delay_s = delay_s
        self.fault: Literal["frozen", "covered"] | None = None
        self._robot = robot
        self._room = Room(field_of_view)
        self._period_s = 1 / fps
        self._rng = np.random.default_rng(0)
        self._grain = self._rng.integers(0, _GRAIN, (2 * HEIGHT, WIDTH, 1), np.uint8).repeat(3, axis=2)
        self._jpeg = b""
        self._closed = threading.Event()
        stream = self._stream

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True
            timeout = 5

            def do_GET(self) -> None:
                with contextlib.suppress(OSError):  # the viewer has gone
                    stream(self)

            def log_message(self, format: str, *args: object) -> None:
                pass

        with listening(_HOST, port):
            self._server = ThreadingHTTPServer((_HOST, port), Handler)
        self.url = f"http://{_HOST}:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Unplug it."""
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _take(self, now: float) -> bytes:
        if self.fault != "frozen" or not self._jpeg:
            if self.fault == "covered":
                image = np.full((HEIGHT, WIDTH, 3), _COVERED_LEVEL, np.uint8)
            else:
                image = np.asarray(self._room.draw(self.people, *self._robot.body.facing(now), now))
            grain = self._grain[self._rng.integers(HEIGHT) :][:HEIGHT]
            _, jpeg = cv2.imencode(".jpg", cv2.add(image, grain), (cv2.IMWRITE_JPEG_QUALITY, 85))
            self._jpeg = jpeg.tobytes()
        return self._jpeg

    def _stream(self, viewer: BaseHTTPRequestHandler) -> None:
        viewer.send_response(200)
        viewer.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        viewer.end_headers()
        in_transit: deque[tuple[float, bytes]] = deque()
        shutter = wake = time.monotonic()
        while not self._closed.wait(wake - time.monotonic()):
            if (now := time.monotonic()) >= shutter:
                in_transit.append((now + self.delay_s, self._take(now)))
                shutter = max(shutter + self._period_s, now)
            while in_transit and in_transit[0][0] <= time.monotonic():
                jpeg = in_transit.popleft()[1]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                viewer.wfile.write(head.encode() + jpeg + b"\r\n")
            wake = min(shutter, in_transit[0][0] if in_transit else math.inf)


def _check(what: str, value: float, low: float, high: float, unit: str) -> None:
    if not low <= value <= high:
        raise InputError(f"{what} is {value:g}: choose from {low:g} to {high:g} {unit}")
