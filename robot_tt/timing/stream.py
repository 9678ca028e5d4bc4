"""A graph on its way along one stream of frames, with the state that it has reached."""

from collections.abc import Collection
from typing import Any, NamedTuple

from robot_tt.timing.graph import Arrays, Graph
from robot_tt.timing.runtime import bind


class _Buffers(NamedTuple):
    """A binding reads `inputs` and the state, and writes `outputs` and `next_state`."""

    inputs: Arrays
    outputs: Arrays
    next_state: Arrays
    binding: Any
    next_binding: Any


class Stream:
    """A single frame runs on buffers that stay bound, since passing tensors is a tenth of its cost.

    The state swaps between two sets of them. A copy has only the state, and binds its own.
    """

    def __init__(self, graph: Graph, people: int, wanted: Collection[str]) -> None:
        self._graph, self._people, self._wanted = graph, people, wanted
        self._state = graph.fresh_state(people, 1)
        self._buffers: _Buffers | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_buffers": None}

    def restart(self) -> None:
        for values in self._state.values():
            values.fill(0)

    def run(self, inputs: Arrays, frames: int = 1) -> Arrays:
        """The wanted outputs for each of that many `frames`."""
        if frames > 1:
            outputs, after = self._graph.run(inputs, self._state, self._wanted)
            for name, values in after.items():
                self._state[name][...] = values
            return outputs
        given, outputs, after, binding, next_binding = self._buffers or self._bind(inputs)
        for name, buffer in given.items():
            buffer[...] = inputs[name]
        self._graph.session(self._people).run_with_iobinding(binding)
        self._state, self._buffers = after, _Buffers(given, outputs, self._state, next_binding, binding)
        return {name: values.copy() for name, values in outputs.items()}

    def _bind(self, inputs: Arrays) -> _Buffers:
        """A trial run gives buffers of the right shapes."""
        given = {name: inputs[name].copy() for name in self._graph.inputs}
        made = self._graph.run(given, self._state, self._wanted, self._people)
        outputs, spare = ({name: values.copy() for name, values in each.items()} for each in made)
        bindings = (
            bind(
                self._graph.session(self._people),
                given | before,
                outputs | {f"next_{name}": values for name, values in after.items()},
            )
            for before, after in ((self._state, spare), (spare, self._state))
        )
        return _Buffers(given, outputs, spare, *bindings)
