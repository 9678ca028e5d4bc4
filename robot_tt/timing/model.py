"""A trained model. docs/training.md describes its formats; none holds a pickle.

Format 1 is one graph that both hears and decides. Format 2 lays a controller over such a graph.
Format 3 is the same, but its controller takes the faces' bottlenecks or the phones, which earlier releases
lack. With the phones comes the recogniser that makes them. A part that is left out is the shipped one.
"""

import hashlib
import io
import zipfile
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from robot_tt.errors import InputError
from robot_tt.features import phones
from robot_tt.protocol import BOTTLENECK
from robot_tt.shipped import MODELS
from robot_tt.timing.graph import Arrays, Graph
from robot_tt.timing.stream import Stream

GRAPH_FORMAT, FORMAT, MULTIMODAL_FORMAT = 1, 2, 3
METADATA_KEY = "robot_tt"
SETTINGS, HEARING, CONTROLLER, WEIGHTS = "model.json", "hearing.onnx", "controller.onnx", "weights.npz"
RECOGNISER, WORDING = "recogniser.onnx", "wording.onnx"
MAX_MODEL_BYTES = 500 << 20

VOICE, MANNER, LAST_WORDS, ENDINGS = 143, 65, 12, 4
"""By person and frame: the bottleneck and prosody; the hearing graph's own CTR; words; see `diction.py`."""

_OPTIONAL = (
    ("voice", VOICE, "float32"),
    ("manner", MANNER, "float32"),
    ("words", LAST_WORDS, "int64"),
    ("bottlenecks", BOTTLENECK, "int8"),
    ("phones", phones.HIDDEN, "float32"),
    ("endings", ENDINGS, "float32"),
)

CONTROLLER_FRAMES = 128
"""The most that a controller takes at once."""

# What a model with no controller goes by when there is no sound. Its settings turn that into a wait.
_NEUTRAL_ALPHA = 0.05


class Settings(msgspec.Struct, omit_defaults=True):
    """`hurry_s` is taken off every wait that CTR asks for. It and the thresholds are set on development data.

    A trigger also needs the output `willing` to reach `willing_threshold`, within `horizon_s` of silence.
    For the first `revises_s` of a silence the gate stays open, as the last phones are still coming.
    `start_delay_s` is that of the robot in the training data, which the waits already allow for.
    `face_model` is the identity of the one whose bottlenecks it has learnt from, if any.
    """

    format: int
    hurry_s: float
    shortest_wait_s: Annotated[float, msgspec.Meta(gt=0)]
    longest_wait_s: Annotated[float, msgspec.Meta(gt=0)]
    floor_threshold: float
    method: str = "default"
    ends: Literal["nsd", "webrtcvad"] = "nsd"
    willing_threshold: float = 0.0
    horizon_s: float | None = None
    has_obligation: bool = True
    start_delay_s: float | None = None
    people: frozenset[str] = frozenset()
    face_model: str = ""
    revises_s: float = 0.0

    def face_warning(self, face_model: str) -> str:
        """What to tell an operator whose faces come from this model. It is empty if all is well."""
        if self.face_model in ("", face_model):
            return ""
        return (
            f"the timing model learnt from the face model {self.face_model}, not from "
            f"{face_model or 'an unnamed one'}, so it goes by facing alone: use that face model, or train "
            "again with --faces"
        )


class Model:
    """Holds no stream state, so any number of engines can share one."""

    def __init__(self, data: bytes, name: str) -> None:
        try:
            zipped = data.startswith(b"PK")
            parts = _unzipped(data) if zipped else {HEARING: data}
            self.hearing: Graph = Graph(parts[HEARING]) if HEARING in parts else load("light").hearing
            stored = parts[SETTINGS] if zipped else self.hearing.metadata[METADATA_KEY]
            version = msgspec.json.decode(stored)["format"]
            if version in ((FORMAT, MULTIMODAL_FORMAT) if zipped else (GRAPH_FORMAT,)):
                self.settings = msgspec.json.decode(stored, type=Settings)
                self.controller = Graph(parts[CONTROLLER]) if CONTROLLER in parts else None
                self.wording = Graph(parts[WORDING]) if WORDING in parts else None
                self.recogniser = phones.shipped() if self.wording else None
                if self.controller and "phones" in self.controller.inputs:
                    self.recogniser = phones.Recogniser(parts[RECOGNISER])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(f"{name}: not a robot-tt model; give the path of one, or `default`") from error
        if not hasattr(self, "settings"):
            raise InputError(f"{name}: its format is {version}, and this reads 1 to 3; upgrade robot-tt")
        self.weights = parts.get(WEIGHTS)
        self.identity = f"{Path(name).stem}@{hashlib.sha256(data).hexdigest()[:12]}"

    def __deepcopy__(self, memo: object) -> "Model":
        return self

    def trained_on(self, person: str) -> bool:
        return fingerprint(person) in self.settings.people

    def stream(self, people: int) -> "ModelStream":
        return ModelStream(self, people)


class ModelStream:
    """A model's state in one conversation. Give each run of frames to `hear`, and then to `judge`."""

    def __init__(self, model: Model, people: int) -> None:
        controller = model.controller
        passed_on = controller.inputs if controller else ["alpha", "obligation"]
        wanted = {"speech", "floor", *passed_on, *["manner"] * bool(model.wording)}
        self._hearing = Stream(model.hearing, people, sorted(wanted & {*model.hearing.outputs}))
        self._controller = Stream(controller, people, controller.outputs) if controller else None
        self._optional = [each for each in _OPTIONAL if each[0] in passed_on]

    def hear(self, inputs: Arrays) -> Arrays:
        """`inputs` has either `audio`, or `speech` in place of all that would be heard in it."""
        by_person = inputs["present"].shape
        if "audio" in inputs:
            return self._hearing.run(inputs, by_person[2])
        return {"speech": inputs["speech"], "floor": np.zeros(by_person, np.float32)}

    def judge(self, known: Arrays) -> Arrays:
        """`alpha`, `obligation` and perhaps `willing`, from the inputs and all that was heard in them."""
        by_person = known["present"].shape
        if self._controller:
            lacking = {
                name: np.zeros((*by_person, size), kind)
                for name, size, kind in self._optional
                if name not in known
            }
            return self._controller.run(known | lacking, by_person[2])
        if "alpha" in known:
            return known
        return {"alpha": np.full(by_person[::2], _NEUTRAL_ALPHA), "obligation": np.full(by_person[::2], 0.5)}


def fingerprint(person: str) -> str:
    """Models get shared, so they do not list participants' codes."""
    return hashlib.sha256(person.encode()).hexdigest()[:10]


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(MODELS.glob("*.*")) if path.suffix in (".onnx", ".tgn")}


def load(name_or_path: str | PathLike[str]) -> Model:
    path = built_in().get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        raise InputError(
            f"no model {str(name_or_path)!r}: give the path of one, or one of: {', '.join(built_in())}"
        )
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path}: over {MAX_MODEL_BYTES >> 20} MB, so not a robot-tt model; check the path")
    return _open(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _open(path: Path, modified: int) -> Model:
    try:
        return Model(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror})") from None


def _unzipped(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
            raise ValueError("it unpacks to more than any model")
        return {name: archive.read(name) for name in archive.namelist()}
