"""`robot-tt send`, from its words to what the service gets."""

import shlex
import subprocess
import sys

import pytest

from robot_tt import protocol as p
from robot_tt.cli import main


@pytest.fixture
def send(service, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return lambda words: main(["send", "--commands", service.commands, *shlex.split(words)])


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("speak", p.Speak(via="send")),
        ("--to A speak Good evening", p.Speak("A", "Good evening", via="send")),
        ("speak --initiative --to B Hello", p.Speak("B", "Hello", kind="initiative", via="send")),
        ("speak --line 3 --json", p.Speak(line=3, via="send")),
        ("queue --line Q", p.Queue(line="q")),
        ("queue", p.Queue()),
        ("mode Shadow", p.SetMode("shadow")),
        ("hold", p.Hold(True)),
        ("away off", p.Away(False)),
        ("empty B toggle", p.Empty("B", None)),
        ("address A", p.Address("A")),
        ("look", p.Look()),
        ("look --bearing -40", p.Look(bearing=-40)),
        ("seat A -12.5", p.Seat("A", -12.5)),
        ("seat A", p.Seat("A")),
        ("find_seat B", p.FindSeat("B")),
        ("find_seat", p.FindSeat()),
        ("name_face A 7", p.NameFace("A", 7)),
        ("save_seats", p.SaveSeats()),
        ("look_here no", p.LookHere(False)),
        ("look_here", p.LookHere()),
        ("fill 'film=E = mc2' year=1985", p.Fill({"film": "E = mc2", "year": "1985"})),
        ("retract 4", p.Retract(4)),
        ("note door slammed", p.Note("door slammed")),
        ("new_visitors", p.NewVisitors()),
        ("start_take", p.StartTake()),
        (
            "start_take --code A=P01 --audio-consent A=yes --video-consent B=no --group 7 --practice",
            p.StartTake(
                p.Take(
                    [p.Participant("A", "P01", True), p.Participant("B", video_consent=False)],
                    group="7",
                    practice=True,
                )
            ),
        ),
        ("stop_take", p.StopTake()),
        ("say 2 Yes please", p.Say(2, "Yes please")),
        ("facing A=0.5", p.Facing({"A": 0.5})),
        ("missing", p.Missing([])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_words_become_a_command(service, send, words, command):
    assert send(words) == 0
    assert service.got(p.Command) == [command]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("mode manual", "auto|wizard|shadow"),
        ("hold maybe", "is not on or off or toggle"),
        ("fill film=Toy Story", "in quotes"),
        ("fill", "NAME=VALUE"),
        ("speak Hello --line 1", "both text and --line"),
        ("seat A 200", "<= 180"),
        ("look --bearing nan", "cannot send look"),
        ("look_here maybe", "is not yes or no"),
        ("stop now", "a word too many"),
        ("start_take --video-consent A=maybe", "is not yes or no"),
        ("start_take --video-consent A=no --video-consent A=yes", "two values"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_sent(service, send, capsys, words, advice):
    assert send(words) == 1
    assert advice in capsys.readouterr().err
    assert not service.log


def test_a_command_that_missed_the_disk_fails_with_the_cause_and_numpy_is_never_loaded(service):
    service.disk_error = "the disk is full"
    command = [sys.executable, "-X", "importtime", "-m", "robot_tt", "send", "note", "hello"]
    sent = subprocess.run([*command, "--commands", service.commands], capture_output=True, text=True)
    assert sent.returncode == 1
    assert sent.stderr.endswith("did not reach the disk: the disk is full\n")
    assert "numpy" not in sent.stderr


@pytest.mark.parametrize("words", ["speak", "look", "start_take --group"])
def test_words_from_a_terminal_in_another_encoding_are_refused(send, service, capsys, words):
    assert send(f"{words} {'はい'.encode('shift_jis').decode(errors='surrogateescape')}") == 1
    assert "not UTF-8" in capsys.readouterr().err and not service.log
