"""The sound of a script's fixed lines: its clips, and its text that has no slot."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from firmware_bridge.speech import clip
from firmware_bridge.speech.clip import Clip
from firmware_bridge.speech.script import Script, ScriptLine
from firmware_bridge.speech.synthesiser import Synthesiser
from robot_tt.errors import InputError, RobotTTError

MAX_MINUTES = 30  # they are all held in memory


def check(script: Script, synthesiser: Synthesiser) -> None:
    """Raise RobotTTError for a bad clip or a missing engine, without any synthesis."""
    for line in script:
        if line.clip is None:
            with _blame(line):
                synthesiser.engine_for(line.words)
                for name in script.slots_in(line):
                    synthesiser.engine_for(" ".join(script.values[name]))
    for _ in _sounds([(number, line) for number, line in enumerate(script, 1) if line.clip], synthesiser):
        pass


def render(script: Script, synthesiser: Synthesiser) -> Iterator[tuple[int, Clip]]:
    """Each fixed line's number and sound."""
    fixed = [(number, line) for number, line in enumerate(script, 1) if not script.slots_in(line)]
    return _sounds(fixed, synthesiser)


def _sounds(lines: list[tuple[int, ScriptLine]], synthesiser: Synthesiser) -> Iterator[tuple[int, Clip]]:
    seconds = 0.0
    for number, line in lines:
        with _blame(line):
            if line.clip is None:
                sound = synthesiser.render_cached(line.words)
            elif os.path.isfile(line.clip):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
                sound = clip.decode(line.clip, line.clip.name)
            else:
                raise InputError(f"there is no clip {line.clip}: give its path from the script's folder")
            seconds += clip.seconds(sound)
            if seconds > MAX_MINUTES * 60:
                raise InputError(f"a script holds at most {MAX_MINUTES} minutes of sound: split it")
        yield number, sound


@contextmanager
def _blame(line: ScriptLine) -> Iterator[None]:
    """Name the script's file and line in any error."""
    try:
        yield
    except RobotTTError as error:
        raise type(error)(f"{line.place}: {error}") from error
