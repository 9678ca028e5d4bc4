"""ZeroMQ sockets, opened the same way everywhere and with errors that say what to do.

Loopback is plain. Every other address takes CURVE, and only the peer named in the key file.
"""

import ipaddress
import socket as system
import sys
import threading
import uuid
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import zmq

from robot_tt import keys
from robot_tt.errors import InputError, RobotTTError
from robot_tt.keys import KeysError
from robot_tt.protocol import MAX_COMMAND_BYTES

if TYPE_CHECKING:
    from zmq.auth import Authenticator

AnySocket = TypeVar("AnySocket", bound=zmq.Socket[Any])

_LOOPBACK = "127.0.0.1"
_EVERYWHERE = ("*", "0.0.0.0")
_HANDSHAKES = (
    zmq.EVENT_HANDSHAKE_SUCCEEDED
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)
_starting = threading.Lock()


def is_local(endpoint: str) -> bool:
    """Only this computer can be at the other end. No name is looked up, so no answer can turn CURVE off."""
    if endpoint.startswith(("ipc://", "inproc://")):
        return True
    host = _split(endpoint)[0]
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host in ("localhost", "lo", "lo0")


def bind(
    kind: int, endpoint: str, purpose: str, unread: int = 1_000, unsent: int = 1_000
) -> zmq.Socket[bytes]:
    """Listen on `endpoint`. `purpose` names the socket in errors; the numbers limit each peer's messages.

    Off loopback it takes keys, and this computer's programs get the same port on 127.0.0.1 without them.
    """
    advice = "give an address of this computer, such as tcp://127.0.0.1:5556"
    if not _well_formed(endpoint):
        raise InputError(f"cannot listen on {endpoint!r} for {purpose}: {advice}")
    secret = None if is_local(endpoint) else _service_keys(endpoint, purpose)
    socket: zmq.Socket[bytes] = (_guarded(secret) if secret else zmq.Context.instance()).socket(kind)
    socket.linger = 0
    socket.rcvhwm, socket.sndhwm = unread, unsent
    socket.maxmsgsize = MAX_COMMAND_BYTES
    # Naming a domain turns off ZMTP 1.0, whose loose framing lets a web page's POST pass for a message.
    socket.zap_domain = secret.public_key.encode() if secret else b"robot-tt"
    try:
        if secret:
            _bind_both(socket, *_split(endpoint), secret)
        else:
            socket.bind(endpoint.replace("//localhost:", f"//{_LOOPBACK}:"))
    except (zmq.ZMQError, OSError) as error:
        socket.close()
        if error.errno == zmq.EADDRINUSE:
            raise RobotTTError(
                f"{endpoint} is already in use: "
                f"stop the program that has it, or choose another port for {purpose}"
            ) from error
        raise InputError(
            f"cannot listen on {endpoint!r} for {purpose} ({zmq.strerror(error.errno or 0)}): {advice}"
        ) from error
    return socket


def address(socket: zmq.Socket[bytes]) -> str:
    """Where a bound socket listens, with any wildcard port filled in."""
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def plain(bound: str) -> str:
    """Where a socket that `bind` opened on this computer takes programs without keys."""
    return bound if is_local(bound) else f"tcp://{_LOOPBACK}:{_split(bound)[1]}"


def from_here(endpoint: str) -> str:
    """What to connect to, given a service's setting. One that names a host may be another computer's."""
    return plain(endpoint) if _split(endpoint)[0] in _EVERYWHERE else endpoint


def connect(socket: AnySocket, endpoint: str, key_file: Path | None = None) -> AnySocket:
    """Off loopback it uses `key_file`, or else this account's client keys."""
    socket.linger = 0
    endpoint = from_here(endpoint)
    try:
        if secret := client_keys(endpoint, key_file):
            socket.curve_serverkey = secret.peer_key.encode()
            socket.curve_publickey, socket.curve_secretkey = map(
                str.encode, (secret.public_key, secret.secret_key)
            )
            # A subscriber sends nothing, so it would never learn that the other computer had lost power.
            socket.tcp_keepalive, socket.tcp_keepalive_cnt = 1, 5
            socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 1
            socket.connect_timeout = 1_000  # or the system's own retries back off for minutes
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise _not_an_endpoint(endpoint) from error
    except RobotTTError:
        socket.close()
        raise
    return socket


def client_keys(endpoint: str, key_file: Path | None = None) -> keys.Keys | None:
    """The keys that reaching `endpoint` takes, if any."""
    if not _well_formed(endpoint):
        raise _not_an_endpoint(endpoint)
    if is_local(from_here(endpoint)):
        return None
    path = key_file or keys.folder() / keys.CLIENT
    try:
        return keys.read(path, "client")
    except FileNotFoundError:
        raise KeysError(
            f"{endpoint} is off loopback, so it takes keys, and there is no {path}: run `robot-tt keys` on "
            f"the service's computer, bring its {keys.CLIENT} here, and run `robot-tt keys --install FILE`"
        ) from None


class Line:
    """A client's socket that can say when its keys are the trouble. ZeroMQ itself just stays silent."""

    def __init__(self, kind: int, endpoint: str, key_file: Path | None = None) -> None:
        self.socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
        self._endpoint, self._key_file = endpoint, key_file
        self._failures = 0
        self._monitor: zmq.Socket[bytes] | None = None
        try:
            if client_keys(endpoint, key_file):
                name = f"inproc://handshakes-{uuid.uuid4()}"
                self.socket.monitor(name, _HANDSHAKES)
                self._monitor = self.socket.context.socket(zmq.PAIR)
                self._monitor.set(zmq.RCVHWM, 0)  # a full monitor would block every socket of the process
                self._monitor.connect(name)
            connect(self.socket, endpoint, key_file)
        except RobotTTError:
            self.close()
            raise

    def check(self) -> None:
        """Raise KeysError if the other end has turned it away. It then needs replacing."""
        while self._monitor and self._monitor.poll(0):
            from zmq.utils.monitor import recv_monitor_message  # it loads asyncio, which slows the start

            event = recv_monitor_message(self._monitor)["event"]
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self._failures = 0
            else:
                # A service with other keys just hangs up. So, once, does one that stops at that moment.
                self._failures += 1 if event == zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL else 2
        if self._failures >= 2:
            raise KeysError(
                f"the keys in {self._key_file or keys.folder() / keys.CLIENT} do not match what answers at "
                f"{self._endpoint}: check the address, and install the {keys.CLIENT} of the service there. "
                "A service reads its keys as it starts"
            )

    def close(self) -> None:
        if self._monitor and not self.socket.closed:
            self.socket.disable_monitor()  # or a last event would block ZeroMQ's thread, with no reader
        for socket in filter(None, (self.socket, self._monitor)):
            socket.close(0)


def _split(endpoint: str) -> tuple[str, str]:
    host, _, port = endpoint.removeprefix("tcp://").rpartition(":")
    return host, port


def _well_formed(endpoint: str) -> bool:
    """Other transports have no CURVE."""
    host, port = _split(endpoint)
    numbered = port == "*" or (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) < 1 << 16)
    return endpoint.startswith(("ipc://", "inproc://")) or (
        endpoint.startswith("tcp://") and bool(host) and numbered
    )


def _not_an_endpoint(endpoint: str) -> InputError:
    return InputError(f"{endpoint!r} is not an endpoint: write it as tcp://HOST:PORT")


def _service_keys(endpoint: str, purpose: str) -> keys.Keys:
    path = keys.folder() / keys.SERVICE
    try:
        return keys.read(path, "service")
    except FileNotFoundError:
        raise KeysError(
            f"{endpoint} ({purpose}) is open to the network, so it takes keys, and there is no {path}: run "
            f"`robot-tt keys` and install its {keys.CLIENT} on each other computer, or listen on {_LOOPBACK}"
        ) from None


class _Admitted(NamedTuple):
    """What pyzmq's authenticator asks about each client."""

    public_key: bytes

    def callback(self, domain: str, key: bytes) -> bool:
        return key == self.public_key


def _guarded(secret: keys.Keys) -> zmq.Context[zmq.Socket[bytes]]:
    with _starting:
        guard = _guard()
    guard.configure_curve_callback(secret.public_key, _Admitted(secret.peer_key.encode()))
    return guard.context


@cache
def _guard() -> "Authenticator":
    """Without one, CURVE would admit any client. A context has room for one, so it gets its own."""
    from zmq.auth.thread import ThreadAuthenticator

    guard = ThreadAuthenticator(zmq.Context())
    guard.start()
    return guard


def _bind_both(socket: zmq.Socket[bytes], host: str, port: str, secret: keys.Keys) -> None:
    """Each `bind` keeps the options of its moment, so one socket can be plain here and keyed there."""
    # Linux lets 127.0.0.1 and every address share a port only with SO_REUSEPORT, which ZeroMQ does not set.
    shared = host in _EVERYWHERE and sys.platform == "linux"
    if shared:
        # That option would also let a second service in, so first see that the port is free.
        with system.create_server(("", int(port.replace("*", "0")))) as probe:
            port = str(probe.getsockname()[1])

    def listen(host: str) -> None:
        if shared:
            listener = system.create_server((host.replace("*", ""), int(port)), reuse_port=True)
            listener.setblocking(False)
            socket.use_fd = listener.detach()
        socket.bind(f"tcp://{host}:{port}")

    listen(_LOOPBACK)
    port = _split(address(socket))[1]
    socket.curve_secretkey, socket.curve_server = secret.secret_key.encode(), True
    listen(host)
