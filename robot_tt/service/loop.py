"""What the service does with each frame and each command. `service.py` supplies the threads and the lock."""

import secrets
import struct
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from firmware_bridge.gaze import seat_bearing
from firmware_bridge.speech.outline import Outline
from robot_tt import protocol
from robot_tt.audiofile import to_pcm
from robot_tt.capture import Block
from robot_tt.clock import FRAME_SAMPLES, SAMPLE_RATE, to_frames
from robot_tt.config import Config
from robot_tt.console.messages import Setup
from robot_tt.errors import RefusedError, valid_text
from robot_tt.protocol import (
    AnyCommand,
    AnyEvent,
    Controls,
    Info,
    InputHealth,
    Part,
    Reply,
    RobotHealth,
    Telemetry,
    encode,
)
from robot_tt.service import feed, seatfile, takes
from robot_tt.service.absence import UNATTENDED, Absence
from robot_tt.service.desk import Desk
from robot_tt.service.health import Monitor
from robot_tt.service.looking import Looking
from robot_tt.service.onsets import OnsetWatch
from robot_tt.service.outlets import Outlets
from robot_tt.service.reference import Reference
from robot_tt.service.studying import Studying
from robot_tt.sessions import consent
from robot_tt.sessions.format import Input, Onset, Trial

# A program that dies while it speaks must not leave the robot deaf for good.
_LONGEST_SPEECH_FRAMES = to_frames(180)

# What a robot or a sensor sends. It is journalled, but the sender must never wait for the disk.
_MACHINES = (
    protocol.Claim
    | protocol.Decline
    | protocol.Say
    | protocol.RobotStarted
    | protocol.RobotEnded
    | protocol.Facing
    | protocol.Transcript
    | protocol.Missing
    | protocol.Listening
)


class Loop:
    def __init__(
        self,
        config: Config,
        script: Outline,
        outlets: Outlets,
        console: feed.Feed,
        parts: Iterable[Part],
        file: Path | None = None,
    ) -> None:
        self._names = [person.name for person in config.people]
        self._config, self._script, self._outlets, self._feed = config, script, outlets, console
        controls = Controls(config.mode, slots=script.first_values(), system=config.early.system)
        self._desk = Desk(self._names, config.timing, script, controls, self._on_frame, config.for_taker())
        self._taker = self._desk.taker
        self.phrases = self._taker.phrases
        self.takes = takes.Takes(config, script, self._desk)
        self.study = Studying(config, self._desk, self.takes)
        self._run = secrets.token_hex(4)
        robot = RobotHealth("none" if config.robot.url == "none" else "connecting")
        self.monitor = Monitor(self._run, self._taker.engine.talkers, robot, parts)
        self._reference = Reference()
        self._onsets = OnsetWatch()
        self._absence = Absence()
        self._looking = Looking(config, self._desk, self._carry_out)
        self._lookout, self._seating = self._looking.lookout, self._looking.seating
        self._seat_file = seatfile.SeatFile(file, config.seats) if file else None
        self._frame: Telemetry
        self._robot_since = self._overheard = 0
        self._zero_s: float | None = None  # perf_counter() at the audio clock's 0

    @property
    def answering(self) -> bool:
        """The robot is speaking, or may be about to."""
        return self._taker.engine.floor.robot_speaking or self._desk.offers.open is not None

    @property
    def _now(self) -> int:
        return self._taker.engine.outbox.now

    def audio_time(self, counter_s: float) -> float:
        """For a reading of `time.perf_counter()`. It runs ahead of the frames that have been decided on."""
        return 0.0 if self._zero_s is None else round(counter_s - self._zero_s, 4)

    def step(self, block: Block, captured: Mapping[str, InputHealth]) -> NDArray[np.float32] | None:
        """Returns the robot's voice in this frame."""
        started, start_t = time.perf_counter(), self._taker.t
        self.overhear(block.samples)  # first, or the time that the engine takes would be heard as gaps
        self._overheard = 0
        voice = self._reference.next_frame()
        sound = np.zeros((len(self._names) + 1, FRAME_SAMPLES), np.float32)
        sound[:-1], sound[-1] = block.samples.T, 0 if voice is None else voice
        pcm = to_pcm(sound)
        self._emit(self._desk.step(pcm.T, block.missing))
        self.monitor.timed(
            (time.perf_counter() - started) * 1_000, (time.monotonic() - block.arrived) * 1_000
        )
        self._zero_s = block.ended - self._taker.t

        self._outlets.telemetry(self._frame)
        self._outlets.audio(self._names, pcm, block.missing, start_t)
        self._feed.tend(self._setup)
        if self._feed.watched:
            self._feed.send(feed.FRAME, encode(self._frame))
        if recorder := self.takes.current:
            recorder.frame(start_t, pcm, block.missing, self._frame.y)
            if found := self._onsets.step(start_t, pcm[-1], self._taker.front_end.echo):
                recorder.log(Onset(found[1], found[0]))
            if self._taker.t - recorder.start >= takes.LONGEST_S and not recorder.spool.trouble:
                self._begin(recorder.take, recorder.trial)
        if away := self._absence.step(self._feed.watched, bool(recorder), self._desk.controls):
            self.obey(away, self._taker.t)
            if self._feed.watched:
                self._feed.send(feed.RETURNED, b"")
        self._emit(self._looking.step())

        speaking = self._taker.engine.floor.robot_speaking
        if self.monitor.bridge_just_lost(self._now) or (
            speaking and self._now - self._robot_since > _LONGEST_SPEECH_FRAMES
        ):
            self.obey(protocol.RobotEnded(), self._taker.t)
        sounding = [bool(channel.any()) for channel in block.samples.T]
        if health := self.monitor.check(
            self._now, captured, self._frame.level_db, sounding, self.takes.status(), self._seating.status
        ):
            health.t = self._taker.t
            self._emit([health])
        return voice

    def overhear(self, samples: NDArray[np.float32]) -> None:
        """Send a listening operator what is new in these, the first samples of the frame under way."""
        if self._feed.heard and len(fresh := samples[self._overheard :]):
            t = self._taker.t + self._overheard / SAMPLE_RATE
            self._feed.send(feed.SOUND, struct.pack("<d", t) + to_pcm(fresh).T.tobytes())
            self._overheard = len(samples)

    def obey(
        self, command: AnyCommand, received: float, consulted: Future[Any] | None = None
    ) -> tuple[Reply, Future[str] | None]:
        """The reply, and what it should wait for. Raises RobotTTError, having changed nothing.

        A caller that must not wait for the disk has `consulted` the study first, and let that finish.
        """
        consulted = consulted or self.study.consult(command)
        found = consulted.result() if consulted else None
        reply, recorder = Reply(True, self._taker.t, received=received), self.takes.current
        match command:
            case protocol.Status():
                reply.info = self.info()
            case protocol.RobotAudio():
                self._reference.add(command.pcm, command.sample_rate)
                if recorder and (offer := self._desk.offers.open):
                    self._onsets.expect(offer.id)
            case protocol.RobotReport():
                # A new bridge will never report the end of a line that the last one began.
                restarted = command.health.state == "connecting" != self.monitor.robot.state
                if restarted and self._taker.engine.floor.robot_speaking:
                    self._carry_out(protocol.RobotEnded())
                self.monitor.report(self._now, command.health)
                self._lookout.head.report(received, command.health.bearing, command.health.elevation)
            case protocol.PartReport():
                health = self._looking.judged(command.health) if command.part == "camera" else command.health
                unattended = command.part == "console" and self._absence.marked
                self.monitor.report_part(self._now, command.part, UNATTENDED if unattended else health)
            case protocol.VideoFrame():
                self._emit(self._looking.see(command, received))
                if self._feed.watched:
                    self._feed.send(feed.PICTURE, self._looking.caption.before(command.jpeg))
                if recorder:
                    recorder.picture(received - command.age_s, command.jpeg, self.monitor.robot.bearing)
            case protocol.StartTake():
                take = self.takes.admit(command.take)
                return reply, self._begin(take, self.study.trial(take, found))
            case protocol.NextCondition():
                reply.assignment = self.study.assignment(command.take, found)
            case protocol.StudyReport():
                reply.report = found
            case protocol.RateTake() | protocol.Abandon() | protocol.Wrong() if found:
                reply.take, reply.stored = valid_text(found), True
            case protocol.SetSystem() if recorder and recorder.trial:
                raise RefusedError(
                    "the study's condition sets the system during this take: stop the take first"
                )
            case protocol.StopTake() | protocol.Note() if not recorder:
                raise RefusedError("no take is being recorded: start one first")
            case protocol.StopTake():
                return reply, self._end()
            case protocol.LookHere() if not (recorder and recorder.video):
                raise RefusedError(
                    "this take has no video, which needs a camera and everyone's consent: start another"
                    if recorder
                    else "no take is being recorded: start one with video first"
                )
            case protocol.FindSeat():
                self._seating.find(self._taker.t, command.participant)
            case protocol.NameFace():
                self._seating.name_face(self._taker.t, command.participant, command.track)
                return reply, recorder.spool.synced() if recorder else None
            case protocol.SaveSeats() if self._seat_file:
                return reply, self._seat_file.save(self._desk.controls.seats)
            case protocol.SaveSeats():
                reply.lines = seatfile.lines(self._lookout.seats)
            case protocol.Facing():
                self._apply(command, reply, received)
                self._looking.defer(command.facing)
            case _:
                stored = self._apply(command, reply, received)
                self._seating.overrule(self._taker.t, command)
                return reply, stored
        return reply, None

    def refusal(self, reason: str) -> Reply:
        return Reply(False, self._taker.t, reason)

    def info(self) -> Info:
        outlets = self._outlets
        return Info(
            protocol.VERSION,
            self._run,
            outlets.seq,
            self._names,
            self._taker.engine.model.identity,
            outlets.publish_address,
            outlets.telemetry_address,
            outlets.audio_address,
            replace(self._desk.controls, t=self._taker.t),
            self.takes.status(),
            self._looking.sight,
            self.study.conditions,
        )

    def _carry_out(self, command: AnyCommand) -> None:
        """A command of the service's own making."""
        self._apply(command, Reply(True, self._taker.t), self._taker.t)

    def _apply(self, command: AnyCommand, reply: Reply, received: float) -> Future[str] | None:
        recorder, empty = self.takes.current, self._desk.controls.empty
        if recorder and isinstance(command, protocol.Empty) and not command.on:
            consent.check(recorder.take, set(empty) - {command.participant}, recorder.video)
        personal = recorder and (recorder.trial or consent.is_personal(recorder.take))
        if personal and isinstance(command, protocol.NewVisitors):
            ended = self._end()
            self._emit(self._desk.obey(command, received))
            return ended
        if isinstance(command, protocol.Facing) and self.takes.faceless:
            command = protocol.Facing(command.facing)

        events = self._desk.obey(command, received)
        if recorder:
            recorder.log(Input(self._taker.t, received, command))
        self._emit(events)
        reply.id = next((event.id for event in events if isinstance(event, protocol.Label)), None)
        if isinstance(command, protocol.RobotStarted):
            self._robot_since = self._now
        elif isinstance(command, protocol.RobotEnded):
            self._reference.clear()
            if not events:  # it was stopped before it could be heard
                self._onsets.expect(None)
        return recorder.spool.synced() if recorder and not isinstance(command, _MACHINES) else None

    def _begin(self, take: protocol.Take, trial: Trial | None) -> Future[str]:
        self._emit(self._desk.forget() + self.study.apply(trial))
        self._onsets.expect(None)
        self.takes.start(take, "camera" in self.monitor.parts, trial)
        assert self.takes.current
        return self.takes.current.spool.synced()

    def _end(self) -> Future[str] | None:
        ended = self.takes.stop()
        self._emit(self.study.apply(None))
        return ended

    def _emit(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            if isinstance(event, Controls):
                self._lookout.obey(event)
            if isinstance(event, protocol.Suggestion) and self._desk.controls.mode == "wizard":
                event.seq = self._outlets.seq  # only the journal is told, so that the labels stay unbiased
            else:
                self._outlets.publish(event)
                self._feed.send(feed.EVENT, encode(event))
            if self.takes.current:
                self.takes.current.log(event)

    def _setup(self) -> bytes:
        config, seats = self._config, self._config.seats
        bearings = [seat_bearing(name, self._names, seats) for name in self._names]
        answers = {phrase.text: phrase.answer for phrase in self.phrases} if self.phrases else None
        view = config.camera.field_of_view
        return encode(Setup(self.info(), config.language, bearings, self._script, list(seats), view, answers))

    def _on_frame(self, frame: Telemetry) -> None:
        self._frame = frame
