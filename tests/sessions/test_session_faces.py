"""Faces in a session: showing, exporting and erasing them."""

import csv
import json
import tracemalloc

import pytest
from made_sessions import make_session
from praatio import textgrid
from running import robot_tt
from session_files import contents, label, said, written

from robot_tt import protocol as p
from robot_tt.errors import RefusedError
from robot_tt.evaluation.corpus import fingerprint
from robot_tt.evaluation.material import Rules, UnusableError, material
from robot_tt.sessions import editing, faces, format
from robot_tt.sessions.exports import export
from robot_tt.sessions.format import Input
from robot_tt.sessions.library import erase
from robot_tt.sessions.session import Session


def told(t, command):
    return Input(t, t, command)


@pytest.fixture
def glances(tmp_path):
    """A faces the robot from 1 s, turns away at 2 s, and is lost from view at 2.5 s. B is never seen."""
    seen = [told(t, p.Facing({"A": share}, {"A": bytes(64)}, "made@1")) for t, share in ((1, 0.9), (2, 0.2))]
    return written(tmp_path / "take", [*seen, *said("A", 1.5, 2.25), told(2.5, p.Facing({"A": 0.5}))])


def table(path):
    return [row[1:] for row in csv.reader(path.read_text("utf-8-sig").splitlines())][1:]


def test_who_faced_the_robot_is_shown_and_exported(glances, tmp_path):
    shown = json.loads(robot_tt("sessions", "show", glances, "--json").stdout)
    assert shown["face_model"] == "made@1" and shown["facing"] == {
        "A": [{"start": 1, "end": 2, "facing": True}, {"start": 2, "end": 2.5, "facing": False}],
        "B": [],
    }
    assert "A faced the robot for 0:00:01 of" in robot_tt("sessions", "show", glances).stdout

    export([Session(glances)], ["all"], out := tmp_path / "out")
    tier = textgrid.openTextgrid(str(out / "take.TextGrid"), False).getTier("facing: A")
    assert list(map(tuple, tier.entries)) == [(1, 2, "robot"), (2, 2.5, "away")]
    assert table(out / "facing.csv") == [["A", "", "1.0", "2.0", "TRUE"], ["A", "", "2.0", "2.5", "FALSE"]]
    assert [row[-2:] for row in table(out / "speech.csv")] == [["0.75", "0.5"]]
    assert [row[-2:] for row in table(out / "people.csv")] == [["1.5", "1.0"], ["", ""]]


def test_without_consent_to_video_faces_are_not_exported_and_bottlenecks_are_not_used(glances, tmp_path):
    editing.describe(glances, p.Take([p.Participant("A"), p.Participant("B", video_consent=False)]))
    export([Session(glances)], ["elan", "csv"], out := tmp_path / "out")
    assert table(out / "facing.csv") == [] and "facing" not in (out / "take.eaf").read_text()
    assert faces.by_frame(Session(glances), face_model="made@1")[1] is None


def test_erasing_video_erases_all_that_was_made_from_it(tmp_path):
    folder = make_session(tmp_path / "take", 30, video=True, face_model="made@1")
    journal, own = folder / format.JOURNAL, p.encode(told(29.99, p.Facing({"A": 1}))) + b"\n"
    *lines, end = journal.read_bytes().splitlines(True)
    torn = next(line for line in lines if b"bottlenecks" in line)[:-30]
    journal.write_bytes(b"".join([*lines, own, end, torn]))
    (folder / f"{format.FOUND_FACES}0123").write_bytes(torn)
    before = Session(folder)
    labels, known_as = before.labels, fingerprint(material(before, Rules()))
    assert any(isinstance(entry, p.Sight) for entry in before.entries)

    erase(folder, video_only=True, code="P001")
    left, after = b"".join(contents(folder).values()), Session(folder)
    assert not any(word in left for word in (b"facing", b"bottlenecks", b"sight", b"made@1"))
    assert (after.labels, after.state, after.problems) == (labels, "complete", [])
    assert fingerprint(material(after, Rules())) == known_as and journal.stat().st_mode & 0o077 == 0

    (folder / f"{format.FOUND_FACES}0123").write_bytes(torn)
    journal.symlink_to(journal.rename(tmp_path / "elsewhere"))
    with pytest.raises(RefusedError, match="would survive"):
        erase(folder, video_only=True)
    (tmp_path / "elsewhere").replace(journal)
    erase(folder)
    assert not folder.exists()


def test_a_session_of_version_1_opens_whole(tmp_path):
    folder = make_session(tmp_path / "take", 30, video=True)
    header, labels = folder / format.HEADER, Session(folder).labels
    header.write_text(json.dumps(json.loads(header.read_text()) | {"version": 1}))
    session = Session(folder)
    assert (session.labels, session.problems, len(session.pictures)) == (labels, [], 300)


def test_nothing_is_learnt_about_timing_while_people_are_told_where_to_look(tmp_path):
    posed = [told(4, p.LookHere(True)), *said("A", 5, 6), label(2, 6.5), told(8, p.LookHere())]
    entries, rules = [*said("A", 1, 2), label(1, 2.5), *posed], Rules(include=frozenset(["practice"]))
    assert material(Session(written(tmp_path / "talk", entries)), rules).references == [2.5]
    for practice in True, False:
        folder = written(tmp_path / str(practice), entries, condition="calibration", practice=practice)
        with pytest.raises(UnusableError, match="calibration take"):
            material(Session(folder), rules)


def test_an_export_holds_one_journal_at_a_time(tmp_path):
    seen = [told(n / 1_000, p.Facing({"A": 0.9}, {"A": bytes(64)}, "made@1")) for n in range(2_000)]
    folders = [written(tmp_path / f"take{n}", seen, seconds=2) for n in range(5)]

    def peak_bytes(count):
        tracemalloc.start()
        try:
            export([Session(folder) for folder in folders[:count]], ["csv"], tmp_path / f"out{count}")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(5) < 2 * peak_bytes(1)
