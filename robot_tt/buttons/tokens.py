"""From a box's bytes, or a switch's contact, to presses. Times are passed in, so nothing here waits."""

import math
from collections.abc import Collection
from typing import NamedTuple

MAX_BYTES = 32
BYTE_GAP_S = 0.005  # the silence that ends a token of one byte
WORD_GAP_S = 0.03  # and any other: a USB adapter can hold part of a line back for 16 ms
NOISE_S = 0.1  # after anything unknown, nothing counts until there has been this much silence
REPEAT_S = 0.7  # longer than the usual delays before a held key repeats
OPEN_S = 0.05  # a contact bounces for less than this

_BITS_PER_BYTE = 10


class Press(NamedTuple):
    """`at` is its monotonic time, which may be up to `error_s` late."""

    token: bytes
    at: float
    error_s: float = 0.0


def folded(token: bytes) -> bytes:
    """Letter case and padding do not matter, though a space alone is a token. Overlong noise stays so."""
    return token if len(token) > MAX_BYTES else (token.strip(b" \t") or token).lower()


class Tokeniser:
    """It gives one press however long a button is held, and only the first line of a banner."""

    def __init__(self, known: Collection[bytes], baud: int) -> None:
        self._known = known
        self._stems = {token[:1] for token in known if len(token) > 1}
        self._slack_s = 2 * _BITS_PER_BYTE / baud
        self._pending = b""
        self._began = self._heard = -math.inf
        self._noisy = False
        self._seen: dict[bytes, float] = {}

    @property
    def waiting(self) -> bool:
        """Whether silence would end a token."""
        return bool(self._pending)

    def feed(self, data: bytes, now: float) -> list[Press]:
        """No `data` means that the line is silent, which the time between reads alone cannot show."""
        if not data:
            return self._silence(now - self._heard - self._slack_s)
        self._heard = now
        presses = []
        for byte in data:
            if byte in b"\r\n":
                presses += self._end(self._pending)
            elif not self._pending:
                self._pending, self._began = bytes([byte]), now
            elif len(self._pending) <= MAX_BYTES:
                self._pending += bytes([byte])
        return presses

    def _silence(self, silent_s: float) -> list[Press]:
        token, presses = folded(self._pending), []
        first = token[:1]
        repeated = token == first * len(token) and len(token) <= MAX_BYTES
        if repeated and first in self._known and token not in self._known:
            token = first  # a bouncing contact, sent as it bounced
        certain = token == first and token in self._known and token not in self._stems
        if silent_s >= (BYTE_GAP_S if certain else WORD_GAP_S):
            presses = self._end(token)
        if silent_s >= NOISE_S:
            self._noisy = False
        return presses

    def _end(self, written: bytes) -> list[Press]:
        self._pending = b""
        if not written:
            return []
        token = folded(written)
        ignored = self._noisy
        if token in self._known:
            ignored |= self._began - self._seen.get(token, -math.inf) < REPEAT_S
            self._seen[token] = self._began
        else:
            self._noisy = True
        return [] if ignored else [Press(token, self._began)]


class Switch:
    """It fires as it closes, once it has been seen open for `OPEN_S`."""

    def __init__(self, token: bytes) -> None:
        self._token = token
        self._open: tuple[float, float] | None = None  # first and last seen

    def feed(self, closed: bool, now: float) -> list[Press]:
        since, last = self._open or (now, now)
        self._open = None if closed else (since, now)
        return [Press(self._token, now, now - last)] if closed and last - since >= OPEN_S else []
