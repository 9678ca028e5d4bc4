import io
import json
import signal
import sys

import pytest
from made_sessions import make_session
from session_files import label, written

from robot_tt import protocol
from robot_tt.cli import main
from robot_tt.protocol import Participant, Take
from robot_tt.sessions import format, library
from robot_tt.sessions.format import Input
from robot_tt.sessions.session import Session, lock_of


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in `tmp_path`, whose `takes` is the default folder. Gives its status and output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(library, "default_folder", lambda: tmp_path / "takes")
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(words):
        try:
            status = main(words.split())
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def takes(tmp_path):
    """P001 is in the first and the last, which is practice."""
    root = tmp_path / "takes"
    return [
        make_session(root / "a", 36, video=True),
        make_session(root / "b", 36, seed=1),
        make_session(root / "c", 3, take=Take(practice=True)),
    ]


def test_show_finds_the_only_take_in_a_folder(cli, tmp_path):
    entries = [label(1, 2.0), label(2, 3.0), protocol.Retraction(2), Input(4, 4, protocol.Note("a\x1b[2Jb"))]
    written(tmp_path / "day" / "take", entries, group="\x07")
    status, out, err = cli("sessions show day --json")
    shown = json.loads(out)
    assert (status, err, shown["duration"], shown["name"]) == (0, "", 10, "take")
    assert [[x["pressed"] for x in shown[key]] for key in ("labels", "discarded")] == [[2], [3]]
    text = cli("sessions show day")[1]
    assert "#2, retracted" in text and "a [2Jb" in text and text.replace("\n", "").isprintable()


def test_list_totals_leave_practice_apart_and_outlast_a_damaged_take(cli, takes):
    (make_session(takes[0].with_name("aa"), 1) / format.HEADER).write_text("{")
    status, out, err = cli("sessions list")
    labels = sum(len(Session(folder).labels) for folder in takes[:2])
    assert status == 1 and "aa/session.json: cannot read it" in err
    assert f"\n2 takes, 0.02 hours, {labels} labels\nPractice, not counted above: 1 take," in out
    assert [json.loads(line)["name"] for line in cli("sessions list takes --json")[1].splitlines()] == list(
        "abc"
    )


def test_list_before_the_first_take(cli):
    assert cli("sessions list --json") == (0, "", "")
    assert "There are no takes" in cli("sessions list")[1]


def test_describe_changes_only_what_is_named(cli, takes):
    words = "--code B=P9 --video-consent B=no --audio-consent A=unknown --wizard W7 --group= --practice"
    status, out, _ = cli(f"sessions describe takes/a {words}")
    assert status == 0 and "video is still there" in out
    people = [Participant("A", "P001", None, True), Participant("B", "P9", True, False)]
    assert Session(takes[0]).header.take == Take(people, "", "W7", "film", True)
    assert "video was left out" in cli("export takes/a --out out --format rttm --media")[2]


@pytest.mark.parametrize(
    ("answer", "left"), [("yes\n", ["b"]), ("\n", ["a", "b", "c"]), ("", ["a", "b", "c"])]
)
def test_erase_lists_the_takes_and_asks(cli, takes, monkeypatch, answer, left):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    status, out, _ = cli("sessions erase p001")
    assert [folder.name for folder in takes if folder.exists()] == left
    assert [str(folder) in out for folder in takes] == [True, False, True]
    assert (status == 0) == ("backups are not reached" in out) == (left == ["b"])


def test_erase_does_what_it_can_and_fails_if_anything_may_be_left(cli, takes):
    (takes[1] / format.HEADER).write_text("{")
    status, _, err = cli("sessions erase P001 takes --video-only --yes")
    assert status == 1 and "may hold P001" in err and "1 take named above may still" in err
    assert takes[2].exists() and not Session(takes[0]).has_video


def test_export_skips_a_live_take_and_says_so(cli, takes, tmp_path):
    live = written(tmp_path / "takes" / "live", [])
    with lock_of(live):
        status, out, err = cli("export takes --format elan,rttm --format textgrid --out out")
    assert status == 1 and "Skipped 1 take" in out and "live is still being recorded" in err
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {f"{take}.{kind}" for take in "abc" for kind in ("eaf", "rttm", "TextGrid")}
    assert cli("export takes --out out")[0] == 0 and (tmp_path / "out" / "labels.csv").exists()


def test_mistakes_get_one_line_of_advice(cli, takes, tmp_path):
    (tmp_path / "empty").mkdir()
    for words, advice in {
        "sessions": "see `robot-tt sessions --help`",
        "sessions show takes": "holds 3 sessions: choose one from `robot-tt sessions list",
        "sessions show empty": "holds no session",
        "sessions list absent": "absent: no such folder",
        "sessions erase P001": "add --yes",
        "sessions erase P404 --yes": "has the code P404",
        "sessions describe takes/a --code P5": "write it as A=P5",
        "sessions describe takes/a --code C=P5": "use one of A, B",
        "sessions describe takes/a --audio-consent A=maybe": "use yes, no or unknown",
        "export empty --out out": "no sessions to export",
        "export takes --out out --format word": "use elan, textgrid",
        "export takes --out takes/a/mic1.wav": "must stay as recorded",
    }.items():
        status, _, err = cli(words)
        assert status and advice in err and err.count("\n") == 1, words
    assert all(folder.exists() for folder in takes) and not (tmp_path / "out").exists()


@pytest.mark.parametrize("words", ["sessions list .", "export . --out out"])
def test_ctrl_c_is_a_failure(cli, monkeypatch, words):
    monkeypatch.setattr(library, "find", lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert cli(words)[0] == 130
