"""Exports are read back by the libraries that researchers use."""

import csv
import json
import os
import resource
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import cv2
import lhotse
import numpy as np
import pympi
import pytest
import soundfile
from made_sessions import make_session
from praatio import textgrid
from pytest import approx
from session_files import contents, cut, label, said, written

from robot_tt import protocol
from robot_tt.errors import InputError, RefusedError
from robot_tt.protocol import Participant, Take
from robot_tt.sessions import format
from robot_tt.sessions.editing import apply
from robot_tt.sessions.exports import FORMATS, export
from robot_tt.sessions.format import Input, Onset
from robot_tt.sessions.labels import Add, Move
from robot_tt.sessions.session import Session, lock_of

NAMES = ["robot", "labels", 'Ann "Q" Lee', "Ann_Q_Lee", "山田　花子", "=1+1"]
NOTE = '=HYPERLINK("x")\r\n<b>&\x00\x1b\ufffe 映画\t"end"'
CLEAN_NOTE = '=HYPERLINK("x") <b>&  映画 "end"'
PRESSES = [-0.02, 0.0, 3.0, 3.0, 3.0004, 9.99, 10.2]


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    root = tmp_path_factory.mktemp("usual")
    session = apply(make_session(root / "take", 60), Move(1, 1.23456))
    export([session], FORMATS, root / "out")
    return session, root / "out"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    root = tmp_path_factory.mktemp("awkward")
    entries = [
        *(event for seat, name in enumerate(NAMES) for event in said(name, seat, seat + 1.5)),
        *said(NAMES[0], 8.0, 8.0002),
        *said(NAMES[0], 8.0002, 9.0),
        *(label(id, t) for id, t in enumerate(PRESSES, 1)),
        protocol.RobotStart(t=7.0),
        protocol.RobotEnd(t=8.0),
        Input(4.0, 4.0, protocol.Note(NOTE)),
    ]
    session = Session(written(root / "映画 #1" / "take", entries, names=NAMES, group="@SUM(A1)"))
    export([session], FORMATS, root / "out")
    return session, root / "out"


def grid(path):
    return textgrid.openTextgrid(str(path), includeEmptyIntervals=False, reportingMode="error")


def eaf(path):
    """Checks what EAF's schema asks for, and that no tier overlaps itself. Gives each tier in seconds."""
    root = ElementTree.parse(path).getroot()
    assert list(dict.fromkeys(part.tag for part in root)) == [
        "HEADER",
        "TIME_ORDER",
        "TIER",
        "LINGUISTIC_TYPE",
    ]
    assert {"AUTHOR", "DATE", "VERSION"} <= root.attrib.keys()
    for key in ("TIER_ID", "TIME_SLOT_ID", "ANNOTATION_ID"):
        ids = [element.get(key) for element in root.iterfind(f".//*[@{key}]")]
        assert len(ids) == len(set(ids))
    assert all(slot.get("TIME_VALUE").isdigit() for slot in root.iter("TIME_SLOT"))
    document = pympi.Eaf(str(path))
    tiers = {name: document.get_annotation_data_for_tier(name) for name in document.get_tier_names()}
    for name, rows in tiers.items():
        assert document.get_parameters_for_tier(name)["LINGUISTIC_TYPE_REF"] in document.linguistic_types
        assert all(start < end for start, end, _ in rows) and all(a[1] <= b[0] for a, b in pairwise(rows))
    return {name: [(a / 1000, b / 1000, text) for a, b, text in rows] for name, rows in tiers.items()}


def links(path):
    return [element.attrib for element in ElementTree.parse(path).iter("MEDIA_DESCRIPTOR")]


def table(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def manifests(out):
    recordings = lhotse.RecordingSet.from_file(out / "recordings.jsonl").to_eager()
    names = "supervisions", "supervisions_labels", "supervisions_other"
    sets = [lhotse.SupervisionSet.from_file(out / f"{name}.jsonl").to_eager() for name in names]
    lhotse.validate(recordings, read_data=True)
    for supervisions in sets:
        lhotse.validate_recordings_and_supervisions(recordings, supervisions)
    return recordings, *sets


def edges(spans):
    return [t for span in spans for t in (span.start, span.end)]


def test_praatio_and_pympi_read_the_same_times(usual):
    session, out = usual
    timeline, praat, elan = session.timeline, grid(out / "take.TextGrid"), eaf(out / "take.eaf")
    assert list(praat.tierNames) == list(elan) and praat.maxTimestamp == 60
    assert [tier.name for tier in pympi.TextGrid(str(out / "take.TextGrid")).get_tiers()] == list(elan)
    spans = {"speech (automatic): B": timeline.speech["B"], "robot speech": timeline.robot}
    for name, expected in (spans | {"operator away": timeline.away}).items():
        assert expected and edges(praat.getTier(name).entries) == approx(edges(expected), abs=1e-6)
        assert [t for row in elan[name] for t in row[:2]] == approx(edges(expected), abs=5e-4)
    instants = {
        "labels": [(x.t, x.kind) for x in session.labels],
        "robot onsets": [(x.onset, x.onset_source) for x in session.all_labels],
        "model triggers": [(x.t, x.cause) for x in timeline.triggers],
        "notes": [(x.t, x.text) for x in timeline.notes],
    }
    for name, expected in instants.items():
        assert expected and list(map(tuple, praat.getTier(name).entries)) == expected
        assert [(approx(start, abs=5.1e-4), text) for start, _, text in elan[name]] == expected
    assert [text for _, _, text in elan["robot speech"]] == [span.text for span in timeline.robot]
    for link, path in zip(links(out / "take.eaf"), [*session.audio_paths, session.robot_path], strict=True):
        assert link["MEDIA_URL"] == f"file://{path}" and (out / link["RELATIVE_MEDIA_URL"]).samefile(path)


def test_lhotse_reads_the_same_times_and_sound(usual):
    session, out = usual
    recordings, speech, labels, _ = manifests(out)
    assert np.array_equal(recordings["take"].load_audio().T * 32768, session.audio(0, session.samples))
    assert [(x.start, x.text) for x in labels] == [(x.t, x.kind) for x in session.labels]
    rttm = lhotse.SupervisionSet.from_rttm(out / "take.rttm")
    for channel, (name, spans) in enumerate(
        (session.timeline.speech | {"robot": session.timeline.robot}).items()
    ):
        assert edges(x for x in speech if (x.speaker, x.channel) == (name, channel)) == approx(edges(spans))
        assert edges(x for x in rttm if x.speaker == name) == approx(edges(spans))


def test_the_tables_and_audacity_hold_the_same_times(usual):
    session, out = usual
    rows = table(out / "labels.csv")
    assert {row["status"] for row in rows} == {"kept", "retracted"}
    for row, x in zip(rows, session.all_labels, strict=True):
        times = [float(row[column]) for column in ("time", "t", "pressed", "received", "onset")]
        assert times == [x.t, x.t, x.pressed, x.received, x.onset]
        assert (row["text"], row["codes"], row["practice"]) == (x.text, "P001;P002", "FALSE")
    timeline = session.timeline
    assert [float(r["end"]) for r in table(out / "speech.csv") if r["code"] == "P001"] == edges(
        timeline.speech["A"]
    )[1::2]
    assert [float(r["t"]) for r in table(out / "triggers.csv")] == [x.t for x in timeline.triggers]
    assert [float(r["HEAD_Y"]) for r in table(out / "head.csv")] == [x.bearing for x in timeline.head]
    assert [r["labels"] for r in table(out / "sessions.csv")] == [str(len(session.labels))]
    track = [line.split("\t") for line in (out / "take.labels.txt").read_text().splitlines()]
    assert [(float(a), float(b), text) for a, b, text in track] == [
        (x.t, x.t, x.kind) for x in session.labels
    ]


def test_labels_that_coincide_or_lie_outside_the_audio_are_all_there(awkward):
    _, out = awkward
    expected = [max(0, t) for t in PRESSES]
    assert [x.time for x in grid(out / "take.TextGrid").getTier("labels").entries] == approx(
        expected, abs=2e-6
    )
    assert [row[0] for row in eaf(out / "take.eaf")["labels"]] == approx(expected, abs=2e-3)
    assert [x.t for x in manifests(out)[2]] == expected
    assert [float(row["time"]) for row in table(out / "labels.csv")] == PRESSES


def test_awkward_names_and_notes_survive(awkward):
    _, out = awkward
    praat, elan = grid(out / "take.TextGrid"), eaf(out / "take.eaf")
    assert [elan[f"speech (automatic): {name}"][0][0] for name in NAMES] == [0, 1, 2, 3, 4, 5]
    assert praat.getTier("speech (automatic): 山田　花子").entries[0].start == 4
    # praatio 6.2 leaves a point's quotes doubled, as they are in the file. Praat does not.
    assert praat.getTier("notes").entries[0].label.replace('""', '"') == elan["notes"][0][2] == CLEAN_NOTE
    assert f"4.000000\t4.000000\tnotes: {CLEAN_NOTE}" in (out / "take.other.txt").read_text().splitlines()
    speakers = {x.start: x.speaker for x in lhotse.SupervisionSet.from_rttm(out / "take.rttm")}
    assert len(set(speakers.values())) == len(NAMES) + 1 and speakers[7] == "robot"
    assert [row["speaker"] for row in table(out / "people.csv")] == [speakers[t] for t in range(6)]
    assert table(out / "other.csv")[-1]["text"] == f"'{CLEAN_NOTE}"
    assert (table(out / "people.csv")[-1]["name"], table(out / "labels.csv")[0]["group"]) == (
        "'=1+1",
        "'@SUM(A1)",
    )


def test_onset_times_follow_corrections_and_mark_the_labels_without_one(tmp_path):
    entries = [label(1, 1.0), Onset(1.3, 1), label(2, 3.0), Onset(3.5, 2), label(3, 5.0)]
    apply(written(tmp_path / "take", entries), Move(2, 2.9))
    export([apply(tmp_path / "take", Add(7.0))], ["textgrid", "csv"], tmp_path / "out", time="onset")
    assert list(map(tuple, grid(tmp_path / "out" / "take.TextGrid").getTier("labels").entries)) == [
        (1.3, "answer"),
        (3.4, "answer"),
        (5.4, "answer (no onset)"),
        (7.4, "answer (no onset)"),
    ]
    row = table(tmp_path / "out" / "labels.csv")[1]
    assert [row[name] for name in ("time", "time_source", "t", "onset")] == [
        "3.4",
        "microphones",
        "2.9",
        "3.5",
    ]


def test_empty_sessions_and_those_of_the_same_name_export_together(tmp_path):
    days = [make_session(tmp_path / day / "take 1", seconds) for day, seconds in (("mon", 0), ("tue", 5))]
    out = tmp_path / "out"
    export([Session(folder) for folder in days + days], ["all"], out)
    assert [row["session"] for row in table(out / "sessions.csv")] == ["mon_take_1", "tue_take_1"]
    assert not any(eaf(out / "mon_take_1.eaf").values())
    assert not any(tier.entries for tier in grid(out / "mon_take_1.TextGrid").tiers)
    assert list(manifests(out)[0].ids) == ["tue_take_1"]


def test_audio_that_a_crash_left_out_of_step_is_linked_by_a_mended_copy(tmp_path):
    folder = make_session(tmp_path / "take", 5)
    with (folder / "mic1.wav").open("r+b") as file:
        file.write(format.wav_header(32_000))
    cut(folder / "mic2.wav", 8_001)
    before, session = contents(folder), Session(folder)
    files = export([session], ["lhotse"], tmp_path / "out")
    assert [path.name for path in files if path.suffix == ".wav"] == ["take.mic1.wav", "take.mic2.wav"]
    heard = manifests(tmp_path / "out")[0]["take"].load_audio()
    assert np.array_equal(heard.T * 32768, session.audio(0, 80_000)) and contents(folder) == before
    files = export([session], ["elan", "lhotse"], tmp_path / "temporary", movable=True)
    assert not any(b"temporary" in path.read_bytes() for path in files)
    urls = [link["MEDIA_URL"] for link in links(files[0])]
    assert urls == ["file:./take.mic1.wav", "file:./take.mic2.wav", f"file://{session.robot_path}"]


def test_an_export_with_media_is_private_and_can_be_moved(tmp_path, monkeypatch):
    folder = make_session(tmp_path / "take", 6, video=True)
    rows = (folder / format.VIDEO_INDEX).read_bytes().splitlines(keepends=True)
    (folder / format.VIDEO_INDEX).write_bytes(b"".join(rows[:1] + rows[6:21] + rows[41:]))  # late; then a gap
    files = export([Session(folder)], FORMATS, tmp_path / "out", media=True)
    assert sorted(files) == sorted((tmp_path / "out").iterdir())
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700
    assert not any(os.fsencode(tmp_path.name) in path.read_bytes() for path in files)

    monkeypatch.chdir((tmp_path / "out").rename(tmp_path / "moved"))
    assert [Path(link["RELATIVE_MEDIA_URL"]).is_file() for link in links("take.eaf")] == [True] * 4
    assert manifests(Path())[0]["take"].duration == soundfile.info("take.robot.wav").duration == 6
    video, bars = cv2.VideoCapture("take.mp4"), []
    while (image := video.read()[1]) is not None:
        bars.append(int(image[60, 4::8, 0].argmax()) if image.max() > 50 else None)
    assert video.get(cv2.CAP_PROP_FPS) == 10
    assert bars == [None] * 5 + list(range(5, 20)) + [19] * 9 + [None] * 11 + list(range(20))


def test_a_no_from_anyone_present_keeps_their_data_back(tmp_path):
    def session(name, **consent):
        take = Take([Participant("A"), Participant("B", **consent)])
        return Session(make_session(tmp_path / name, 1, video=True, take=take))

    files = export([session("shy", video_consent=False)], ["elan"], tmp_path / "out", media=True)
    assert {path.suffix for path in files} == {".eaf", ".wav"}
    refusing = session("no", audio_consent=False)
    with pytest.raises(RefusedError, match="B did not consent"):
        export([refusing], ["rttm"], tmp_path / "out")
    header = json.loads((refusing.path / format.HEADER).read_bytes())
    header["controls"]["empty"] = ["B"]
    (refusing.path / format.HEADER).write_text(json.dumps(header))
    assert export([Session(refusing.path)], ["rttm"], tmp_path / "out") == [tmp_path / "out" / "no.rttm"]


def test_a_file_that_differs_is_replaced_only_when_asked(usual, tmp_path):
    sessions = [usual[0]]
    (path,) = export(sessions, ["textgrid"], tmp_path)
    assert export(sessions, ["textgrid"], tmp_path) == [path]
    path.write_text("a week of work")
    with pytest.raises(RefusedError, match="--overwrite"):
        export(sessions, FORMATS, tmp_path)
    assert contents(tmp_path) == {path.name: b"a week of work"}
    export(sessions, ["textgrid"], tmp_path, overwrite=True)
    assert grid(path).maxTimestamp == 60


def test_a_disk_that_fills_leaves_nothing_behind(usual, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(InputError, match="free some space"):
            export([usual[0]], FORMATS, tmp_path, media=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == []


def test_a_video_that_could_not_be_written_is_an_error(tmp_path, monkeypatch):
    session, writer = Session(make_session(tmp_path / "take", 1, video=True)), cv2.VideoWriter

    def elsewhere(_, *settings):
        return writer(str(tmp_path / "absent" / "take.mp4"), *settings)

    elsewhere.fourcc = writer.fourcc
    monkeypatch.setattr(cv2, "VideoWriter", elsewhere)
    with pytest.raises(InputError, match=r"take\.mp4 could not be written whole"):
        export([session], ["elan"], tmp_path / "out", media=True)
    assert list((tmp_path / "out").iterdir()) == []


def test_export_refuses_a_live_take_and_a_place_inside_a_session(tmp_path):
    folder = written(tmp_path / "take", [])
    with lock_of(folder), pytest.raises(RefusedError, match="still being recorded"):
        export([Session(folder)], FORMATS, tmp_path / "out")
    (tmp_path / "link").symlink_to(folder)
    with pytest.raises(InputError, match="must stay as recorded"):
        export([Session(folder)], FORMATS, tmp_path / "link" / "out")
    assert not list(tmp_path.glob("**/out"))
