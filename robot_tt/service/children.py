"""Child processes that end with their parent, on every system: each watches its standard input close."""

import contextlib
import socket
import subprocess
import sys

_PATIENCE_S = 3


class Child:
    """`python -m module`, given `greeting` as the first line of its input.

    A `listener` is shared with it: `lifeline.shared_socket` opens that from the start of the greeting.
    """

    def __init__(self, module: str, greeting: bytes, listener: socket.socket | None = None) -> None:
        self._module, self._greeting, self._listener = module, greeting, listener
        self._start()

    def revive(self) -> None:
        """Start it again if it was killed or crashed. After exit code 1 it has said what is wrong."""
        if self._process.poll() not in (None, 0, 1):
            self.close()
            self._start()

    def dismiss(self) -> None:
        """Tell it to end, without waiting."""
        with contextlib.suppress(OSError):
            self._input.close()

    def close(self) -> None:
        self.dismiss()
        try:
            self._process.wait(_PATIENCE_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        # -P keeps the working folder off the child's path, where a stray file could shadow a module.
        command = [sys.executable, "-P", "-m", self._module]
        inherited = [self._listener.fileno()] if self._listener and sys.platform != "win32" else []
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=inherited)
        handle = b"".join(b"%d " % number for number in inherited)
        if sys.platform == "win32" and self._listener:
            handle = self._listener.share(self._process.pid).hex().encode() + b" "
        assert self._process.stdin
        self._input = self._process.stdin
        with contextlib.suppress(OSError):
            self._input.write(handle + self._greeting + b"\n")
            self._input.flush()
