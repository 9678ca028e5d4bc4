"""ZeroMQ sockets, opened the same way everywhere and with errors that say what to do."""

from typing import Any, TypeVar

import zmq

from robot_tt.errors import InputError, RobotTTError
from robot_tt.protocol import MAX_COMMAND_BYTES

AnySocket = TypeVar("AnySocket", bound=zmq.Socket[Any])


def bind(
    kind: int, endpoint: str, purpose: str, unread: int = 1_000, unsent: int = 1_000
) -> zmq.Socket[bytes]:
    """Listen on `endpoint`. `purpose` names the socket in errors; the numbers limit each peer's messages."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.rcvhwm, socket.sndhwm = unread, unsent
    socket.maxmsgsize = MAX_COMMAND_BYTES
    # Naming a domain turns off ZMTP 1.0, whose loose framing lets a web page's POST pass for a message.
    socket.zap_domain = b"robot-tt"
    try:
        socket.bind(endpoint.replace("//localhost:", "//127.0.0.1:"))
    except zmq.ZMQError as error:
        socket.close()
        if error.errno == zmq.EADDRINUSE:
            raise RobotTTError(
                f"{endpoint} is already in use: "
                f"stop the program that has it, or choose another port for {purpose}"
            ) from error
        raise InputError(
            f"cannot listen on {endpoint!r} for {purpose} ({zmq.strerror(error.errno or 0)}): "
            "give an address of this computer, such as tcp://127.0.0.1:5556"
        ) from error
    return socket


def address(socket: zmq.Socket[bytes]) -> str:
    """Where a bound socket listens, with any wildcard port filled in."""
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def from_here(bound: str) -> str:
    """The address at which this computer reaches a socket, which may listen on every interface."""
    return bound.replace("//0.0.0.0:", "//127.0.0.1:")


def connect(socket: AnySocket, endpoint: str) -> AnySocket:
    socket.linger = 0
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise InputError(f"{endpoint!r} is not an endpoint: write it as tcp://HOST:PORT") from error
    return socket
