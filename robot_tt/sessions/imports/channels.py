"""Which channel of the audio files is whose."""

from collections.abc import Sequence
from pathlib import Path

from robot_tt.audiofile import AudioFile
from robot_tt.errors import InputError
from robot_tt.protocol import MAX_PEOPLE
from robot_tt.sessions import format
from robot_tt.sessions.imports import recordings, sound, writing
from robot_tt.sessions.imports.casting import Person


class Wiring:
    """Channels count from 1, on through the files. `seats` has each person's, in order."""

    def __init__(
        self, files: Sequence[tuple[Path, float]], people: Sequence[Person], robot: int | None
    ) -> None:
        self._files = [(AudioFile(path), origin_s) for path, origin_s in files]
        owners = [file.path for file, _ in self._files for _ in range(file.channels)]
        numbered = dict(enumerate(owners, 1))
        if robot is None:
            robot = next((number for number, path in numbered.items() if recordings.is_robots(path)), None)
        self._robot = robot
        asked = [person.channel for person in people if person.channel is not None]
        for channel in [*asked, robot]:
            if channel is not None and channel not in numbered:
                raise InputError(f"the audio has no channel {channel}: give one from 1 to {len(owners)}")
        if robot in asked:
            raise InputError(f"channel {robot} is the robot's: give each person another")
        free = [number for number in numbered if number != robot and number not in asked]
        if not people and not 1 <= len(free) <= MAX_PEOPLE:
            raise InputError(f"the audio has {len(free)} channels for people: give 1 to {MAX_PEOPLE}")
        if (waiting := len(people) - len(asked)) and waiting != len(free):
            raise InputError(
                f"the audio's channels do not match the people ({len(free)} for {waiting}): "
                "give each --person as TIER=CHANNEL, and name any --robot-channel"
            )
        self.seats = [person.channel or free.pop(0) for person in people] if people else free

    def store(self, folder: Path) -> float:
        """Write the session's tracks, and return their duration."""
        tracks = {folder / format.audio_name(seat): channel for seat, channel in enumerate(self.seats)}
        robot = folder / format.ROBOT_AUDIO
        first = {channel: path for path, channel in reversed(tracks.items())} | {self._robot or 0: robot}
        samples, before = 0, 0
        for file, origin_s in self._files:
            targets = [first.get(before + n + 1) for n in range(file.channels)]
            samples = max(samples, sound.split(file, targets, origin_s) if any(targets) else 0)
            before += file.channels
        if self._robot is None:
            writing.store(robot, b"")
        duration = sound.seal(list(first.values()), samples)
        for path, channel in tracks.items():
            if path != first[channel]:
                sound.share(first[channel], path)
        return duration
