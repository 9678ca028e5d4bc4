"""The recorder's way to the disk, when the disk misbehaves; and very long takes."""

import os
import shutil
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest
from running import until

from firmware_bridge.speech.outline import Outline
from robot_tt import protocol as p
from robot_tt.capture import Block
from robot_tt.config import Config, RecordingSettings, SocketSettings
from robot_tt.service import takes
from robot_tt.service.feed import Feed
from robot_tt.service.loop import Loop
from robot_tt.service.outlets import Outlets
from robot_tt.sessions import format, library, overview, spool
from robot_tt.sessions.session import Session


def started(parent):
    made = spool.Spool(parent, "take", b"{}", {format.JOURNAL: b""})
    assert made.synced().result(5) == ""
    return made


def test_takes_in_the_same_second_get_folders_of_their_own(tmp_path):
    spools = [started(tmp_path) for _ in range(3)]
    assert [each.close().result(5) for each in spools] == [""] * 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["take", "take_2", "take_3"]


def test_a_deleted_folder_is_noticed(tmp_path):
    writer = started(tmp_path)
    shutil.rmtree(writer.folder)
    assert "deleted" in until(lambda: writer.trouble)
    assert "deleted" in writer.synced().result(0)


def test_a_disk_that_hangs_is_reported_blocks_nobody_and_costs_bounded_memory(tmp_path, monkeypatch):
    writer, hung, freed = started(tmp_path), threading.Event(), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (hung.set(), freed.wait(20)))
    monkeypatch.setattr(spool, "_HUNG_S", 0.1)
    monkeypatch.setattr(spool, "MAX_BACKLOG_BYTES", 950)
    stored = writer.synced()
    hung.wait(5)
    assert "not responding" in until(lambda: writer.trouble)
    for _ in range(50):
        writer.append({format.JOURNAL: b"x" * 100})
    assert (stored.done(), writer.backlog_bytes) == (False, 1_000)
    assert "memory" in writer.failure

    freed.set()
    writer.close()
    writer.join(5)
    assert (writer.folder / format.JOURNAL).read_bytes() == b"x" * 1_000


def test_a_take_past_the_longest_goes_on_in_a_new_folder_with_no_sample_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(takes, "LONGEST_S", 1)
    sound = np.random.default_rng(0).integers(-9_000, 9_000, (50, 800, 1), np.int16)
    with ExitStack() as stack:
        outlets = Outlets(SocketSettings("tcp://127.0.0.1:*"), stack, lambda _: None)
        loop = Loop(Config(recording=RecordingSettings(str(tmp_path))), Outline(), outlets, Feed(stack), [])
        loop.obey(p.StartTake(p.Take(group="G7")), 0)
        for n, frame in enumerate(sound):
            missing = ("A",) * (22 <= n < 26)
            loop.step(
                Block(frame / np.float32(32_768), missing, time.monotonic(), 0), {"A": p.InputHealth("ok")}
            )
            loop.takes.current.spool.synced().result(5)
        loop.takes.close()

    sessions = [Session(folder) for folder in library.find([tmp_path])]
    assert [(each.duration, each.header.take.group) for each in sessions] == [
        (1, "G7"),
        (1, "G7"),
        (0.5, "G7"),
    ]
    assert np.array_equal(
        np.concatenate([each.audio(0, each.samples)[:, 0] for each in sessions]), sound.ravel()
    )
    (gap,) = sessions[1].timeline.lost["A"]
    assert (gap.start, gap.end) == pytest.approx((0.1, 0.3))

    drawn = overview.read(sessions[0])
    (sessions[0].path / format.OVERVIEW).write_bytes(drawn[:20])
    assert overview.read(sessions[0])[::3] == drawn[::3] and min(drawn[::3]) > 200
