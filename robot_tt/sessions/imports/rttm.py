"""Read RTTM: a tier for each speaker of each recording."""

import re
from pathlib import Path

from robot_tt.errors import InputError
from robot_tt.sessions.imports.text import read_text, seconds
from robot_tt.sessions.imports.tiers import Mark, Sheet

_OTHER_TYPES = re.compile(r"A/P|CB|EDIT|FILLER|IP|LEXEME|NO_RT_METADATA|NON-\w+|NOSCORE|SEGMENT|SPKR-INFO|SU")


def read(path: Path, encoding: str = "utf-8") -> list[Sheet]:
    sheets: dict[str, Sheet] = {}
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        fields, where = line.split(), f"{path}, line {number}"
        if not fields or fields[0].startswith((";", "#")) or _OTHER_TYPES.fullmatch(fields[0].upper()):
            continue
        if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= 10:
            raise InputError(
                f"{where}: it is not RTTM; write SPEAKER RECORDING 1 START DURATION <NA> <NA> NAME <NA> <NA>"
            )
        start = seconds(fields[3], where)
        sheet = sheets.setdefault(fields[1], Sheet(name=fields[1]))
        sheet.add(Mark(start, start + seconds(fields[4], where), "", where), fields[7])
    return list(sheets.values()) or [Sheet()]
