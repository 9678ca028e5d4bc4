"""Time the console and the recorder, through Chromium, PortAudio and sockets. `make bench-console` runs it.

The microphones are virtual and the robot is the simulator. docs/console-measurements.md has the figures.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from browsing import LAPTOP, SlowLink, chromium, pressed_at, visit
from made_sessions import make_session
from rig import RATE, Rig, restart_portaudio
from running import COMMAND, Running

from firmware_bridge.simulator import Simulator
from firmware_bridge.speech.outline import Outline
from robot_tt import protocol
from robot_tt.capture import Block
from robot_tt.config import Config, Person, RecordingSettings, SocketSettings
from robot_tt.demo import CONVERSATION
from robot_tt.service.feed import Feed
from robot_tt.service.loop import Loop
from robot_tt.service.outlets import Outlets
from robot_tt.sessions import library
from robot_tt.sessions.session import Session

SCRIPT = Path(__file__).parents[1] / "examples" / "script-en.txt"
TWO_HOURS_S = 7_200
# The page's own time once the frame that shows this is painted. Playwright looks only every half second.
DRAWN = """(selector) => new Promise(function look(found) {
    if (document.querySelector(selector)) setTimeout(() => found(performance.now() / 1000));
    else requestAnimationFrame(() => look(found));
})"""


class Witness:
    """Hears a virtual device beside the service, and knows when each sample was in the air."""

    def __init__(self, device, stack):
        import sounddevice

        self._blocks, self._count, self.zero = [], 0, np.inf
        stack.enter_context(sounddevice.InputStream(RATE, 160, device, 1, latency=0.02, callback=self._hear))

    def _hear(self, block, frames, *_):
        self._blocks.append(block[:, 0].copy())
        self._count += frames
        self.zero = min(self.zero, time.monotonic() - self._count / RATE)

    def since(self, moment, seconds):
        start = round((moment - self.zero) * RATE)
        return np.concatenate(self._blocks)[start : start + round(seconds * RATE)]


def find(piece, sound):
    """Where `piece` begins in `sound`, in seconds."""
    size = len(sound) + len(piece)
    match = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(piece, size).conj(), size)
    return int(match.argmax()) / RATE


def report(name, values_s):
    values = 1_000 * np.abs(values_s)
    print(f"  {name:<44} median {np.median(values):6.1f} ms, most {values.max():6.1f} ms, of {len(values)}")


@contextmanager
def studio(folder, seconds):
    """A wizard's take on two virtual microphones. One hears noise, in which any moment can be found again."""
    with ExitStack() as stack:
        rig = stack.enter_context(closing(Rig()))
        os.environ.update(rig.variables)
        restart_portaudio()
        robot = stack.enter_context(Simulator())
        words = ["--mic", "A=mic1_rec", "--mic", "B=mic2_rec", "--mode", "wizard", "--script", SCRIPT]
        service = stack.enter_context(closing(Running(*words, "--robot", robot.url, "--record", folder)))
        service.next("health", lambda health: health.robot.state == "ready")
        rig.play("mic1", np.random.default_rng(0).normal(0, 0.05, seconds * RATE))
        browser = stack.enter_context(chromium(env=rig.env, ignore_default_args=["--mute-audio"]))
        yield service, robot, browser.new_context(viewport=LAPTOP), stack


def placement(folder):
    print("From a key press's true place in the audio to its label:")
    links = {
        "loopback": (0, 0, 0),
        "200 ms each way": (0.2, 0.2, 0),
        "200 ms to the browser only": (0.2, 0, 0),
        "200 ms from the browser only": (0, 0.2, 0),
        "200 ms each way, browser's clock 5 s off": (0.2, 0.2, 5),
    }
    with studio(folder, 120) as (service, _, context, stack):
        witness = Witness("mic1_rec", stack)
        for name, (down_s, up_s, skew_s) in links.items():
            with closing(SlowLink(service.console, down_s, up_s)) as link:
                page = visit(context, link.url, skew_s=skew_s)
                page.wait_for_timeout(1_500)
                for _ in range(20):
                    page.keyboard.press("a")
                    page.wait_for_timeout(337)
                page.wait_for_timeout(1_000)
                session, presses = Session(library.only(folder)), pressed_at(page)
                sound = session.audio(0, session.samples)[:, 0]
                places = [find(witness.since(moment, 0.1), sound) for moment in presses]
                report(name, np.array([label.pressed for label in session.labels[-20:]]) - places)
                page.close()


def latency(folder):
    print("From a key press to the robot's first sound data:")
    with studio(folder, 120) as (service, robot, context, _):
        page = visit(context, service.console)
        page.keyboard.press(";")
        page.wait_for_timeout(3_000)
        for name, key in ("a hotkey's line of 2 s, with slots", "e"), ("the script's next line", "Space"):
            for _ in range(50):
                page.keyboard.press(key)
                page.wait_for_timeout(211)
                page.keyboard.press("Escape")
                page.wait_for_timeout(300)
            report(
                name, np.array([sound.received for sound in robot.sounds[-50:]]) - pressed_at(page)[-100::2]
            )


def listening(folder):
    print("From a sound at the microphone to the same sound at the operator's headphones:")
    with studio(folder, 60) as (service, _, context, stack):
        room, ear = Witness("mic1_rec", stack), Witness("spk_rec", stack)
        page = visit(context, service.console)
        page.keyboard.press(";")
        page.wait_for_timeout(5_000)
        start = time.monotonic()
        page.wait_for_timeout(31_000)
        report("as heard", [find(room.since(start + n, 0.1), ear.since(start + n, 0.6)) for n in range(30)])
        report("as stored in the take", [Session(library.only(folder)).timeline.listening_s])
        silent = np.abs(ear.since(start, 30)).reshape(-1, 16).max(axis=1) == 0
        print(f"  gaps in 30 s: {np.count_nonzero(silent[1:] & ~silent[:-1])}, {silent.sum()} ms in all")


def cost(folder):
    print("Each process while a two-person take is recorded, as a share of one core:")

    def used_s(pid):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    with studio(folder, 60) as (service, _, context, _):
        pids = {"service": service.process.pid} | {
            name: service.child(name) for name in ("bridge", "console")
        }
        for name in "no page open", "a page open and listening":
            time.sleep(3)
            before = {name: used_s(pid) for name, pid in pids.items()}
            time.sleep(20)
            shares = (
                f"{each} {5 * (used_s(pid) - before[each]):.1f}% {resident_mb(pid):.0f} MB"
                for each, pid in pids.items()
            )
            print(f"  {name:<28} {', '.join(shares)}")
            visit(context, service.console).keyboard.press(";")


def opening(folder):
    print("Review, from asking a new server for the page to its being drawn:")
    libraries = {
        "a one-minute take": [60],
        "a two-hour take": [TWO_HOURS_S],
        "110 takes, 10 hours": [330] * 110,
    }
    with chromium() as browser:
        for name, lengths in libraries.items():
            for seed, seconds in enumerate(lengths):
                make_session(folder / name / f"take{seed:03}", seconds, seed=seed)
            times = []
            shown = {"labels and waveforms": "#labels tbody tr", "the list": "#sessions li"}
            for _ in range(3):
                with subprocess.Popen(
                    [*COMMAND, "review", folder / name, "--no-browser"], stdout=subprocess.PIPE, text=True
                ) as server:
                    url, context = server.stdout.readline().split()[-1], browser.new_context(viewport=LAPTOP)
                    visit(context, url + "static/icon.svg", "svg")
                    context.add_init_script(f"window.drawn = Promise.all({[*shown.values()]}.map({DRAWN}))")
                    times.append(visit(context, url + "review", None).evaluate("drawn"))
                    context.close()
                    server.terminate()
            for part, column in zip(shown, np.transpose(times), strict=True):
                report(f"{name}: {part}", column)


def memory(folder):
    print("The service's memory while two hours are recorded as fast as possible:")
    anywhere = "tcp://127.0.0.1:*"
    config = Config(
        mode="shadow", people=[Person("A", ""), Person("B", "")], recording=RecordingSettings(str(folder))
    )
    config.robot.url = "none"
    sound = soundfile.read(CONVERSATION, dtype="float32")[0]
    frames = sound[: len(sound) // 800 * 800].reshape(-1, 800, 2)
    inputs = dict.fromkeys("AB", protocol.InputHealth("ok"))
    picture = protocol.VideoFrame(b"\xff\xd8" + os.urandom(30_000))
    with ExitStack() as stack:
        loop = Loop(
            config,
            Outline(),
            Outlets(SocketSettings(anywhere), stack, lambda _: None),
            Feed(stack),
            ["camera"],
        )
        loop.obey(protocol.StartTake(), 0)
        for n, samples in enumerate(islice(cycle(frames), 20 * TWO_HOURS_S), 1):
            loop.step(Block(samples, (), time.monotonic(), time.perf_counter()), inputs)
            if n % 2 == 0:
                loop.obey(picture, n / 20)
            if n % 200 == 0:
                loop.obey(protocol.Speak(), n / 20)[1].result()
            if n / 1_200 in (10, 30, 60, 120):
                print(f"  after {n // 1_200:3} minutes  {resident_mb(os.getpid()):.1f} MB")
        loop.takes.close()
    session = Session(library.only(folder))
    print(
        f"  stored: {session.duration:.0f} s, {len(session.labels)} labels, {len(session.pictures)} pictures"
    )


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


if __name__ == "__main__":
    sys.setswitchinterval(0.000_2)  # the simulator and the witnesses share this process with Playwright
    parts = {part.__name__: part for part in (memory, placement, latency, listening, cost, opening)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"any of: {', '.join(parts)}")
    for chosen in parser.parse_args().only or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))
