"""The hard speech decision with which the conventional baselines end an utterance."""

import numpy as np
from numpy.typing import NDArray

from robot_tt.audiofile import to_pcm
from robot_tt.clock import FRAME_HOPS, SAMPLE_RATE

_STRICTEST = 3


class HardVad:
    def __init__(self, people: int) -> None:
        import webrtcvad

        self._detectors = [webrtcvad.Vad(_STRICTEST) for _ in range(people)]

    def voiced(self, frame: NDArray[np.float32]) -> bool:
        """Whether any microphone has speech in most of this frame, which is (people, 800)."""
        hops = to_pcm(frame).reshape(len(frame), FRAME_HOPS, -1)
        counts = [
            sum(detector.is_speech(hop.tobytes(), SAMPLE_RATE) for hop in own)
            for detector, own in zip(self._detectors, hops, strict=True)
        ]
        return max(counts) > FRAME_HOPS / 2
