"""A child's side of `service/children.py`: its input closes when the parent exits, however it exits."""

import os
import signal
import socket
import sys
import threading
from pathlib import Path


def follow_parent() -> tuple[bytes, threading.Event]:
    """The parent's first line, and an event that is set when the parent has gone."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the child tidies up then too
    os.environ.pop("NOTIFY_SOCKET", None)  # systemd logs a warning for each message that is not the parent's
    # On Windows a read that waits on standard input can block DLL loading, so the pipe is moved off it.
    # It has no buffer, because a daemon thread that holds a buffer's lock aborts the interpreter's exit.
    pipe = os.fdopen(os.dup(0), "rb", buffering=0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    greeting, gone = pipe.readline(), threading.Event()

    def wait() -> None:
        try:
            pipe.read()
        finally:
            gone.set()

    threading.Thread(target=wait, name="lifeline", daemon=True).start()
    return greeting, gone


def shared_socket(greeting: bytes) -> tuple[socket.socket, bytes]:
    """The listener that the parent shared, and the rest of the greeting."""
    handle, _, rest = greeting.partition(b" ")
    if sys.platform == "win32":
        return socket.fromshare(bytes.fromhex(handle.decode())), rest
    return socket.socket(fileno=int(handle)), rest
