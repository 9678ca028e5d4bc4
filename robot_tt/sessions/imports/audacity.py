"""Read Audacity's labels. A file has no tiers, so each label's text names its own."""

import re
from pathlib import Path

from robot_tt.errors import InputError
from robot_tt.sessions.imports.text import read_text, seconds
from robot_tt.sessions.imports.tiers import Mark, Sheet


def read(path: Path, encoding: str = "utf-8") -> list[Sheet]:
    sheet = Sheet()
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        # An editor may have turned the tabs into spaces, and a spreadsheet may have added quotes.
        cells = line.split("\t", 2) if "\t" in line else re.split(" +", line.strip(), maxsplit=2)
        fields = [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in cells]
        where = f"{path}, line {number}"
        if not any(fields) or fields[0] == "\\":  # the frequencies of the label above
            continue
        if len(fields) < 2:
            raise InputError(
                f"{where}: it is not a label; write a start, an end and a text, with tabs between"
            )
        sheet.add(Mark(seconds(fields[0], where), seconds(fields[1], where), "".join(fields[2:]), where))
    return [sheet]
