"""Time the bridge: `python tests/bridge/measure_bridge.py`. Its CPU figure needs Linux.

The bridge runs in a process of its own. The stand-in service and the simulator share this one, and so one
clock.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
from bridge_fakes import FakeService, tone, until

from firmware_bridge.simulator import Flavour, Simulator
from firmware_bridge.speech import clip
from robot_tt import protocol as p

TRIGGERS = 100
LINE_S = 3
IDLE_S = 10


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def one_turn(service: FakeService, sota: Simulator, id: int) -> tuple[float, float]:
    """Seconds from a trigger to the robot having sound, and from a barge-in to the robot stopping it."""
    triggered = time.monotonic()
    service.trigger(id)
    time.sleep(0.15)
    until(lambda: len(service.got(p.RobotStarted)) > id)
    interrupted = time.monotonic()
    service.emit(p.BargeIn("A"))
    time.sleep(0.05)
    until(lambda: len(service.got(p.RobotEnded)) > id)
    return sota.sounds[id].received - triggered, sota.sounds[id].end - interrupted


def measure(flavour: Flavour, script: Path) -> None:
    command = [sys.executable, "-m", "firmware_bridge"]
    with (
        closing(FakeService()) as service,
        Simulator(flavour=flavour) as sota,
        subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as bridge,
    ):
        bridge.stdin.write(msgspec.json.encode(service.settings(sota.url, script=str(script))) + b"\n")
        service.wait_ready()
        milliseconds = 1000 * np.array([one_turn(service, sota, id) for id in range(TRIGGERS)])
        for name, values in zip(("trigger to first sound", "barge-in to stop"), milliseconds.T, strict=True):
            print(f"{flavour}, {name}: median {np.median(values):.1f} ms, slowest {values.max():.1f} ms")
        before = cpu_seconds(bridge.pid)
        time.sleep(IDLE_S)
        print(f"{flavour}, idle: {(cpu_seconds(bridge.pid) - before) / IDLE_S:.1%} of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "line.wav").write_bytes(clip.to_wav(tone(LINE_S)))
        Path(folder, "script.txt").write_text("line.wav")
        for flavour in ("streaming", "classic"):
            measure(flavour, Path(folder, "script.txt"))
