"""A wizard's take on real speech, recorded by the service's own loop but as fast as possible."""

import time
from contextlib import ExitStack

import numpy as np
from acoustics import RATE, microphones, track
from voices import end_of, player, reader

from firmware_bridge.speech.outline import Outline
from robot_tt import protocol as p
from robot_tt.audiofile import to_pcm
from robot_tt.capture import Block
from robot_tt.config import Config, Person, RecordingSettings, SocketSettings
from robot_tt.service.feed import Feed
from robot_tt.service.loop import Loop
from robot_tt.service.outlets import Outlets

START_DELAY_S, LINE_S = 0.4, 0.5


def record(folder, turns, wait_s, seed=0):
    """The wizard presses `wait_s` after each turn. The robot is heard in the microphones 0.4 s later."""
    rng = np.random.default_rng(seed)
    clips = [player(0), player(1), player(2), player(3), reader(0)]
    placed, presses, at = ([], []), [], 1.0
    for _ in range(turns):
        clip = clips[rng.integers(len(clips))]
        placed[rng.integers(2)].append((at, clip))
        presses.append(round(20 * (end_of(at, clip) + wait_s)))
        at = presses[-1] / 20 + START_DELAY_S + LINE_S + rng.uniform(0.4, 0.8)
    voice = reader(1)[RATE : round((1 + LINE_S) * RATE)]
    heard = microphones([track(at + 1, own) for own in placed], rng)
    heard += track(at + 1, [(press / 20 + START_DELAY_S, voice * 0.2) for press in presses])[:, None]

    config = Config(
        mode="wizard", people=[Person("A", ""), Person("B", "")], recording=RecordingSettings(str(folder))
    )
    started, ended = round(20 * START_DELAY_S), round(20 * (START_DELAY_S + LINE_S))
    plan = {press: [p.Speak(), p.RobotAudio(to_pcm(voice).tobytes(), RATE)] for press in presses}
    plan |= {press + started: [p.RobotStarted()] for press in presses}
    plan |= {press + ended: [p.RobotEnded()] for press in presses}
    with ExitStack() as stack:
        loop = Loop(
            config,
            Outline(),
            Outlets(SocketSettings("tcp://127.0.0.1:*"), stack, lambda _: None),
            Feed(stack),
            [],
        )
        loop.obey(p.StartTake(p.Take([p.Participant(name, f"{name}{seed}") for name in "AB"])), 0)
        for frame, samples in enumerate(np.float32(heard[: len(heard) // 800 * 800]).reshape(-1, 800, 2)):
            for command in plan.get(frame, ()):
                loop.obey(command, frame / 20)
            loop.step(Block(samples, (), time.monotonic(), 0), dict.fromkeys("AB", p.InputHealth("ok")))
        spool = loop.takes.current.spool
        loop.takes.close()
    return spool.folder
