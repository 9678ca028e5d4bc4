"""Decide, from the service's events, what the robot says on each trigger and when it stops."""

from concurrent.futures import ThreadPoolExecutor

from firmware_bridge.mouth import Mouth, Turn
from firmware_bridge.speech import clip
from firmware_bridge.speech.repertoire import Repertoire, Utterance
from robot_tt.protocol import AnyEvent, BargeIn, Cancel, Controls, Hush, Line, Mode, Prepare, Trigger


class Turns:
    """Where the script has no line for a trigger, the robot waits to be sent one."""

    def __init__(self, mouth: Mouth, repertoire: Repertoire, *, stop_on_barge_in: bool) -> None:
        self._mouth = mouth
        self._repertoire = repertoire
        self._stop_on_barge_in = stop_on_barge_in
        self._mode: Mode = "auto"
        self._decoder = ThreadPoolExecutor(1, "decode")
        self._lines: dict[int, Utterance] = {}
        self._awaited: int | None = None  # a trigger whose line has not come yet

    def see(self, event: AnyEvent) -> None:
        match event:
            case Line():
                self._drop(event.id)
                self._lines[event.id] = self._render(event)
                if event.id == self._awaited:
                    self._awaited = None
                    self._say(event.id, self._lines.pop(event.id), claimed=True)
            case Prepare():
                for older in [id for id in self._lines if id < event.id]:
                    self._drop(older)
                if event.id != self._awaited:
                    self._awaited = None
            case Trigger():
                self._answer(event)
            case Cancel():
                self._drop(event.id)
                self._mouth.stop(event.id)
                if event.id == self._awaited:
                    self._awaited = None
            # In the other modes it is the operator's call.
            case BargeIn() if self._stop_on_barge_in and self._mode == "auto":
                self._mouth.stop()
            case Hush():
                self.forget()

    def obey(self, controls: Controls) -> None:
        self._mode = controls.mode

    def forget(self) -> None:
        """Go quiet, and give up every line."""
        self._mouth.stop()
        self._awaited = None
        for id in list(self._lines):
            self._drop(id)

    def close(self) -> None:
        self.forget()
        self._decoder.shutdown(wait=False, cancel_futures=True)

    def _answer(self, trigger: Trigger) -> None:
        self._awaited = None
        initiative = trigger.initiative or trigger.cause == "lull"
        if trigger.id in self._lines:
            self._say(trigger.id, self._lines.pop(trigger.id), trigger.claimed)
        elif not trigger.claimed and (
            line := self._repertoire.next("initiative" if initiative else "answer")
        ):
            self._say(trigger.id, line, claimed=False)
        else:
            self._awaited = trigger.id

    def _say(self, id: int, line: Utterance, claimed: bool) -> None:
        if not claimed and not line.sound.done():  # synthesis may take longer than a trigger lasts
            self._mouth.hold(id)
        self._mouth.say(Turn(id, line))

    def _drop(self, id: int) -> None:
        if line := self._lines.pop(id, None):
            line.sound.cancel()

    def _render(self, line: Line) -> Utterance:
        if line.audio is not None:
            return Utterance(line.text, self._decoder.submit(clip.decode, line.audio, "the line's audio"))
        return self._repertoire.utterance(line.text or "", line.line)
