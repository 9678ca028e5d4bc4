"""The seat task, on a corpus of one short meeting."""

import json
import signal

import numpy as np
import pytest
import soundfile

from robot_tt.cli import main
from robot_tt.evaluation.material import Rules, material
from robot_tt.sessions import exports, library, overview
from robot_tt.sessions.imports.nxt import Corpus, Word
from robot_tt.sessions.imports.spurts import spurts
from robot_tt.sessions.session import Session
from robot_tt.sessions.timeline import Span

NITE = 'xmlns:nite="http://nite.sourceforge.net/"'
# Each act: its kind, its addressee, and its words with their times, which run on through pauses.
ACTS = {
    "A": [
        ("inf", "", [(3.4, 4.0, "Blue")]),
        ("bck", "", [(6.2, 6.5, "Mm-hmm")]),
        ("bck", "", [(9.2, 9.5, "Yeah")]),
        ("inf", "", [(9.5, 11.0, "but")]),
        ("inf", "", [(14.0, 16.0, "so")]),
        ("inf", "", [(21.5, 22.0, "late")]),
        ("inf", "", [(24.3, 25.0, "no")]),
    ],
    "B": [
        ("el.inf", "A", [(1.0, 1.5, "Which"), (1.5, 3.0, "colour")]),
        ("inf", "", [(5.0, 5.4, "It's"), (5.4, 6.98, "L_C_D_"), (6.98, 9.0, "then")]),
        ("sug", "", [(23.0, 24.0, "red")]),
    ],
    "C": [("bck", "", [(10.8, 11.2, "right")]), ("inf", "", [(13.0, 15.0, "well"), (17.0, 18.0, "done")])],
}
SPEECH = {
    "A": [(3.4, 4.0), (6.2, 6.5), (9.2, 11.0), (14.0, 16.0), (21.5, 22.0), (24.3, 25.0)],
    "B": [(1.0, 1.5), (1.69, 3.0), (5.0, 6.0), (7.0, 9.0), (23.0, 24.0)],
    "C": [(10.8, 11.2), (13.0, 15.0), (17.0, 18.0)],
}
MEETINGS = {"XX2000a": "123", "XX2001a": "456", "YY1": "78", "YY2": "90", "YY3": "89", "YY4": "ab"}


def xml(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<nite:root {NITE}>{''.join(rows)}</nite:root>")


def pointer(role, id):
    return f'<nite:pointer role="{role}" href="x.xml#id({id})"/>'


@pytest.fixture
def ami(tmp_path, monkeypatch, capsys):
    """Writes the corpus, and gives the command that imports it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    root = tmp_path / "ami" / "annotations"
    speaker = '<speaker nxt_agent="{}" channel="{}" global_name="P{}"/>'.format
    xml(
        root / "corpusResources/meetings.xml",
        (
            f'<meeting observation="{name}">{"".join(map(speaker, "ABC", "201", codes))}</meeting>'
            for name, codes in MEETINGS.items()
        ),
    )
    kinds = {kind for acts in ACTS.values() for kind, _, _ in acts}
    xml(root / "ontologies/da-types.xml", (f'<da-type nite:id="t{kind}" name="{kind}"/>' for kind in kinds))
    for seat, acts in ACTS.items():
        words, rows = ['<vocalsound nite:id="v" starttime="0" endtime="1"/>'], []
        for number, (kind, to, said) in enumerate(acts):
            id = f"{seat}{number}"
            for index, (start, end, text) in enumerate(said):
                words.append(f'<w nite:id="{id}.{index}" starttime="{start}" endtime="{end}">{text}</w>')
            words.append(f'<w nite:id="{id}.p" starttime="{end}" endtime="{end}" punc="true">?</w>')
            child = f'<nite:child href="x.xml#id({id}.0)..id({id}.p)"/>'
            rows.append(
                f'<dact nite:id="{id}" addressee="{to}">{pointer("da-aspect", f"t{kind}")}{child}</dact>'
            )
        xml(root / f"words/XX2000a.{seat}.words.xml", words)
        xml(root / f"dialogueActs/XX2000a.{seat}.dialog-act.xml", rows)
    pair = f"<adjacency-pair>{pointer('source', 'B2')}{pointer('target', 'A6')}</adjacency-pair>"
    xml(root / "dialogueActs/XX2000a.adjacency-pairs.xml", [pair])
    looks = (1, 2, 'nxt_agent="A"'), (2, 3, 'nxt_agent="C"'), (3, 4, ""), (5, 6, 'nxt_agent="A"')
    xml(
        root / "focus/XX2000a.B.foa.xml",
        ('<foa starttime="{}" endtime="{}" {}/>'.format(*at) for at in looks),
    )
    (tmp_path / "activity/dev").mkdir(parents=True)
    for meeting in ("XX2000a", "XX2001a"):
        (tmp_path / f"activity/dev/{meeting}.rttm").write_text(
            "".join(
                f"SPEAKER {meeting} 1 {start} {end - start:.2f} <NA> <NA> {meeting}.{seat} <NA> <NA>\n"
                for seat, spans in SPEECH.items()
                for start, end in spans
            )
        )
    return lambda more="": (
        main(f"import ami ami --activity activity --out out {more}".split()),
        *capsys.readouterr(),
    )


def test_each_seat_is_the_robot_in_turn(ami, tmp_path):
    status, out, err = ami()
    assert (status, out) == (0, "Imported 3 sessions into out.\n")
    assert "XX2001a has no dialogue acts" in err
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [f"XX2000a.{seat}" for seat in "ABC"]
    session = Session("out/XX2000a.A")
    take = session.header.take
    assert [(person.name, person.code) for person in take.people] == [("B", "P2"), ("C", "P3")]
    assert (take.wizard, take.group, session.state, session.problems) == ("P1", "XX2000", "complete", [])
    assert session.timeline.speech["B"][0] == Span(1.0, 3.0)
    # A backchannel is no speech, even where it opens a turn.
    assert [span.start for span in session.timeline.robot] == [3.4, 9.5, 14.0, 21.5, 24.3]
    # An elicit act and a pair each make an answer owed. 21.5 is over 3 s into its silence.
    assert [(label.onset, label.kind, label.onset_source) for label in session.labels] == [
        (3.4, "answer", "annotated"),
        (9.5, "initiative", "annotated"),
        (24.3, "answer", "annotated"),
    ]
    assert session.cues.owed == [(3.0, True), (6.0, False), (9.0, False), (18.0, False), (24.0, True)]
    assert session.cues.skipped == [(0.0, 1.0), (11.2, 13.0), (15.0, 17.0)]
    assert session.cues.facing == {"B": [(0, None), (1, 1), (2, 0), (4, None), (5, 1), (6, None)]}
    assert session.cues.words["B"][:5] == [
        (1.5, "which"),
        (3, "colour"),
        (5.4, "it's"),
        (6, "lcd"),
        (9, "then"),
    ]
    task = material(session, Rules())
    assert (task.delay_s, task.estimated, task.references) == (0, 0, [3.4, 9.5, 24.3])
    assert [(pause.start, pause.owed) for pause in task.pauses] == session.cues.owed


@pytest.mark.parametrize("end", [1.9, 2.0, 2.6, 2.75])
def test_a_last_word_does_not_tell_whether_the_speaker_goes_on(end):
    words = [Word(1.0, 1.5, "a"), Word(1.5, end, "b")]
    alone = spurts([Span(1, 2)], words)
    going_on = spurts(
        [Span(1, 2), Span(2.6, 4)], [*words, Word(max(end, 1.97), 4, "c")] if end > 2 else words
    )
    assert alone[0].said() == going_on[0].said() == [(1.5, "a"), (2, "b")]


def test_a_word_that_starts_just_before_its_spurt_is_not_heard_early():
    first, second = spurts([Span(1, 2), Span(2.2, 3)], [Word(1, 1.97, "a"), Word(1.97, 3, "b")])
    assert (first.said(), second.said()) == ([(2, "a")], [(3, "b")])


def test_meetings_outside_a_series_are_grouped_by_their_people(ami, tmp_path):
    corpus = Corpus(tmp_path / "ami/annotations")
    assert [corpus.group(f"YY{number}") for number in "1234"] == ["YY1", "YY1", "YY1", "YY4"]


def test_a_session_without_audio_is_an_ordinary_one(ami, tmp_path, capsys):
    ami()
    session = Session("out/XX2000a.A")
    assert main(["sessions", "show", "out/XX2000a.A", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["duration"], len(shown["labels"]), shown["imported"]["audio"]) == (28, 3, False)
    assert len(overview.read(session)) == 28 * 20 * 4
    files = exports.export([session], ["all"], tmp_path / "export", media=True)
    assert not [path for path in files if path.suffix == ".wav"]
    assert "speech (annotated): B" in (tmp_path / "export/XX2000a_A.eaf").read_text()
    assert main(["replay", "out/XX2000a.A"]) == 1
    assert "imported without audio" in capsys.readouterr().err
    library.erase(session.path)
    assert not session.path.exists()


def test_headsets_are_shared_and_the_robot_is_heard_only_in_its_own_speech(ami, tmp_path):
    folder = tmp_path / "audio/XX2000a/audio"
    folder.mkdir(parents=True)
    for channel in range(3):
        soundfile.write(
            folder / f"XX2000a.Headset-{channel}.wav", np.full(416_000, channel + 1, np.int16), 16_000
        )
    assert ami("--audio audio")[0] == 0
    session = Session("out/XX2000a.A")
    assert (session.duration, session.problems) == (26, [])
    heard = [session.audio(at, at + 1)[0].tolist() for at in (16_000, 56_000, 100_800, 148_800)]
    assert heard == [[1, 2, 0], [1, 2, 3], [1, 2, 0], [1, 2, 0]]
    assert session.audio_paths[1].samefile("out/XX2000a.B/mic2.wav")
    assert {path.stat().st_mode & 0o077 for path in [session.path, *session.path.iterdir()]} == {0}


def test_a_meeting_without_headsets_has_no_audio(ami):
    status, _, err = ami("--audio activity")
    assert (status, Session("out/XX2000a.A").has_audio) == (0, False)
    assert "XX2000a lacks a headset recording" in err


def test_damage_is_named_and_nothing_is_overwritten(ami, tmp_path):
    ami()
    library.erase(tmp_path / "out/XX2000a.B")
    status, out, err = ami()
    assert (status, out) == (1, "Imported 1 session into out. 2 failed.\n")
    assert "XX2000a.A already exists" in err
    (tmp_path / "ami/annotations/words/XX2000a.B.words.xml").write_text("<a>\n<b")
    status, _, err = ami()
    assert status == 1 and "XX2000a.B.words.xml: cannot read it as XML" in err and "line 2" in err
