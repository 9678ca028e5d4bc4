"""Cut-ins against wait, on real voices with re-timed pauses: `python benchmarks/turns.py DATA`.

A trigger in an inner pause, or in the speech after it, is a cut-in, and each pause is judged whatever
happened in earlier ones. An unanswered turn counts as a wait of 3.5 s. Intervals are 95%, over speakers.
It fails if a figure misses its target.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import peer
import recordings
from acoustics import scored_alone
from curves import CUT_INS, PATIENCES, Numbers, Scorer, Sweep, ours, peers
from figures import Figure, parser_for, report
from turn_set import single_words, turn_set

from robot_tt.evaluation.bootstrap import interval

_OURS, _RIVAL = "robot-tt", "Smart Turn, tuned"


def describe(scorer: Scorer) -> None:
    lengths = scorer.lengths[~scorer.ends]
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(scorer.kinds[~scorer.ends]).most_common())
    print(
        f"{scorer.ends.sum()} turns, {len(lengths)} inner pauses ({kinds}): "
        f"median {np.median(lengths):.2f} s, {np.mean(lengths > 1.2):.0%} over 1.2 s\n"
    )


def tables(scorer: Scorer, sweeps: dict[str, Sweep], holding: dict[str, Numbers], real: Numbers) -> None:
    cut, wait = scorer.curve(sweeps[_OURS].waits)
    print(f"{'patience':<10}{'cut-ins':>8}{'wait, s':>9}")
    for row in range(PATIENCES.index(1) % 5, len(PATIENCES), 5):
        print(f"{PATIENCES[row]:<10.2f}{cut[row]:>8.1%}{wait[row]:>9.2f}")

    print(f"\n{'':<22}{'cut-ins':>8}{'wait, s':>9}  interval")
    for name, (settings, waits) in ({f"{_OURS}, defaults": Sweep([""], real[None])} | sweeps).items():
        best, (cut, wait) = scorer.allowed(waits).argmin(), scorer.curve(waits)
        low, high = interval(scorer.allowed(waits, scorer.draws, CUT_INS if len(waits) > 1 else 1).min(1))
        print(f"{name:<22}{cut[best]:>8.1%}{wait[best]:>9.2f}  {low:.2f} to {high:.2f}  {settings[best]}")

    print(f"\n{'at the defaults':<16}{'turns':>6}{'pauses':>7}{'cut-ins':>9}{'wait, s':>9}  AUC: ", end="")
    print(", ".join(holding))
    parts = {source: scorer.sources == source for source in dict.fromkeys(scorer.sources)}
    parts |= {kind: scorer.ends | (scorer.kinds == kind) for kind in ("made", "join", "opened")}
    for name, part in (parts | {"all": scorer.lengths > 0}).items():
        (cut,), (wait,) = scorer.curve(real[None], part)
        counts = f"{(part & scorer.ends).sum():>6}{(part & ~scorer.ends).sum():>7}"
        aucs = "".join(f"{scorer.auc(each, part):>11.2f}" for each in holding.values())
        print(f"{name:<16}{counts}{cut:>9.1%}{wait:>9.2f}{aucs}")
    print()


def targets(scorer: Scorer, sweeps: dict[str, Sweep], real: Numbers) -> Iterator[Figure]:
    (cut,), (wait,) = scorer.curve(real[None])
    yield Figure("defaults: cut-ins", cut, most=CUT_INS)
    yield Figure("defaults: mean wait, s", wait, most=1.0)
    yield Figure("defaults: turns unanswered", np.isinf(real[scorer.ends]).mean())
    waits = sweeps[_OURS].waits
    agreed = np.isclose(waits[PATIENCES.index(1)], real, 0, 0.06).mean()
    yield Figure("the curve at patience 1: pauses and ends that match the real triggers", agreed, least=0.98)
    yield Figure("wait at 10% cut-ins, s (the goal is 0.62)", scorer.allowed(waits).min())
    if _RIVAL in sweeps:
        whole, draws = (
            1 - scorer.allowed(waits, each).min(-1) / scorer.allowed(sweeps[_RIVAL].waits, each).min(-1)
            for each in (1.0, scorer.draws)
        )
        low, high = interval(draws)
        yield Figure(f"wait saved on tuned Smart Turn at 10% cut-ins ({low:.2f} to {high:.2f})", whole, 0.2)


def plot(scorer: Scorer, sweeps: dict[str, Sweep], real: Numbers, path: Path) -> None:
    from matplotlib.figure import Figure as Drawing
    from matplotlib.ticker import PercentFormatter

    drawing = Drawing((6.4, 4), 150, layout="constrained")
    axes = drawing.subplots()
    colours = {"robot-tt": "#0072b2", "Smart Turn": "#d55e00", "Timeout": "#5d6878"}
    for name, (_, waits) in ({f"{_OURS}, defaults": Sweep([""], real[None])} | sweeps).items():
        cut, wait = scorer.curve(waits)
        order = np.lexsort((cut, wait))
        style = {"marker": "o", "linestyle": ""} if len(waits) == 1 else {"drawstyle": "steps-post"}
        colour = colours[name.partition(",")[0]]
        axes.plot(wait[order], np.minimum.accumulate(cut[order]), label=name, color=colour, **style)
    axes.axhline(CUT_INS, color="#8a94a3", linewidth=0.8, linestyle=":")
    axes.set(xlim=(0, 2.5), ylim=(0, 0.6), xlabel="Mean wait after the turn, s", ylabel="Pauses cut into")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    drawing.savefig(path)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--corpora", type=Path, help="a folder with an4, speechocean762 and common-voice")
    parser.add_argument("--peer", help="a Python that has pipecat-ai 1.15.0")
    parser.add_argument("--plot", type=Path, help="draw the curves in this file")
    args = parser.parse_args()

    turns = turn_set(args.data, args.split, args.corpora)
    describe(scorer := Scorer(turns))
    sweep, real, intended = ours(turns, args.model)
    sweeps, holding = {_OURS: sweep}, {_OURS: intended}
    if args.peer:
        records = peer.recorded(args.peer, [turn.audio for turn in turns], recordings.cache())
        theirs, holding["Smart Turn"] = peers(turns, records)
        sweeps |= theirs
    tables(scorer, sweeps, holding, real)
    if args.plot:
        plot(scorer, sweeps, real, args.plot)
    figures = [*targets(scorer, sweeps, real)]
    if args.corpora:
        wait_s = scored_alone(words := single_words(args.corpora), model=args.model).median_wait_s
        figures.append(Figure(f"{len(words)} words said alone: median wait, s", wait_s, most=1.0))
    return report(figures)


if __name__ == "__main__":
    sys.exit(main())
