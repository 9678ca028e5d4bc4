"""Rebuild everything in models/phones from public data. Its README says how to lay the data out."""

import argparse
import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from robot_tt.early import english, spelling
from robot_tt.errors import InputError
from robot_tt.features.phones import WEIGHTS, Recogniser
from robot_tt.learning import sounds
from robot_tt.learning.corpora import decode
from robot_tt.learning.phones import clips, fit, lessons, lexicon, synthesis, teacher, transcripts
from robot_tt.learning.phones.clips import Clip
from robot_tt.learning.phones.export import export
from robot_tt.learning.phones.fit import Run, has_half_precision
from robot_tt.learning.phones.lessons import Example, Lessons
from robot_tt.learning.phones.network import Network
from robot_tt.learning.phones.whisper import Encoder

_ROUGH = 0.07  # of the training


def _recorded(corpus: str, data: Path) -> Iterator[Clip]:
    for speaker, split, text, path in transcripts.CORPORA[corpus](data):
        if split != "test":
            yield Clip(speaker, split, text, clips.levels(clips.trimmed(decode(path))))


def _noises(data: Path) -> Iterator[Clip]:
    rng = np.random.default_rng(0)
    for path in sorted(data.glob("noise/**/*.opus")):
        levels = clips.levels(decode(path))
        peaks = np.quantile(levels.max(1), [0.1, 0.9]) * clips.STEP_DB
        yield Clip("steady" if np.ptp(peaks) < 15 else "passing", "train", "", levels)
    for kind, makers in (("steady", sounds.STEADY), ("passing", sounds.PASSING)):
        for make in makers * 30:
            yield Clip(kind, "train", "", clips.levels(make(rng).astype(np.float32)))


def _prepare(folder: Path, makers: dict[str, Callable[[], Iterator[Clip]]]) -> None:
    """Sources that are already in `folder` are kept, so a run that was stopped goes on."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in makers.items():
        if not (folder / f"{name}.json").exists():
            clips.save(folder / f"{name}.json", make())


def _lessons(run: Run, folder: Path) -> tuple[Lessons, dict[str, list[Example]]]:
    examples, dev = lessons.load(folder)
    # A run that goes on must not draw the batches that it began with.
    torch.manual_seed(run.step)
    rng, noises = np.random.default_rng(run.step), clips.load(folder / "noise.json")
    return Lessons(rng, examples, noises, has_half_precision()), dev


def build(data: Path, work: Path, out: Path, minutes: float, sentences: int) -> None:
    """A rough network comes first, as it checks the labels that Whisper gives."""
    folder = work / "clips"
    _prepare(folder, {corpus: functools.partial(_recorded, corpus, data) for corpus in transcripts.CORPORA})
    if not any(folder.glob("*.json")):
        raise InputError(f"{data}: no transcribed speech found; models/phones/README.md shows the layout")
    _prepare(folder, {"noise": lambda: _noises(data), "hts": lambda: synthesis.hts(data, sentences)})
    torch.manual_seed(0)
    run = Run(Network(), work / "checkpoint.pt")
    if run.progress < _ROUGH:
        whisper, (taught, dev) = Encoder(), _lessons(run, folder)
        if not run.step:
            whisper.start(run.network, taught.batch(2 * fit.BATCH_S).log_mel)
        run.train(taught, dev, _ROUGH, 60 * minutes * _ROUGH, whisper)
        minutes *= 1 - _ROUGH
    export(run.network, rough := work / WEIGHTS.name)
    _prepare(
        folder,
        {
            name: functools.partial(teacher.labelled, list(paths), Recogniser(rough))
            for name, paths in (
                ("model-labelled", teacher.untranscribed(data)),
                ("orders", teacher.orders(data)),
            )
        },
    )
    run.train(*_lessons(run, folder), 1, 60 * minutes)
    export(run.network, out)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("work", type=Path, help="a folder for prepared clips and the checkpoint")
    parser.add_argument("out", type=Path, help="a folder for the finished files")
    parser.add_argument("--minutes", type=float, default=50, help="how much longer to train")
    parser.add_argument("--sentences", type=int, default=900, help="how many to synthesise")
    parser.add_argument("--dictionary", type=Path, help="cmudict-en-us.dict, to rebuild the lexicon too")
    args = parser.parse_args(arguments)
    if args.minutes <= 0:
        parser.error("--minutes must be above 0")
    torch.set_flush_denormal(True)
    args.out.mkdir(parents=True, exist_ok=True)
    if args.dictionary:
        words = lexicon.entries(args.dictionary)
        lexicon.write_lexicon(words, args.out / english.LEXICON.name)
        lexicon.learn_spelling(words, args.out / spelling.FILE.name)
    try:
        build(args.data, args.work, args.out / WEIGHTS.name, args.minutes, args.sentences)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
