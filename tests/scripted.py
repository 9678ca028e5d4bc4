"""The engine with a scripted network, so that turn logic can be tested on exact speech times."""

import numpy as np

from robot_tt import TurnTaker
from robot_tt.clock import FRAME_SAMPLES
from robot_tt.timing.engine import Engine
from robot_tt.timing.equations import alpha_for
from robot_tt.timing.model import Settings
from robot_tt.timing.settings import TimingSettings

WAIT_FRAMES = 10
LEVELS = {".": 0.001, "m": 0.2, "S": 0.4, "?": 0.001}


class ScriptedModel:
    """Speech is a level over 0.1, and takes the floor over 0.3."""

    settings = Settings(1, hurry_s=0, shortest_wait_s=0.1, longest_wait_s=2, floor_threshold=0.5)
    recogniser = wording = None

    def stream(self, people):
        return self

    def hear(self, inputs):
        level = inputs["audio"][:, :-1, ::FRAME_SAMPLES]
        return {"speech": (level > 0.1) * 1.0, "floor": (level > 0.3) * 1.0}

    def judge(self, known):
        each_frame = np.ones(known["robot"].shape[:2])
        return {"alpha": each_frame * alpha_for(WAIT_FRAMES - 0.5), "obligation": each_frame * 0.9}


def taker(people=2, **settings):
    scripted = TurnTaker(list("ABCDEFGH"[:people]), **settings)
    timing = TimingSettings(**{name: value or 0 for name, value in settings.items()})
    scripted.engine = Engine(scripted.participants, ScriptedModel(), timing)
    return scripted


def play(taker, *rows, robot=""):
    """A row for each person, a character for each frame: `S` speech, `m` murmur, `?` lost, `.` silence."""
    events = []
    for frame in range(max(map(len, (*rows, robot)))):
        marks = [row[frame : frame + 1] or "." for row in (*rows, *[""] * 8)][: len(taker.participants)]
        samples = np.tile([LEVELS[mark] + who * 1e-4 for who, mark in enumerate(marks)], (FRAME_SAMPLES, 1))
        missing = [name for name, mark in zip(taker.participants, marks, strict=True) if mark == "?"]
        events += taker.push(samples, missing=missing, robot_speaking=robot[frame : frame + 1] == "R")
    return events


def types(events):
    return [event.type for event in events]


def only(events, type):
    (event,) = [event for event in events if event.type == type]
    return event
