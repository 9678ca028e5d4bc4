"""Whom the robot looks at. Times are the service's, and are passed in, so nothing here waits."""

from robot_tt.protocol import AnyEvent, BargeIn, Controls, Health, Prepare, SpeechEnd, SpeechStart, Trigger

SPREAD = 30.0  # degrees each side, for people with no configured seat
END_LAG_S = 0.25  # from the real end of speech to its `speech_end`


def seat_bearing(person: str | None, people: list[str], seats: dict[str, float]) -> float:
    """In degrees to the robot's left. Those of `people` who have no seat are spread evenly."""
    if person in seats:
        return seats[person]
    if person not in people or len(people) == 1:
        return 0.0
    return SPREAD * (1 - 2 * people.index(person) / (len(people) - 1))


class Gaze:
    """It follows the latest person to have talked for `dwell_s`, and the addressee of the robot's turn.

    The operator's choice overrides both, and only that can turn it to an empty seat.
    """

    def __init__(self, seats: dict[str, float], dwell_s: float) -> None:
        self._seats = seats
        self._dwell_s = dwell_s
        self._people: list[str] = []
        self._target: str | None = None
        self._controls = Controls()
        self._onsets: dict[str, float] = {}  # of people who may yet prove to be only backchannelling
        self._talking: list[str] = []

    @property
    def bearing(self) -> float:
        return seat_bearing(self._controls.gaze or self._target, self._people, self._seats)

    def due(self) -> float | None:
        """When `advance` next has something to decide."""
        return min(self._onsets.values()) + self._dwell_s + END_LAG_S if self._onsets else None

    def advance(self, t: float) -> None:
        while (due := self.due()) is not None and due <= t:
            self._target = min(self._onsets, key=self._onsets.__getitem__)
            del self._onsets[self._target]
            self._talking.append(self._target)

    def see(self, event: AnyEvent) -> None:
        empty = self._controls.empty
        match event:
            case Health():
                self._people = list(event.inputs)
            case SpeechStart() if event.participant not in empty:
                self._onsets[event.participant] = event.onset
            case SpeechEnd():
                self._end(event.participant, event.offset)
            case BargeIn() if event.participant not in empty:
                self._target = event.participant
            case Prepare() | Trigger() if event.addressee not in (None, *empty):
                self._target = event.addressee

    def obey(self, controls: Controls) -> None:
        self._controls = controls
        for person in controls.empty:
            self._onsets.pop(person, None)
        self._talking = [person for person in self._talking if person not in controls.empty]
        if self._target in controls.empty:
            self._target = self._talking[-1] if self._talking else None

    def recentre(self) -> None:
        self.forget_speech()
        self._target = None

    def forget_speech(self) -> None:
        self._onsets.clear()
        self._talking.clear()

    def _end(self, person: str, offset: float) -> None:
        onset = self._onsets.pop(person, None)
        self._talking = [other for other in self._talking if other != person]
        if self._talking:
            self._target = self._talking[-1]
        elif onset is not None and offset - onset >= self._dwell_s:
            self._target = person
