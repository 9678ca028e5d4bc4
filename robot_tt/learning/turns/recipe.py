"""Make the default model: `python -m robot_tt.learning.turns.recipe DATA WORK --out models/default.tgn`.

It hears through the shipped `light` model and recogniser. Run it again with the same WORK to resume.
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from robot_tt.clock import FRAME_SAMPLES
from robot_tt.errors import RobotTTError
from robot_tt.features.phones import Floats, shipped
from robot_tt.learning import corpora, export, rhythm
from robot_tt.learning.checkpoints import store
from robot_tt.learning.prepare import read_mono
from robot_tt.learning.turns import controller, spikes, texts, wording
from robot_tt.timing import model

SETTINGS = model.Settings(
    model.MULTIMODAL_FORMAT,
    hurry_s=0,
    shortest_wait_s=0.28,
    longest_wait_s=2.4,
    floor_threshold=0.6,
    willing_threshold=0.4,
    horizon_s=4,
    revises_s=0.25,
)
_HEARD_CLIPS = 120


def _heard(data: Path) -> Iterator[Floats]:
    recogniser = shipped()
    voices = [each.path for each in corpora.recordings(data) if each.split == "dev"]
    for path in islice(voices, 0, None, max(1, len(voices) // _HEARD_CLIPS)):
        sound = read_mono(path)
        padded = np.pad(sound, (0, -len(sound) % FRAME_SAMPLES))
        yield recogniser.run(padded[None], recogniser.fresh_state(1), "en")[0].english[0]


def build(data: Path, work: Path, minutes: float, updates: int) -> bytes:
    work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    if not (weights := work / "controller.pt").exists():
        trained = controller.train(rhythm.measure(data / "ami/activity/train"), updates)
        store(weights, trained.state_dict())
    (trained := controller.Controller()).load_state_dict(torch.load(weights))
    turns = {name: found for name, source in texts.SOURCES.items() if (found := list(source.turns(data)))}
    words = wording.train(turns, spikes.confusions(_heard(data)), 60 * minutes, work / "wording.pt")
    return packed(trained, words)


def packed(trained: controller.Controller, words: wording.Wording) -> bytes:
    by_person = torch.ones(2, 3, 7)
    inputs = {
        "speech": by_person,
        "present": by_person + 0,
        "robot": torch.zeros(2, 7, 3),
        "facing": by_person * 0,
    }
    inputs["endings"] = torch.zeros(2, 3, 7, model.ENDINGS)
    graph = export.graph_of(
        trained, inputs, {"company": controller.fresh(2, 3)}, ("alpha", "obligation", "willing")
    )
    return export.zipped(
        SETTINGS, {model.CONTROLLER: graph.SerializeToString(), model.WORDING: words.exported()}
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpora, laid out as models/README.md shows")
    parser.add_argument("work", type=Path, help="a folder for checkpoints")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=20, help="for the words")
    parser.add_argument("--updates", type=int, default=1_200, help="for the controller")
    args = parser.parse_args(arguments)
    torch.set_flush_denormal(True)
    try:
        args.out.write_bytes(build(args.data, args.work, args.minutes, args.updates))
    except RobotTTError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
