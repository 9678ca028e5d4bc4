"""What training sees of a session: a window around each pause, with the history that led up to it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from robot_tt.clock import FRAME_RATE, to_frames
from robot_tt.evaluation.material import HORIZON_S, Material
from robot_tt.evaluation.script import Script
from robot_tt.features.phones import HIDDEN, Recogniser
from robot_tt.learning.controller import Inputs, Memory
from robot_tt.learning.history import History, Means
from robot_tt.sessions.session import Session
from robot_tt.timing.diction import Diction, listen
from robot_tt.timing.graph import Graph
from robot_tt.timing.model import MANNER, VOICE

BEFORE = 20
"""The frames of a window that come before its pause."""

FRAMES = BEFORE + to_frames(HORIZON_S) + 4
# Sound matters only while someone speaks, and NSD hears the end a little late.
SOUND_FRAMES = BEFORE + 6
_HISTORY_FRAMES = 2_048  # as many as 64-bit floats allow


class Windows(NamedTuple):
    """A row for each pause. Where the robot ended it, it goes on as silence, just as in evaluation."""

    speech: Tensor  # (N, P, FRAMES)
    present: Tensor
    facing: Tensor
    bottlenecks: Tensor  # (N, P, FRAMES, BOTTLENECK or 0)
    said: Tensor  # rows of the table of last words
    sound: Tensor  # (N, P, SOUND_FRAMES or 0, VOICE + MANNER)
    phones: Tensor  # (N, P, SOUND_FRAMES or 0, HIDDEN)
    talk: Tensor  # the history's means, as the window begins
    exchanges: Tensor
    room: Tensor
    robot: Tensor  # (N, FRAMES)
    voiced: Tensor  # (N, FRAMES), by webrtcvad where there is audio
    length: Tensor  # (N,): frames until someone resumes
    reference: Tensor  # (N,): in frames from the window's start, or NaN
    owed: Tensor  # (N,): 0, 1 or NaN

    @property
    def has_audio(self) -> bool:
        return self.sound.shape[2] > 0

    def rows(self, index: Tensor) -> "Windows":
        return Windows(*(part[index] for part in self))

    def given(self, frames: int, word_rows: Tensor) -> tuple[Inputs, Memory]:
        """The first `frames` of each, for a controller."""
        speech, present, facing = (part[..., :frames].float() for part in self[:3])
        sound, phones = (
            functional.pad(part.float(), (0, 0, 0, frames - part.shape[2])) if part.shape[2] else part
            for part in (self.sound, self.phones)
        )
        voice, manner = sound.split([VOICE, MANNER], 3)
        robot = self.robot[:, :frames, None].float()
        words = word_rows[self.said[..., :frames]]
        memory = Memory.fresh(*speech.shape[:2])._replace(
            talk=self.talk, exchanges=self.exchanges, room=self.room
        )
        faces = self.bottlenecks[:, :, :frames]
        inputs = Inputs(speech, present, robot, facing, voice, manner, words, faces, phones)
        return inputs, Memory(*(part.to(speech.device) for part in memory))


def cut(
    material: Material, hearing: Graph, face_model: str = "", recogniser: Recogniser | None = None
) -> tuple[Windows, Tensor]:
    """One session's windows, and its table of last words."""
    session = Session(material.path)
    script = Script(session, material, face_model=face_model)
    starts = np.array([to_frames(pause.start) - BEFORE for pause in material.pauses], np.int64)
    frame = starts[:, None] + np.arange(FRAMES)
    forks = np.array([fork.start if fork else script.frames for fork in script.forks], np.int64)[:, None]
    stops = [
        fork.stop if fork else to_frames(pause.end)
        for fork, pause in zip(script.forks, material.pauses, strict=True)
    ]
    real, inside = frame < forks, (frame >= 0) & (frame < script.frames)
    at = frame.clip(0, script.frames - 1)
    pictured = np.minimum(at, forks - 1).clip(0)
    bottlenecks = np.zeros((*script.facing.shape, 0)) if script.bottlenecks is None else script.bottlenecks

    speech, voiced = script.speech, script.speech.sum(axis=0) > 0
    sound = torch.zeros(len(starts), len(speech), 0, VOICE + MANNER, dtype=torch.float16)
    phones = torch.zeros(len(starts), len(speech), 0, HIDDEN, dtype=torch.float16)
    if session.has_audio:
        speech, voiced, heard = _heard(script, hearing, recogniser, at[:, :SOUND_FRAMES])
        heard *= torch.from_numpy(real & inside)[:, None, :SOUND_FRAMES, None]
        sound, phones = heard[..., : VOICE + MANNER], heard[..., VOICE + MANNER :] if recogniser else phones

    def by_person(values: np.ndarray, kind: torch.dtype) -> Tensor:
        return torch.from_numpy(values.swapaxes(0, 1).copy()).to(kind)

    def by_pause(values: Sequence[float | None]) -> Tensor:
        return torch.tensor([math.nan if value is None else value for value in values], dtype=torch.float64)

    windows = Windows(
        by_person(np.where(real, speech[:, at], script.speech[:, at]) * inside, torch.float16),
        by_person(script.present[:, at], torch.uint8),
        by_person(script.facing[:, pictured], torch.float16),
        by_person(bottlenecks[:, pictured], torch.int8),
        by_person(script.said[:, pictured if script.transcribed else at], torch.int32),
        sound,
        phones,
        *_history(script, speech, starts),
        torch.from_numpy(script.robot[at] & real & inside),
        torch.from_numpy(np.where(real, voiced[at], script.speech[:, at].any(axis=0)) & inside),
        # A robot that began before the window did has given itself away, so that pause teaches nothing.
        torch.from_numpy((np.array(stops, np.int64) - starts).clip(0, FRAMES) * real[:, 0]),
        (
            by_pause([pause.reference for pause in material.pauses]) * FRAME_RATE - torch.from_numpy(starts)
        ).float(),
        by_pause([pause.owed for pause in material.pauses]).float(),
    )
    return windows, torch.from_numpy(script.word_rows).int()


def joined(parts: list[tuple[Windows, Tensor]]) -> tuple[Windows, Tensor]:
    """Sessions with fewer people get empty seats, and those with no audio get silence. Empties `parts`."""
    count = sum(len(windows.length) for windows, _ in parts)
    shapes = [
        np.max([part.shape[1:] for part in same], 0)
        for same in zip(*(each for each, _ in parts), strict=True)
    ]
    whole = Windows(
        *(
            torch.zeros(count, *map(int, shape), dtype=like.dtype)
            for shape, like in zip(shapes, parts[0][0], strict=True)
        )
    )
    tables: list[Tensor] = []
    row = words = 0
    while parts:
        windows, table = parts.pop(0)
        for into, part in zip(whole, windows._replace(said=windows.said + words), strict=True):
            into[(slice(row, row + len(part)), *map(slice, part.shape[1:]))] = part
        tables.append(table)
        row, words = row + len(windows.length), words + len(table)
    return whole, torch.cat(tables)


def _heard(
    script: Script, hearing: Graph, recogniser: Recogniser | None, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Tensor]:
    """NSD's and webrtcvad's speech throughout, but the sound and any phones only of the `wanted` frames."""
    people = len(script.speech)
    speech, voiced = np.zeros_like(script.speech), np.zeros(script.frames, bool)
    kept, places = np.unique(wanted, return_inverse=True)
    sound = np.zeros((people, len(kept), VOICE + MANNER + HIDDEN * bool(recogniser)), np.float16)
    state = hearing.fresh_state(people, 1)
    # The hidden layer is the same in either language.
    dictions = [Diction(recogniser, None, "en") for _ in range(people)] if recogniser else []
    for start, frames in script.play(hard_vad=True):
        heard, state = hearing.run(frames.inputs(), state, ["speech", "voice", "manner"])
        stop = start + len(frames.robot)
        speech[:, start:stop], voiced[start:stop] = heard["speech"][0], frames.voiced
        features = [heard["voice"][0], heard["manner"][0]]
        if spoken := listen(dictions, frames, heard):
            features.append(np.array([each.hidden for each in spoken]))
        among = slice(*np.searchsorted(kept, [start, stop]))
        sound[:, among] = np.concatenate(features, 2)[:, kept[among] - start]
    return speech, voiced, torch.from_numpy(sound[:, places.reshape(wanted.shape)]).transpose(0, 1)


def _history(script: Script, speech: np.ndarray, starts: np.ndarray) -> Means:
    history = History().double()
    tracks = (speech > 0.5) * script.present, script.robot, script.facing
    mine, robot, facing = (torch.from_numpy(track)[None] for track in tracks)
    state = Means(*(part.double() for part in Memory.fresh(1, len(speech))[:3]))
    found = Means(*Memory.fresh(len(starts), len(speech))[:3])
    for first in range(0, script.frames, _HISTORY_FRAMES):
        piece = (track[..., first : first + _HISTORY_FRAMES].double() for track in (mine, robot, facing))
        means = history(*piece, state)
        rows = torch.from_numpy(np.flatnonzero((first < starts) & (starts <= first + _HISTORY_FRAMES)))
        talk, exchanges, room = (
            part[0].float() for part in means.at(torch.from_numpy(starts)[rows] - 1 - first)
        )
        found.talk[rows], found.exchanges[rows], found.room[rows] = (
            talk.transpose(0, 1),
            exchanges.transpose(0, 1),
            room,
        )
        state = means.at(-1)
    return found
