"""What passes between the service, the console's process and its page. None of it is public."""

from msgspec import Raw, Struct

from firmware_bridge.speech.outline import Outline
from robot_tt.protocol import Info


class Greeting(Struct):
    """From the service, as the process starts."""

    token: str | None
    sessions: str
    commands: str
    feed: str
    secret: str


class Setup(Struct):
    """From the service, over its feed."""

    info: Info
    language: str
    bearings: list[float]
    script: Outline


class Ping(Struct, tag_field="type", tag="ping"):
    """From the page, which sets its clock by the answer. `sent` is a reading of that clock.

    `seen` is the time of the last frame that reached it.
    """

    sent: float
    seen: float = 0.0
    listening: bool = False


class Order(Struct, tag_field="type", tag="order"):
    """From the page: a command for the service."""

    n: int
    command: Raw
