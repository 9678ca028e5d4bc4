import re
from argparse import Namespace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robot_tt import config
from robot_tt.cli import options
from robot_tt.errors import InputError

EXAMPLE = (Path(__file__).parents[2] / "deploy" / "robot-tt.toml").read_text(encoding="utf-8")
UNCOMMENTED = re.sub(r"(?m)^# (\w+ = |\[\[)", r"\1", EXAMPLE)
TEXT = 'language = "ja"\n[[people]]\nname = "花子"\nmic = "録音/花子.wav:2"\n[robot]\nscript = "台本.txt"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "設定.toml").write_bytes(text.encode(encoding))
        return config.load(tmp_path / "設定.toml")

    return load


def test_the_example_has_every_setting_and_shows_the_true_defaults(load):
    assert load(EXAMPLE) == config.Config()
    for table in config._TABLES.values():
        assert all(re.search(rf"(?m)^\[*{name}\b", UNCOMMENTED) for name in table.__struct_fields__)
    full = load(UNCOMMENTED)
    assert full.timing == config.Config().timing
    assert full.for_bridge("", "").seats == {"A": 20, "B": -20}


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_japanese_text_and_paths_beside_the_file(load, tmp_path, encoding, line_end):
    loaded = load(TEXT.replace("\n", line_end), encoding)
    assert loaded.people == [config.Person("花子", f"file:{tmp_path / '録音' / '花子.wav'}:2")]
    assert loaded.robot.script == str(tmp_path / "台本.txt")


def test_letter_case_matters_only_in_the_users_own_text(load):
    loaded = load("Language = 'JA'\n[[People]]\nName = 'Toma 👩\u200d🔬'\nMIC = 'USB'")
    assert (loaded.language, loaded.people) == ("ja", [config.Person("Toma 👩\u200d🔬", "USB")])


def test_a_keyword_may_have_capitals_in_the_file_and_in_an_option(load):
    clean = load("[robot]\nurl = 'none'\nscript = 'none'\n[console]\naddress = 'off'")
    assert load("[robot]\nurl = 'None'\nscript = 'NONE'\n[console]\naddress = 'Off '") == clean
    assert options.configuration(Namespace(robot="None", script="NONE", console="OFF")) == clean
    assert load("[robot]\nurl = 'speaker:USB'").robot.url == "speaker:USB"


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16"])
def test_another_encoding_is_named(load, encoding):
    with pytest.raises(InputError, match=r"設定.toml: it is not UTF-8 text \(Shift-JIS or UTF-16"):
        load(TEXT, encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[timing]\npatince = 2", r"unknown setting 'patince' under \[timing\]; did you mean 'patience'"),
        ("[timing]\npatience = 2\nPatience = 3", "'patience' is there twice"),
        ("patience = 2", r"it belongs under \[timing\]"),
        ("patince = 2", r"did you mean 'patience', under \[timing\]"),
        ("[robot]\nlanguage = 'en'", "it belongs at the top of the file"),
        ("[robot]\nzzz = 1", "the settings there are url, script"),
        ("[timing]\npatience = 'high'", "timing.patience: expected a number, got text"),
        ("[timing]\npatience = -1", "timing.patience: expected a number >= 0"),
        ("[timing]\npatience = 1,5", "line 2.*decimals with a point"),
        ("language = 'fr'", "language is 'fr'; use 'en' or 'ja'"),
        ("[audio]\nbackend = 'alsa'", "use 'sounddevice' or 'pyaudio'"),
        ("[[people]]\nname = 'A'", "people 1 has no mic"),
        ("[people]\nname = 'A'", r"\[\[people\]\]"),
        ("[[people]]\nname = 'A'\nmic = 'x'\n" * 2, "two participants are called 'A'"),
        ('[robot]\nscript = "C:\\Users\\a.txt"', "Windows path in single ones"),
        ('[robot]\nscript = "C:\\temp\\new.txt"', "Windows path in single"),
        ("version = 2\nnovelty = 1", "version is 2.*upgrade"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.data())
def test_any_edit_loads_or_gets_one_line(tmp_path_factory, data):
    lines = [line for line in UNCOMMENTED.splitlines() if line and not line.startswith("#")]
    at = data.draw(st.integers(0, len(lines) - 1))
    value = data.draw(
        st.sampled_from(
            ["1", "nan", "true", "''", "'~nobody9/x.wav'", "[]", "[1]", "{a = 1}", "2027-01-02", '"\\u0000"']
        )
    )
    lines[at] = data.draw(
        st.sampled_from([f"{lines[at].split(' = ')[0].strip('[]')} = {value}", lines[at].upper(), ""])
    )
    path = tmp_path_factory.getbasetemp() / "edited.toml"
    path.write_text("\n".join(lines))
    try:
        assert config.load(path).people
    except InputError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
