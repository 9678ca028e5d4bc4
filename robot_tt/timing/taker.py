"""`TurnTaker`: the one way into the engine, for live runs, replay and other programs alike."""

import os
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, get_args

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from robot_tt import participants as names
from robot_tt.clock import SAMPLE_RATE, to_seconds
from robot_tt.errors import InputError, plain
from robot_tt.features import phones
from robot_tt.features.frontend import FrontEnd
from robot_tt.features.gaze import Glance
from robot_tt.protocol import AnyEvent, Facing, System, Telemetry
from robot_tt.timing import checks
from robot_tt.timing.engine import Engine
from robot_tt.timing.model import Model, load
from robot_tt.timing.settings import TimingSettings

if TYPE_CHECKING:
    from robot_tt.early.phrases import PhraseList

_DEFAULTS = TimingSettings()
# Longer input is taken in pieces, so that memory stays flat and the work stays in the cache.
_PIECE_S = 2
_LONGEST_START_S = 5
_INT16_SCALE = np.float32(1 / 32_768)


class TurnTaker:
    """Decides when a robot should speak. It is causal, and the size of the chunks changes nothing.

    `patience` multiplies every wait. After `lull_s` of silence the robot takes the initiative once; 0 or
    None turns that off. Triggers come early by `start_delay_s`, which the robot takes to make a sound.
    `on_frame` is given each frame's telemetry. Use it from one thread at a time.
    `face_warning` says so when the latest bottlenecks came from the wrong face model, and were passed over.

    `phrases` is a list, in `language`, of what people are expected to say. `system` says when those are
    answered. Without the built-in `recogniser` they are looked for only in transcripts.
    """

    def __init__(
        self,
        participants: Iterable[str],
        sample_rate: int = SAMPLE_RATE,
        *,
        model: str | PathLike[str] = _DEFAULTS.model,
        patience: float = _DEFAULTS.patience,
        lull_s: float | None = _DEFAULTS.lull_s,
        expiry_s: float = _DEFAULTS.expiry_s,
        claim_s: float = _DEFAULTS.claim_s,
        phrases: "str | PathLike[str] | PhraseList | None" = None,
        language: str = "en",
        system: System = "B",
        start_delay_s: float = 0.0,
        recogniser: bool = True,
        on_frame: Callable[[Telemetry], None] | None = None,
    ) -> None:
        self.participants = names.checked(participants)
        self.sample_rate = checks.rate(sample_rate)
        settings = _settings(
            os.fspath(model), patience=patience, lull_s=lull_s or 0, expiry_s=expiry_s, claim_s=claim_s
        )
        self._settings, self._by_ear = settings, recogniser
        self.engine = Engine(
            self.participants,
            load(model),
            settings,
            checks.seconds(start_delay_s, "start_delay_s", _LONGEST_START_S),
        )
        self.front_end = self._front_end()
        self.phrases = None if phrases is None else self._expect(phrases, language, recogniser)
        self.use_system(system)
        self.face_warning = ""
        self._on_frame = on_frame
        self._robot_reported = False
        self.engine.warm_up()

    @property
    def t(self) -> float:
        """Seconds of audio decided on so far."""
        return to_seconds(self.engine.outbox.now)

    def push(
        self,
        samples: ArrayLike,
        facing: Mapping[str, float | None] | None = None,
        *,
        robot_speaking: bool | None = None,
        robot_audio: ArrayLike | None = None,
        missing: Iterable[str] | None = None,
        bottlenecks: Mapping[str, ArrayLike | None] | None = None,
        face_model: str = "",
        transcripts: Mapping[str, str] | None = None,
    ) -> list[AnyEvent]:
        """Take `samples`, (n, people) of int16 or floats, and return the events that they complete.

        The other arguments describe these samples. `facing` (0 to 1 a person) holds for a second more,
        along with the `bottlenecks` that `face_model` made of the same faces.
        `robot_audio` is the n samples sent to the loudspeaker meanwhile; if `robot_speaking` is not given,
        the robot speaks while they have sound. `missing` names people whose audio was lost.
        `transcripts` has what a recogniser has heard of people's utterances by the end of these samples.
        """
        heard = checks.audio(samples, len(self.participants), "samples")
        voice = None if robot_audio is None else checks.audio(robot_audio, 1, "robot_audio")
        if voice is not None and len(voice) != len(heard):
            raise InputError(
                f"robot_audio has {len(voice)} samples and samples has {len(heard)}: give as many"
            )
        lost = set() if missing is None else checks.people(missing, self.participants)
        speaking = None if robot_speaking is None else checks.flag(robot_speaking, "robot_speaking")
        unseen = facing is None and bottlenecks is None
        glances = {} if unseen else self._glances({} if facing is None else facing, bottlenecks, face_model)
        said = {} if transcripts is None else checks.transcripts(transcripts, self.participants)

        size = _PIECE_S * self.sample_rate
        for start in range(0, len(heard), size):
            # Stored a channel at a time, as the front end and the graph read it.
            piece = np.zeros((heard.shape[1] + 1, min(size, len(heard) - start)), np.float32).T
            for part, columns in (heard, piece[:, :-1]), (voice, piece[:, -1:]):
                if part is not None:
                    columns[:] = part[start : start + size]
                    if part.dtype.kind == "i":
                        columns *= _INT16_SCALE
            if frames := self.front_end.push(piece, lost, glances, self._robot_reported or speaking):
                self.engine.step(frames, self._on_frame)
        for who, text in said.items():
            self.engine.read(who, text, final=False)
        return self.engine.outbox.collect()

    def read(self, participant: str, text: str, *, final: bool = False) -> None:
        """The `transcript` command: this person's latest utterance so far. The next frame acts on it."""
        ((who, text),) = checks.transcripts({participant: text}, self.participants).items()
        self.engine.read(who, text, checks.flag(final, "final"))

    def use_system(self, system: System) -> None:
        """A answers a phrase after its final result, B just as it ends, and C as soon as it is decided."""
        if system not in get_args(System):
            raise InputError(f"system is {system!r}: give 'A', 'B' or 'C'")
        if self.engine.anticipation:
            self.engine.anticipation.system = system

    def use_model(self, model: Model) -> list[AnyEvent]:
        """Like `forget`, and go on with another timing model. Samples short of a frame are dropped."""
        old, new = self.engine, Engine(self.participants, model, self._settings, self.engine.start_delay_s)
        new.outbox, new.talkers, new.floor = old.outbox, old.talkers, old.floor
        if old.anticipation:
            new.anticipate(old.anticipation, phones.shipped() if self._by_ear else None)
        self.engine, self.face_warning = new, ""
        self.front_end = self._front_end()
        return self.forget()

    def see(self, seen: Facing, ahead: int = 0) -> None:
        """The `facing` command, for the next frame or the one `ahead` frames later. Give them in order."""
        self.front_end.see(self._glances(seen.facing, seen.bottlenecks, seen.model), ahead)

    def claim(self, id: int) -> None:
        """Hold turn `id` while an answer is made. Raises RefusedError if it has gone."""
        self.engine.floor.offers.claim(id)

    def decline(self, id: int) -> list[AnyEvent]:
        """The robot will not answer turn `id`."""
        self.engine.floor.offers.named(id)
        self.engine.floor.give_up("declined")
        return self.engine.outbox.collect()

    def speak(self, addressee: str | None = None, *, initiative: bool = False) -> list[AnyEvent]:
        """An operator's trigger, now. It is the last event returned."""
        if addressee is not None:
            names.index_of(addressee, self.participants)
        self.engine.floor.force(addressee, self.engine.expectation.obligation, initiative)
        return self.engine.outbox.collect()

    def stop(self) -> list[AnyEvent]:
        """Give up whatever turn is prepared, triggered or claimed."""
        self.engine.floor.give_up("stopped")
        return self.engine.outbox.collect()

    def drive(self, on: bool) -> list[AnyEvent]:
        """With False, the model gives a `suggestion` where it would have triggered, and nothing else."""
        self.engine.floor.drive(on)
        return self.engine.outbox.collect()

    def forget(self) -> list[AnyEvent]:
        """Forget the conversation so far, as for new visitors. The clock and the ids go on."""
        self.front_end.forget()
        self.engine.forget()
        return self.engine.outbox.collect()

    def robot_started(self, id: int | None = None, text: str | None = None) -> list[AnyEvent]:
        """Like `robot_speaking=True` on every push until `robot_ended`. It answers trigger `id`."""
        self._robot_reported = True
        self.engine.floor.robot_started(id, text)
        return self.engine.outbox.collect()

    def robot_ended(self) -> list[AnyEvent]:
        self._robot_reported = False
        self.front_end.robot_ended()
        self.engine.floor.robot_ended()
        return self.engine.outbox.collect()

    def _front_end(self) -> FrontEnd:
        own = self.engine.model.settings
        return FrontEnd(
            len(self.participants), self.sample_rate, own.ends == "webrtcvad", bool(own.face_model)
        )

    def _glances(
        self,
        facing: Mapping[str, float | None],
        bottlenecks: Mapping[str, ArrayLike | None] | None,
        face_model: str,
    ) -> dict[int, Glance]:
        glances = checks.glances(facing, {} if bottlenecks is None else bottlenecks, self.participants)
        if bottlenecks:
            self.face_warning = self.engine.model.settings.face_warning(face_model)
            if self.face_warning:
                return {who: Glance(glance.share) for who, glance in glances.items()}
        return glances

    def _expect(
        self, phrases: "str | PathLike[str] | PhraseList", language: str, by_ear: bool
    ) -> "PhraseList":
        from robot_tt.early.phrases import PhraseList
        from robot_tt.early.phrases import load as load_phrases
        from robot_tt.timing.anticipation import Anticipation

        if not isinstance(phrases, str | PathLike | PhraseList):
            raise InputError(f"phrases is a {type(phrases).__name__}: give a file's path, or a PhraseList")
        listed = phrases if isinstance(phrases, PhraseList) else load_phrases(phrases, language)
        anticipation = Anticipation(self.engine.talkers, listed, "B", self.engine.start_delay_s)
        self.engine.anticipate(anticipation, phones.shipped() if checks.flag(by_ear, "recogniser") else None)
        return listed


def _settings(model: str, **numbers: float) -> TimingSettings:
    for name, value in numbers.items():
        try:
            msgspec.convert({name: value.item() if isinstance(value, np.generic) else value}, TimingSettings)
        except msgspec.ValidationError as error:
            raise InputError(f"{name} is {value!r}: {plain(str(error))}") from None
    return TimingSettings(model=model, **{name: float(value) for name, value in numbers.items()})
