"""Japanese text, which the recogniser's recipe speaks and the default model's reads."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

FILLERS = ("えーと", "えっと", "あのー", "えー", "そのー", "うーん", "まあ")


def written(data: Path) -> list[str]:
    """A line of either corpus is `name:sentence,reading`, and may give readings in brackets too."""
    paths = sorted(data.glob("japanese-text/*.txt"))
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    return [re.sub(r"^.*?:|\(.*?\)|,.*", "", line).strip() for line in lines if ":" in line]


def chats(data: Path) -> Iterator[list[str]]:
    """The messages of each of RealPersonaChat's dialogues."""
    for path in sorted(data.glob("real-persona-chat/*.json")):
        yield [said["text"] for said in json.loads(path.read_bytes())["utterances"]]
