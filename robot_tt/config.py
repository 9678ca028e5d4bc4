"""The TOML configuration. deploy/robot-tt.toml is a commented example of every setting."""

import difflib
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict, fields

from firmware_bridge.settings import Bearing, BridgeSettings, Language, RobotSettings
from robot_tt import participants, protocol
from robot_tt.buttons.settings import ButtonSettings
from robot_tt.camera.settings import CameraSettings
from robot_tt.capture.routing import file_named
from robot_tt.early.settings import EarlySettings
from robot_tt.errors import InputError, plain
from robot_tt.study.settings import Condition, StudySettings
from robot_tt.timing.settings import TimingSettings

FORMAT = 1
MAX_BYTES = 1 << 20

_CHOICES = ("language", "backend", "mode", "mount")
# Settings that hold either one of these words or the user's own text.
_KEYWORDS = {"url": ("none", "sim", "speaker"), "script": ("none",), "address": ("off",)}
_CONTROLS = re.compile(r"[\x00-\x1f]")


class Person(Struct, forbid_unknown_fields=True):
    name: str
    mic: str
    bearing: Bearing | None = None


class AudioSettings(Struct, forbid_unknown_fields=True):
    backend: Literal["sounddevice", "pyaudio"] = "sounddevice"


class SocketSettings(Struct, forbid_unknown_fields=True):
    publish: str = protocol.DEFAULT_PUBLISH
    commands: str = protocol.DEFAULT_COMMANDS
    telemetry: str = "tcp://127.0.0.1:*"
    audio: str | None = None


class ConsoleSettings(Struct, forbid_unknown_fields=True):
    """`address` is HOST:PORT or "off". None takes 127.0.0.1:8750, or a free port if that is in use."""

    address: str | None = None
    token: str | None = None


class RecordingSettings(Struct, forbid_unknown_fields=True):
    folder: str | None = None

    @property
    def path(self) -> Path:
        from robot_tt.sessions.library import default_folder

        return Path(os.path.expanduser(self.folder)).absolute() if self.folder else default_folder()


class Config(Struct, forbid_unknown_fields=True):
    version: int = FORMAT
    language: Language = "en"
    mode: protocol.Mode = "auto"
    people: list[Person] = field(default_factory=lambda: [Person("A", "default")])
    # Seats by name, for people whom --mic gives.
    bearings: dict[str, Bearing] = field(default_factory=dict)
    timing: TimingSettings = field(default_factory=TimingSettings)
    early: EarlySettings = field(default_factory=EarlySettings)
    study: StudySettings = field(default_factory=StudySettings)
    robot: RobotSettings = field(default_factory=RobotSettings)
    audio: AudioSettings = field(default_factory=AudioSettings)
    sockets: SocketSettings = field(default_factory=SocketSettings)
    console: ConsoleSettings = field(default_factory=ConsoleSettings)
    recording: RecordingSettings = field(default_factory=RecordingSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    buttons: ButtonSettings = field(default_factory=ButtonSettings)

    @property
    def seats(self) -> dict[str, float]:
        seats = {p.name: self.bearings.get(p.name) if p.bearing is None else p.bearing for p in self.people}
        return {name: bearing for name, bearing in seats.items() if bearing is not None}

    def for_taker(self) -> dict[str, Any]:
        """`TurnTaker`'s keyword arguments, but for those of `timing`."""
        delay_s = self.robot.start_delay_s or 0.0
        return asdict(self.early) | {"language": self.language, "start_delay_s": delay_s}

    def for_bridge(self, publish: str, commands: str, answers: Iterable[str | None] = ()) -> BridgeSettings:
        return BridgeSettings(
            robot=self.robot,
            language=self.language,
            seats=self.seats,
            publish=publish,
            commands=commands,
            answers=list(dict.fromkeys(filter(None, answers))),
        )


_TABLES: dict[str, type[Struct]] = {
    "": Config,
    "people": Person,
    "timing": TimingSettings,
    "early": EarlySettings,
    "robot": RobotSettings,
    "audio": AudioSettings,
    "sockets": SocketSettings,
    "console": ConsoleSettings,
    "recording": RecordingSettings,
    "camera": CameraSettings,
    "buttons": ButtonSettings,
    "study": StudySettings,
    "conditions": Condition,
}


def load(path: Path) -> Config:
    """Paths in the file are taken from its own folder."""
    table = _folded(_read(path), path)
    if isinstance(version := table.get("version"), int) and version != FORMAT:
        raise InputError(
            f"{path}: its version is {version}, and this robot-tt reads {FORMAT}; upgrade robot-tt"
        )
    try:
        config = msgspec.convert(table, Config)
        participants.checked(person.name for person in config.people)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {_explain(str(error))}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    def beside(name: str) -> str:
        if _CONTROLS.search(name):
            raise InputError(
                f"{path}: {name!r} holds a backslash escape; write a Windows path in single quotes"
            )
        return str(path.parent / os.path.expanduser(name))

    def model(name: str) -> str:
        """A built-in one's name is left as it is."""
        return beside(name) if Path(name).suffix or os.path.isfile(path.parent / name) else name  # noqa: PTH113

    for person in config.people:
        person.mic = f"file:{beside(file)}" if (file := file_named(person.mic)) else person.mic
    if config.robot.script is not None and config.robot.script != "none":
        config.robot.script = beside(config.robot.script)
    if config.early.phrases:
        config.early.phrases = beside(config.early.phrases)
    if config.robot.voice:
        config.robot.voice = beside(config.robot.voice)
    config.timing.model = model(config.timing.model)
    for condition in config.study.conditions:
        condition.model = condition.model and model(condition.model)
    if config.recording.folder:
        config.recording.folder = beside(config.recording.folder)
    if config.camera.file:
        config.camera.source = beside(config.camera.file)
    if config.camera.model != "default":
        config.camera.model = beside(config.camera.model)
    return config


def spelt(name: str, value: object) -> object:
    """A setting's value, with a choice or a keyword in the letter case that the code compares it in."""
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    if name == "system":
        return word.upper()
    return word if name in _CHOICES or word in _KEYWORDS.get(name, ()) else value


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: over {MAX_BYTES:,} bytes, so not a configuration; check the path")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path}: cannot open the configuration ({error.strerror}); check the path"
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text (Shift-JIS or UTF-16?); save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        advice = "use plain spaces, straight quotes, a Windows path in single ones, and decimals with a point"
        raise InputError(f"{path}: not valid TOML: {error}; {advice}") from None


def _folded(value: Any, path: Path, key: str = "") -> Any:
    """Letter case does not matter in a setting's name, or in a choice from a list."""
    if isinstance(value, list):
        return [_folded(_spelt_out(item) if key == "conditions" else item, path) for item in value]
    if not isinstance(value, dict) or key == "bearings":  # whose keys are people's names
        return spelt(key, value)
    folded = {name.lower(): _folded(item, path, name.lower()) for name, item in value.items()}
    if len(folded) < len(value):
        ((name, _),) = Counter(map(str.lower, value)).most_common(1)
        raise InputError(f"{path}: {name!r} is there twice, in different letter case; keep one")
    return folded


def _spelt_out(condition: Any) -> Any:
    """A condition may be just a system's letter, or a model."""
    if not isinstance(condition, str):
        return condition
    return {"system" if condition.upper() in get_args(protocol.System) else "model": condition}


def _explain(message: str) -> str:
    """msgspec's message, in the file's own terms."""
    problem, _, place = message.partition(" - at `$.")
    place = re.sub(r"\[(\d+)\]", lambda index: f" {int(index[1]) + 1}", place.rstrip("`"))
    table = "conditions" if place.startswith("study.conditions ") else re.split(r"[ .]", place)[0]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        return f"unknown setting {unknown[1]!r} {_where(table)}; {_suggest(unknown[1], table)}"
    if lacking := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"{place} has no {lacking[1]}; add one"
    if problem.startswith("Invalid enum value"):
        name = place.rpartition(".")[2]
        kind = next(each.type for each in fields(_TABLES[table if "." in place else ""]) if each.name == name)
        literal = kind if get_origin(kind) is Literal else kind.__args__[0]
        choices = " or ".join(map(repr, literal.__args__))
        return f"{place} is {problem.removeprefix('Invalid enum value ')}; use {choices}"
    if place == "people":
        return "give each person a [[people]] table, with a name and a mic"
    return f"{place}: {plain(problem)}"


def _where(table: str) -> str:
    places = {
        "": "at the top of the file",
        "people": "under [[people]]",
        "conditions": "in a study's condition",
    }
    return places.get(table, f"under [{table}]")


def _suggest(name: str, table: str) -> str:
    here = _TABLES[table].__struct_fields__
    homes = [other for other, kind in _TABLES.items() if name in kind.__struct_fields__]
    if homes:
        return f"move it: it belongs {_where(homes[0])}"
    if close := difflib.get_close_matches(name, here, 1):
        return f"did you mean {close[0]!r}?"
    for other, kind in _TABLES.items():
        if close := difflib.get_close_matches(name, kind.__struct_fields__, 1, 0.8):
            return f"did you mean {close[0]!r}, {_where(other)}?"
    return f"the settings there are {', '.join(here)}"
