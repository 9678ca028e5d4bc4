"""With nobody at the controls, the lack of labels must not teach the model to keep quiet."""

from robot_tt.protocol import Away, Controls, PartHealth

UNATTENDED = PartHealth(
    "lost",
    "the operator's page has closed or stalled: "
    "the take goes on, marked as away until the page is back or a label comes",
)


class Absence:
    """It begins when the last page leaves a take that the operator drives. A wizard may have no page."""

    def __init__(self) -> None:
        self.marked = False
        self._watched = False

    def step(self, watched: bool, recording: bool, controls: Controls) -> Away | None:
        """Once a frame. It never ends an absence that the operator began."""
        left, self._watched = self._watched and not watched, watched
        unattended = recording and controls.mode != "auto" and not watched
        if not controls.away:
            self.marked = left and unattended
            return Away(True) if self.marked else None
        if self.marked and not unattended:
            self.marked = False
            return Away(False)
        return None
