"""onnxruntime, loaded with its telemetry off and set up for short steps on one thread."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

# onnxruntime reads this as it loads, and otherwise reports usage to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(graph: bytes, **sizes: int) -> Session:
    """`sizes` fixes axes by name, which lets onnxruntime work out much of the graph as it loads."""
    options = _options()
    for axis, size in sizes.items():
        options.add_free_dimension_override_by_name(axis, size)
    # That fusion wraps each small product in two reshapes, which cost more than it saves.
    return Session(graph, options, ["CPUExecutionProvider"], disabled_optimizers=["MatMulAddFusion"])


def describe(graph: bytes) -> tuple[dict[str, str], dict[str, list[Any]], list[str]]:
    """Its metadata, its inputs' shapes and its outputs' names. Nothing is made ready to run."""
    options = _options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    session = Session(graph, options, ["CPUExecutionProvider"])
    shapes = {given.name: given.shape for given in session.get_inputs()}
    return session.get_modelmeta().custom_metadata_map, shapes, [made.name for made in session.get_outputs()]


def bind(session: Session, inputs: Mapping[str, NDArray[Any]], outputs: Mapping[str, NDArray[Any]]) -> Any:
    """For `run_with_iobinding`, which reads and writes these very arrays. The caller keeps them alive."""
    binding = session.io_binding()
    for arrays, attach in (inputs, binding.bind_input), (outputs, binding.bind_output):
        for name, values in arrays.items():
            attach(name, "cpu", 0, values.dtype, values.shape, values.ctypes.data)
    return binding


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return options
