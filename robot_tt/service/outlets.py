"""The PUB sockets. A subscriber that falls behind loses messages, and never holds up the service."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack

import numpy as np
import zmq
from numpy.typing import NDArray

from robot_tt import sockets
from robot_tt.clock import SAMPLE_RATE
from robot_tt.config import SocketSettings
from robot_tt.protocol import AnyEvent, AudioHeader, Telemetry, encode


class Outlets:
    """Not thread-safe: the service uses it under its lock. `cleanup` closes the sockets."""

    def __init__(
        self, settings: SocketSettings, cleanup: ExitStack, on_event: Callable[[AnyEvent], None]
    ) -> None:
        def bind(endpoint: str, purpose: str) -> zmq.Socket[bytes]:
            return cleanup.enter_context(sockets.bind(zmq.PUB, endpoint, purpose))

        self._events = bind(settings.publish, "events, with --publish")
        self._events.linger = 200  # so that the last events get out
        self._telemetry = bind(settings.telemetry, "telemetry, with `telemetry` under [sockets]")
        self._audio = bind(settings.audio, "audio, with --audio-out") if settings.audio else None
        self._on_event = on_event
        self.seq = 0
        self.publish_address = sockets.address(self._events)
        self.telemetry_address = sockets.address(self._telemetry)
        self.audio_address = sockets.address(self._audio) if self._audio else None

    def publish(self, event: AnyEvent) -> None:
        event.seq = self.seq
        self.seq += 1
        self._events.send_multipart([event.type.encode(), encode(event)])
        self._on_event(event)

    def telemetry(self, frame: Telemetry) -> None:
        self._telemetry.send_multipart([b"frame", encode(frame)])

    def audio(self, names: Sequence[str], pcm: NDArray[np.int16], missing: Collection[str], t: float) -> None:
        """`pcm` has a row for each person, and may have more."""
        if self._audio:
            for name, samples in zip(names, pcm, strict=False):
                header = AudioHeader(name, t, SAMPLE_RATE, name in missing)
                self._audio.send_multipart([name.encode(), encode(header), samples.tobytes()])
