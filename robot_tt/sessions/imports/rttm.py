"""Read RTTM: a tier for each speaker."""

from pathlib import Path

from robot_tt.errors import InputError
from robot_tt.sessions.imports.tiers import Tiers, mark, read_text, seconds


def read(path: Path, encoding: str | None = None) -> Tiers:
    tiers: Tiers = {}
    recordings = set()
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        fields, where = line.split(), f"{path}, line {number}"
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        if len(fields) < 8:
            raise InputError(f"{where}: it has {len(fields)} fields, and the speaker is the 8th; complete it")
        recordings.add(fields[1])
        if len(recordings) > 1:
            raise InputError(f"{where}: a second recording, {fields[1]}, begins; give each a file of its own")
        start = seconds(fields[3], where)
        tiers.setdefault(fields[7], []).append(mark(start, start + seconds(fields[4], where), "", where))
    if not tiers:
        raise InputError(f"{path}: it has no SPEAKER line; give an RTTM file")
    return tiers
