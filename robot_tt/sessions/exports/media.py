"""Copies of a session's sound and video that other programs can open."""

import bisect
import contextlib
import math
import shutil
import statistics
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from robot_tt.errors import InputError
from robot_tt.sessions import format
from robot_tt.sessions.exports.subject import Files, Subject
from robot_tt.sessions.session import Session

_MAX_RATE = 30
# Longer than this without a picture is shown as black: a frozen face would be taken for a still one.
_HOLD_S = 1.0


def media_files(subjects: Sequence[Subject]) -> Files:
    for subject in subjects:
        for sound in subject.sounds:
            if sound.copy:
                yield sound.copy, partial(_write_wav, sound.source, subject.session.samples)
        if subject.video:
            yield subject.video, partial(_write_mp4, subject.session)


def _write_wav(source: Path, samples: int, path: Path) -> None:
    """Exactly `samples` long: what the source lacks is silence."""
    with path.open("wb") as copy:
        copy.write(format.wav_header(2 * samples))
        with contextlib.suppress(FileNotFoundError), source.open("rb") as file:
            file.seek(format.WAV_HEADER_BYTES)
            shutil.copyfileobj(file, copy, 1 << 20)
        copy.truncate(min(copy.tell() // 2 * 2, format.WAV_HEADER_BYTES + 2 * samples))  # half a sample
        copy.truncate(format.WAV_HEADER_BYTES + 2 * samples)


def _write_mp4(session: Session, path: Path) -> None:
    """At the camera's usual rate. Each frame shows the last picture taken before the frame's middle."""
    import cv2

    pictures = sorted(session.pictures, key=lambda picture: picture.t)
    times = [picture.t for picture in pictures]
    steps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
    rate = min(max(round(1 / statistics.median(steps)), 1), _MAX_RATE) if steps else 1

    def decoded(index: int) -> cv2.typing.MatLike | None:
        jpeg = session.jpeg(pictures[index])
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None

    first = next((image for image in map(decoded, range(len(pictures))) if image is not None), None)
    if first is None:
        raise InputError(f"{session.path / format.VIDEO} holds no readable picture: export without --media")
    height, width = (side + side % 2 for side in first.shape[:2])  # the codec needs even sides
    black = np.zeros((height, width, 3), np.uint8)
    frames = max(1, math.ceil(session.duration * rate))
    # OpenCV's wheels have no H.264 encoder.
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, (width, height))
    try:
        shown, image = -1, None
        for frame in range(frames if writer.isOpened() else 0):
            middle = (frame + 0.5) / rate
            index = bisect.bisect_right(times, middle) - 1
            if index < 0 or middle - times[index] > _HOLD_S:
                shown, image = -1, None
            elif index != shown:
                shown, image = index, decoded(index)
                if image is not None and image.shape != black.shape:
                    image = cv2.resize(image, (width, height))
            if writer.write(black if image is None else image) is False:  # OpenCV 4 gives None
                break
    finally:
        writer.release()
    reader = cv2.VideoCapture(str(path))  # the writer raises nothing, even on a full disk
    stored = reader.get(cv2.CAP_PROP_FRAME_COUNT)
    reader.release()
    if stored != frames:
        raise OSError(f"{path.name} could not be written whole")
