"""Check what a caller gives `TurnTaker`, before any of it changes the state."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robot_tt.errors import InputError, valid_text
from robot_tt.features.gaze import Glance
from robot_tt.participants import index_of
from robot_tt.protocol import BOTTLENECK, MAX_RATE, MAX_TEXT, MIN_RATE

# Full scale is 1. This leaves room for hot mixes, and still catches floats on the int16 scale.
LOUDEST = 64


def rate(value: object) -> int:
    if not isinstance(value, Real) or not MIN_RATE <= float(value) <= MAX_RATE or value % 1:
        raise InputError(
            f"sample_rate is {value!r}: give a whole number of hertz from {MIN_RATE} to {MAX_RATE}"
        )
    return int(float(value))


def audio(given: ArrayLike, channels: int, name: str) -> NDArray[np.float32] | NDArray[np.int16]:
    """As (n, channels), not yet scaled."""
    try:
        samples = np.asarray(given)
    except ValueError:
        raise InputError(f"{name} is not an array: give (n, {channels}), a row for each sample") from None
    if samples.ndim == 1 and (channels == 1 or not samples.size):
        samples = samples.reshape(-1, channels)
    if samples.ndim != 2 or samples.shape[1] != channels:
        raise InputError(f"{name} has shape {samples.shape}: give (n, {channels}), a row for each sample")
    if samples.dtype != np.int16 and samples.dtype.kind != "f":
        raise InputError(f"{name} has type {samples.dtype}: give int16, or floats from -1 to 1")
    if (
        samples.dtype.kind == "f"
        and samples.size
        and not -LOUDEST <= samples.min() <= samples.max() <= LOUDEST
    ):
        row, column = np.argwhere(~(np.abs(samples) <= LOUDEST))[0]
        value = str(samples[row, column]).replace("nan", "NaN")
        raise InputError(f"{name}[{row}, {column}] is {value}: give finite floats from -1 to 1, or int16")
    return samples


def glances(
    facing: Mapping[str, float | None], bottlenecks: Mapping[str, ArrayLike | None], names: Sequence[str]
) -> dict[int, Glance]:
    if not isinstance(facing, Mapping):
        raise InputError(f"facing is a {type(facing).__name__}: give names and shares, such as {{'A': 0.9}}")
    if not isinstance(bottlenecks, Mapping):
        raise InputError(f"bottlenecks is a {type(bottlenecks).__name__}: give names, each with their values")
    found = {}
    for name, share in facing.items():
        who = index_of(name, names)
        if share is not None and not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise InputError(f"facing[{name!r}] is {share!r}: give 0 to 1, or None when the face is not seen")
        found[who] = Glance(0.5 if share is None else float(share))
    for name, values in bottlenecks.items():
        who = index_of(name, names)
        if values is not None:
            if facing.get(name) is None:
                raise InputError(f"{name} has a bottleneck but no facing: give both, or only facing")
            found[who] = Glance(found[who].share, _bottleneck(values, name))
    return found


def _bottleneck(given: ArrayLike, name: str) -> bytes:
    with contextlib.suppress(ValueError, TypeError):
        values = np.frombuffer(given, np.int8) if isinstance(given, bytes | bytearray) else np.asarray(given)
        if values.shape == (BOTTLENECK,):
            if values.dtype == np.int8:
                return values.tobytes()
            if values.dtype.kind == "f" and np.abs(values).max() <= 1:
                return bytes(np.rint(values * 127).astype(np.int8))
    raise InputError(
        f"bottlenecks[{name!r}] is not one: give {BOTTLENECK} signed bytes, or as many floats from -1 to 1"
    )


def transcripts(given: Mapping[str, str], names: Sequence[str]) -> dict[int, str]:
    if not isinstance(given, Mapping):
        raise InputError(
            f"transcripts is a {type(given).__name__}: give names and texts, such as {{'A': 'hi'}}"
        )
    for name, text in given.items():
        if not isinstance(text, str) or len(text) > MAX_TEXT:
            raise InputError(f"the transcript for {name!r} is not a text of up to {MAX_TEXT:,} characters")
    return {index_of(name, names): valid_text(text) for name, text in given.items()}


def seconds(given: object, name: str, most: float) -> float:
    if not (isinstance(given, Real) and 0 <= float(given) <= most):
        raise InputError(f"{name} is {given!r}: give seconds from 0 to {most:g}")
    return float(given)


def people(given: Iterable[str], names: Sequence[str]) -> set[int]:
    return {index_of(name, names) for name in ([given] if isinstance(given, str) else given)}


def flag(given: object, name: str) -> bool:
    if not isinstance(given, int | np.bool_ | np.integer):
        raise InputError(f"{name} is a {type(given).__name__}: give True or False, for the whole push")
    return bool(given)
