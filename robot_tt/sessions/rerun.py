"""Run a session through the engine again: its audio, and each outside input where it was applied."""

import contextlib
from collections.abc import Iterator

from robot_tt.clock import FRAME_RATE, FRAME_SAMPLES, to_frames
from robot_tt.errors import InputError, RobotTTError
from robot_tt.protocol import AnyEvent, RobotEnd, RobotEnded, RobotStart, RobotStarted
from robot_tt.service.desk import Desk
from robot_tt.sessions.format import Entry, Gap, Input
from robot_tt.sessions.session import Session
from robot_tt.timing.settings import TimingSettings

_BLOCK_FRAMES = 10 * FRAME_RATE


def rerun(session: Session, timing: TimingSettings) -> Iterator[AnyEvent]:
    """With the take's own model and timing, these are the events of the live run, but for `health`."""
    if not session.has_audio:
        raise InputError(
            f"{session.path}: it was imported without audio, so there is nothing to replay; "
            "score a model on it with `robot-tt evaluate`"
        )
    for seq, event in enumerate(_events(session, timing)):
        event.seq = seq
        yield event


def _events(session: Session, timing: TimingSettings) -> Iterator[AnyEvent]:
    header = session.header
    desk = Desk(session.names, timing, header.script, header.controls)
    desk.offers.count = header.turns_before
    frames = session.samples // FRAME_SAMPLES
    missing: list[str] = []

    def hear_until(frame: int) -> Iterator[AnyEvent]:
        while (now := desk.taker.engine.outbox.now) < min(frame, frames):
            count = 1 if desk.pending else min(_BLOCK_FRAMES, min(frame, frames) - now)
            yield from desk.step(session.audio(now * FRAME_SAMPLES, (now + count) * FRAME_SAMPLES), missing)

    for entry in map(_reported, session.entries) if header.imported else session.entries:
        if isinstance(entry, Gap | Input):
            yield from hear_until(to_frames(entry.t))
        if isinstance(entry, Gap):
            missing = entry.missing
        elif isinstance(entry, Input):
            with contextlib.suppress(
                RobotTTError
            ):  # under other settings, the turn that it names may not exist
                yield from desk.obey(entry.command, entry.received)
    yield from hear_until(frames)


def _reported(entry: Entry) -> Entry:
    """An imported session has the robot's speech, but not the reports that a bridge would have sent."""
    if isinstance(entry, RobotStart | RobotEnd):
        return Input(entry.t, entry.t, RobotStarted() if isinstance(entry, RobotStart) else RobotEnded())
    return entry
