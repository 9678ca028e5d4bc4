"""Scripts as operators write them, their clips, and the checks made before the bridge starts."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from bridge_fakes import tone
from hypothesis import given, settings
from hypothesis import strategies as st

from firmware_bridge.main import check
from firmware_bridge.robots import urls
from firmware_bridge.settings import BridgeSettings, RobotSettings
from firmware_bridge.speech import clip, recordings, script
from firmware_bridge.speech.outline import Outline, Prompt, SlotTable, fill
from robot_tt.errors import InputError

ROOT = Path(__file__).parents[2]
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def check_script(path):
    robot = RobotSettings(url="sim", script=str(path))
    check(BridgeSettings(robot=robot, language="en", seats={}, publish="", commands=""))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_script_as_people_save_it(tmp_path, newline, encoding):
    rows = [
        "[version 1]",
        "# a note",
        "  Hello, {you} # 1!  ",
        "",
        "\u3000",
        "音声\\挨拶.WAV | こんにちは",
        '"my clip.mp3"',
        "［ Lull ］",
        "> #1 is in film.wav",
    ]
    path = tmp_path / "台本.txt"
    path.write_bytes(newline.join(rows).encode(encoding))
    assert [(line.words, line.clip, line.prompt.section) for line in script.read(path)] == [
        ("Hello, {you} # 1!", None, "answers"),
        ("こんにちは", tmp_path / "音声" / "挨拶.WAV", "answers"),
        ("my clip.mp3", tmp_path / "my clip.mp3", "answers"),
        ("#1 is in film.wav", None, "lull"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("こんにちは".encode("shift-jis"), "Shift-JIS or UTF-16"),
        ("Hello".encode("utf-16"), "Shift-JIS or UTF-16"),
        ("Hello".encode("utf-16-le"), "Shift-JIS or UTF-16"),
        (b"", "no answers"),
        (b"[lull]\nHello", "no answers"),
        (b"Hello\n[lul]", r"line 2: \[lul\] is not"),
        (b"Hello\n[slots a]", "did you mean slot"),
        (b"[keys]\n[lull]\nHello", "no answers"),
        (b"[keys]\nq: Yes\n[keys More]\nQ: No", "line 4: line 2 has the key q"),
        (b"[keys]\n1: Yes", "line 2: a line under .* starts with a letter"),
        (b"[keys]\nq:", "line 2: '' has no words"),
        (b"[keys]\nq: {film}", "no slot {film}; add it"),
        (b"{flim}\n[slot film]\nUp", "line 1: .*did you mean {film}"),
        (b"See {film\n[slot film]\nUp", "line 1: a brace has no partner"),
        (b"a.wav | {film}\n[slot film]\nUp", "a clip cannot say a slot"),
        (b"Hi\n[slot film]\n[lull]\nHi", "line 2: the table has no rows"),
        (b"Hi\n[slot]\nUp", "cannot name a slot"),
        (b"Hi\n[slot film, year]\nUp, 2009", "cannot name a slot"),
        (b"Hi\n[slot a | A]", "already a slot 'a'"),
        (b"Hi\n[slot film | year]\nUp |", "line 3: this row needs .* and has 1"),
        (b"Hi\n[slot film]\n" + b"a" * 201, "over 200 characters"),
        (b"Hi\n[slot film]\n" + b"a\n" * 1001, "at most 1,000 rows"),
        (b"Hi\n" + b"".join(b"[slot %d]\na\n" % n for n in range(21)), "at most 20 slots"),
        (b"[version 2]\nHello", "upgrade"),
        (b"Hello\n---", "line 2: '---' has no words"),
        (b"a" * 2001, "over 2,000 characters"),
        (b"a\n" * 1001, "at most 1,000 utterances"),
        (b"#" * 1_000_001, "at most 1,000,000 bytes"),
        (b"clips/a.wav,Hello", r"line 1: put \| between a clip and its words"),
        (b"\nabsent.wav", "line 2: there is no clip"),
        (b"a" * 300 + b".wav", "there is no clip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_script_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "script.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        check_script(tmp_path / "script.txt")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("a b.wav\tSee b.wav", "a b.wav | See b.wav"),
        ("a b.wav｜はい", "a b.wav | はい"),
        ("a b.wav\t| Yes", "a b.wav | Yes"),
        ("“a b.wav” | Yes", "a b.wav | Yes"),
        ("'a b.wav'", "a b.wav"),
        ("a b.wav  # take 2", "a b.wav"),
        ("[Lull]  # when nobody talks", "[lull]"),
        ("[keys #1] # at the desk\nq: Yes", "[keys #1]\nq: Yes"),
        ("【lull】", "[lull]"),
        ("\ufeff[lull]", "[lull]"),
        ("Take\xa0your\xa0time.", "Take your time."),
        ("[slot a | b]\n1 | 2\n | \n3 | 4", "[slot a | b]\n1 | 2\n\n3 | 4"),
        ("[REC] #1 is a film", "> [REC] #1 is a film"),
        ("【お知らせ】", "> 【お知らせ】"),
        ("'tis.wav", "./'tis.wav"),
    ],
)
def test_a_line_as_people_type_or_paste_it_means_what_the_clean_one_does(typed, clean):
    first, second = (script.parse(f"Hi\n{rows}\n[lull]\nBye", Path("s.txt")) for rows in (typed, clean))
    assert first == second


def test_a_missing_script_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.txt", tmp_path, "~lines.txt"):
        with pytest.raises(InputError, match="check the path"):
            check_script(path)


@seeded
@given(st.lists(st.sampled_from([*'[]>#|" \naあ\\{}:-\t', "lull", ".wav", "[keys]\n", "[slot a]\n"])))
def test_any_text_is_lines_or_a_one_line_error(parts):
    try:
        lines = script.parse("".join(parts), Path("script.txt")).lines
    except InputError as error:
        assert str(error).startswith("script.txt") and "\n" not in str(error)
    else:
        assert lines and all(line.words or line.clip for line in lines)


@seeded
@given(st.text(st.characters(categories=["L", "N", "P", "S"])))
def test_anything_after_the_mark_is_spoken_as_written(words):
    (line,) = script.parse(f"> {words}a", Path("script.txt"))
    assert (line.words, line.clip) == (f"{words}a", None)


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 44_100), ("a.flac", 8_000), ("a.mp3", 48_000)])
def test_a_clip_becomes_mono_at_one_rate_without_its_silence(tmp_path, name, rate):
    sound = np.pad(0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate), rate)
    soundfile.write(tmp_path / name, np.stack([sound, sound], axis=1), rate)
    result = clip.decode(tmp_path / name, name)
    assert clip.seconds(result) == pytest.approx(1.07, abs=0.03)
    assert np.argmax(np.abs(result) > 8000) / clip.RATE < 0.04
    assert np.abs(np.fft.rfft(result, clip.RATE)).argmax() == 440


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros(0), 8000, "is silent"),
        (np.zeros(800), 8000, "is silent"),
        (np.full(800, np.nan), 8000, "NaN"),
        (np.ones(800), 100, "rate of 100 Hz"),
        (np.ones(8000 * 181), 8000, "longer than 180 s"),
    ],
)
def test_a_bad_clip_is_refused_with_its_line(tmp_path, samples, rate, message):
    soundfile.write(tmp_path / "a.wav", samples, rate, "FLOAT")
    (tmp_path / "script.txt").write_text("a.wav")
    with pytest.raises(InputError, match=f"line 1: a.wav .*{message}"):
        check_script(tmp_path / "script.txt")


def test_an_mp3_that_was_cut_short_ends_where_its_sound_does(tmp_path):
    soundfile.write(tmp_path / "a.mp3", tone(5), clip.RATE)
    whole = (tmp_path / "a.mp3").read_bytes()
    assert clip.seconds(clip.decode(whole[: len(whole) // 2], "a")) == pytest.approx(2.5, abs=0.3)


def test_too_much_sound_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_MINUTES", 1)
    (tmp_path / "a.wav").write_bytes(clip.to_wav(tone(25)))
    (tmp_path / "script.txt").write_text("a.wav\n" * 5)
    with pytest.raises(InputError, match="line 3: a script holds at most"):
        check_script(tmp_path / "script.txt")


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_built_in_lines_are_short_clips_with_initiatives(language):
    lines = script.read(script.builtin(language))
    assert all(0.5 < clip.seconds(clip.decode(line.clip, line.words)) < 2.5 for line in lines)
    assert {line.prompt.section for line in lines} == {"answers", "lull"}


@pytest.mark.parametrize("name", ["script-en.txt", "script-ja.txt"])
def test_the_examples_are_scripts(name):
    outline = script.outline(str(ROOT / "examples" / name), "en")
    assert {prompt.section for prompt in outline.prompts} == {"answers", "lull", "keys"}
    assert not any("{" in fill(prompt.words, outline.first_values()) for prompt in outline.prompts)


def test_keys_and_slots_as_people_write_them():
    rows = [
        "［KEYS  About it ］",
        "Ｑ：How about { Film }?",
        "w\t> {film} is not {this}",
        "- I: have no key",
        "[slot Film\tYear  made]",
        "film\tyear made",
        "Up\t2009",
        "[REC]\t｜ 2007",
        "[keys]",
        "e : yes.wav | Yes",
        "[lull]",
        "q: {year made}",
    ]
    assert script.parse("\n".join(rows), Path("script.txt")).outline == Outline(
        [
            Prompt("How about { Film }?", "keys", "q", "About it"),
            Prompt("{film} is not {this}", "keys", "w", "About it"),
            Prompt("I: have no key", "keys", None, "About it"),
            Prompt("Yes", "keys", "e"),
            Prompt("q: {year made}", "lull"),
        ],
        [SlotTable(["film", "year made"], [["Up", "2009"], ["[REC]", "2007"]])],
    )


def test_the_outline_of_no_script_and_of_the_built_in_one():
    assert script.outline("none", "en") == Outline()
    assert script.outline(None, "en").prompts[0] == Prompt("I see. Tell me more.")


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("sota://robot.local", ("sota", "robot.local", 22222)),
        ("SOTA://[::1]:9/", ("sota", "::1", 9)),
        ("speaker", ("speaker", "", 0)),
        ("speaker:USB Audio (hw:1,0)", ("speaker", "USB Audio (hw:1,0)", 0)),
        ("sim", ("sim", "", 0)),
    ],
)
def test_urls(url, parts):
    assert urls.parse(url) == urls.RobotUrl(*parts)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "sota",
        "sota://",
        "sota:host",
        "sota://h:0",
        "sota://h:x",
        "sota://a..b",
        "sota://h/x",
        "sim:1",
        "h:1",
    ],
)
def test_a_bad_url_is_shown_the_right_form(url):
    with pytest.raises(InputError, match="sota://HOST"):
        urls.parse(url)


def test_serial_urls():
    assert urls.parse("Serial://COM3") == urls.RobotUrl("serial", "COM3", baud=115_200)
    for start in ("serial:///", "serial://", "serial:/"):
        parsed = urls.parse(f"{start}dev/serial/by-path/usb-0:1.2?Baud=57600&speaker=USB%20Audio #2")
        assert parsed == ("serial", "/dev/serial/by-path/usb-0:1.2", 0, 57_600, "USB Audio #2")
    for rest, cause in (("", "write it as"), ("COM3?rate=1", "write it as"), ("COM3?baud=9600", "38400")):
        with pytest.raises(InputError, match=cause):
            urls.parse(f"serial://{rest}")


@seeded
@given(st.text(":/[]@.a1 %é"))
def test_any_sota_url_is_an_address_or_an_input_error(rest):
    try:
        url = urls.parse(f"sota://{rest}")
    except InputError as error:
        assert "sota://HOST" in str(error)
    else:
        assert url.name and 0 < url.port < 65536
