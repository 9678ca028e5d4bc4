"""Run one person's recording through `TurnTaker` under each system, as fast as possible."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_tt.audiofile import AudioFile, to_pcm
from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE, to_samples, to_seconds
from robot_tt.early.listener import CLOSED_S, Decision
from robot_tt.early.phrases import PhraseList
from robot_tt.early.systems import SYSTEMS, due
from robot_tt.features.phones import Floats
from robot_tt.features.resample import Resampler
from robot_tt.protocol import AnyEvent, System, Telemetry, Trigger
from robot_tt.timing.taker import TurnTaker

_PERSON = "A"
_READ_SAMPLES, _BLOCK_SAMPLES = 10 * SAMPLE_RATE, 10 * FRAME_SAMPLES
# A recording may stop right after the speech. Digital silence there would be taken for a lost microphone.
_HISS = np.random.default_rng(0).normal(0, 1e-4, to_samples(CLOSED_S + 0.3)).astype(np.float32)


@dataclass
class Utterance:
    start_t: float
    end_t: float
    decision: Decision | None = None

    @property
    def early_rate(self) -> float | None:
        return (self.decision.t - self.start_t) / (self.end_t - self.start_t) if self.decision else None


class Replayed(NamedTuple):
    """`utterance` is the longest in which a decision stood, or else the longest.

    `triggers` has the time and phrase of each system's first early trigger.
    """

    utterance: Utterance | None
    triggers: dict[System, tuple[float, str]]


def mono(path: Path) -> Floats:
    """At 16 kHz."""
    file = AudioFile(path)
    resampler = Resampler(file.rate, 1)
    blocks = [resampler.push(block.mean(axis=1, keepdims=True)) for block in file.blocks(_READ_SAMPLES)]
    return np.concatenate([np.zeros((0, 1), np.float32), *blocks])[:, 0]


class Player:
    """Each recording is heard by a fresh engine, whose robot takes `startup_s` to start but never speaks."""

    def __init__(self, phrase_list: PhraseList, startup_s: float = 0.0, model: str = "default") -> None:
        self._fresh = _Run(phrase_list, startup_s, model)

    def play(self, samples: Floats) -> Replayed:
        """The systems differ only once an answer is due, so B and C are each forked from A just before."""
        padded = to_pcm(np.concatenate([samples, _HISS]))[:, None]
        blocks = [padded[start : start + _BLOCK_SAMPLES] for start in range(0, len(padded), _BLOCK_SAMPLES)]
        run = copy.deepcopy(self._fresh)
        of_a: list[AnyEvent] = []
        events: dict[System, Iterable[AnyEvent]] = {"A": of_a}
        for at, block in enumerate(blocks):
            before = copy.deepcopy(run) if len(events) < len(SYSTEMS) else run
            of_a += run.taker.push(block)
            for system in run.due - events.keys():
                events[system] = copy.deepcopy(before).under(system, blocks[at:])

        triggers: dict[System, tuple[float, str]] = {}
        for system in SYSTEMS:
            for event in events.get(system, ()):
                if isinstance(event, Trigger) and event.phrase:
                    triggers[system] = event.t, event.phrase
                    break
        longest = max(
            run.utterances, key=lambda each: (bool(each.decision), each.end_t - each.start_t), default=None
        )
        return Replayed(longest, triggers)


class _Run:
    """An engine under system A, its listener's utterances, and the systems that have been `due` to answer."""

    def __init__(self, phrase_list: PhraseList, startup_s: float, model: str) -> None:
        self.utterances: list[Utterance] = []
        self.due: set[System] = set()
        self._startup_s = startup_s
        self.taker = TurnTaker(
            [_PERSON],
            model=model,
            lull_s=0,
            phrases=phrase_list,
            system="A",
            start_delay_s=startup_s,
            on_frame=self._note,
        )

    def under(self, system: System, blocks: Iterable[NDArray[np.int16]]) -> Iterator[AnyEvent]:
        self.taker.use_system(system)
        for block in blocks:
            yield from self.taker.push(block)

    def _note(self, frame: Telemetry) -> None:
        engine = self.taker.engine
        assert engine.anticipation
        talker, listener = engine.talkers[0], engine.anticipation.listeners[_PERSON]
        self.due.update(each for each in SYSTEMS if due(each, listener.decision, frame.t, self._startup_s))
        if listener.listening and not (self.utterances and self.utterances[-1].start_t == listener.onset_t):
            self.utterances.append(Utterance(listener.onset_t, frame.t))
        if self.utterances:
            self.utterances[-1].decision = listener.decision
            self.utterances[-1].end_t = frame.t if talker.speaking else to_seconds(talker.offset)
