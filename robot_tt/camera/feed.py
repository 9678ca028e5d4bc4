"""Drain a source on a thread of its own, so that only its newest picture is ever used."""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

import cv2
from cv2.typing import MatLike

from robot_tt.camera import sources
from robot_tt.camera.settings import CameraSettings
from robot_tt.protocol import PartHealth

_RETRY_S = 0.5


class Frame(NamedTuple):
    """`image` is BGR, and `at` the monotonic time at which it arrived."""

    image: MatLike
    at: float


class Feed:
    """`run` reads the source, and opens it again whenever it ends."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._state = threading.Condition()
        self._newest: Frame | None = None
        self._health = PartHealth("connecting", "opening the camera")
        self._lost = PartHealth("lost", sources.advice(settings))
        self._heard = time.monotonic()

    @property
    def health(self) -> PartHealth:
        """It goes by the time too, because a read can block for good."""
        return self._health if time.monotonic() - self._heard < sources.SILENCE_S else self._lost

    def take(self, timeout_s: float) -> Frame | None:
        """The newest frame, which is given only once."""
        with self._state:
            self._state.wait_for(lambda: self._newest is not None, timeout_s)
            frame, self._newest = self._newest, None
        return frame

    def run(self) -> None:
        while True:
            opened = time.monotonic()
            with suppress(cv2.error):
                for image in sources.pictures(self._settings):
                    with self._state:
                        self._heard, self._health = time.monotonic(), PartHealth("ok")
                        self._newest = Frame(image, self._heard)
                        self._state.notify()
            if self._heard <= opened:
                self._health = self._lost
            time.sleep(max(0.0, opened + _RETRY_S - time.monotonic()))
