"""Train each method and try it on people whom it has not met, keeping what is finished."""

import contextlib
import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec import Struct, structs

from robot_tt.errors import InputError
from robot_tt.evaluation import corpus, running, saving
from robot_tt.evaluation.material import Material
from robot_tt.evaluation.result import Result
from robot_tt.evaluation.saving import digest
from robot_tt.evaluation.scores import score
from robot_tt.evaluation.script import has_transcripts
from robot_tt.evaluation.trial import Decision, Trial
from robot_tt.features import phones
from robot_tt.learning.methods import METHODS
from robot_tt.sessions import faces
from robot_tt.sessions.session import Session
from robot_tt.timing import model

if TYPE_CHECKING:
    from robot_tt.learning.training import Trainer

# One to test on, one to train on, and one to set thresholds on.
FEWEST_GROUPS = 3
ABLATIONS = ("sound", *running.CUES, "obligation")
"""What training can do without."""

_ABLATED, _HEARING = "best", "light"


class Row(NamedTuple):
    """Of the table: a method, perhaps trained and tried `without` a cue."""

    method: str
    without: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "-without-".join([self.method, *self.without])

    @property
    def title(self) -> str:
        return " without ".join([METHODS[self.method].title, *self.without])


class Split(NamedTuple):
    train: Sequence[Material]
    test: Sequence[Material]


class _Kept(Struct):
    """One split's trials, less their materials. `stamp` covers all that they depend on."""

    stamp: str
    trials: list[tuple[list[float], list[Decision]]]


def rows(methods: Iterable[str], ablated: Sequence[str] = ()) -> list[Row]:
    """In the table's order. An ablation brings with it the row that it is compared with."""
    wanted = {*methods, *[_ABLATED] * bool(ablated)}
    return [*(Row(name) for name in METHODS if name in wanted), *(Row(_ABLATED, (cue,)) for cue in ablated)]


def cues(materials: Iterable[Material]) -> list[str]:
    """Those that these sessions have, and so can be done without."""
    found = set()
    for each in materials:
        session = Session(each.path)
        if any(session.cues.words.values()) or has_transcripts(session):
            found.add("words")
        if each.has_audio:
            found |= {"sound", "phones"}
        if "gaze" not in found and faces.by_frame(session, each.found_faces)[0].any():
            found.add("gaze")
        if any(pause.owed is not None for pause in each.pauses):
            found.add("obligation")
    return [cue for cue in ABLATIONS if cue in found]


def cross_validation(materials: Sequence[Material], count: int, seed: int) -> list[Split]:
    groups = corpus.groups(materials)
    if len(groups) < FEWEST_GROUPS:
        raise InputError(
            f"cross-validation needs {FEWEST_GROUPS} groups of people, and these sessions have "
            f"{len(groups)}, since those that share a code or a group count as one: record more people, "
            "correct the codes with `robot-tt sessions describe`, or score on other sessions with --test"
        )
    folds = corpus.folds(groups, count, seed)
    return [Split([each for other in folds if other is not fold for each in other], fold) for fold in folds]


class Experiment:
    """`out` gains `models`, `trials` and the trainer's `work`."""

    def __init__(self, splits: Sequence[Split], out: Path, seed: int = 0) -> None:
        self._splits, self._out, self._seed = splits, out, seed
        self._materials = list({each.path: each for split in splits for each in split.train}.values())
        for folder in ("models", "trials", "work"):
            saving.prepare(out / folder)
        audio = any(each.has_audio for each in self._materials)
        recogniser = hashlib.sha256(phones.WEIGHTS.read_bytes()).hexdigest() if audio else ""
        shared = metadata.version("robot-tt"), model.load(_HEARING).identity, recogniser, seed
        self._training_stamp = digest(shared, sorted(map(_state, self._materials)))

    def result(self, row: Row) -> Result:
        """The held-out trials of every split, pooled."""
        trials, shared = [], set()
        for number, split in enumerate(self._splits, 1):
            trials += self._trials(row, split, row.name + f"-fold{number}" * (len(self._splits) > 1))
            shared |= shared_people(split)
        return Result(row.name, row.title, trials, score(trials), sorted(shared))

    @cached_property
    def _trainer(self) -> "Trainer":
        """Made only once something needs training, since it imports torch."""
        from robot_tt.learning.training import Trainer

        work = self._out / "work" / self._training_stamp
        return Trainer(self._materials, work, seed=self._seed, start=_HEARING)

    def _trials(self, row: Row, split: Split, name: str) -> list[Trial]:
        trained, kept = self._out / "models" / f"{name}.tgn", self._out / "trials" / f"{name}.json"
        stamp = digest(self._training_stamp, row, *([*map(_state, part)] for part in split))
        with contextlib.suppress(OSError, ValueError):  # what is missing or damaged is done again
            earlier = msgspec.json.decode(kept.read_bytes(), type=_Kept)
            if earlier.stamp == stamp and trained.is_file():
                return [Trial(each, *rest) for each, rest in zip(split.test, earlier.trials, strict=True)]
        for stale in (kept, trained):
            stale.unlink(missing_ok=True)
        try:
            self._trainer.train(row.method, split.train, trained, without=row.without)
        except InputError as error:
            raise InputError(f"training {name}: {error}") from None
        hidden = [cue for cue in row.without if cue in running.CUES]
        memos = {
            each.path: self._out / "work" / f"{digest(self._training_stamp, _state(each))}.phones"
            for each in split.test
        }
        trials = running.trials(split.test, trained, without=hidden, memos=memos)
        saving.save(
            kept, msgspec.json.encode(_Kept(stamp, [(each.triggers, each.decisions) for each in trials]))
        )
        return trials


def shared_people(split: Split) -> set[str]:
    train, test = ({key for each in part for key in corpus.links(each)} for part in split)
    return train & test


def _state(material: Material) -> str:
    """Changes with the session's files, and with the rules by which it was read."""
    files = [
        (ascii(path.name), path.stat().st_size, path.stat().st_mtime_ns)
        for path in sorted(material.path.glob("[!.]*"))
        if path.is_file()
    ]
    found = material.found_faces and material.found_faces.name
    return digest(files, structs.asdict(material) | {"path": None, "found_faces": found})
