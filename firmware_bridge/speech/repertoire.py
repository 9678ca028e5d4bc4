"""A script's lines as sound, and which of them is next."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from firmware_bridge.speech import clip
from firmware_bridge.speech.clip import Clip
from firmware_bridge.speech.script import ScriptLine
from firmware_bridge.speech.synthesiser import Synthesiser
from robot_tt.errors import InputError, RobotTTError

MAX_MINUTES = 30  # all of a script is held in memory


@dataclass(frozen=True, eq=False)
class Utterance:
    words: str
    clip: Clip


class Repertoire:
    """Answers and initiatives each go in order, and start again after the last."""

    def __init__(self) -> None:
        self._answers: deque[Utterance] = deque()
        self._initiatives: deque[Utterance] = deque()
        self._seconds = 0.0

    def learn(self, line: ScriptLine, synthesiser: Synthesiser) -> None:
        with blame(line):
            if line.clip is None:
                sound = synthesiser.render_cached(line.words)
            elif os.path.isfile(line.clip):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
                sound = clip.decode(line.clip, line.clip.name)
            else:
                raise InputError(f"there is no clip {line.clip}: give its path from the script's folder")
            self._seconds += clip.seconds(sound)
            if self._seconds > MAX_MINUTES * 60:
                raise InputError(f"a script holds at most {MAX_MINUTES} minutes of sound: split it")
        (self._initiatives if line.prompt.section == "lull" else self._answers).append(
            Utterance(line.words, sound)
        )

    def next(self, lull: bool) -> Utterance:
        """It stays the next until it is `said`."""
        return (self._initiatives if lull and self._initiatives else self._answers)[0]

    def said(self, utterance: Utterance) -> None:
        for lines in (self._answers, self._initiatives):
            if lines and lines[0] is utterance:
                lines.rotate(-1)


@contextmanager
def blame(line: ScriptLine) -> Iterator[None]:
    """Name the script's file and line in any error."""
    try:
        yield
    except RobotTTError as error:
        raise type(error)(f"{line.place}: {error}") from error
