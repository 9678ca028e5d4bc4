"""The streaming phone recogniser. docs/recogniser.md describes it."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import FRAME_S, FRAME_SAMPLES
from robot_tt.early.units import BLANK, ENGLISH, FOLDER, INDEX, JAPANESE, PHONES
from robot_tt.errors import InputError
from robot_tt.timing.graph import Arrays, Graph
from robot_tt.timing.stream import Stream

WEIGHTS = FOLDER / "recogniser.onnx"
HIDDEN = 64
SPOKEN = len(ENGLISH)
STEPS_PER_FRAME = 2
STEP_S = FRAME_S / STEPS_PER_FRAME
_EXCLUDED = -50.0
_PIECE_SAMPLES = 32 * FRAME_SAMPLES  # the cost of one run grows with the square of its length

Floats = NDArray[np.float32]


class Recognised(NamedTuple):
    """Each has the batch first. Only `log_probs` depends on the language that was asked for."""

    log_probs: Floats  # (steps, phones)
    hidden: Floats  # (frames, HIDDEN)
    finished: Floats  # (frames,): just after speech, the logit that it sounded like the end of an utterance
    english: Floats  # (steps, SPOKEN): the probability of each English phone, which Japanese borrows too


@functools.cache
def language_bias(language: str) -> Floats:
    """Added to the network's scores, it rules out the other language's phones."""
    names = {"en": ENGLISH, "ja": JAPANESE}.get(language)
    if names is None:
        raise InputError(f"the recogniser does not know the language {language!r}; choose en or ja")
    bias = np.full(len(PHONES), _EXCLUDED, np.float32)
    bias[[BLANK, *(INDEX[name] for name in names)]] = 0
    return bias


def best_path(log_probs: NDArray[np.floating[Any]]) -> tuple[list[int], list[int]]:
    """The likeliest phones in (steps, phones), and the step at which each first appears."""
    best = log_probs.argmax(1)
    steps = np.flatnonzero((best != BLANK) & (np.diff(best, prepend=BLANK) != 0))
    return best[steps].tolist(), steps.tolist()


class Recogniser:
    """Holds no stream's state, so one serves any number of people and threads."""

    def __init__(self, weights: Path | bytes = WEIGHTS) -> None:
        self.data = weights if isinstance(weights, bytes) else weights.read_bytes()
        self._graph = Graph(self.data)

    def __deepcopy__(self, memo: object) -> "Recogniser":
        return self

    def stream(self) -> Stream:
        return Stream(self._graph, 1, Recognised._fields)

    def step(self, stream: Stream, frame: Floats, language: str) -> Recognised:
        """Hear one person's next (1, 800) samples."""
        return Recognised(**stream.run({"audio": frame, "language": language_bias(language)}))

    def fresh_state(self, batch: int) -> Arrays:
        return self._graph.fresh_state(1, batch)

    def run(self, audio: Floats, state: Arrays, language: str) -> tuple[Recognised, Arrays]:
        """Hear (batch, 800 * frames) samples at 16 kHz. The next state is returned; `state` is unchanged."""
        batch = len(next(iter(state.values())))
        if audio.ndim != 2 or len(audio) != batch or not audio.size or audio.shape[1] % FRAME_SAMPLES:
            raise InputError(
                f"the audio must have the shape ({batch}, a multiple of {FRAME_SAMPLES}), not {audio.shape}"
            )
        if not np.isfinite(audio).all():
            raise InputError("the recogniser was given NaN or infinite samples")
        pieces = []
        for start in range(0, audio.shape[1], _PIECE_SAMPLES):
            piece = audio[:, start : start + _PIECE_SAMPLES].astype(np.float32, copy=False)
            inputs = {"audio": piece, "language": language_bias(language)}
            made, state = self._graph.run(inputs, state, Recognised._fields)
            pieces.append(made.values())
        return Recognised(*(np.concatenate(parts, 1) for parts in zip(*pieces, strict=True))), state


shipped = functools.cache(Recogniser)
