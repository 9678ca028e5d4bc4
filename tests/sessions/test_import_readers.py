"""Each label format, as other programs and people write it."""

import contextlib
import csv
import math

import pympi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid as praat

from robot_tt.errors import InputError
from robot_tt.sessions.imports.labelled import READERS
from robot_tt.sessions.imports.text import seconds
from robot_tt.sessions.imports.tiers import check

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
texts = (
    st.text('ab"=[]!<1 ,;é会', min_size=1, max_size=8).map(lambda text: " ".join(text.split())).filter(bool)
)
intervals = st.lists(st.tuples(st.integers(0, 90_000), st.integers(1, 9_000), texts), min_size=1, max_size=4)

GRID = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n9\n<exists>\n2\n' + "\n".join(
    [
        '"IntervalTier"\n"r"\n0\n9\n2\n0\n1\n""\n1\n2.5\n"a\n""b"""',
        '"TextTier"\n"r"\n0\n9\n1\n3 ! a "note"\n""\n',
    ]
)
EAF = """<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="1000"/>
<TIME_SLOT TIME_SLOT_ID="2"/><TIME_SLOT TIME_SLOT_ID="3" TIME_VALUE="2000"/><TIME_SLOT TIME_SLOT_ID="4"/>
</TIME_ORDER><TIER TIER_ID="kind"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="d" ANNOTATION_REF="c">
<ANNOTATION_VALUE>answer</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="gloss"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="c" ANNOTATION_REF="b"/></ANNOTATION></TIER>
<TIER TIER_ID="words">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="1" TIME_SLOT_REF2="2"/></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="b" TIME_SLOT_REF1="2" TIME_SLOT_REF2="3"/></ANNOTATION>
</TIER><TIER TIER_ID="loose">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="e" TIME_SLOT_REF1="4" TIME_SLOT_REF2="4"/></ANNOTATION>
</TIER></ANNOTATION_DOCUMENT>"""
SAMPLES = {
    "textgrid": GRID,
    "elan": EAF,
    "audacity": "1,5\t2,5\trobot: hi there\n\\\t100\t200\n\n3\t3\tInitiative\n4\t4\n",
    "rttm": ";; note\nSPKR-INFO x\nSPEAKER x 1 0.1 0.2 <NA> <NA> r <NA> <NA>\n",
    "csv": "start,end,speaker\n1.5,2,r\n",
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("labels") / "f"


def read(form, path, text=None, encoding="utf-8"):
    if text is not None:
        path.write_bytes(text.encode(encoding))
    (sheet,) = READERS[form](path, "utf-8")
    check(mark for name, marks in sheet.tiers.items() for mark in marks if name != "loose")
    return {
        name: [(each.start, each.end, each.text) for each in marks] for name, marks in sheet.tiers.items()
    }


def in_turn(rows):
    at, placed = 0, []
    for gap, length, text in rows:
        placed.append((at + gap, at := at + gap + length, text))
    return placed, [(start / 1000, end / 1000, text) for start, end, text in placed]


@quick
@given(
    intervals, st.sampled_from(["long_textgrid", "short_textgrid"]), st.sampled_from(["utf-8-sig", "utf-16"])
)
def test_what_praatio_writes_is_read(path, rows, form, encoding):
    grid, wanted = praat.Textgrid(), in_turn(rows)[1]
    grid.addTier(praat.IntervalTier("r", wanted, 0, 500))
    grid.save(str(path), form, includeBlankSpaces=True)
    assert read("textgrid", path, path.read_text("utf-8").replace("\n", "\r\n"), encoding) == {"r": wanted}


@quick
@given(intervals)
def test_what_pympi_writes_is_read(path, rows):
    document, (placed, wanted) = pympi.Eaf(), in_turn(rows)
    for row in placed:
        document.add_annotation("default", *row)
    path.unlink(missing_ok=True)
    document.to_file(str(path))
    assert read("elan", path) == {"default": wanted}


@quick
@given(intervals, st.sampled_from(",;\t"), st.permutations(range(4)))
def test_a_table_is_read_in_any_order_of_columns(path, rows, delimiter, order):
    wanted = in_turn(rows)[1]
    table = [("START", "End Time (s)", "text", "Speaker"), *((*row, "r") for row in wanted)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            [["Time"], [], *([row[i] for i in order] for row in table)]
        )
    assert read("csv", path) == {"r": wanted}


@quick
@given(st.integers(0, 86_400_000), st.sampled_from(".,"))
def test_a_clock_time_equals_its_seconds(ms, point):
    clock = f"{ms // 3_600_000}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{point}{ms % 1000:03}"
    assert seconds(clock, "") == pytest.approx(ms / 1000, abs=1e-9)


@pytest.mark.parametrize("form", SAMPLES)
@quick
@given(
    st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3) | st.text('-"\n,9e', max_size=4).map(str.encode)
)
def test_damage_gives_sound_times_or_an_error_with_the_file(path, form, share, lost, noise):
    data = SAMPLES[form].encode()
    at = int(share * len(data))
    path.write_bytes(data[:at] + noise + data[at + lost :])
    try:
        tiers = read(form, path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(0 <= row[0] <= row[1] for name, rows in tiers.items() for row in rows if name != "loose")


def test_a_textgrid_that_is_cut_short_is_never_taken_for_whole(path):
    assert read("textgrid", path, GRID) == {"r": [(1, 2.5, 'a "b"')], "r #2": [(3, 3, "")]}
    accepted = []
    for length in range(len(GRID.rstrip())):
        with contextlib.suppress(InputError):
            accepted.append(read("textgrid", path, GRID[:length]))
    assert accepted == []


def test_elan_references_and_unaligned_slots(path):
    tiers = read("elan", path, EAF)
    assert math.isnan(tiers.pop("loose")[0][0])
    assert tiers == {
        "kind": [(1.5, 2, "answer")],
        "gloss": [(1.5, 2, "")],
        "words": [(1, 1.5, ""), (1.5, 2, "")],
    }
    with pytest.raises(InputError, match="annotation e of 'loose': it is not aligned"):
        check(READERS["elan"](path, "utf-8")[0].tiers["loose"])


def test_a_name_typed_in_several_ways_is_one_tier(path):
    text = '1\t1\tRené\n"2"\t"2"\t"RENE\u0301."\n3 3 Ｒené\n'
    assert read("audacity", path, text) == {"René": [(1, 1, ""), (2, 2, ""), (3, 3, "")]}


def test_audacity_and_rttm(path):
    labels = {"robot": [(1.5, 2.5, "hi there")], "labels": [(3, 3, "Initiative"), (4, 4, "")]}
    assert read("audacity", path, SAMPLES["audacity"]) == labels
    assert read("rttm", path, SAMPLES["rttm"]) == {"r": [(0.1, 0.3, "")]}


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nStart;End;Tier\n;;\n1,250;2,000;r\n",
        "start\tend\twho\n1,250\t2,0\tr\n",
        "開始時刻（秒）,終了時間,話者名\n1.25,2,r\n",
        "start,end,speaker,label\n1.25,2,,r\n",
        "begin_ms, duration_ms, label\n1250, 750, r\n",
        "Tier,Begin Time - hh:mm:ss.ms,End Time - ss.msec\nr,00:00:01.250,2\n",
        "startTime,endTime,speaker,status\n１．２５,0:02,r,kept\n5,6,r,deleted\n",
    ],
)
def test_tables_as_people_write_them(path, text):
    assert read("csv", path, text) == {"r": [(1.25, 2, "")]}


@pytest.mark.parametrize(
    ("form", "text", "message"),
    [
        ("csv", 'start,label\n"1,250",r\n', "line 2: the comma in '1,250' may or may not"),
        ("csv", "start;label\n1.250;r\n2,5;r\n", "line 3: the comma"),
        ("csv", "start,end,label\n1,5,2,5,r\n", "line 2: it has 5 cells"),
        ("csv", 'start,label\n1,"r\n2,r\n', "line 2: it is not CSV"),
        ("csv", "start,Speaker\n1,r\n2,\n", "line 3: its 'Speaker' is empty"),
        ("csv", "session,start\na,1\n,2\n", "line 3: its 'session' is empty"),
        ("csv", "time,kind\n1,answer\n2,\n3,initative\n", "line 4: 'initative' is no kind"),
        ("csv", "1,2,r\n", "no column is called start"),
        ("csv", "start\n\n1:75\n", "line 3: '1:75' is not a time"),
        ("csv", "start\n1700000000\n", "line 2: .* past 24 hours"),
        ("audacity", "1\t2\tr\n3\t2\tr\n", "line 2: it ends at 2 s, before its start"),
        ("audacity", "1\xa0204,5\t1\xa0205\tr\n", "line 1: .* is not a time"),
        ("audacity", "nan\t2\tr\n", "line 1: 'nan' is not a time"),
        ("rttm", "SPEAKER x 1 -1 2 <NA> <NA> r\n", "line 1: it starts at -1 s"),
        ("rttm", "SPEAKER x 1 1 2\n", "line 1: it is not RTTM"),
        ("textgrid", GRID.replace("1\n2.5", "-1\n2.5"), "line 16: it starts at -1 s"),
        ("textgrid", GRID.replace("<exists>\n2", "<exists>\n1"), "line 20: there is more here"),
        ("elan", EAF[:200], "cannot read it as XML .* line 3"),
    ],
)
def test_a_fault_is_named_with_its_line(path, form, text, message):
    with pytest.raises(InputError, match=message):
        read(form, path, text)
