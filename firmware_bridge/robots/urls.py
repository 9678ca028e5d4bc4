"""From a robot URL to a robot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from firmware_bridge.robots import serial_wire
from firmware_bridge.robots import sota_wire as wire
from firmware_bridge.robots.base import Robot
from firmware_bridge.settings import RobotSettings
from robot_tt.errors import InputError

_CHOICES = "use sota://HOST[:PORT], serial://PORT, speaker, speaker:NAME, sim or none"


class RobotUrl(NamedTuple):
    """`name` is a Sota's host, a serial port or a loudspeaker's name."""

    kind: Literal["sota", "serial", "speaker", "sim", "none"]
    name: str = ""
    port: int = 0
    baud: int = 0
    speaker: str = ""


def parse(url: str) -> RobotUrl:
    kind, colon, rest = url.strip().partition(":")
    match kind.lower():
        case "speaker":
            return RobotUrl("speaker", rest.removeprefix("//").strip())
        case "sim" if not colon:
            return RobotUrl("sim")
        case "none" if not colon:
            return RobotUrl("none")
        case "sota":
            return _sota(url)
        case "serial":
            return _serial(url, rest.removeprefix("//"))
    raise InputError(f"{url!r} is not a robot: {_CHOICES}")


def _sota(url: str) -> RobotUrl:
    bad = InputError(f"robot {url!r}: write a Sota's address as sota://HOST or sota://HOST:{wire.PORT}")
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname or "", parts.port
        host.encode("idna")  # as `socket` will
    except ValueError as error:
        raise bad from error
    extra = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
    if not host or not host.isprintable() or " " in host or port == 0 or extra:
        raise bad
    return RobotUrl("sota", host, port or wire.PORT)


def _serial(url: str, rest: str) -> RobotUrl:
    name, _, query = rest.partition("?")
    pairs = (option.partition("=") for option in query.split("&") if option)
    options = {key.lower(): unquote(value) for key, _, value in pairs}
    baud, speaker = options.pop("baud", str(serial_wire.BAUD)), options.pop("speaker", "")
    if not name or not name.isprintable() or options:
        raise InputError(
            f"robot {url!r}: write it as serial:///dev/ttyACM0 or serial://COM3, "
            "and then perhaps ?baud=RATE&speaker=NAME"
        )
    slowest, fastest = serial_wire.SLOWEST_BAUD, serial_wire.FASTEST_BAUD
    if not (baud.isdecimal() and len(baud) < 8 and slowest <= int(baud) <= fastest):
        raise InputError(f"robot {url!r}: choose a baud rate from {slowest} to {fastest}")
    name = f"/{name}" if name.startswith("dev/") else name  # written with two slashes, not three
    return RobotUrl("serial", name, baud=int(baud), speaker=speaker)


@contextmanager
def open_robot(settings: RobotSettings) -> Iterator[Robot]:
    """Only the driver that is used is loaded, so that the bridge starts sooner."""
    url = parse(settings.url)
    if url.kind == "speaker":
        from firmware_bridge.robots.speaker import Speaker

        yield Speaker(url.name or None)
    elif url.kind == "sota":
        from firmware_bridge.robots.sota import Sota

        yield Sota((url.name, url.port), settings)
    elif url.kind == "serial":
        from firmware_bridge.robots.serial_robot import SerialRobot
        from firmware_bridge.robots.speaker import Speaker

        yield SerialRobot(url.name, url.baud, Speaker(url.speaker or None))
    elif url.kind == "sim":
        from firmware_bridge.robots.sota import Sota
        from firmware_bridge.simulator import Simulator

        with Simulator(start_delay_s=settings.likely_delay_s, history=0) as simulator:
            yield Sota(simulator.address, settings)
    else:
        raise InputError(f"there is no robot to drive: {_CHOICES}")
