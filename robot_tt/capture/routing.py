"""From what the user wrote for each person to the sources to open and the channel that each person gets."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from robot_tt.devices import Device, choose, not_found
from robot_tt.errors import InputError

_AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff")

# A device, a file or a ZeroMQ endpoint.
Origin = Device | Path | str


@dataclass(frozen=True)
class Route:
    """The people on one source, each with a channel from 0. `chosen`: a channel was asked for by number."""

    origin: Origin
    channels: dict[str, int]
    chosen: bool

    @property
    def needed(self) -> int:
        return max(self.channels.values()) + 1

    def require(self, channels: int) -> None:
        """Raise unless a source with so many channels is enough."""
        if self.needed > channels:
            name = max(self.channels, key=self.channels.__getitem__)
            raise InputError(
                f"{name} would be on channel {self.needed} of {_named(self.origin)}, which has only "
                f"{channels}: give each person a channel that exists, or a source of their own"
            )


def route(mics: Mapping[str, str], inputs: Callable[[], Sequence[Device]]) -> list[Route]:
    """People who share a source and name no channel get its channels in order.

    `inputs` is called only if a device is named, so that files and sockets work without PortAudio.
    """
    shared: dict[Origin, dict[str, int | None]] = {}
    for name, text in mics.items():
        if not text.strip():
            raise InputError(f"{name} has no microphone: give one from `robot-tt devices`, or an audio file")
        origin, channel = _parse(text, inputs)
        if channel == 0:
            raise InputError(f"{text!r} asks for channel 0: channels are numbered from 1")
        shared.setdefault(origin, {})[name] = channel

    routes = []
    for origin, asked in shared.items():
        owners: dict[int, str] = {}
        in_order = iter(range(1, len(asked) + 1))
        for name, channel in asked.items():
            channel = channel or next(in_order)
            if owners.setdefault(channel, name) != name:
                raise InputError(
                    f"{owners[channel]} and {name} are both on channel {channel} of {_named(origin)}: "
                    "give each their own, by adding :1 and :2"
                )
        channels = {name: channel - 1 for channel, name in owners.items()}
        routes.append(Route(origin, channels, chosen=any(asked.values())))
    return routes


def file_named(text: str) -> str | None:
    """The path, with any channel number, if the source is a file."""
    is_file = text.startswith("file:") or _split_channel(text)[0].lower().endswith(_AUDIO_SUFFIXES)
    return text.removeprefix("file:") if is_file else None


def _split_channel(text: str) -> tuple[str, int | None]:
    numbered = re.fullmatch(r"(.+):([0-9]{1,3})", text)
    return (numbered[1], int(numbered[2])) if numbered else (text, None)


def _parse(text: str, inputs: Callable[[], Sequence[Device]]) -> tuple[Origin, int | None]:
    stem, channel = _split_channel(text)
    if file_named(text):
        path = os.path.expanduser(stem.removeprefix("file:"))
        return Path(os.path.realpath(path)), channel
    if text.startswith("tcp://"):
        has_port = re.search(r":[0-9]+$", stem)
        endpoint = stem if has_port else text
        return endpoint.replace("//localhost:", "//127.0.0.1:"), channel if has_port else None

    devices = inputs()
    # The whole text comes first, because ALSA's names hold colons and digits: "hw:1".
    if device := choose(text, devices):
        return device, None
    if device := choose(stem, devices):
        return device, channel
    raise not_found(stem, devices)


def _named(origin: Origin) -> str:
    return repr(origin.name) if isinstance(origin, Device) else str(origin)
