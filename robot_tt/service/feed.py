"""The console's private line to the service, which carries the microphones and the camera.

Unlike a PUB socket, it sends only to the peer that knows a secret, which the console gets from its parent.
"""

import secrets
from collections.abc import Callable
from contextlib import ExitStack

import zmq

from robot_tt import sockets

# From the console: start afresh; or what its pages want, from only events up to sound as well.
HELLO, IDLE, WATCHING, LISTENING = b"hello", b"idle", b"watching", b"listening"
SETUP, EVENT, FRAME, PICTURE, SOUND = b"setup", b"event", b"frame", b"picture", b"sound"
# To the console: a page's arrival has ended an absence.
RETURNED = b"returned"

_QUEUED = 400


class Feed:
    """Not thread-safe. A console that falls behind loses messages."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._socket = cleanup.enter_context(
            sockets.bind(zmq.ROUTER, "tcp://127.0.0.1:*", "the console", unsent=_QUEUED)
        )
        self._socket.router_handover = True
        self.address = sockets.address(self._socket)
        self.secret = secrets.token_hex(16)
        self.watched = self.heard = False

    def tend(self, setup: Callable[[], bytes]) -> None:
        """Once a frame."""
        if self._socket.getsockopt(zmq.EVENTS) == zmq.POLLIN | zmq.POLLOUT:
            peer, *request = self._socket.recv_multipart()
            if secrets.compare_digest(peer, self.secret.encode()):
                if request == [HELLO]:
                    self.send(SETUP, setup())
                else:
                    self.watched, self.heard = request != [IDLE], request == [LISTENING]

    def send(self, *frames: bytes) -> None:
        self._socket.send_multipart([self.secret.encode(), *frames])
