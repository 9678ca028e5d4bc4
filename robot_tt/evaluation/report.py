"""The HTML report: one file, which loads nothing."""

import base64
import functools
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple

import jinja2

from robot_tt.evaluation import comparison, figures, moments
from robot_tt.evaluation.corpus import group_name, groups, links
from robot_tt.evaluation.matching import rates, tally
from robot_tt.evaluation.result import Result
from robot_tt.evaluation.scores import HEADLINE
from robot_tt.sessions.agreement import TOLERANCE_S
from robot_tt.sessions.session import Session


class _GroupScore(NamedTuple):
    f1: float
    trained_on: bool


class _Group(NamedTuple):
    name: str
    sessions: int
    references: int
    scores: list[_GroupScore]


class _Scene(NamedTuple):
    moment: moments.Moment
    voices: list[tuple[str, list[tuple[float, float]]]]
    words: str
    clip: bytes | None


def page(
    results: Sequence[Result], drawings: figures.Drawings, settings: Mapping[str, str], *, audio: bool = True
) -> str:
    """All `results` are on the same sessions. `settings` say how they were got."""
    opened = functools.cache(Session)

    def scene(moment: moments.Moment) -> _Scene:
        session = opened(moment.material.path)
        clip = moments.clip(moment, session) if audio and session.has_audio else None
        return _Scene(moment, moments.voices(moment, session), moments.last_words(moment, session), clip)

    worst = [
        {kind: list(map(scene, found)) for kind, found in moments.worst(each.trials).items()}
        for each in results
    ]
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return templates.from_string(template).render(
        results=results,
        settings=settings,
        drawings=drawings,
        worst=worst,
        has_voices=any(scene.clip for kinds in worst for scenes in kinds.values() for scene in scenes),
        groups=_groups(results),
        comparison=comparison,
        colour=figures.colour,
        headline=HEADLINE,
    )


def _groups(results: Sequence[Result]) -> list[_Group]:
    rows = []
    for group in groups([trial.material for trial in results[0].trials]):
        paths, people = {each.path for each in group}, {key for each in group for key in links(each)}
        scores = []
        for each in results:
            trials = [trial for trial in each.trials if trial.material.path in paths]
            *_, f1 = rates(tally(trials, "strict", TOLERANCE_S).sum(axis=0))
            scores.append(_GroupScore(f1, not people.isdisjoint(each.trained_on)))
        rows.append(
            _Group(group_name(group), len(group), sum(len(each.references) for each in group), scores)
        )
    return rows
