"""Draw who is speaking and how the expectation rises, on a time line that scrolls."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import set_cell_size
from rich.console import Group
from rich.text import Text

from robot_tt import protocol
from robot_tt.cli.printing import Narrator, harmless
from robot_tt.protocol import AnyEvent, Health, Telemetry

_BLOCKS = " ▁▂▃▄▅▆▇█"
_COLOURS = (
    "cyan",
    "magenta",
    "green",
    "blue",
    "bright_cyan",
    "bright_magenta",
    "bright_green",
    "bright_blue",
)
_ROBOT = "yellow"
_LABEL, _STATUS = 13, 22
_FRAMES_IN_COLUMN, _MOST_COLUMNS = 3, 200
_GRAPH_ROWS = 5
_QUIET_DB, _LOUD_DB = -65, -15
_LOG_LINES = 7


class _Column(NamedTuple):
    frames: list[Telemetry]
    robot: bool
    trigger: bool


class Picture:
    def __init__(self, names: Sequence[str], caption: str) -> None:
        self._names, self._caption = names, caption
        self._columns: deque[_Column] = deque(maxlen=_MOST_COLUMNS)
        self._latest: Telemetry | None = None
        self._health: Health | None = None
        self._robot_speaking = False
        self._triggered_at = -1.0
        self._due_at: float | None = None
        self._narrator = Narrator()
        self._log: deque[str] = deque([""] * _LOG_LINES, _LOG_LINES)

    def see(self, event: AnyEvent) -> None:
        match event:
            case Health():
                self._health = event
            case protocol.RobotStart() | protocol.RobotEnd():
                self._robot_speaking = isinstance(event, protocol.RobotStart)
            case protocol.Prepare():
                self._due_at = event.t + event.eta
            case protocol.Trigger():
                self._triggered_at, self._due_at = event.t, None
            case protocol.Cancel():
                self._due_at = None
        self._log.extend(self._narrator.lines(event))

    def add(self, frame: Telemetry) -> None:
        last = self._columns[-1] if self._columns else None
        frames = self._columns.pop().frames if last and len(last.frames) < _FRAMES_IN_COLUMN else []
        frames.append(frame)
        self._columns.append(
            _Column(frames, self._robot_speaking, frames[0].t <= self._triggered_at <= frame.t)
        )
        self._latest = frame

    def draw(self, width: int) -> Group:
        count = max(10, min(_MOST_COLUMNS, width - _LABEL - _STATUS - 2))
        columns = list(self._columns)[-count:]
        rows = [Text.assemble(("robot-tt", "bold"), f"  {self._latest.t if self._latest else 0:.1f} s")]
        rows += [Text(self._caption, "dim"), Text()]
        for name, colour in zip(self._names, _COLOURS, strict=False):
            cells = (_level_cell(column, name, colour) for column in columns)
            rows.append(
                _row(Text(name, colour), cells, count - len(columns), self._person_status(name, colour))
            )
        robot = (("▲", f"bold {_ROBOT}") if c.trigger else ("▆" if c.robot else " ", _ROBOT) for c in columns)
        rows += [_row(Text("robot", _ROBOT), robot, count - len(columns), self._robot_status()), Text()]
        for level in reversed(range(_GRAPH_ROWS)):
            label, status = self._graph_margins(level)
            rows.append(_row(label, (_graph_cell(c, level) for c in columns), count - len(columns), status))
        rows += [Text(), *(Text(line, "bold" if "trigger" in line[:20] else "dim") for line in self._log)]
        for row in rows:
            row.no_wrap, row.overflow = row is not rows[1], "ellipsis"
        return Group(*rows)

    def _person_status(self, name: str, colour: str) -> Text:
        if self._health and (state := self._health.inputs[name].state) != "ok":
            return Text(state, "bold red")
        return Text("speaking" if self._latest and self._latest.speech[name] > 0.5 else "", colour)

    def _robot_status(self) -> Text:
        robot = self._health.robot if self._health else None
        if robot is None or robot.state != "ready":
            return Text(
                harmless(robot.state) if robot else "",
                "dim" if not robot or robot.state == "none" else "bold red",
            )
        bearing = round(robot.bearing or 0)
        facing = f"{abs(bearing)}° {'left' if bearing > 0 else 'right'}" if bearing else "ahead"
        return Text(f"{'speaking' if self._robot_speaking else 'looking'} {facing}", _ROBOT)

    def _graph_margins(self, level: int) -> tuple[Text, Text]:
        frame = self._latest
        if frame and level == _GRAPH_ROWS - 1:
            return Text("threshold", "dim"), Text(f"{frame.threshold:.2f}", "dim")
        if frame and level == 1:
            return Text("expectation"), Text(f"{frame.y:.2f}")
        if frame and level == 0 and self._due_at is not None:
            return Text(), Text(f"speaks in {max(0, self._due_at - frame.t):.1f} s", "bold")
        return Text(), Text()


def _row(label: Text, cells: Iterable[tuple[str, str]], blank: int, status: Text) -> Text:
    # Rich's time goes by the number of styled pieces.
    runs = (("".join(sign for sign, _ in run), style) for style, run in groupby(cells, lambda cell: cell[1]))
    return Text.assemble(
        (set_cell_size(label.plain, _LABEL - 1) + " ", label.style), " " * blank, *runs, "  ", status
    )


def _block(share: float) -> str:
    return _BLOCKS[round(min(1, max(0, share)) * (len(_BLOCKS) - 1))]


def _level_cell(column: _Column, name: str, colour: str) -> tuple[str, str]:
    """Sound that is not this person's speech, such as bleed, is grey and kept low."""
    loudness = (max(frame.level_db[name] for frame in column.frames) - _QUIET_DB) / (_LOUD_DB - _QUIET_DB)
    speaking = max(frame.speech[name] for frame in column.frames) > 0.5
    if speaking:
        return _block(max(loudness, 0.5)), colour
    return _block(min(max(loudness / 2, 0.1), 0.3)), "bright_black"


def _graph_cell(column: _Column, level: int) -> tuple[str, str]:
    """The top row begins at the threshold."""
    height = max(frame.y / frame.threshold for frame in column.frames) * (_GRAPH_ROWS - 1)
    if level == _GRAPH_ROWS - 1:
        return ("▂", f"bold {_ROBOT}") if height >= level else ("_", "bright_black")
    return _block(height - level), _ROBOT if column.trigger else "default"
