"""Faces reach a model alike through `push`, a live desk, a replay and evaluation's script."""

import random
import time
from contextlib import ExitStack

import msgspec
import numpy as np
import pytest
import torch
from made_sessions import make_session
from running import robot_tt
from voices import two_turns

from firmware_bridge.speech.outline import Outline
from robot_tt import TurnTaker
from robot_tt import protocol as p
from robot_tt.capture import Block
from robot_tt.config import Config, Person, RecordingSettings, SocketSettings
from robot_tt.errors import InputError
from robot_tt.learning.controller import Controller, Design
from robot_tt.learning.export import bundle
from robot_tt.service.desk import Desk
from robot_tt.service.feed import Feed
from robot_tt.service.loop import Loop
from robot_tt.service.outlets import Outlets
from robot_tt.sessions import faces, format
from robot_tt.sessions.format import Input
from robot_tt.sessions.rerun import rerun
from robot_tt.sessions.session import Session
from robot_tt.timing.model import MULTIMODAL_FORMAT, ModelStream, Settings
from robot_tt.timing.settings import TimingSettings

OURS, ONES = "ours@1", bytes([1] * 64)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    torch.manual_seed(0)
    controller = Controller(Design(False, False, False, False, True, True, True)).eval()
    path = tmp_path_factory.mktemp("model") / "seeing.tgn"
    path.write_bytes(bundle(controller, Settings(MULTIMODAL_FORMAT, 0, 0.1, 9, 0.5, face_model=OURS), None))
    return str(path)


@pytest.fixture
def given(monkeypatch):
    """Returns the facing and bottlenecks that models have been given since it was last called."""
    calls, judge = [], ModelStream.judge
    monkeypatch.setattr(ModelStream, "judge", lambda self, known: calls.append(known) or judge(self, known))

    def take():
        seen = [each for each in calls if "bottlenecks" in each]
        calls.clear()
        return [np.concatenate([each[cue][0] for each in seen], 1) for cue in ("facing", "bottlenecks")]

    return take


def silence(frames):
    return np.zeros((800 * frames, 2), np.int16)


def test_a_bottleneck_holds_like_facing_and_ends_with_a_facing_that_has_none(model, given):
    taker = TurnTaker(["A", "B"], model=model)
    both = {"A": np.full(64, 1 / 127), "B": ONES}
    taker.push(silence(2), {"A": 1, "B": 1}, bottlenecks=both, face_model=OURS)
    taker.push(silence(3))
    taker.push(silence(1), {"B": 0})
    taker.push(silence(24))
    facing, bottlenecks = given()
    assert facing.tolist() == [[1] * 22 + [0] * 8, [1] * 5 + [-1] * 21 + [0] * 4]
    assert bottlenecks.sum(2).tolist() == [[64] * 22 + [0] * 8, [64] * 5 + [0] * 25]
    assert taker.face_warning == ""


@pytest.mark.parametrize("other", ["theirs@2", ""])
def test_another_face_models_bottlenecks_are_passed_over_with_a_warning(model, given, other):
    taker, plain = TurnTaker(["A", "B"], model=model), TurnTaker(["A", "B"])
    for each in taker, plain:
        each.push(silence(1), {"A": 1}, bottlenecks={"A": ONES}, face_model=other)
    facing, bottlenecks = given()
    assert facing.tolist() == [[1], [0]] and not bottlenecks.any()
    assert OURS in taker.face_warning and other in taker.face_warning and not plain.face_warning


@pytest.mark.parametrize(
    ("bottlenecks", "cause"),
    [
        ({"A": ONES[1:]}, "64 signed bytes"),
        ({"A": [2.0] * 64}, "from -1 to 1"),
        ({"A": [np.nan] * 64}, "from -1 to 1"),
        ({"A": [[0.0], [0.0, 0.0]]}, "not one"),
        ({"B": ONES}, "no facing"),
        ({"C": ONES}, "no participant 'C'"),
        ([ONES], "is a list"),
    ],
)
def test_a_bad_bottleneck_is_named_and_changes_nothing(model, given, bottlenecks, cause):
    taker = TurnTaker(["A", "B"], model=model)
    with pytest.raises(InputError, match=cause):
        taker.push(silence(1), {"A": 1}, bottlenecks=bottlenecks, face_model=OURS)
    taker.push(silence(1))
    assert taker.t == 0.05 and not given()[0].any()


def test_evaluate_and_replay_say_when_a_takes_faces_are_from_another_model(model, tmp_path):
    take = make_session(tmp_path / "take", 6, face_model="theirs@2")
    for command in "evaluate", "replay":
        result = robot_tt(command, take, "--model", model)
        assert result.returncode == 0 and OURS in result.stderr and "--faces" in result.stderr


def test_chunked_faces_equal_whole(model, given):
    rng, found = random.Random(0), []
    lengths = [rng.randrange(1, 30_000) for _ in range(12)]
    for chunks in 0, 6:
        taker = TurnTaker(["A", "B"], model=model)
        for number, length in enumerate(lengths):
            name = "AB"[number % 2]
            cue = {"facing": {name: number / 12}, "bottlenecks": {name: bytes([number] * 64)}}
            for chunk in np.split(silence(40)[:length], sorted(rng.choices(range(length), k=chunks))):
                taker.push(chunk, **cue, face_model=OURS)
        found.append(given())
    assert found[0][1].any() and all(map(np.array_equal, *found))


@pytest.mark.parametrize("seed", range(3))
def test_a_live_desk_a_replay_and_evaluation_agree_on_every_frame(model, given, tmp_path, seed):
    rng, plan, frame = random.Random(seed), [], 0
    while frame < 500:
        names = rng.sample("AB", rng.randint(0, 2))
        bottlenecks = {name: rng.randbytes(64) for name in names if rng.random() < 0.8}
        seen = p.Facing({name: rng.random() for name in names}, bottlenecks, rng.choice([OURS, OURS, "x@2"]))
        plan.append(Input(frame / 20, frame / 20, p.NewVisitors() if rng.random() < 0.02 else seen))
        frame += rng.choice([0, 1, 2, 2, 2, 2, 2, 21, 23])
    folder = make_session(tmp_path / "take", 25, seed=seed)
    (folder / format.JOURNAL).write_bytes(msgspec.json.Encoder().encode_lines(plan))
    session, timing = Session(folder), TimingSettings(model=model)

    desk, events = Desk(["A", "B"], timing, Outline(), session.header.controls), []
    for frame in range(500):
        for entry in plan:
            events += desk.obey(entry.command, entry.t) if entry.t == frame / 20 else []
        events += desk.step(session.audio(800 * frame, 800 * frame + 800), [])
    live = given()
    assert [(each.type, each.t) for each in rerun(session, timing)] == [
        (each.type, each.t) for each in events
    ]
    assert live[1].any() and all(map(np.array_equal, live, given()))
    assert all(map(np.array_equal, live, faces.by_frame(session, face_model=OURS)))


def test_a_take_that_the_service_recorded_with_a_camera_replays_as_it_ran(model, given, tmp_path):
    rng, people = random.Random(0), [Person("A", ""), Person("B", "")]
    config = Config(
        people=people, recording=RecordingSettings(str(tmp_path)), timing=TimingSettings(model=model)
    )
    with ExitStack() as stack:
        outlets = Outlets(SocketSettings("tcp://127.0.0.1:*"), stack, lambda _: None)
        loop = Loop(config, Outline(), outlets, Feed(stack), ["camera"])
        loop.obey(p.StartTake(), 0)
        for frame, samples in enumerate(two_turns()[0].reshape(-1, 800, 2)):
            if frame % 2 and frame % 100 < 60:
                seen = [
                    p.Face((0, 0, 80, 80), rng.random(), azimuth=at, track=at, bottleneck=rng.randbytes(64))
                    for at in (15, -15)
                ]
                loop.obey(p.VideoFrame(b"\xff\xd8", 0, seen, OURS), frame / 20)
            loop.step(Block(samples, (), time.monotonic(), 0), dict.fromkeys("AB", p.InputHealth("ok")))
        folder = loop.takes.current.spool.folder
        loop.takes.close()
    live, session = given(), Session(folder)
    events = [(e.type, e.t) for e in session.entries if isinstance(e, p.Event) and e.type != "health"]
    assert {"sight", "speech_end"} <= {kind for kind, _ in events}
    assert [(each.type, each.t) for each in rerun(session, config.timing)] == events
    assert live[1].any(axis=(1, 2)).all() and all(map(np.array_equal, live, given()))
