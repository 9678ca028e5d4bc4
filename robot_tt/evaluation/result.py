"""One model's outcome on some sessions: a column of the table, and a line of JSON."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from robot_tt.evaluation.scores import Scores
from robot_tt.evaluation.trial import Trial


class Result(Struct):
    """`title` is for showing. `trained_on` names those in these sessions whom the model has trained on."""

    model: str
    title: str
    trials: Sequence[Trial]
    scores: Scores
    trained_on: list[str]


def as_json(result: Result, **more: object) -> str:
    fields = {"model": result.model, **more, "trained_on": result.trained_on}
    return msgspec.json.encode(fields | msgspec.structs.asdict(result.scores)).decode()
