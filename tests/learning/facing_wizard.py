"""Synthetic takes without audio, in which a scripted wizard answers only those who look at the robot."""

from datetime import UTC, datetime

import msgspec
import numpy as np

from robot_tt import protocol as p
from robot_tt.sessions import format
from robot_tt.sessions.format import End, Header, Imported, Input

FACE_MODEL = "made@1"
WAIT_S = 0.8


def write(folder, seed, cue, turns=60, looking=0.35, ignored=()):
    """The `cue` is in `facing`, only in the `bottleneck`, or in `both`. Faces move on after a press.

    The turns whose numbers are `ignored` go unanswered, wherever the speaker looks.
    """
    rng = np.random.default_rng(seed)
    direction = np.random.default_rng(0).choice([-30, 30], p.BOTTLENECK)
    own = {name: rng.normal(0, 20, p.BOTTLENECK) for name in "AB"}
    entries, at = [], 1.0
    for id in range(1, turns + 1):
        name, end = str(rng.choice(["A", "B"])), round(at + int(rng.integers(10, 30)) / 10, 1)
        looks = {each: rng.random() < looking for each in "AB"}
        entries += [p.SpeechStart(name, at, t=at + 0.1), p.SpeechEnd(name, end, t=end + 0.2)]
        if looks[name] and id not in ignored:
            t = round(end + WAIT_S, 1)
            entries += [
                p.Label(id, "answer", t, t, "wizard", t=t),
                p.RobotStart(id, t=t),
                p.RobotEnd(id, t=t + 1),
            ]
        for t in np.arange(at, end + 2.45, 0.1).round(1).tolist():
            facing, bottlenecks = {}, {}
            for each, on in looks.items():
                facing[each] = rng.uniform(0.6, 1) if cue == "bottleneck" else 0.7 * on + rng.uniform(0, 0.3)
                values = own[each] + rng.normal(0, 20, p.BOTTLENECK) + direction * (2 * on - 1)
                bottlenecks[each] = values.clip(-127, 127).astype(np.int8).tobytes()
            entries.append(Input(t, t, p.Facing(facing, {} if cue == "facing" else bottlenecks, FACE_MODEL)))
        at = round(end + 2.5, 1)
    header = Header(
        started=datetime(2027, 1, 2, tzinfo=UTC),
        software="test",
        model="",
        take=p.Take([p.Participant(name, f"{name}{seed}") for name in "AB"]),
        controls=p.Controls(mode="wizard"),
        imported=Imported("made", at, False, "annotated"),
    )
    folder.mkdir(parents=True)
    (folder / format.HEADER).write_bytes(format.encode_header(header))
    entries = [*sorted(entries, key=lambda entry: entry.t), End(at)]
    (folder / format.JOURNAL).write_bytes(msgspec.json.Encoder().encode_lines(entries))
    return folder
