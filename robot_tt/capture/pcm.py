"""The format of audio sent over ZeroMQ: bare PCM, or a JSON header and then PCM."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from robot_tt.clock import SAMPLE_RATE
from robot_tt.errors import InputError
from robot_tt.protocol import Rate
from robot_tt.timing.checks import LOUDEST


class Header(msgspec.Struct, forbid_unknown_fields=True):
    """Without `channels`, there are as many as the people on this socket need."""

    sample_rate: Rate = SAMPLE_RATE
    channels: Annotated[int, msgspec.Meta(ge=1, le=64)] | None = None
    format: Literal["int16", "float32"] = "int16"


_decode_header = msgspec.json.Decoder(Header).decode


def decode(message: Sequence[bytes], needed: int) -> tuple[int, NDArray[np.int16 | np.float32]]:
    """The rate, and samples of shape (n, at least `needed` channels) in the type that they came in."""
    if len(message) > 2:
        raise InputError(f"it has {len(message)} parts; send PCM, or a JSON header and then PCM")
    try:
        header = _decode_header(message[0]) if len(message) == 2 else Header()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        example = '{"sample_rate": 16000, "channels": 1, "format": "int16"}'
        raise InputError(f"its header is wrong ({str(error)[:120]}); send one like {example}") from error
    channels = header.channels or needed
    if channels < needed:
        raise InputError(f"channel {needed} is in use, but it has only {channels}; send {needed} channels")
    kind = np.dtype(header.format).newbyteorder("<")
    if len(message[-1]) % (step := kind.itemsize * channels):
        raise InputError(f"its PCM has {len(message[-1])} bytes; send a multiple of {step}")
    samples = np.frombuffer(message[-1], kind).reshape(-1, channels)
    if not np.isfinite(samples).all():
        raise InputError("it holds NaN or infinite samples; send values from -1 to 1")
    if kind.kind == "f" and (peak := np.abs(samples).max(initial=0)) > LOUDEST:
        raise InputError(f"its float32 samples reach {peak:g}; send values from -1 to 1, or int16")
    return header.sample_rate, samples
