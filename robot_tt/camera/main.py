"""Send the service the camera's frames and its health."""

import threading
import time
from contextlib import suppress

import cv2

from robot_tt.camera.feed import Feed, Frame
from robot_tt.camera.settings import CameraSettings, check
from robot_tt.camera.sources import MAX_WIDTH, SILENCE_S
from robot_tt.errors import InputError, RobotTTError
from robot_tt.part import Link
from robot_tt.protocol import VideoFrame

_JPEG_QUALITY = 80
_WAKE_S = 0.25


def serve(settings: CameraSettings, link: Link, stop: threading.Event) -> None:
    check(settings)
    if settings.source is None:
        raise InputError("the camera has no source: set `source` under [camera]")
    cv2.setNumThreads(1)  # the pictures are small, and the other cores are the live loop's
    feed = Feed(settings)
    reader = threading.Thread(target=feed.run, daemon=True)
    reader.start()
    due = 0.0
    while not stop.is_set():
        if not reader.is_alive():
            raise SystemExit(2)  # with this code the service starts the camera again
        wait_s = min(_WAKE_S, link.report(feed.health))
        if (early_s := due - time.monotonic()) > 0:
            stop.wait(min(wait_s, early_s))
        elif frame := feed.take(wait_s):
            due = time.monotonic() + 1 / settings.fps
            _use(frame, link)


def _use(frame: Frame, link: Link) -> None:
    """All that is done with a picture. While it takes its time, newer pictures replace one another."""
    image = frame.image
    height, width = image.shape[:2]
    if width > MAX_WIDTH:
        size = (MAX_WIDTH, max(1, round(height * MAX_WIDTH / width)))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    encoded, jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
    age_s = time.monotonic() - frame.at
    if encoded and age_s < SILENCE_S:
        with suppress(RobotTTError):  # the next picture is worth more than another try
            link.send(VideoFrame(jpeg.tobytes(), age_s))
