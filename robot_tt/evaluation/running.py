"""Run a model through sessions, on the same engine as a live run."""

import bisect
import copy
import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tqdm import tqdm

from robot_tt.clock import FRAME_S, to_frames, to_seconds
from robot_tt.evaluation.material import Material, Pause, within
from robot_tt.evaluation.remembering import Remembering
from robot_tt.evaluation.script import Script
from robot_tt.evaluation.trial import PATIENCES, Decision, Trial
from robot_tt.protocol import Trigger
from robot_tt.sessions.session import Session
from robot_tt.timing.engine import SURELY_SILENT, Engine, Evidence
from robot_tt.timing.expectation import Expectation
from robot_tt.timing.model import Model, Settings, load
from robot_tt.timing.settings import TimingSettings

CUES = ("words", "phones", "gaze")
"""What can be hidden from a model."""

LEAD_FRAMES = 6
"""Before a pause, for the gate to take hold of alpha."""

_LONGEST_PAUSE_FRAMES = to_frames(10)
_WORTH_A_POOL_S = 300


def trials(
    materials: Sequence[Material],
    model: str | Path,
    *,
    patience: float = 1.0,
    curve: bool = True,
    without: Collection[str] = (),
    memos: Mapping[Path, Path] | None = None,
) -> list[Trial]:
    """`without` hides some of the `CUES`. With no `curve`, a decision has no `waits`.

    `memos` give each take a file for what the recogniser hears in it. Only models with the same hearing
    and the same recogniser may share them.
    """
    one = partial(trial, model=model, patience=patience, curve=curve, without=without, memos=memos)
    progress = partial(
        tqdm, desc=Path(model).stem, total=len(materials), unit="take", leave=False, disable=None
    )
    workers = min(cores(), len(materials), int(sum(each.duration for each in materials) / _WORTH_A_POOL_S))
    if workers < 2:
        return list(progress(map(one, materials)))
    # Not forked, since torch may have threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        return list(progress(pool.map(one, materials)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def trial(
    material: Material,
    model: str | Path | Model,
    patience: float = 1.0,
    curve: bool = True,
    without: Collection[str] = (),
    memos: Mapping[Path, Path] | None = None,
) -> Trial:
    model = copy.copy(load(model) if isinstance(model, str | Path) else model)
    if "phones" in without:
        model.recogniser = None
    if memos and model.recogniser:
        model.recogniser = Remembering(model.recogniser, memos[material.path])
    session = Session(material.path)
    script = Script(session, material, without, model.settings.face_model)
    engine = Engine(session.names, model, TimingSettings(patience=patience, lull_s=0))
    forked = defaultdict(list)
    for number, fork in enumerate(script.forks):
        if fork:
            forked[fork.start].append((number, fork))

    trace: list[Evidence] = []
    imagined: dict[int, tuple[list[Evidence], list[float]]] = {}
    for start, frames in script.play(model.settings.ends == "webrtcvad"):
        for number, fork in forked.get(start, ()):
            twin, its_trace = copy.deepcopy(engine, {id(engine.outbox.events): []}), list[Evidence]()
            for silence in script.silence(fork):
                twin.step(silence, trace=its_trace)
            imagined[number] = its_trace, _triggers(twin)[:1]
        engine.step(frames, trace=trace)
    if isinstance(model.recogniser, Remembering):
        model.recogniser.keep()

    triggers = sorted({*_triggers(engine), *(t for _, times in imagined.values() for t in times)})
    # A silence is ignored along with a trigger that comes in its last frame.
    triggers = [t for t in triggers if not within(t - FRAME_S / 2 - 1e-6, material.ignored)]
    decisions = []
    for number, (pause, fork) in enumerate(zip(material.pauses, script.forks, strict=True)):
        first = max(0, to_frames(pause.start) - LEAD_FRAMES)
        evidence = trace[first : min(to_frames(pause.end), first + _LONGEST_PAUSE_FRAMES)]
        if fork:
            evidence = trace[first : fork.start] + imagined[number][0][max(0, first - fork.start) :]
        decisions.append(_decision(pause, first, evidence, triggers, model.settings, PATIENCES * curve))
    return Trial(material, triggers, decisions)


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ready_frame(evidence: Sequence[Evidence], expectation: Expectation) -> int | None:
    """The index of the frame in which a trigger would come, if these frames are the end of one turn."""
    for index, frame in enumerate(evidence):
        expectation.step(*frame[:4])
        if index >= LEAD_FRAMES and expectation.reached and frame.free and frame.silence >= SURELY_SILENT:
            return index
    return None


def _follow_parent() -> None:
    """Ctrl+C is for the parent to deal with, and a worker ends when it does, however it does."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _triggers(engine: Engine) -> list[float]:
    return [event.t for event in engine.outbox.collect() if isinstance(event, Trigger)]


def _decision(
    pause: Pause,
    first: int,
    evidence: list[Evidence],
    triggers: list[float],
    settings: Settings,
    patiences: Sequence[float],
) -> Decision:
    inside = triggers[bisect.bisect_right(triggers, pause.start) :][:1]
    trigger = inside[0] if inside and inside[0] <= pause.end + FRAME_S / 2 else None
    ready = [ready_frame(evidence, Expectation(settings, patience)) for patience in patiences]
    waits = [
        None if index is None else round(to_seconds(first + index + 1) - pause.start, 3) for index in ready
    ]
    held = Expectation(settings, 1)
    for frame in evidence[: 2 * LEAD_FRAMES]:
        held.step(*frame[:4])
        if held.u == 1 and frame.free:
            break
    return Decision(trigger, waits, held.alpha, held.obligation if settings.has_obligation else None)
