"""`robot-tt early`: the early decision on recordings, and against a simulated user."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from robot_tt.cli.printing import harmless, warn
from robot_tt.early import phrases, simulation
from robot_tt.early.phrases import PhraseList
from robot_tt.early.simulation import Outcome
from robot_tt.early.simulator import UNITS_A_SECOND, Simulator, User
from robot_tt.early.systems import SYSTEMS
from robot_tt.errors import InputError, valid_text
from robot_tt.evaluation import saving

if TYPE_CHECKING:
    from robot_tt.early.replay import Replayed

_MOST_EPISODES = 100_000
_LONGEST_STARTUP_S = 5


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    replay = actions.add_parser(
        "replay", help="say which phrase each recording is, and when that was decided"
    )
    replay.set_defaults(act=_replay)
    replay.add_argument("paths", nargs="+", type=Path, metavar="AUDIO", help="clips, each of one utterance")
    replay.add_argument("--phrases", type=Path, required=True, metavar="FILE", help="a phrase a line")
    replay.add_argument("--language", type=str.lower, choices=["en", "ja"], required=True, help="of the list")
    replay.add_argument(
        "--startup",
        type=float,
        default=0.0,
        metavar="SECONDS",
        help="the robot's start-up delay, for which system B allows (default: 0)",
    )
    replay.add_argument("--model", default="default", help="the timing model that runs beside it")
    replay.add_argument("--json", action="store_true", help="print one JSON object for each clip")

    simulate = actions.add_parser("simulate", help="run the paper's simulation, and draw its Figures 3 and 4")
    simulate.set_defaults(act=_simulate)
    simulate.add_argument("--phrases", type=Path, metavar="FILE", help="(default: 50 Japanese phrases)")
    simulate.add_argument("--language", type=str.lower, choices=["en", "ja"], help="of --phrases")
    simulate.add_argument(
        "--episodes", type=int, default=10_000, metavar="N", help="at each error rate (default: 10000)"
    )
    simulate.add_argument(
        "--errors",
        choices=["units", "results"],
        default="units",
        help="what is wrong: single morae or phones (the default), or whole results",
    )
    simulate.add_argument(
        "--persistence",
        type=float,
        default=0.5,
        metavar="CHANCE",
        help="that it is copied into the next result, right or wrong (default: 0.5)",
    )
    simulate.add_argument("--seed", type=int, default=0, help="(default: 0)")
    simulate.add_argument(
        "--out",
        type=Path,
        default=Path("early-simulation"),
        metavar="DIR",
        help="where to write the figures (default: early-simulation)",
    )
    simulate.add_argument("--json", action="store_true", help="print one JSON object for each error rate")


def run(args: argparse.Namespace) -> int:
    return int(args.act(args))


def _load(path: Path, language: str) -> PhraseList:
    phrase_list = phrases.load(path, language)
    for warning in phrase_list.warnings:
        warn(warning)
    return phrase_list


def _within(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{option} {value}: give a number from {least} to {most}")


def _replay(args: argparse.Namespace) -> int:
    """A file that cannot be read is named, and the rest are still done."""
    from robot_tt.early import replay

    _within("--startup", args.startup, 0, _LONGEST_STARTUP_S)
    player, failed = replay.Player(_load(args.phrases, args.language), args.startup, args.model), False
    for path in args.paths:
        try:
            replayed = player.play(replay.mono(path))
        except InputError as error:
            warn(error)
            failed = True
            continue
        print(_clip_json(path, replayed) if args.json else harmless(_clip_text(path, replayed)))
    return int(failed)


def _clip_json(path: Path, replayed: "Replayed") -> str:
    utterance = replayed.utterance
    decision = utterance.decision if utterance else None
    triggers = {system: {"t": t, "phrase": phrase} for system, (t, phrase) in replayed.triggers.items()}
    fields = {
        "file": valid_text(path),
        "phrase": decision and decision.phrase.text,
        "t": decision and decision.t,
        "early_rate": utterance and utterance.early_rate and round(utterance.early_rate, 3),
        "answer": decision and decision.phrase.answer,
        "belief": decision and round(decision.belief, 3),
        "speech_start": utterance and utterance.start_t,
        "speech_end": utterance and utterance.end_t,
        "triggers": dict.fromkeys(SYSTEMS) | triggers,
    }
    return msgspec.json.encode(fields).decode()


def _clip_text(path: Path, replayed: "Replayed") -> str:
    if not (utterance := replayed.utterance):
        return f"{valid_text(path)}: no speech"
    stood = utterance.decision
    told = (
        f'"{stood.phrase.text}" at {stood.t:.2f} s, early rate {utterance.early_rate:.2f}'
        if stood
        else "no phrase"
    )
    triggers = [
        f"{system} {t - utterance.end_t:+.2f} s"
        + f' for "{phrase}"' * (not stood or phrase != stood.phrase.text)
        for system, (t, phrase) in sorted(replayed.triggers.items())
    ]
    return f"{valid_text(path)}: {told}; {', '.join([f'speech ends at {utterance.end_t:.2f} s', *triggers])}"


def _simulate(args: argparse.Namespace) -> int:
    from robot_tt.cli.corpus import require

    _within("--episodes", args.episodes, 1, _MOST_EPISODES)
    _within("--persistence", args.persistence, 0, 1)
    _within("--seed", args.seed, 0, 2**32 - 1)
    if args.phrases and not args.language:
        raise InputError("--phrases needs --language: give en or ja")
    if args.language == "en" and not args.phrases:
        raise InputError("the default list is Japanese: give an English one with --phrases")
    phrase_list = _load(args.phrases or simulation.GUIDE, args.language or "ja")
    saving.prepare(args.out)

    simulator, outcomes = Simulator(phrase_list.units), []
    if not args.json:
        print(
            f"{len(phrase_list)} phrases of {sum(map(len, phrase_list.units))} units; "
            f"{args.episodes} episodes a row; errors in {args.errors}, persistence {args.persistence:g}\n"
            "Error rate  Correct rate  Early rate  The rule's correct rate, as early"
        )
    for error_rate in simulation.ERROR_RATES:
        user = User(UNITS_A_SECOND[phrase_list.language], error_rate, args.persistence, args.errors)
        outcomes.append(each := simulation.outcome(simulator, user, args.episodes, args.seed))
        row = "{:10.0%}  {:12.3f}  {:10.3f}  {:.3f}".format(error_rate, *each.learnt, each.rule_correct_rate)
        print(_outcome_json(each, user, args.episodes) if args.json else row)

    require("drawing the figures", "matplotlib")
    from robot_tt.early import figures

    for name, drawing in figures.draw(outcomes).items():
        saving.save(args.out / name, drawing)
    if not args.json:
        print(harmless(f"Figures 3 and 4 are in {valid_text(args.out)}"))
    return 0


def _outcome_json(outcome: Outcome, user: User, episodes: int) -> str:
    fields = {
        "error_rate": outcome.error_rate,
        **outcome.learnt._asdict(),
        "rule_correct_rate": outcome.rule_correct_rate,
        "episodes": episodes,
        "errors": user.errors,
        "persistence": user.persistence,
        "pomdp": [each._asdict() for each in outcome.learnt_curve],
        "rule": [each._asdict() for each in outcome.rule_curve],
    }
    return msgspec.json.encode(fields).decode()
