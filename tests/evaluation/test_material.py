"""Which labels and pauses of a session count."""

import msgspec
import pytest
from made_sessions import make_session

from robot_tt import protocol as p
from robot_tt.errors import InputError
from robot_tt.evaluation.holdout import holdout
from robot_tt.evaluation.material import Rules, UnusableError, material
from robot_tt.sessions import editing, format
from robot_tt.sessions.labels import Add, Move
from robot_tt.sessions.session import Session


def turn(name, start, end):
    return [p.SpeechStart(name, start, t=start), p.SpeechEnd(name, end, t=end)]


def press(id, t, kind="answer"):
    label = p.Label(id, kind, t, t, "wizard", t=t)
    return [label, p.RobotStart(id, t=t + 0.3), p.RobotEnd(id, t=t + 1)]


JOURNAL = [
    *turn("A", 1, 2), *turn("A", 2.5, 4), *press(1, 4.5),
    *turn("B", 7, 8), *press(2, 8.5), p.Retraction(2, t=9),
    p.Controls("wizard", away=True, t=10), *turn("A", 11, 12), p.Controls("auto", t=14),
    *turn("A", 15, 16), p.Trigger(3, "A", "model", 1, 15, 16, 18, t=16.5), p.Controls("wizard", t=18),
    *turn("B", 19, 20), *press(4, 20.6, "initiative"), format.End(30),
]  # fmt: skip


def written(folder, entries=JOURNAL, **take):
    make_session(folder, 30, take=p.Take(**take))
    (folder / format.JOURNAL).write_bytes(msgspec.json.Encoder().encode_lines(entries))
    return folder


def task(folder, *include):
    return material(Session(folder), Rules(include=frozenset(include)))


def test_retracted_labels_absences_and_the_models_own_triggers_are_left_out_unless_asked_for(tmp_path):
    folder = written(tmp_path)
    found = task(folder)
    assert [(each.start, each.reference, each.owed, each.inside_turn) for each in found.pauses] == [
        (2, None, None, True),
        (4, 4.5, True, False),
        (20, 20.6, False, False),
    ]
    assert task(folder, "retracted").references == [4.5, 8.5, 20.6]
    assert 12 in [pause.start for pause in task(folder, "away").pauses]
    assert task(folder, "auto").references == [4.5, 16.5, 20.6]


def test_lost_audio_is_left_out_unless_that_seat_was_empty(tmp_path):
    lost = [format.Gap(0, ["B"]), *JOURNAL[:7], format.Gap(6, []), *JOURNAL[7:]]
    assert task(written(tmp_path / "lost", lost)).references == [20.6]
    assert task(written(tmp_path / "empty", [p.Controls("wizard", empty=["B"]), *lost])).references == [
        4.5,
        20.6,
    ]


def test_takes_without_codes_are_not_passed_off_as_other_people(tmp_path):
    nobody = p.Take([p.Participant("A"), p.Participant("B")])
    materials = [task(make_session(tmp_path / str(seed), 60, seed=seed, take=nobody)) for seed in range(4)]
    assert holdout(materials).by == "takes"


def test_corrections_count(tmp_path):
    folder = written(tmp_path)
    editing.apply(folder, Move(1, 4.2))
    editing.apply(folder, Add(2.3))
    assert [pause.reference for pause in task(folder).pauses] == [2.3, 4.2, 20.6]


@pytest.mark.parametrize(
    ("entries", "take", "kind", "cause"),
    [
        (turn("A", 1, 2), {}, UnusableError, "it has no labels"),
        (JOURNAL, {"practice": True}, UnusableError, "practice"),
        (
            JOURNAL,
            {"people": [p.Participant("A", "P1", False), p.Participant("B")]},
            UnusableError,
            "A has not consented",
        ),
        (press(1, 99), {}, InputError, "label 1 is at 99.0 s, past the end of the audio at 30.0 s"),
        (
            [*JOURNAL[:3], {"type": "lable"}, *JOURNAL[3:]],
            {},
            InputError,
            "journal.jsonl, line 4, is damaged",
        ),
    ],
)
def test_a_session_that_cannot_be_used_is_named_with_the_cause(tmp_path, entries, take, kind, cause):
    with pytest.raises(kind, match=cause) as raised:
        task(written(tmp_path / "take7", entries, **take))
    assert "take7" in str(raised.value) and type(raised.value) is kind


@pytest.mark.parametrize(("count", "by"), [(1, "time"), (2, "time"), (7, "people")])
def test_what_is_held_out_shares_no_label_and_if_possible_no_person(tmp_path, count, by):
    materials = [task(make_session(tmp_path / str(seed), 200, seed=seed)) for seed in range(count)]
    split = holdout(materials)
    kept, held = ({(each.name, t) for each in part for t in each.references} for part in split[:2])
    assert split.by == by and not kept & held and len(kept) > 2 * len(held) > 0
    assert len(kept | held) == sum(len(each.references) for each in materials)
    people = [{code for each in part for code in each.people} for part in split[:2]]
    assert bool(people[0] & people[1]) == (by == "time")
