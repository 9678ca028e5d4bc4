"""What the console knows of the service, so that a page that opens late has missed nothing."""

from collections import deque

from firmware_bridge.speech.outline import fill
from robot_tt import protocol
from robot_tt.console.messages import Setup
from robot_tt.protocol import AnyEvent, Controls, Health, Sight
from robot_tt.sessions.agreement import TOLERANCE_S, Agreement, agreement

_RECENT_EVENTS = 200
_SCORED = 2_000


class Board:
    def __init__(self) -> None:
        self.setup: Setup | None = None
        self.controls = Controls()
        self.health: Health | None = None
        self.sight = Sight()
        self.recent: deque[AnyEvent] = deque(maxlen=_RECENT_EVENTS)
        self._labels: deque[protocol.Label] = deque(maxlen=_SCORED)
        self._suggested: deque[float] = deque(maxlen=_SCORED)

    @property
    def blind(self) -> bool:
        """The model's opinion must not reach the page."""
        return self.controls.mode == "wizard"

    @property
    def agreement(self) -> Agreement:
        """In shadow mode, since it or the take began, or as far back as both sides are still kept."""
        sides = self._suggested, [label.pressed for label in self._labels]
        since = max((side[0] - TOLERANCE_S for side in sides if len(side) == _SCORED), default=0)
        suggested, pressed = ([t for t in side if t >= since] for side in sides)
        return agreement(suggested, pressed)

    @property
    def lines(self) -> list[str]:
        """The script's, with their slots filled."""
        return (
            [fill(prompt.words, self.controls.slots) for prompt in self.setup.script.prompts]
            if self.setup
            else []
        )

    def see(self, event: AnyEvent) -> bool:
        """Takes the model's opinion out of `event` if need be. True if the agreement may have changed."""
        if isinstance(event, Health):
            before, self.health = self.health and self.health.recording, event
            return self._restart(
                event.recording is not None and (not before or before.start != event.recording.start)
            )
        if isinstance(event, Controls):
            earlier, self.controls = self.controls, event
            return self._restart(event.mode != earlier.mode)
        if isinstance(event, Sight):
            self.sight = event
            return False
        if self.blind and isinstance(event, protocol.Prepare | protocol.Trigger):
            event.obligation = 0
        if not isinstance(event, protocol.Line | protocol.SpeechStart | protocol.SpeechEnd):
            self.recent.append(event)
        match event:
            case protocol.Label(mode="shadow"):
                self._labels.append(event)
            case protocol.Retraction():
                self._labels = deque((label for label in self._labels if label.id != event.id), _SCORED)
            case protocol.Suggestion() if self.controls.mode == "shadow" and not self.controls.away:
                self._suggested.append(event.t)
            case _:
                return False
        return True

    def _restart(self, now: bool) -> bool:
        if now:
            self._labels.clear()
            self._suggested.clear()
        return now
