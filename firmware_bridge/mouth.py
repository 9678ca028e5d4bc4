"""Say one line at a time: claim the turn, make the sound, and tell the service what really happened."""

import logging
import queue
import threading
from dataclasses import dataclass, field

from firmware_bridge.reporter import Reporter
from firmware_bridge.robots.base import Robot
from firmware_bridge.speech import clip
from firmware_bridge.speech.repertoire import Utterance
from robot_tt.client import Client
from robot_tt.errors import RobotTTError
from robot_tt.protocol import MAX_TEXT, Claim, Decline, RobotAudio, RobotEnded, RobotStarted

log = logging.getLogger(__name__)

_FLUSH_S = 1.0
_SHOWN_CHARACTERS = 80


@dataclass
class Turn:
    """A trigger and what to say on it."""

    id: int
    utterance: Utterance
    stop: threading.Event = field(default_factory=threading.Event)
    audible: bool = False


class Mouth:
    """`say` and `stop` never block; `run` does the work."""

    def __init__(self, client: Client, robot: Robot, reporter: Reporter) -> None:
        self._client = client
        self._robot = robot
        self._reporter = reporter
        self._turns: queue.SimpleQueue[Turn | None] = queue.SimpleQueue()
        self._latest: Turn | None = None
        self._begun = (-1, 0.0)

    def say(self, turn: Turn) -> None:
        """Say it as soon as it is rendered, in place of anything being said."""
        self.stop()
        self._latest = turn
        turn.utterance.sound.add_done_callback(lambda _: self._turns.put(turn))

    def hold(self, id: int) -> None:
        """Keep a trigger from expiring while its line is rendered."""
        self._reporter.tell(Claim(id))

    def stop(self, id: int | None = None) -> None:
        """Stop the line for trigger `id`, or any line."""
        if self._latest and id in (None, self._latest.id):
            self._latest.stop.set()
            self._latest.utterance.sound.cancel()

    def length_s(self, id: int | None) -> float:
        """Of the line for trigger `id` if that was the last to begin, or else 0."""
        begun, seconds = self._begun
        return seconds if id == begun else 0.0

    def close(self) -> None:
        self.stop()
        self._turns.put(None)

    def run(self) -> None:
        while turn := self._turns.get():
            if turn.stop.is_set():
                continue
            try:
                self._take(turn)
            except RobotTTError as error:
                log.info("turn %d was not answered: %s", turn.id, error)
                self._reporter.doing(f"the last line failed: {error}")
                if not turn.audible:
                    self._reporter.tell(Decline(turn.id))

    def _take(self, turn: Turn) -> None:
        sound = turn.utterance.sound.result()
        # The end of the last line must reach the service first, or it would pass for the end of this one.
        if not self._robot.can_speak or not self._reporter.flush(_FLUSH_S):
            self._reporter.tell(Decline(turn.id))
            return
        if not self._client.claim(turn.id):
            return

        words = turn.utterance.words or ""

        def audible() -> None:
            turn.audible = True
            self._begun = (turn.id, clip.seconds(sound))
            self._reporter.tell(RobotStarted(turn.id, words[:MAX_TEXT] or None))  # filled slots can pass it
            turn.utterance.said()
            shown = " ".join(words.split())[:_SHOWN_CHARACTERS] or "(audio)"
            self._reporter.doing(f'saying "{shown}"')

        try:
            if not self._robot.own_voice:
                # Not waited for: it reaches the service sooner than any loudspeaker starts.
                self._reporter.tell(RobotAudio(clip.to_pcm(sound), clip.RATE))
            if not turn.stop.is_set():
                self._robot.say(words, turn.utterance.number, sound, audible, turn.stop)
        finally:
            self._reporter.tell(RobotEnded())
            self._reporter.doing(None)
        if not turn.audible:
            self._reporter.tell(Decline(turn.id))
