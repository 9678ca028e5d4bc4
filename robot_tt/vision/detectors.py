"""Search a whole picture for faces. BlazeFace sees profiles and small faces; dlib's HOG sees near ones."""

import math
from functools import cache
from typing import Any, NamedTuple

import cv2
import dlib
import numpy as np
from cv2.typing import MatLike

from robot_tt.protocol import MAX_FACES
from robot_tt.shipped import MODELS
from robot_tt.timing.runtime import open_session
from robot_tt.vision.crops import Spot, brightened

# The longer side of what BlazeFace is shown. It finds faces of about 7 to 70 pixels there.
WIDE, NEAR = 192, 96
_MULTIPLE, _STRIDE = 32, 4
_LEAST_SCORE = 0.2
_HOG_SIDE = 256


class Find(NamedTuple):
    """At a `score` of 0.5 the detector would call it a face."""

    spot: Spot
    score: float


class Blaze:
    def __init__(self, graph: bytes) -> None:
        self._session = open_session(graph)

    def __call__(self, image: MatLike, side: int) -> list[Find]:
        small, scale = _reduced(image, side)
        below, beside = (-length % _MULTIPLE for length in small.shape[:2])
        padded = cv2.copyMakeBorder(brightened(small, small), 0, below, 0, beside, cv2.BORDER_CONSTANT)
        (boxes,), ((scores,),) = self._session.run(None, {"image": padded[None]})
        rows, columns = np.nonzero(scores > _LEAST_SCORE)
        weights = scores[rows, columns]
        across, down, size = boxes[:3, rows, columns]
        found = np.stack([(columns + 0.5) * _STRIDE + across, (rows + 0.5) * _STRIDE + down, size]) / scale
        finds: list[Find] = []
        # Each face sets off several neighbouring cells, whose mean is steadier than the best of them.
        while weights.any() and len(finds) < 2 * MAX_FACES:
            best = int(weights.argmax())
            same = np.hypot(*(found[:2] - found[:2, best, None])) <= 0.5 * abs(found[2, best])
            x, y, size = np.average(found, 1, weights * same).tolist()
            if size > 1:
                finds.append(Find(Spot(x, y, size), float(weights[best])))
            weights = weights * ~same
        return finds


def frontal(image: MatLike, side: int = _HOG_SIDE) -> list[Find]:
    """dlib's own detector, which finds faces from 60 pixels wide in a picture whose longer side is `side`."""
    small, scale = _reduced(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), side)
    boxes, margins, _ = _hog().run(small, 0)
    return [
        Find(
            Spot(box.center().x / scale, box.center().y / scale, box.width() / scale),
            1 / (1 + math.exp(1 - 2 * margin)),
        )
        for box, margin in zip(boxes, margins, strict=True)
    ]


@cache
def _hog() -> Any:
    """`dlib.get_frontal_face_detector()` as saved, since that call takes most of a second to unpack it."""
    detector = dlib.fhog_object_detector.__new__(dlib.fhog_object_detector)
    # As bytes, because on Windows dlib cannot open every path that Python can.
    detector.__setstate__(((MODELS / "faces/frontal.svm").read_bytes(),))
    return detector


def _reduced(image: MatLike, side: int) -> tuple[MatLike, float]:
    scale = side / max(image.shape[:2])
    size = [max(1, round(length * scale)) for length in image.shape[1::-1]]
    # Halving is much quicker than averaging over any other area, and as good.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size), scale
