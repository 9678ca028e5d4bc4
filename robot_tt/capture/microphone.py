"""One input device: its stream, and a thread that gets it back when it is lost."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from robot_tt.capture.portaudio import BackendName, PortAudio, Stream
from robot_tt.capture.relay import Relay, RelayError
from robot_tt.capture.source import OK, Condition, Part, Samples, Source, frame_end_s, now
from robot_tt.capture.track import Track
from robot_tt.devices import Device, find_again, twins
from robot_tt.errors import RobotTTError
from robot_tt.features.resample import Resampler

_WATCH_S = 0.2
_SEARCH_S = 0.6
_REOPEN_STALLED_S = 2.0
_AGAIN_S = 10.0


class Microphone(Source):
    """`openings` counts the streams that it has had. It is `doubted` while a `verify` is under way."""

    def __init__(
        self,
        portaudio: PortAudio,
        backend: BackendName,
        device: Device,
        channels: int,
        lock: threading.Condition,
    ) -> None:
        self.device = device
        self.openings = 0
        self._backend = backend
        self._channels = channels
        self._lock = lock
        self._spare_twins = twins(device, portaudio.devices())
        self._live_twins: list[Microphone] = []
        self._track = Track(now())
        self._stream: Stream | None = None
        self._relay: Relay | None = None
        self._verified_s = -math.inf
        self.doubted = False
        self._closed = False
        self._wake = threading.Event()
        # Until the first block, and while there is no stream.
        self._trouble: Condition | None = self._stalled()
        self._adopt(portaudio.open(device, channels))

    def watch(self, everyone: Sequence["Microphone"]) -> None:
        """Start to look after the stream, knowing which other devices are in use."""
        self._live_twins = [other for other in everyone if other.device in self._spare_twins]
        self._spare_twins = [twin for twin in self._spare_twins if all(twin != m.device for m in everyone)]
        threading.Thread(target=self._watch, name=f"capture {self.device.name}", daemon=True).start()

    def verify(self) -> None:
        """Its audio may be another microphone's: open it again by name, which only works if it is there."""
        if now() - self._verified_s >= _AGAIN_S:
            self._verified_s, self.doubted = now(), True
            self._wake.set()

    def due(self, frame: int, now_s: float) -> float:
        return self._track.due(frame, now_s) if self._stream else frame_end_s(frame)

    def take(self, frame: int) -> Part | None:
        part = self._track.take(frame)
        # What is left of a moved stream is someone else's voice.
        return None if self._trouble and self._trouble[0] == "duplicate" else part

    def peek(self, frame: int, now_s: float) -> Samples | None:
        return self._track.peek(frame) if self.condition(now_s) == OK else None

    def condition(self, now_s: float) -> Condition:
        return self._trouble or (self._stalled() if self._track.stalled(now_s) else OK)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._drop_stream()
            self._drop_relay()
        self._wake.set()

    def _stalled(self) -> Condition:
        return "stalled", f"{self.device.name!r} sends no audio: check its cable, or replug it"

    def _unplugged(self) -> Condition:
        return "unplugged", f"{self.device.name!r} is unplugged: plug it in, and it will rejoin"

    def _adopt(self, stream: Stream) -> None:
        resampler = Resampler(stream.rate, self._channels)

        def on_audio(data: bytes, overflowed: bool) -> None:
            arrived_s = now()
            samples = np.frombuffer(data, np.float32).reshape(-1, stream.channels)
            samples = resampler.push(samples[:, : self._channels])
            with self._lock:
                if self._stream is stream and (
                    self._track.add(samples, arrived_s, overflowed) or self._trouble
                ):
                    self._trouble = None
                    self._lock.notify_all()

        self._drop_stream()
        self._stream = stream
        self.openings += 1
        try:
            stream.start(on_audio)
        except RobotTTError:
            self._drop_stream()
            raise

    def _drop_stream(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _drop_relay(self) -> None:
        if self._relay:
            self._relay.close()
        self._relay = None

    def _lose(self, trouble: Condition) -> None:
        with self._lock:
            self._drop_stream()
            self._trouble = trouble

    def _identifiable(self) -> bool:
        """Whether a device of this model that turns up now can only be this one."""
        names = [twin.name for twin in (*self._spare_twins, *(other.device for other in self._live_twins))]
        with self._lock:
            return self.device.name not in names and all(t.condition(now()) == OK for t in self._live_twins)

    def _watch(self) -> None:
        retried_s = -math.inf
        while not self._closed:
            with self._lock:
                if self._stream and not self._stream.active():
                    self._lose(self._unplugged())
                # Some systems report an unplugged device only by going quiet.
                quiet = now() - self._track.heard_s > _REOPEN_STALLED_S and now() - retried_s > _AGAIN_S
                doubted = self.doubted

            if not self._identifiable():
                if not self._stream:
                    advice = "and cannot be told from another of the same model: plug it in and start again"
                    self._lose(("unplugged", f"{self.device.name!r} is unplugged, {advice}"))
            elif not self._stream or doubted or quiet:
                self._reopen(doubted)
                retried_s = now() if quiet else retried_s
            if doubted:
                self.doubted = False
            self._wake.wait(_WATCH_S if self._stream else _SEARCH_S)
            self._wake.clear()
        with self._lock:
            self._drop_relay()

    def _reopen(self, doubted: bool) -> None:
        """Any stream that there is goes on until the new one is ready."""
        with self._lock:
            if self._relay and self._relay.worn:
                self._drop_relay()
        try:
            relay = self._relay = self._relay or Relay(self._backend)
            in_use = [twin.device for twin in self._live_twins]
            device = find_again(self.device, relay.devices(), in_use, self._spare_twins)
            stream = relay.open(device, self._channels) if device and self._identifiable() else None
        except RelayError:
            with self._lock:
                self._drop_relay()
            return
        except RobotTTError:
            device = stream = None

        with self._lock:
            name = self.device.name
            if device and stream and not self._closed:
                self.device, self._relay = device, None
                self._adopt(stream)
            elif self._stream and doubted:
                advice = "and the system gave it another microphone's audio: plug it in, and it will rejoin"
                self._lose(("duplicate", f"{name!r} is unplugged, {advice}"))
            elif self._stream:
                self._lose(self._unplugged())
