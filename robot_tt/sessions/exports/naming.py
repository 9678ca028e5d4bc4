"""Users' words, made safe for formats and file systems that cannot hold every character."""

import re
import unicodedata
from collections.abc import Iterable

# Control characters, line breaks, and what UTF-8 or XML 1.0 cannot hold.
_UNFIT = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def one_line(text: str) -> str:
    return _UNFIT.sub(" ", text).strip()


def word(text: str) -> str:
    """Fit for a file's name, a URL or a field of RTTM. Letters of every script are kept."""
    return re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", text))[:64]


def distinct(names: Iterable[str]) -> list[str]:
    """Repeats gain `_2`, `_3`... Letter case is ignored, as some file systems do."""
    taken: dict[str, str] = {}
    for name in names:
        free, number = name, 1
        while free.casefold() in taken:
            number += 1
            free = f"{name}_{number}"
        taken[free.casefold()] = free
    return list(taken.values())
