"""One ONNX graph whose recurrent state goes in and out as tensors."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import FRAME_SAMPLES
from robot_tt.timing.runtime import Session, describe, open_session

Arrays = dict[str, NDArray[Any]]


class Graph:
    """An input with an output called `next_` and its name is state. The graph itself holds none."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.metadata, shapes, outputs = describe(data)
        self.outputs = [name for name in outputs if not name.startswith("next_")]
        self._state_shapes = {name: shape for name, shape in shapes.items() if f"next_{name}" in outputs}
        self.inputs = [name for name in shapes if name not in self._state_shapes]
        self._sessions: dict[int | None, Session] = {}

    def __deepcopy__(self, memo: object) -> "Graph":
        return self

    def fresh_state(self, people: int, batch: int) -> Arrays:
        sizes = _sizes(people, batch)
        return {
            name: np.zeros([sizes.get(axis, axis) for axis in shape], np.float32)
            for name, shape in self._state_shapes.items()
        }

    def run(
        self, inputs: Arrays, state: Arrays, wanted: Collection[str], people: int | None = None
    ) -> tuple[Arrays, Arrays]:
        """The `wanted` outputs for each frame, and the state after the last. `people` is for `session`."""
        given = {name: inputs[name] for name in self.inputs} | state
        results = self.session(people).run([*wanted, *(f"next_{name}" for name in state)], given)
        return dict(zip(wanted, results, strict=False)), dict(zip(state, results[len(wanted) :], strict=True))

    def session(self, people: int | None) -> Session:
        """For any sizes, or for one frame of that many `people`, where half the operators fall away."""
        if people not in self._sessions:
            sizes = _sizes(people, 1) | {"frames": 1, "samples": FRAME_SAMPLES} if people else {}
            # A binding belongs to its session, so of two threads that open one, the first must win.
            self._sessions.setdefault(people, open_session(self.data, **sizes))
        return self._sessions[people]


def _sizes(people: int, batch: int) -> dict[str, int]:
    return {"batch": batch, "people": people, "channels": people + 1}
