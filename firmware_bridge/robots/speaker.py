"""This computer's loudspeaker as the robot, through PortAudio."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from firmware_bridge.robots.base import Robot, RobotError
from firmware_bridge.speech.clip import RATE, Clip
from robot_tt import devices
from robot_tt.chatter import no_chatter
from robot_tt.protocol import RobotHealth

# Each try restarts PortAudio, which leaks memory, so after the first minute they come seldom.
_RETRY_S, _QUICK_TRIES, _LATER_RETRY_S = 1.5, 40, 10.0
_LATENCY_S = 0.06
_STALL_S = 1.5
_TICK_S = 0.01
_STALLED = "the loudspeaker stopped taking sound: check that it is plugged in"


class Speaker(Robot):
    """The device is open only during a line, so an idle bridge costs nothing."""

    def __init__(self, name: str | None) -> None:
        super().__init__()
        self._name = name
        self._portaudio = threading.Lock()
        self._device: int | None = None
        self._rate = RATE
        self._failures = 0

    def play(self, clip: Clip, audible: Callable[[], None], stop: threading.Event) -> None:
        try:
            self._play(clip, audible, stop)
        except RobotError as error:
            self._lose(str(error))
            raise

    def _lose(self, detail: str) -> None:
        self._report(RobotHealth("lost", detail), can_speak=False)
        self._wake.set()

    def _play(self, clip: Clip, audible: Callable[[], None], stop: threading.Event) -> None:
        feed = _Feed(clip if self._rate == RATE else soxr.resample(clip, RATE, self._rate))
        announced = False
        with self._library() as sounddevice, self._stream(sounddevice, feed) as stream:
            latency_s = stream.latency
            while not stop.wait(_TICK_S):
                now = time.monotonic()
                if now - feed.called_at > _STALL_S:
                    self._lose(_STALLED)  # at once, because closing a frozen device can block
                    raise RobotError(_STALLED)
                if not announced and feed.audible_by(now, latency_s):
                    announced = True
                    audible()
                # Counted in samples: closing a stream drops what the device has not yet played.
                if announced and feed.past_end >= 2 * latency_s * self._rate:
                    return

    def _tend(self) -> float | None:
        if self.can_speak:
            return None
        try:
            with self._library() as sounddevice:
                # PortAudio lists devices only as it starts, and sounddevice has no public way to restart it.
                with contextlib.suppress(sounddevice.PortAudioError):  # its last start may have failed
                    sounddevice._terminate()
                sounddevice._initialize()
                self._choose(sounddevice)
                with self._stream(sounddevice, _Feed(np.zeros(0, np.int16))):
                    pass
        except RobotError as error:
            self._report(RobotHealth("fault", str(error)), can_speak=False)
            self._failures += 1
            return _RETRY_S if self._failures <= _QUICK_TRIES else _LATER_RETRY_S
        self._failures = 0
        self._report(RobotHealth("ready"), can_speak=True)
        return None

    def _choose(self, sounddevice: Any) -> None:
        outputs = devices.listed_by(sounddevice, "output")
        if not outputs or (self._name is None and sounddevice.default.device[1] < 0):
            raise RobotError("this computer has no loudspeaker: plug one in, or use `--robot sim`")
        self._device = None if self._name is None else _find(self._name, outputs)
        try:
            sounddevice.check_output_settings(self._device, channels=1, dtype="int16", samplerate=RATE)
            self._rate = RATE
        except sounddevice.PortAudioError:
            self._rate = round(sounddevice.query_devices(self._device, "output")["default_samplerate"])

    @contextlib.contextmanager
    def _library(self) -> Iterator[Any]:
        with self._portaudio, no_chatter():
            try:
                import sounddevice
            except OSError as error:
                raise RobotError(
                    "the loudspeaker needs PortAudio: install it (`sudo apt install libportaudio2`)"
                ) from error
            except Exception as error:  # its own error class is out of reach when the import fails
                raise RobotError(f"PortAudio did not start ({error}): check the sound system") from error
            try:
                yield sounddevice
            except sounddevice.PortAudioError as error:
                raise RobotError(
                    f"cannot open the loudspeaker ({error.args[0]}): "
                    "plug it in, or close the program that has it"
                ) from error

    @contextlib.contextmanager
    def _stream(self, sounddevice: Any, feed: "_Feed") -> Iterator[Any]:
        stream = sounddevice.OutputStream(
            self._rate, device=self._device, channels=1, dtype="int16", latency=_LATENCY_S, callback=feed
        )
        with contextlib.closing(stream):  # `close` drops queued sound, where `stop` would play it out
            stream.start()
            feed.called_at = time.monotonic()
            yield stream


class _Feed:
    """PortAudio's callback: the clip, and then silence."""

    def __init__(self, samples: Clip) -> None:
        self._samples = samples
        self.past_end = -len(samples)
        self._began_at: float | None = None
        self._ahead_s: float | None = None
        self.called_at = 0.0

    def audible_by(self, now: float, latency_s: float) -> bool:
        ahead_s = latency_s if self._ahead_s is None else self._ahead_s
        return self._began_at is not None and now >= self._began_at + ahead_s

    def __call__(self, out: NDArray[np.int16], frames: int, times: Any, _status: object) -> None:
        self.called_at = time.monotonic()
        if self._began_at is None:
            ahead_s = times.outputBufferDacTime - times.currentTime
            if times.outputBufferDacTime and 0 <= ahead_s < 1:  # some host APIs give no times
                self._ahead_s = ahead_s
            self._began_at = self.called_at
        part = self._samples[len(self._samples) + self.past_end :][:frames]
        out[: len(part), 0] = part
        out[len(part) :] = 0
        self.past_end += frames


def _find(name: str, outputs: list[devices.Device]) -> int:
    """Under the first host API that has it."""
    found = devices.matching(name, outputs)
    found = [device for device in found if device.host_api == found[0].host_api]
    if len(found) != 1:
        problem = "several loudspeakers match" if found else "no loudspeaker is called"
        raise RobotError(f"{problem} {name!r}: choose one of {devices.listed(found or outputs, outputs)}")
    return found[0].index
