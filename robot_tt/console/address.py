"""Where the console listens. The service binds it, so that a mistake is named before anything starts."""

import ipaddress
import os
import re
import secrets
import socket
import sys
import threading
from contextlib import ExitStack
from typing import NamedTuple

from robot_tt.config import ConsoleSettings
from robot_tt.errors import InputError

DEFAULT_PORT = 8750

_ADDRESS = re.compile(r"(?:http://)?(?:\[?(?P<host>.*?)\]?:)?(?P<port>\d{1,5}|\*)/?", re.IGNORECASE)
_TOKEN = re.compile(r"[A-Za-z0-9_.~-]{16,200}")


class Listener(NamedTuple):
    """`url` includes the token, if there is one."""

    socket: socket.socket
    token: str | None
    url: str


def listen(settings: ConsoleSettings, cleanup: ExitStack) -> Listener | None:
    """Off loopback there is always a token: the configuration's, or a new one."""
    address, token = settings.address, settings.token
    if address is not None and address.strip().lower() == "off":
        return None
    if token is not None and not _TOKEN.fullmatch(token):
        raise InputError(
            "the console's token needs 16 to 200 letters, digits, - or _: lengthen it, or leave it out"
        )
    server = cleanup.enter_context(_bind_default() if address is None else _bind(address))
    host, port = server.getsockname()[:2]
    bound = ipaddress.ip_address(host.partition("%")[0])
    if not bound.is_loopback:
        token = token or secrets.token_urlsafe(24)
    shown = socket.gethostname() if bound.is_unspecified else f"[{bound}]" if bound.version == 6 else host
    return Listener(server, token, f"http://{shown}:{port}/" + f"?token={token}" * bool(token))


def open_in_browser(url: str) -> None:
    """Not where there is no desktop, since a text browser would take over the terminal."""
    if sys.platform in ("win32", "darwin") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    ):
        import webbrowser  # the service imports this module, and seldom needs that

        threading.Thread(target=webbrowser.open, args=(url,), name="browser", daemon=True).start()


def _bind_default() -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", DEFAULT_PORT))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


def _bind(address: str) -> socket.socket:
    parts = _ADDRESS.fullmatch(address.strip())
    if not parts or (port := int(parts["port"].replace("*", "0"))) > 65_535:
        raise InputError(f"{address!r} is not an address for the console: write HOST:PORT, a port, or off")
    host = parts["host"] or "127.0.0.1"
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"the console cannot listen on {address!r} ({cause}): "
            "give --console a free port on an address of this computer"
        ) from None
