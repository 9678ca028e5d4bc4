"""Where a Sota's head and waist go for a bearing, and whether they got there."""

import json
import time

from firmware_bridge.robots import sota_wire as wire

Angles = dict[str, int]

# Inside both RobotController's clamps and the robot's own narrower limits. The arms can collide with the
# body, so they are never commanded.
LIMITS = {"BODY_Y": (-49, 49), "HEAD_Y": (-82, 82), "HEAD_P": (-27, 5)}

_HEAD_ALONE = 30  # degrees; the waist joins in beyond this
_SHORTEST_MOVE_MS, _MS_PER_DEGREE = 250, 4
_SETTLE_S = 0.6
_TOLERANCE = 4  # degrees; a reading can be a degree short, and a servo sags


def _clamp(axis: str, degrees: float) -> int:
    low, high = LIMITS[axis]
    return round(min(high, max(low, degrees)))


def angles_for(bearing: float, pitch: int) -> Angles:
    """Whole degrees within the limits, whatever is asked: one bad value would end all movement."""
    waist = _clamp("BODY_Y", bearing - min(_HEAD_ALONE, max(-_HEAD_ALONE, bearing)))
    return {"BODY_Y": waist, "HEAD_Y": _clamp("HEAD_Y", bearing - waist), "HEAD_P": _clamp("HEAD_P", pitch)}


def bearing_of(angles: Angles) -> int:
    return angles["BODY_Y"] + angles["HEAD_Y"]


class Head:
    """RobotController acknowledges nothing, so each pose is checked against the measured angles."""

    def __init__(self, address: wire.Address, pitch: int) -> None:
        self.bearing = 0.0
        self._address = address
        self._pitch = pitch
        self._sent: Angles | None = None
        self._settled_at = 0.0
        self._misses = 0

    @property
    def stuck(self) -> bool:
        # One miss proves nothing: a restart between two readings puts the robot in its initial pose.
        return self._misses >= 2

    @property
    def moving(self) -> bool:
        return not self.stuck and time.monotonic() < self._settled_at

    def reset(self) -> None:
        self._sent, self._misses = None, 0

    def follow(self, measured: Angles) -> None:
        """Send a pose if the bearing has changed, or if the last pose was not reached."""
        if self._sent and time.monotonic() >= self._settled_at:
            if all(abs(measured[axis] - angle) <= _TOLERANCE for axis, angle in self._sent.items()):
                self._misses = 0
            else:
                self._sent = None
                self._misses += 1
        target = angles_for(self.bearing, self._pitch)
        if target != self._sent:
            move_ms = _SHORTEST_MOVE_MS + _MS_PER_DEGREE * abs(bearing_of(target) - bearing_of(measured))
            wire.command(
                self._address, "play_pose", json.dumps({"Msec": move_ms, "ServoMap": target}).encode()
            )
            self._sent = target
            self._settled_at = time.monotonic() + move_ms / 1000 + _SETTLE_S
