"""PCM sent over ZeroMQ in place of a microphone.

A sender that runs ahead of real time is not read from, so ZeroMQ makes it wait.
"""

import math
import threading
from abc import abstractmethod
from collections import deque

import numpy as np
import zmq

from robot_tt import sockets
from robot_tt.capture import pcm
from robot_tt.capture.source import Condition, Part, Samples, Source, frame_end_s, now, pad_to_frame
from robot_tt.capture.track import Track
from robot_tt.clock import FRAME_RATE, FRAME_S, FRAME_SAMPLES, SAMPLE_RATE
from robot_tt.errors import InputError
from robot_tt.features.resample import Resampler

_LONGEST_BLOCK_S = 0.25
_QUEUED_MESSAGES = 8
_COMPLAINT_S = 5.0
_NEW_STREAM_S = 1.0
_LONE_PATIENCE_S = 0.5
_LONE_QUEUED_FRAMES = 2 * FRAME_RATE
_CATCH_UP = 0.05


class NetworkSource(Source):
    """A PULL socket and the thread that reads it."""

    def __init__(self, endpoint: str, channels: int, lock: threading.Condition) -> None:
        self._socket = sockets.bind(zmq.PULL, endpoint, "the audio", _QUEUED_MESSAGES)
        self._socket.rcvtimeo = 100
        self._endpoint = sockets.address(self._socket)
        self._channels = channels
        self._lock = lock
        self._closed = threading.Event()
        self._complaint, self._complained_s = "", -math.inf
        self._thread = threading.Thread(target=self._receive, name=f"capture {endpoint}", daemon=True)
        self._thread.start()

    def condition(self, now_s: float) -> Condition:
        complaint = self._complaint if now_s - self._complained_s < _COMPLAINT_S else ""
        if self._stalled(now_s):
            advice = f"no audio is arriving at {self._endpoint}: start the sender, and send pauses too"
            return "stalled", complaint or advice
        return "ok", complaint

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._lock.notify_all()
        self._thread.join()

    @abstractmethod
    def _stalled(self, now_s: float) -> bool: ...

    @abstractmethod
    def _deliver(self, samples: Samples) -> None:
        """Store 16 kHz samples, first waiting if it is too soon for them."""

    def _receive(self) -> None:
        form, resampler = (SAMPLE_RATE, 1), Resampler(SAMPLE_RATE, 1)
        with self._socket:
            while not self._closed.is_set():
                try:
                    message = self._socket.recv_multipart()
                    rate, samples = pcm.decode(message, self._channels)
                except zmq.Again:
                    continue
                except InputError as error:
                    self._complaint = f"a message to {self._endpoint} was ignored: {error}"
                    self._complained_s = now()
                    continue
                if form != (rate, samples.shape[1]):
                    form = (rate, samples.shape[1])
                    resampler = Resampler(*form)
                scale = np.float32(1 / 32768 if samples.dtype.kind == "i" else 1)
                step = rate if len(samples) <= rate * _LONGEST_BLOCK_S else rate // FRAME_RATE
                for start in range(0, len(samples), step):
                    if self._closed.is_set():
                        break
                    block = resampler.push((samples[start : start + step] * scale).astype(np.float32))
                    self._deliver(block[:, : self._channels])


class AlignedSender(NetworkSource):
    """A sender among other inputs, which is kept in step with them as a device is."""

    def __init__(self, endpoint: str, channels: int, lock: threading.Condition) -> None:
        self._track = Track(now() - _NEW_STREAM_S)
        super().__init__(endpoint, channels, lock)

    def due(self, frame: int, now_s: float) -> float:
        return self._track.due(frame, now_s)

    def take(self, frame: int) -> Part | None:
        return self._track.take(frame)

    def peek(self, frame: int, now_s: float) -> Samples | None:
        return self._track.peek(frame)

    def _stalled(self, now_s: float) -> bool:
        return self._track.stalled(now_s)

    def _deliver(self, samples: Samples) -> None:
        with self._lock:
            if now() - self._track.heard_s >= _NEW_STREAM_S:
                self._track.restart(len(samples), now())
            on_time_s = self._track.on_time_s(len(samples))
        self._closed.wait(max(0, on_time_s - now()))
        with self._lock:
            if self._track.add(samples, now()):
                self._lock.notify_all()


class LoneSender(NetworkSource):
    """The only input. With nothing to stay in step with, every sample is kept, from a frame's start."""

    def __init__(self, endpoint: str, channels: int, lock: threading.Condition) -> None:
        self._frames: deque[Part] = deque()
        self._rest = np.zeros((0, channels), np.float32)
        self._patient_until_s = -math.inf
        self._lead_s = 0.0
        self._lags_s: deque[float] = deque(maxlen=FRAME_RATE)
        super().__init__(endpoint, channels, lock)

    def due(self, frame: int, now_s: float) -> float:
        paced_s = frame_end_s(frame) - self._lead_s
        return paced_s if self._frames else max(paced_s, self._patient_until_s)

    def peek(self, frame: int, now_s: float) -> Samples | None:
        return None if self._frames else self._rest

    def ended_s(self, frame: int) -> float:
        """Its frames keep to no time line, so the promptest of the last second sets one."""
        return frame_end_s(frame) + min(self._lags_s)

    def take(self, frame: int) -> Part | None:
        self._lags_s.append(now() - frame_end_s(frame))
        if not self._frames:
            rest, self._rest = self._rest, self._rest[:0]
            return Part(pad_to_frame(rest), now()) if len(rest) else None
        part = self._frames.popleft()
        # Going a little faster than real time works off a backlog, or follows a sender whose clock is fast.
        waited_s = frame_end_s(frame) - self._lead_s - part.arrived_s
        self._lead_s += min(max(waited_s, 0), _CATCH_UP * FRAME_S)
        self._lock.notify_all()
        return part

    def _stalled(self, now_s: float) -> bool:
        return not self._frames and now_s >= self._patient_until_s

    def _deliver(self, samples: Samples) -> None:
        with self._lock:
            self._lock.wait_for(lambda: len(self._frames) < _LONE_QUEUED_FRAMES or self._closed.is_set())
            arrived_s = now()
            self._patient_until_s = arrived_s + len(samples) / SAMPLE_RATE + _LONE_PATIENCE_S
            self._rest = np.concatenate([self._rest, samples])
            while len(self._rest) >= FRAME_SAMPLES:
                self._frames.append(Part(self._rest[:FRAME_SAMPLES], arrived_s))
                self._rest = self._rest[FRAME_SAMPLES:]
                self._lock.notify_all()
