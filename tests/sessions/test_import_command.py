"""`robot-tt import` with label files, from the command line to the session."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile
from acoustics import RATE
from session_files import contents, label, said, written
from voices import two_turns

from robot_tt import protocol
from robot_tt.cli import main
from robot_tt.sessions import exports
from robot_tt.sessions.imports import writing
from robot_tt.sessions.session import Session
from robot_tt.sessions.timeline import Span

TALK = "0.2\t0.9\tAnn\n1.2\t1.4\tRobot: an\n1.4\t1.5\tRobot: sil\n1.5\t1.8\tRobot: answer\n2\t2.4\tBob\n"
TALK += "2.6\t2.9\tRobot: initiative\n"


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Imports into `out`, beside `talk.txt` and three channels of 3 s that each hold their number."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    Path("talk.txt").write_text(TALK)
    soundfile.write("talk.WAV", np.tile(np.int16([1000, 2000, 3000]), (24_000, 1)), 8_000)

    def run(words, *more):
        try:
            status = main(["import", *words.split(), *more, "--out", "out"])
        except SystemExit as exit:
            status = exit.code
        return status, capsys.readouterr().err

    return run


def test_tiers_and_channels_become_a_session(cli):
    before = Path("talk.txt").read_bytes(), Path("talk.WAV").read_bytes()
    words = "--robot ＲＯＢＯＴ --person bob=3 --person ann --robot-channel 2 --code ann=P1"
    assert cli(f"audacity talk.txt {words} --group G --condition c") == (0, "")
    session = Session("out/talk")
    take = session.header.take
    assert [(each.name, each.code) for each in take.people] == [("Bob", ""), ("Ann", "P1")]
    assert (take.group, take.condition, session.header.imported.speech) == ("G", "c", "annotated")
    assert (session.duration, session.state, session.problems) == (3, "complete", [])
    assert session.audio(8_000, 8_001)[0] == pytest.approx([3000, 1000, 2000], abs=2)
    assert session.timeline.speech == {"Bob": [Span(2, 2.4)], "Ann": [Span(0.2, 0.9)]}
    assert session.timeline.robot == [Span(1.2, 1.8, "an answer"), Span(2.6, 2.9)]
    assert [(each.t, each.received, each.onset, each.kind) for each in session.labels] == [
        (1.2, 1.2, 1.2, "answer"),
        (2.6, 2.6, 2.6, "initiative"),
    ]
    assert [entry.t for entry in session.entries] == sorted(entry.t for entry in session.entries)
    assert before == (Path("talk.txt").read_bytes(), Path("talk.WAV").read_bytes())
    stored = contents(session.path)
    status, err = cli("audacity talk.txt --robot robot --person Ann --no-audio")
    assert status == 1 and "already exists" in err and contents(session.path) == stored


def test_people_may_share_a_microphone(cli):
    assert cli("audacity talk.txt --robot robot --person Ann=2 --person Bob=2") == (0, "")
    assert Session("out/talk").audio(8_000, 8_001)[0] == pytest.approx([2000, 2000, 0], abs=2)


def test_the_model_finds_speech_that_nobody_annotated(cli, capsys):
    microphones, ends = two_turns()
    soundfile.write("two.flac", microphones[: 8 * RATE], RATE)
    Path("two.csv").write_text("start,end\n7,7.5\n")
    assert cli("csv two.csv --robot labels") == (0, "")
    session = Session("out/two")
    assert session.header.imported.speech == "model"
    assert session.timeline.speech["A"][-1].end == pytest.approx(ends[0], abs=0.3)
    assert session.timeline.speech["B"] == []
    assert main(["replay", "out/two"]) == 0
    assert "robot_start" in capsys.readouterr().out


def test_with_presses_the_robots_own_channel_says_when_it_spoke(cli):
    sound = np.zeros((3 * RATE, 2))
    sound[RATE : 2 * RATE, 1] = np.random.default_rng(0).normal(0, 0.1, RATE)
    soundfile.write("keys.wav", sound, RATE)
    Path("keys.csv").write_text("time\n0.6\n")
    assert cli("csv keys.csv --robot labels --presses --robot-channel 2") == (0, "")
    session = Session("out/keys")
    (span,) = session.timeline.robot
    assert 1 <= span.start <= 1.1 and 2 <= span.end < 3
    assert (session.names, session.labels[0].onset) == (["A"], None)


@pytest.mark.parametrize(
    ("form", "file", "more"),
    [
        ("elan", "take.eaf", ["--person=speech (automatic): A=1", "--robot-speech=robot speech"]),
        ("textgrid", "take.TextGrid", ["--no-audio"]),
        ("audacity", "take.labels.txt", []),
        ("csv", "labels.csv", []),
    ],
)
def test_an_export_comes_back_with_its_labels(cli, tmp_path, form, file, more):
    robot = [protocol.RobotStart(1, t=1.5), protocol.RobotEnd(1, t=2.0)]
    labels = [label(1, 1.234), label(2, 1.25, "initiative"), label(3, 2.5), protocol.Retraction(3)]
    take = Session(written(tmp_path / "take", [*said("A", 0.2, 1), *labels, *robot], seconds=3))
    exports.export([take], [form], tmp_path / "export", media=form != "elan")
    assert cli(f"{form} export/{file} --robot labels --presses", *more) == (0, "")
    session = Session("out/take")
    assert [(each.t, each.kind, each.onset) for each in session.labels] == [
        (1.234, "answer", None),
        (1.25, "initiative", None),
    ]
    assert session.header.imported.speech == "model"
    if form == "elan":
        assert session.timeline.robot == take.timeline.robot
    if session.has_audio:
        assert np.array_equal(session.audio(0, 48_000)[:, [0, -1]], take.audio(0, 48_000)[:, [0, -1]])
    if more:
        assert session.timeline.speech == {"A": [Span(0.2, 1)]}


def test_an_eaf_links_moved_audio_and_its_origin(cli):
    soundfile.write("a b.wav", np.repeat(np.int16([1, 2]), 16_000), 16_000)
    Path("x.eaf").write_text(
        r"""<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/old/a%20b.wav"
        TIME_ORIGIN="1000"/><MEDIA_DESCRIPTOR MEDIA_URL="file:///film.mp4"/></HEADER>
        <TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="100"/><TIER TIER_ID="r"><ANNOTATION>
        <ALIGNABLE_ANNOTATION TIME_SLOT_REF1="1" TIME_SLOT_REF2="1"/></ANNOTATION></TIER>
        <TIER TIER_ID="none"/></ANNOTATION_DOCUMENT>"""
    )
    assert "the tier 'none' is empty" in cli("elan x.eaf --robot none")[1]
    assert cli("elan x.eaf --robot r") == (0, "")
    session = Session("out/x")
    assert (session.duration, session.audio(0, 1)[0, 0], session.labels[0].onset) == (1, 2, 0.1)


def test_one_bad_recording_does_not_lose_the_others(cli):
    row = "SPEAKER {} 1 {} 1 <NA> <NA> {} <NA> <NA>\n".format
    Path("all.rttm").write_text(row("a", -1, "r") + row("../b", 0, "p") + row("../b", 2, "r"))
    status, err = cli("rttm absent.rttm all.rttm --robot r --no-audio")
    assert status == 1 and "absent.rttm: cannot read it" in err and "all.rttm, line 1: it starts at -1" in err
    assert [path.name for path in Path("out").iterdir()] == ["_b"]
    assert Session("out/_b").timeline.speech == {"p": [Span(0, 1)]}


@pytest.mark.parametrize(
    ("extra", "words", "message"),
    [
        ("", "", "with --robot. Its tiers are 'Ann' (1), 'Robot' (4), 'Bob' (1)"),
        ("", "--robot sota", "no tier, speaker or label is called 'sota'. Its tiers are 'Ann'"),
        ("4\t5\tRobot", "--robot robot", "talk.txt, line 7: 5 s is past the end of the audio at 3 s"),
        ("", "--robot robot --person robot", "given twice"),
        ("", "--robot robot --person ann", "channels do not match the people (3 for 1)"),
        ("", "--robot robot --person ann=0", "no channel 0"),
        ("", "--robot robot --person ann=1 --robot-channel 1", "channel 1 is the robot's"),
        ("", "--robot robot --no-audio", "with --person"),
        ("", "--robot robot --audio talk.txt", "cannot read it as audio"),
        ("", "--robot robot --code Z=1", "names no seat"),
        ("", "--robot robot --encoding nonsense", "unknown encoding"),
        ("", "--robot robot --join nan", "0 or more seconds"),
    ],
)
def test_a_refusal_says_why_and_leaves_nothing(cli, extra, words, message):
    Path("talk.txt").write_text(TALK + extra)
    status, err = cli(f"audacity talk.txt {words}")
    assert status and message in err
    assert not list(Path().glob("out/*"))


def test_tiers_that_differ_only_in_case_must_be_told_apart(cli):
    tier = '"TextTier" "{}" 0 3 1 1 ""\n'.format
    Path("talk.TextGrid").write_text(f'"ooTextFile" "TextGrid" 0 3 <exists> 2 {tier("Sota")}{tier("SOTA")}')
    assert "could be 'Sota' or 'SOTA'" in cli("textgrid talk.TextGrid --robot sota")[1]


def test_missing_audio_is_never_passed_over(cli):
    Path("talk.WAV").unlink()
    assert "no talk.wav lies beside it" in cli("audacity talk.txt --robot robot")[1]


def test_an_interrupted_import_fails_and_leaves_nothing(cli, monkeypatch):
    monkeypatch.setattr(writing, "write_rest", lambda *_: signal.default_int_handler(signal.SIGINT, None))
    assert cli("audacity talk.txt --robot robot --person ann=1") == (130, "")
    assert not list(Path("out").iterdir())


def test_audio_whose_name_is_not_valid_text_is_read(cli):
    name = os.fsdecode("録音.wav".encode("cp932"))
    Path("talk.WAV").rename(name)
    assert cli("audacity talk.txt --robot robot --person Ann=2 --audio", name) == (0, "")
    assert Session("out/talk").audio(8_000, 8_001)[0] == pytest.approx([2000, 0], abs=2)


@pytest.mark.parametrize(("name", "cause"), [("talk.RAW", "a raw file"), ("a" * 300, "no such audio file")])
def test_audio_that_cannot_be_opened_is_named(cli, capsys, name, cause):
    Path("talk.WAV").rename("talk.RAW")
    assert main(["replay", name]) == 1
    assert f"{name}: {cause}" in capsys.readouterr().err
