"""Change settings in a configuration file, and leave the rest of it as it was written."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Table

from robot_tt import config
from robot_tt.capture.routing import file_named
from robot_tt.config import Config
from robot_tt.doctor.checkup import Checkup
from robot_tt.errors import InputError

# By table and name. The table of a setting at the top of the file is "". None removes a setting.
Settings = dict[tuple[str, str], object]

_ROOM = [("", "language"), ("audio", "backend"), ("robot", "url"), ("robot", "script"), ("camera", "source")]
_NEW = f"""\
# robot-tt run --config FILE
# robot-tt.toml in the project's deploy folder is a commented example of every setting.

version = {config.FORMAT}
"""


def changes(base: Config, wanted: Config, checkup: Checkup) -> tuple[dict[str, str], Settings]:
    """What to save where the file gives `base`: the room that was `wanted`, and what was found in it."""
    before, mics = ({person.name: person.mic for person in each.people} for each in (base, wanted))
    mics |= checkup.mics
    settings: Settings = {}
    for table, name in _ROOM:
        old, new = (getattr(getattr(each, table) if table else each, name) for each in (base, wanted))
        is_path = (name == "script" and new != "none") or (name == "source" and wanted.camera.file)
        if new != old:
            settings[table, name] = _absolute(new) if is_path else new
    settings.update(checkup.settings)
    return {} if mics == before else mics, settings


def text(mics: Mapping[str, str], settings: Settings, whole: bool) -> str:
    """A `whole` new file, or only the changes."""
    return _changed(_NEW if whole else "", mics, settings).lstrip()


def check_writable(path: Path) -> None:
    """So that nobody goes through the checks for nothing."""
    real = path.resolve()
    if not os.access(real.parent, os.W_OK) or (os.access(real, os.F_OK) and not os.access(real, os.W_OK)):
        raise InputError(f"{path}: cannot write there; check the path and its permissions")


def save(path: Path, mics: Mapping[str, str], settings: Settings) -> None:
    """`mics` is everyone's, or empty to leave the people alone. The file is made if it is not there."""
    try:
        rewrite(path, lambda old: _changed(old or _NEW, mics, settings))
    except OSError as error:
        raise InputError(f"{path}: cannot write there ({error.strerror}); check its permissions") from None
    except tomlkit.exceptions.TOMLKitError as error:
        raise InputError(f"{path}: it was left as it was ({error}); edit it by hand") from None


def rewrite(path: Path, edit: Callable[[str], str]) -> None:
    """All at once, and only if the result loads. It keeps links, permissions, line ends and any BOM."""
    real, old = path.resolve(), b""
    if exists := real.exists():
        config.load(path)  # it may have been edited since
        with real.open("r+b") as file:  # a read-only file is not to be replaced either
            old = file.read()
    edited = edit(old.decode("utf-8-sig").replace("\r\n", "\n"))
    new = edited.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode(errors="replace")
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=real.parent) as staging:
        staged = Path(staging, real.name)
        with staged.open("wb") as output:
            output.write(codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + new)
            output.flush()
            os.fsync(output.fileno())
        config.load(staged)
        if exists:
            shutil.copymode(real, staged)
        staged.replace(real)


def spelt(table: MutableMapping[str, Any], name: str) -> str:
    """As the file has it."""
    return next((key for key in table if key.lower() == name), name)


def _changed(old: str, mics: Mapping[str, str], settings: Settings) -> str:
    document: Any = tomlkit.parse(old if old.endswith("\n") else f"{old}\n")
    for (table, name), value in settings.items():
        if not table:
            document[spelt(document, name)] = value
    if mics:
        _seat(document, mics)
    for (table, name), value in settings.items():
        if table:
            document.setdefault(spelt(document, table), tomlkit.table())
            place = document[spelt(document, table)]
            if value is None:
                place.pop(spelt(place, name), None)
            else:
                place[spelt(place, name)] = value
    return tomlkit.dumps(document)


def _seat(document: Any, mics: Mapping[str, str]) -> None:
    key = spelt(document, "people")
    people = document.get(key, tomlkit.aot())
    known = {each[spelt(each, "name")]: each for each in people}
    for name, source in mics.items():
        # The file's paths are taken from its own folder, and these from the working one.
        mic = f"file:{_absolute(file)}" if (file := file_named(source)) else source
        if name in known:
            known[name][spelt(known[name], "mic")] = mic
        else:
            person = tomlkit.table() if isinstance(people, AoT) else tomlkit.inline_table()
            person.update(name=name, mic=mic)
            people.append(person)
    for name in known.keys() - mics.keys():
        person = known[name]
        if isinstance(person, Table):
            # Commented out, so that their seat and the comments that follow them are kept.
            for item in (person, *(item for setting, item in person.value.body if setting)):
                item.trivia.indent += "# "
        else:
            people.remove(person)
    if key not in document:
        document[key] = people


def _absolute(name: str | Path) -> str:
    return str(Path(os.path.expanduser(name)).absolute())
