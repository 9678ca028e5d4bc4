"""Text to speech, with the real engines."""

import sys
from contextlib import closing

import numpy as np
import pytest

from firmware_bridge.speech import clip, synthesiser
from firmware_bridge.speech.synthesiser import Synthesiser
from robot_tt.errors import RobotTTError


@pytest.fixture(scope="module")
def english():
    with closing(Synthesiser("en")) as shared:
        yield shared


def test_english_starts_at_once_and_grows_with_the_text(english):
    short, long = english.render("Hello."), english.render("Hello, and what shall we watch this evening?")
    assert 0.2 < clip.seconds(short) < clip.seconds(long) / 2
    assert np.abs(short[: clip.RATE // 20]).max() > 300


def test_typographic_quotes_are_read_as_plain_ones(english):
    assert np.array_equal(english.render("It’s “fine”."), english.render('It\'s "fine".'))


def test_japanese_text_gets_the_japanese_engine_whatever_the_language(english):
    pytest.importorskip("pyopenjtalk", reason="needs the ja extra")
    assert 1 < clip.seconds(english.render("今日は何を見ましょうか。")) < 3


def test_text_is_never_markup_or_an_option(english, tmp_path):
    target = tmp_path / "made.wav"
    assert clip.seconds(english.render(f'<genfile file="{target}">hello</genfile>')) > 2
    assert clip.seconds(english.render("--help")) > 0.2
    assert not target.exists()


def test_text_with_nothing_to_say_is_an_error_that_the_worker_survives(english):
    with pytest.raises(RobotTTError, match=r"could not say '<>' \(it found no words"):
        english.render("<>")
    assert len(english.render("Yes."))


def test_a_killed_worker_is_replaced(english):
    before = english.render("Yes.")
    english._worker.kill()
    english._worker.wait()
    assert np.array_equal(english.render("Yes."), before)


def test_a_scripts_lines_are_cached_privately_and_a_damaged_entry_is_made_again(english, cache):
    sound = english.render_cached("Good evening.")
    fresh = Synthesiser("en")
    assert np.array_equal(fresh.render_cached("Good evening."), sound)
    assert fresh._worker is None
    (entry,) = cache.iterdir()
    if sys.platform != "win32":
        assert (cache.stat().st_mode & 0o77, entry.stat().st_mode & 0o77) == (0, 0)
    entry.write_bytes(b"damaged")
    assert np.array_equal(english.render_cached("Good evening."), sound)


def test_a_cache_that_cannot_be_written_is_done_without(english, cache):
    cache.parent.write_text("a file in the folder's place")
    assert len(english.render_cached("Good evening."))


def test_a_missing_engine_or_voice_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr(synthesiser, "find_spec", lambda _: None)
    monkeypatch.setattr(synthesiser.shutil, "which", lambda _: None)
    with pytest.raises(RobotTTError, match=r"\.\[ja\]"):
        Synthesiser("ja").engine_for("OK")
    with pytest.raises(RobotTTError, match="no English speech engine"):
        Synthesiser("en").engine_for("OK")
    with pytest.raises(RobotTTError, match=r"~voice\.onnx: no such file"):
        Synthesiser("en", "~voice.onnx")
    (tmp_path / "voice.onnx").touch()
    with pytest.raises(RobotTTError, match=r"voice\.onnx\.json: no such file"):
        Synthesiser("en", str(tmp_path / "voice.onnx"))
    (tmp_path / "voice.onnx.json").touch()
    with pytest.raises(RobotTTError, match=r"\.\[piper\]"):
        Synthesiser("en", str(tmp_path / "voice.onnx"))
