"""Name audio devices, and find them by name: at the start, and again after a replug."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from robot_tt.errors import InputError

Direction = Literal["input", "output"]


@dataclass(frozen=True)
class Device:
    """An input or an output. `index` is PortAudio's, and holds only until it lists the devices again."""

    index: int
    name: str
    host_api: str
    channels: int
    rate: int
    default: bool = False
    default_host_api: bool = True

    @property
    def model(self) -> tuple[str, str]:
        """What stays after a replug, which can change ALSA's card number and Windows's "2- " prefix."""
        return self.host_api, re.sub(r"(?<=hw:)\d+|(?<=\()\d+- ", "", self.name)


def listed_by(sounddevice: Any, direction: Direction) -> list[Device]:
    host_apis = sounddevice.query_hostapis()
    default_api = sounddevice.default.hostapi
    return [
        Device(
            index=each["index"],
            name=each["name"],
            host_api=host_apis[each["hostapi"]]["name"],
            channels=channels,
            rate=round(each["default_samplerate"]),
            default=each["index"] == host_apis[default_api][f"default_{direction}_device"],
            default_host_api=each["hostapi"] == default_api,
        )
        for each in sounddevice.query_devices()
        if (channels := each[f"max_{direction}_channels"])
    ]


def label(device: Device, devices: Sequence[Device]) -> str:
    """The text that chooses this device and no other."""
    return _numbered(device, devices) + ("" if device.default_host_api else f"@{device.host_api}")


def choose(text: str, devices: Sequence[Device]) -> Device | None:
    """The device that `text` names, if any: `default`, or NAME, NAME#2 or NAME@HOST_API, whole or in part."""
    if text.lower() == "default":
        if default := next((device for device in devices if device.default), None):
            return default
        raise InputError(
            "this computer has no default microphone: plug one in, or choose one from `robot-tt devices`"
        )
    found = matching(text, devices)
    if len(found) > 1:
        raise InputError(f"{text!r} fits several devices: choose one of {listed(found, devices)}")
    return found[0] if found else None


def matching(text: str, devices: Sequence[Device]) -> list[Device]:
    found = _matches(text, devices)
    if not found and "@" in text:
        name, _, host_api = text.rpartition("@")
        found = _matches(name, [each for each in devices if host_api.casefold() in each.host_api.casefold()])
    # Windows lists each device under up to four host APIs.
    return [device for device in found if device.default_host_api] or found


def not_found(text: str, devices: Sequence[Device]) -> InputError:
    def likeness(device: Device) -> float:
        return difflib.SequenceMatcher(None, text.casefold(), device.name.casefold()).ratio()

    near = sorted(devices, key=likeness, reverse=True)[:3]
    return InputError(
        f"no microphone is named {text!r}{f' (nearest: {listed(near, devices)})' if near else ''}: "
        "plug it in, close any program that holds it, or choose another from `robot-tt devices`"
    )


def twins(device: Device, devices: Sequence[Device]) -> list[Device]:
    """The other devices of the same model."""
    return [other for other in devices if other.model == device.model and other != device]


def find_again(
    device: Device, devices: Sequence[Device], in_use: Sequence[Device] = (), spare: Sequence[Device] = ()
) -> Device | None:
    """`device` in a newer list, or None if it is absent or could be mistaken for another.

    Its twins are ruled out by name. Those `in_use` are delivering audio, so their names still hold even if
    ALSA leaves them off the list as busy. The `spare` ones must be seen to be in their places.
    """
    same_model = [other for other in devices if other.model == device.model]
    if not {twin.name for twin in spare} <= {other.name for other in same_model}:
        return None
    taken = {twin.name for twin in (*in_use, *spare)}
    free = [other for other in same_model if other.name not in taken]
    free = [other for other in free if other.name == device.name] or free
    return free[0] if len(free) == 1 else None


def _numbered(device: Device, devices: Sequence[Device]) -> str:
    same = [other for other in devices if (other.name, other.host_api) == (device.name, device.host_api)]
    return device.name if len(same) == 1 else f"{device.name}#{same.index(device) + 1}"


def _matches(text: str, devices: Sequence[Device]) -> list[Device]:
    names = {device: _numbered(device, devices) for device in devices}
    exact = [device for device, name in names.items() if text in (name, device.name)]
    within = [device for device, name in names.items() if text.casefold() in name.casefold()]
    return exact or [device for device in within if text.casefold() == device.name.casefold()] or within


def listed(some: Sequence[Device], devices: Sequence[Device]) -> str:
    return ", ".join(repr(label(device, devices)) for device in some)
