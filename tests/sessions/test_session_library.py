from pathlib import Path

import pytest
from made_sessions import make_session
from session_files import contents

from robot_tt.errors import InputError, RefusedError
from robot_tt.sessions import format
from robot_tt.sessions.editing import apply
from robot_tt.sessions.labels import Add
from robot_tt.sessions.library import erase, find, with_participant
from robot_tt.sessions.session import Session, lock_of


@pytest.fixture
def folder(tmp_path):
    return make_session(tmp_path / "take", 1, video=True)


def test_find_gives_each_session_once(tmp_path):
    deep, near = (make_session(tmp_path / name, 0) for name in ("a/b/c/deep", "near"))
    make_session(tmp_path / ".half.new", 0)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "alias").symlink_to(near)
    (tmp_path / "notes.txt").touch()
    assert find([tmp_path, deep, tmp_path / "a"]) == [deep, near]
    with pytest.raises(InputError, match="absent: no such folder"):
        find([tmp_path / "absent"])


def test_a_code_matches_whole_in_any_case_or_width(tmp_path):
    first, _ = (make_session(tmp_path / str(seed), 0, seed=seed) for seed in range(2))
    assert with_participant(tmp_path, "\u3000ｐ００2 ") == [first]
    assert with_participant(tmp_path, "P00") == []
    with pytest.raises(InputError, match="empty"):
        with_participant(tmp_path, " ")


@pytest.mark.parametrize("damage", [Path.unlink, lambda header: header.write_text("{")])
def test_a_session_that_might_hold_the_person_is_never_passed_over(folder, tmp_path, damage):
    damage(make_session(tmp_path / "damaged", 0) / format.HEADER)
    with pytest.raises(InputError, match=r"damaged.*may hold P001"):
        with_participant(tmp_path, "P001")
    errors = []
    assert (with_participant(tmp_path, "P001", errors.append), len(errors)) == ([folder], 1)


def test_erase_through_a_link_deletes_the_session_itself(folder, tmp_path):
    apply(folder, Add(0.5))
    (folder / ".DS_Store").touch()
    (tmp_path / "link").symlink_to(folder)
    erase(tmp_path / "link")
    assert list(tmp_path.iterdir()) == []


def test_erasing_video_keeps_the_rest_and_notes_who_refused(folder):
    before = contents(folder)
    erase(folder, video_only=True, code="p002")
    changed = {name for name in before if contents(folder).get(name) != before[name]}
    assert changed == {format.VIDEO, format.VIDEO_INDEX, format.HEADER}
    session = Session(folder)
    assert [person.video_consent for person in session.header.take.people] == [True, False]
    assert (session.has_video, session.pictures, session.problems) == (False, [], [])


def test_erase_refuses_whatever_it_could_not_do_wholly(folder, tmp_path):
    before = contents(folder)
    with pytest.raises(InputError, match="not a session"):
        erase(tmp_path)
    with lock_of(folder), pytest.raises(RefusedError, match="still being recorded"):
        erase(folder)
    (folder / "thesis.tex").touch()
    with pytest.raises(RefusedError, match=r"thesis\.tex is not part"):
        erase(folder)
    (folder / "thesis.tex").unlink()
    (folder / format.VIDEO).symlink_to((folder / format.VIDEO).rename(tmp_path / "elsewhere"))
    for video_only in (False, True):
        with pytest.raises(RefusedError, match="elsewhere, which would survive"):
            erase(folder, video_only)
    assert contents(folder) == before


@pytest.mark.parametrize("last", ["journal.jsonl", "robot.wav", "video.mjpeg", "session.json"])
def test_an_interrupted_erase_is_found_and_finished(folder, tmp_path, monkeypatch, last):
    unlink = Path.unlink

    def interrupted(path, **options):
        if path.name == last:
            raise KeyboardInterrupt
        unlink(path, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "unlink", interrupted)
        erase(folder)
    erase(*with_participant(tmp_path, "P001"))
    assert not folder.exists()
