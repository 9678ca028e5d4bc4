"""The ways to learn timing from sessions: the rows of the paper's Table 1, a timeout, and our own."""

from typing import Literal, NamedTuple


class Method(NamedTuple):
    """`obligation` adds response obligation recognition (ROR) as a second task."""

    title: str
    family: Literal["timeout", "pb", "rtg", "tgn", "best"]
    obligation: bool = False

    @property
    def recurrent(self) -> bool:
        return self.family in ("pb", "rtg", "tgn")

    @property
    def hard_vad(self) -> bool:
        """The conventional methods wait for a detector to declare the utterance over."""
        return self.family in ("pb", "rtg")


METHODS = {
    "timeout": Method("Fixed timeout", "timeout"),
    "pb": Method("PB", "pb"),
    "pb+ror": Method("PB with ROR", "pb", True),
    "rtg": Method("RTG", "rtg"),
    "rtg+ror": Method("RTG with ROR", "rtg", True),
    "tgn": Method("TGN", "tgn"),
    "tgn+ror": Method("TGN with ROR", "tgn", True),
    "best": Method("robot-tt", "best", True),
}
