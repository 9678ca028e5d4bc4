"""Scores, on cases worked out on paper and on random ones."""

import random

import msgspec
import pytest
from made_trials import made_material, made_trial, noisy_trial
from pytest import approx

from robot_tt.errors import InputError
from robot_tt.evaluation.material import Pause
from robot_tt.evaluation.scores import TOLERANCES, difference, score
from robot_tt.evaluation.trial import PATIENCES

PAUSES = [
    Pause(10, 14, 10.5, owed=True),
    Pause(20, 24, 20.5, owed=True),
    Pause(30, 34, 30.5, owed=True),
    Pause(40, 44, 40.5, owed=False),
    Pause(50, 51, inside_turn=True),
    Pause(60, 61, inside_turn=True),
]
# At the edge of 0.4 s, 0.7 s late, 1.5 s late, a miss, a cut-in, and rightly nothing.
TRIGGERS = [10.9, 21.2, 32.0, None, 50.6, None]


def counts(match):
    return match.hits, match.false_positives, match.misses


def random_material(seed, **more):
    rng = random.Random(seed)
    pauses = []
    for start in range(0, 120, 3):
        end = start + rng.uniform(0.3, 2.9)
        ends_turn = rng.random() < 0.4
        pauses.append(
            Pause(start, end, rng.uniform(start, end) if ends_turn else None, None, None, not ends_turn)
        )
    return made_material(f"take{seed}", pauses, **more)


def test_strict_and_paper_style_counts():
    scores = score([made_trial(made_material(pauses=PAUSES), TRIGGERS, strays=[70])])
    assert [counts(each) for each in scores.strict.values()] == [(1, 4, 3), (2, 3, 2), (3, 2, 1)]
    assert [counts(each) for each in scores.paper.values()] == [(1, 2, 3), (2, 2, 2), (3, 2, 1)]
    shown = msgspec.json.decode(msgspec.json.encode(scores))
    for scoring, expected in (("strict", [1 / 5, 1 / 4, 2 / 9]), ("paper", [1 / 3, 1 / 4, 2 / 7])):
        assert [shown[scoring]["0.4"][name] for name in ("precision", "recall", "f1")] == approx(expected)


def test_a_second_trigger_in_the_right_pause_is_false_either_way():
    scores = score([made_trial(made_material(pauses=PAUSES[:1]), [10.4], strays=[10.6])])
    assert counts(scores.strict["0.4"]) == counts(scores.paper["0.4"]) == (1, 1, 0)


def test_a_reference_outside_any_pause_can_be_hit_but_only_in_its_own_session():
    first = made_trial(made_material("a", PAUSES[4:5], references=[50.8, 90]), [50.6])
    second = made_trial(made_material("b", references=[5]), [], strays=[90])
    scores = score([first, second])
    assert counts(scores.strict["0.4"]) == counts(scores.paper["0.4"]) == (1, 1, 2)


def test_timing_and_extent():
    material = made_material(pauses=PAUSES, duration=150, ignored=[(100, 130)], estimated=3)
    scores = score([made_trial(material, [10.1, *TRIGGERS[1:]])])
    assert msgspec.structs.astuple(scores.onsets) == approx((1.1, 1.1, 0.75))  # of -0.4, 0.7, 1.5 and 3
    assert (scores.false_triggers_per_minute, scores.cut_ins) == (0.5, 0.5)
    assert (scores.hours, scores.pauses, scores.references, scores.estimated) == approx((1 / 30, 6, 4, 3))
    early = score([made_trial(material, [10.1, 20.2, 30.3, None, None, None])]).onsets
    assert (early.median_absolute_error_s, early.median_signed_error_s) == approx((0.35, -0.25))


def test_silence_scores_nothing():
    scores = score([made_trial(made_material(pauses=PAUSES), [None] * 6)])
    assert {(each.precision, each.recall, each.f1) for each in scores.paper.values()} == {(0, 0, 0)}
    assert msgspec.structs.astuple(scores.onsets) == (3, 3, 0)
    assert (scores.obligation, scores.curve) == (None, [])


def test_obligation_is_scored_where_it_is_known():
    trial = made_trial(made_material(pauses=PAUSES), TRIGGERS, obligations=[0.9, 0.5, 0.2, 0.1, 0.9, 0.9])
    found = score([trial]).obligation
    assert (found.accuracy, found.majority, found.balanced, found.pauses) == approx((3 / 4, 3 / 4, 5 / 6, 4))
    assert score([made_trial(made_material(pauses=PAUSES[:1]), [None], [0.9])]).obligation.balanced is None


def test_cut_ins_against_wait():
    def waits(base_s, limit_s):
        return [base_s * each if base_s * each < limit_s else None for each in PATIENCES]

    tried = [waits(0.4, 3), waits(1.2, 3), waits(1, 0), waits(1, 0), waits(0.6, 1), waits(1.5, 1)]
    curve = score([made_trial(made_material(pauses=PAUSES), TRIGGERS, waits=tried)]).curve
    points = {each.patience: (each.cut_ins, each.wait_s, each.answered) for each in curve}
    assert list(points) == list(PATIENCES)
    assert [*points[0.5], *points[1], *points[3]] == approx([1, 0.4, 0.5, 0.5, 0.8, 0.5, 0, 1.2, 0.25])


@pytest.mark.parametrize("seed", range(10))
def test_properties(seed):
    trials = [noisy_trial(random_material(10 * seed + index), index) for index in range(4)]
    scores = score(trials)
    fired = sum(len(trial.triggers) for trial in trials)
    for tolerance in TOLERANCES:
        strict, paper = scores.strict[tolerance], scores.paper[tolerance]
        assert (strict.hits + strict.false_positives, strict.hits + strict.misses) == (
            fired,
            scores.references,
        )
        assert paper.recall == strict.recall and 1 >= paper.precision >= strict.precision
        assert strict.f1_interval[0] <= strict.f1 <= strict.f1_interval[1]
    assert scores.strict["0.4"].f1 <= scores.strict["0.8"].f1 <= scores.strict["1.6"].f1
    assert score(trials[::-1]) == scores

    rng = random.Random(seed)
    shyer = [
        made_trial(trial.material, [each.trigger if rng.random() < 0.7 else None for each in trial.decisions])
        for trial in trials
    ]
    assert score(shyer).onsets.median_absolute_error_s >= scores.onsets.median_absolute_error_s


@pytest.mark.parametrize(("groups", "over"), [("abc", "groups"), ("aab", "takes"), ("ab", None)])
def test_what_is_resampled(groups, over):
    trials = [noisy_trial(random_material(seed, group=group)) for seed, group in enumerate(groups)]
    scores = score(trials)
    assert (scores.intervals_over, scores.paper["0.8"].recall_interval is None) == (over, over is None)
    assert score(trials, intervals=False).strict["0.4"].f1_interval is None


def test_more_takes_of_the_same_people_do_not_narrow_the_interval():
    def recall_interval(takes):
        trials = [
            made_trial(
                made_material(f"{group}{take}", PAUSES[:1], group=group), [10.5 if group < "c" else None]
            )
            for group in "abcd"
            for take in range(takes)
        ]
        return score(trials).strict["0.4"].recall_interval

    assert recall_interval(1) == recall_interval(10) == (0, 1)  # each end comes up once in 16 draws


def test_the_difference_is_paired():
    materials = [random_material(seed) for seed in range(6)]
    good, bad = ([noisy_trial(each, 1, spread_s) for each in materials] for spread_s in (0.1, 1))
    gain = difference(good, bad[::-1])
    assert gain.f1 == approx(score(good).strict["0.4"].f1 - score(bad).strict["0.4"].f1)
    assert 0 < gain.interval[0] < gain.f1 < gain.interval[1]
    assert difference(bad, bad[::-1]).interval == (0, 0)
    with pytest.raises(InputError, match="different sessions"):
        difference(good, bad[1:])
