"""Words as a controller takes them. They are hashed, so that a model quotes none of its corpus."""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from robot_tt.timing.model import LAST_WORDS

KINDS_OF_WORD = 2_048


def last_words(words: Iterable[str]) -> NDArray[np.int64]:
    """Row n has the last words after n have been said, the latest first. 0 is no word."""
    numbers = [zlib.crc32(word.casefold().encode()) % (KINDS_OF_WORD - 1) + 1 for word in words]
    return sliding_window_view(np.array([0] * LAST_WORDS + numbers, np.int64), LAST_WORDS)[:, ::-1]
