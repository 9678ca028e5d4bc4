"""Close the learning loop: record a scripted wizard through the real service, train, and run the result live.

The voices are real spoken orders, in simulated rooms. The robot is the simulator, and takes 400 ms to start.
The wizard answers a long turn after 1.5 s and a short one after 0.9 s; the default model takes about 0.5 s.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import recordings
import soundfile
from acoustics import RATE, Audio, levelled, microphones, track, trimmed

from firmware_bridge.simulator import Simulator
from robot_tt import Client, protocol
from robot_tt.learning.scoring import loud_span

COMMAND = [sys.executable, "-m", "robot_tt"]
START_DELAY_S = 0.4
LONG_TURN_S, WAITS_S, SLIP_S = 4.0, (0.9, 1.5), 0.08
ROOM_FOR_THE_ROBOT_S = 4.2


class Talk(NamedTuple):
    """`ends` are the turns', and `presses` are when the wizard means to press for each."""

    path: Path
    ends: list[float]
    presses: list[float]


def compose(path: Path, clips: list[Audio], seconds: float, rng: np.random.Generator) -> Talk:
    turns: list[list[tuple[float, Audio]]] = [[], []]
    ends, presses, at = [], [], 2.0
    while at < seconds - 12:
        clip = trimmed(levelled(clips[rng.integers(len(clips))]))
        turns[rng.integers(2)].append((at, clip))
        start, end = loud_span(clip, RATE)
        ends.append(at + end)
        presses.append(at + end + WAITS_S[end - start > LONG_TURN_S])
        at += end + ROOM_FOR_THE_ROBOT_S + rng.uniform(0, 1)
    soundfile.write(path, microphones([track(seconds, own) for own in turns], rng), RATE)
    return Talk(path, ends, presses)


def serve(talk: Talk, options: list[object], wizard_seed: int | None = None) -> list[float]:
    """Plays it through `robot-tt run` in real time. Returns the audio times of the robot's sounds."""
    folder = talk.path.parent
    with Simulator(start_delay_s=START_DELAY_S) as robot, tempfile.TemporaryDirectory() as sockets:
        publish, commands = (f"ipc://{sockets}/{name}" for name in ("events", "commands"))
        words = [
            "run",
            "--config",
            folder / "lab.toml",
            "--robot",
            robot.url,
            "--publish",
            publish,
            "--commands",
            commands,
        ]
        words += ["--mic", f"A={talk.path}", "--mic", f"B={talk.path}", "--console", "off", *options]
        with (
            Client(publish, commands, 10) as client,
            subprocess.Popen([*COMMAND, *map(str, words)], stdout=subprocess.DEVNULL) as service,
        ):
            assert client.receive(30), "the service did not start"
            began = min(-(client.send(protocol.Status()).received or 0) + time.monotonic() for _ in range(20))
            if wizard_seed is not None:
                for press in talk.presses + np.random.default_rng(wizard_seed).normal(
                    0, SLIP_S, len(talk.presses)
                ):
                    time.sleep(max(0, began + press - time.monotonic()))
                    client.send(protocol.Speak())
        assert service.returncode == 0
        return [sound.start - began for sound in robot.sounds]


def errors(talk: Talk, audible: list[float]) -> list[float]:
    """For each turn, from the wizard's audible onset to the robot's first after it. No answer is infinite."""
    answers = (
        min((t for t in audible if end < t < end + ROOM_FOR_THE_ROBOT_S), default=np.inf) for end in talk.ends
    )
    return [abs(t - press - START_DELAY_S) for t, press in zip(answers, talk.presses, strict=True)]


def timed(*words: object) -> str:
    started = time.monotonic()
    process = subprocess.Popen([*COMMAND, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.monotonic() - started:.0f} s, and {usage.ru_maxrss / 1e6:.2f} GB in its largest process"


def scale(folder: Path) -> None:
    """Time the commands on the 20 minutes, repeated. A blank line makes each copy a take of its own."""
    for hours in 1, 10:
        for copy, take in product(range(3 * hours), (folder / "sessions").iterdir()):
            made = shutil.copytree(take, folder / f"{hours}h" / f"{take.name}-{copy}", copy_function=os.link)
            (made / "journal.jsonl").unlink()
            (made / "journal.jsonl").write_bytes(b"\n" * copy + (take / "journal.jsonl").read_bytes())
    print("  evaluate, 1 hour:", timed("evaluate", folder / "1h", "--model", folder / "lab.tgn"), flush=True)
    for hours in 1, 10:
        print(
            f"  train, {hours} h:",
            timed("train", folder / f"{hours}h", "--out", folder / f"{hours}h.tgn"),
            flush=True,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the sessions and the model")
    parser.add_argument("--scale", action="store_true", help="also time training on 1 and 10 hours")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(8) as pool:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        (folder / "line.txt").write_text("I see.\n")
        (folder / "lab.toml").write_text(f'[robot]\nscript = "line.txt"\nstart_delay_s = {START_DELAY_S}\n')
        known, new = (recordings.orders(args.data, split) for split in ("train", "test"))
        takes = [compose(folder / f"take{n}.flac", known[n::8], 150, rng) for n in range(8)]
        trials = [compose(folder / f"trial{n}.flac", new, 120, rng) for n in range(4)]

        wizard = ["--mode", "wizard", "--record", folder / "sessions"]
        list(pool.map(lambda n: serve(takes[n], wizard, n), range(len(takes))))
        started = time.monotonic()
        subprocess.run([*COMMAND, "train", folder / "sessions", "--out", folder / "lab.tgn"], check=True)
        print(f"\nTraining on 20 minutes took {time.monotonic() - started:.0f} s. Live, on new orders:")

        runs = {
            name: [pool.submit(serve, talk, ["--model", model]) for talk in trials]
            for name, model in (("default", "default"), ("trained", folder / "lab.tgn"))
        }
        medians = {}
        for name, played in runs.items():
            heard = [run.result() for run in played]
            wrong = np.concatenate(
                [errors(talk, audible) for talk, audible in zip(trials, heard, strict=True)]
            )
            medians[name], extra = np.median(wrong), sum(map(len, heard)) - np.isfinite(wrong).sum()
            print(
                f"  {name:<8} median error {medians[name]:.2f} s; "
                f"{np.isfinite(wrong).sum()} of {len(wrong)} "
                f"turns answered; {extra} other starts"
            )
        print(f"  ratio {medians['trained'] / medians['default']:.2f} (target: at most 0.5)", flush=True)
        if args.scale:
            scale(folder)
    return int(medians["trained"] > medians["default"] / 2)


if __name__ == "__main__":
    sys.exit(main())
