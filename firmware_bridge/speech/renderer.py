"""Have sound ready before it is asked for: a thread that synthesises, and a cache in memory."""

import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from typing import NamedTuple

from firmware_bridge.speech import clip
from firmware_bridge.speech.clip import Clip
from firmware_bridge.speech.synthesiser import Synthesiser
from robot_tt.errors import RobotTTError

MAX_SECONDS = 600


class Wording(NamedTuple):
    """Only text that is `scripted`, and so holds nothing that anyone typed live, may be kept on disk."""

    text: str
    scripted: bool = False


def ready(sound: Clip) -> Future[Clip]:
    future: Future[Clip] = Future()
    future.set_result(sound)
    return future


class Renderer:
    """`render` and `expect` never block; `run` does the work."""

    def __init__(self, synthesiser: Synthesiser) -> None:
        self._synthesiser = synthesiser
        self._state = threading.Condition()
        self._sounds: dict[str, Clip] = {}  # the oldest first
        self._due: deque[tuple[Wording, Future[Clip]]] = deque()
        self._ahead: deque[Wording] = deque()
        self._expected: set[str] = set()
        self._closing = False

    def render(self, wording: Wording) -> Future[Clip]:
        """For a line that is due. Of the expected lines, it waits only for the one being made."""
        with self._state:
            if wording.text in self._sounds:
                return ready(self._sounds[wording.text])
            future: Future[Clip] = Future()
            self._due.append((wording, future))
            self._state.notify()
        return future

    def expect(self, wordings: Iterable[Wording]) -> None:
        """Render these in order, in place of those expected before, for as long as the cache has room."""
        with self._state:
            self._ahead = deque(wordings)
            self._expected = {wording.text for wording in self._ahead}
            self._state.notify()

    def close(self) -> None:
        with self._state:
            self._closing = True
            self._state.notify()
        self._synthesiser.close()  # ends a synthesis that is under way

    def run(self) -> None:
        while job := self._next_job():
            wording, future = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._sound(wording))
                except RobotTTError as error:  # an expected line fails again, and is reported, when it is due
                    future.set_exception(error)

    def _next_job(self) -> tuple[Wording, Future[Clip]] | None:
        with self._state:
            self._state.wait_for(lambda: self._due or self._ahead or self._closing)
            if self._closing:
                return None
            return self._due.popleft() if self._due else (self._ahead.popleft(), Future())

    def _sound(self, wording: Wording) -> Clip:
        if wording.text in self._sounds:
            return self._sounds[wording.text]
        render = self._synthesiser.render_cached if wording.scripted else self._synthesiser.render
        sound = render(wording.text)
        with self._state:
            self._sounds[wording.text] = sound
            self._make_room()
        return sound

    def _make_room(self) -> None:
        """Forget the oldest lines that are not expected, and after them the newest that are."""
        excess = sum(map(clip.seconds, self._sounds.values())) - MAX_SECONDS
        spare = [text for text in self._sounds if text not in self._expected]
        while excess > 0:
            if not spare:
                self._ahead.clear()
            excess -= clip.seconds(self._sounds.pop(spare.pop(0)) if spare else self._sounds.popitem()[1])
