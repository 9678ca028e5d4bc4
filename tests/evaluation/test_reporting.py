"""The report's moments and text, and the tables for a paper."""

import csv
import io
from collections import defaultdict

import numpy as np
import pytest
import soundfile
from made_sessions import make_session
from made_trials import made_material, made_trial, noisy_result

from robot_tt.evaluation import moments, report, tables
from robot_tt.evaluation.corpus import gather
from robot_tt.evaluation.material import Pause, Rules
from robot_tt.evaluation.result import Result
from robot_tt.evaluation.scores import score
from robot_tt.protocol import Participant, Take
from robot_tt.sessions.session import Session


@pytest.fixture
def material(tmp_path):
    take = Take([Participant("<u>A", "<u>1"), Participant("B")], group="<u>g")
    return gather([make_session(tmp_path / "<u>take", 20, take=take)], Rules(), print)[0]


def test_the_worst_moments_come_first():
    pauses = [Pause(start, start + 4, start + 1, owed=start == 50) for start in range(10, 60, 10)]
    pauses += [Pause(start, start + 1, inside_turn=True) for start in (60, 70, 80)]
    trial = made_trial(made_material(pauses=pauses), [11.4, 20.2, 32.5, None, None, 60.8, 70.3, None])
    worst = moments.worst([trial])
    assert [[each.pause.start for each in found] for found in worst.values()] == [
        [70, 60],
        [50, 40],
        [30, 20],
    ]
    assert [each.caption for each in worst["Largest errors"]] == ["1.50 s late", "0.80 s early"]


def test_a_clip_has_the_voices_and_a_beep_at_the_trigger(material):
    pause = next(each for each in material.pauses if each.start > 5 and each.end - each.start > 0.35)
    moment = moments.Moment(material, pause, pause.start + 0.2, "")
    sound, rate = soundfile.read(io.BytesIO(moments.clip(moment, Session(material.path))))

    def level(start_s, end_s):
        first, last = (round((pause.start + t - moment.window[0]) * rate) for t in (start_s, end_s))
        return np.std(sound[first:last])

    assert min(level(-0.4, 0), level(0.2, 0.28)) > 0.03 > 10 * level(0.08, 0.14)


def test_the_page_keeps_text_as_text_and_can_leave_out_voices(material):
    results = [noisy_result([material], "<u>model", trained_on=["<u>1"])]
    heard, silent = (
        report.page(results, defaultdict(bytes), {"Sessions": "<u>"}, audio=audio) for audio in (True, False)
    )
    assert "<u>" not in heard
    assert all(f"&lt;u&gt;{text}" in heard for text in ("model", "take", "A", "g", "1"))
    assert "Not a fair test" in heard
    for sign in ("people's voices", "data:audio"):
        assert sign in heard and sign not in silent


def test_tables_have_the_papers_layout_and_are_safe_to_open():
    pauses = [Pause(10, 14, 10.5, owed=True), Pause(20, 24, 20.5, owed=False)]
    results = []
    for title, triggers, obligations in (("=a_b & 5%", [10.5, 21.5], [0.9, 0.9]), ("PB", [11.1, None], None)):
        trials = [made_trial(made_material(pauses=pauses), triggers, obligations)]
        results.append(Result(title, title, trials, score(trials), ["p_1"] * (title == "PB")))
    strict, paper = (tables.score_tables(results, scoring) for scoring in ("strict", "paper"))

    head, first, second = csv.reader(io.StringIO(paper["csv"]))
    assert head[:5] == ["\ufeffMethod", "P0.4", "R0.4", "F0.4", "P0.8"] and head[10] == "ROR Acc."
    assert first[:4] == ["'=a_b & 5%", "1.0", "0.5", "0.6666667"]
    assert (first[10], second[10], second[-1], len(second)) == ("0.5", "", "p_1", len(head))
    assert r"=a\_b \& 5\% & \textbf{0.500} & \textbf{0.500}" in strict["tex"]
    assert r"PB & 0.000 & 0.000 & 0.000 & \textbf{1.000}" in strict["tex"]
    assert r"& --- \\" in strict["tex"] and r"(p\_1)" in strict["tex"]
