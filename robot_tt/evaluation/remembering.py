"""The recogniser is most of a trial's cost, and it hears a take alike for every row of an experiment."""

import contextlib
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from robot_tt.evaluation.saving import save
from robot_tt.features.phones import Floats, Recognised, Recogniser
from robot_tt.timing.stream import Stream


class Remembering(Recogniser):
    """Serves one pass through one take. If `path` holds an earlier pass, it repeats what was heard then."""

    def __init__(self, recogniser: Recogniser, path: Path) -> None:
        vars(self).update(vars(recogniser))
        self._path, self._heard = path, list[Recognised]()
        self._earlier: Iterator[Recognised] | None = None
        # What is missing or damaged is heard again.
        with contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
            self._earlier = map(Recognised, *(stored[name] for name in Recognised._fields))

    def step(self, stream: Stream, frame: Floats, language: str) -> Recognised:
        if self._earlier:
            return next(self._earlier)
        self._heard.append(super().step(stream, frame, language))
        return self._heard[-1]

    def keep(self) -> None:
        if self._heard:
            parts = dict(zip(Recognised._fields, zip(*self._heard, strict=True), strict=True))
            np.savez(file := io.BytesIO(), allow_pickle=False, **parts)
            save(self._path, file.getvalue())
