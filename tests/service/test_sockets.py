"""The service as an integrator meets it."""

import asyncio
import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import zmq
from acoustics import RATE, gain, microphones, through_room, track
from running import COMMAND, free_endpoint, robot_tt
from talking import connected
from voices import player, reader

from robot_tt import AsyncClient, Client, protocol
from robot_tt.errors import NoServiceError, RefusedError


def pcm(samples):
    return (samples * 32_768).round().astype("<i2").tobytes()


@pytest.fixture
def idle(run):
    service = run("--mic", f"A={free_endpoint()}", "--robot", "none")
    service.next("health")
    return service


@pytest.fixture
def one_turn(tmp_path):
    def write(seconds, *more):
        heard = microphones([track(seconds, [(1, player(1)), *more])], np.random.default_rng(0))
        soundfile.write(tmp_path / "turn.wav", heard, RATE)
        return f"A={tmp_path / 'turn.wav'}"

    return write


def test_any_program_can_claim_a_turn_and_be_the_robot(run, tmp_path):
    rng, voice = np.random.default_rng(0), reader(0)
    heard = microphones([track(13, [(0.5, player(1))])], rng)[:, 0]
    heard += through_room(track(13, [(7.7, voice)]), rng, 0) * gain(-3)
    soundfile.write(tmp_path / "a.wav", heard, RATE)
    service = run("--mic", f"A={tmp_path / 'a.wav'}", "--robot", "none", "--lull", "3.5")
    trigger = service.next("trigger")
    assert service.client.claim(trigger.id)
    service.next("health", lambda health: health.t >= 7)
    service.client.send(protocol.RobotAudio(pcm(voice), RATE))
    service.client.send(protocol.RobotStarted(trigger.id))
    service.next("health", lambda health: health.t >= 11)
    service.client.send(protocol.RobotEnded())
    later = [(event.type, event.id) for event in service.wait()[trigger.seq + 1 :] if event.type != "health"]
    assert later == [("robot_start", trigger.id), ("robot_end", trigger.id)]


def test_an_expired_trigger_cannot_be_claimed_and_a_stalled_client_never_sees_it(run, one_turn):
    service = run("--mic", one_turn(9), "--robot", "none")
    with Client(service.publish, service.commands) as stalled:
        trigger = service.next("trigger")
        service.next("health", lambda health: health.t > trigger.expires)
        assert not service.client.claim(trigger.id)
        seen = list(iter(lambda: stalled.receive(0), None))
        assert "prepare" in [event.type for event in seen] and "trigger" not in [event.type for event in seen]
        assert stalled.inbox.expired == 1


def test_the_asyncio_client(run, one_turn):
    service = run("--mic", one_turn(8), "--robot", "none")

    async def converse():
        async with AsyncClient(service.publish, service.commands) as client:
            async for event in client:
                if event.type == "trigger":
                    claims = await asyncio.gather(client.claim(event.id), client.claim(99))
                    await client.send(protocol.Decline(event.id))
                if event.type == "cancel" and event.reason == "declined":
                    return claims

    assert asyncio.run(asyncio.wait_for(converse(), 30)) == [True, False]


def test_audio_is_published_only_on_request_and_is_what_was_sent(run, idle):
    assert idle.client.send(protocol.Status()).info.audio is None
    inlet, outlet = free_endpoint(), free_endpoint()
    samples = microphones([reader(0)[RATE : 2 * RATE]], np.random.default_rng(0))
    with connected(zmq.SUB, outlet) as audio, connected(zmq.PUSH, inlet) as sender:
        audio.subscribe("太郎")
        service = run("--mic", f"太郎={inlet}", "--robot", "none", "--audio-out", outlet)
        service.next("health")
        sender.send(pcm(samples))
        heard, starts = b"", []
        while len(heard) < samples.size * 2:
            _, header, data = audio.recv_multipart()
            heard += b"" if json.loads(header)["missing"] else data
            starts.append(json.loads(header)["t"])
    assert heard == pcm(samples)
    assert np.diff(starts) == pytest.approx(0.05)


def test_telemetry_shows_the_expectation_rising_to_the_trigger(run, one_turn):
    service = run("--mic", one_turn(8), "--robot", "none")
    with connected(zmq.SUB, service.client.send(protocol.Status()).info.telemetry) as telemetry:
        telemetry.subscribe("")
        trigger, frames = service.next("trigger"), []
        while not frames or frames[-1].t < trigger.t:
            frames.append(protocol.decode_telemetry(telemetry.recv_multipart()[1]))
    assert frames[-3].y < frames[-2].y < frames[-1].threshold <= frames[-1].y
    assert max(frame.speech["A"] for frame in frames) > 0.9


def test_bad_commands_are_refused_with_their_cause_and_the_service_goes_on(idle):
    with connected(zmq.REQ, idle.commands) as commands:
        for frames, cause in (
            ([b"claim 1"], "JSON object"),
            ([b"\xff\xfe"], "not a command"),
            ([b"[" * 100_000], "not a command"),
            ([b"claim", b"{}"], "2 frames"),
            ([b'{"type": "dance"}'], "dance"),
            ([b'{"type": "claim", "idd": 1}'], "idd"),
            ([b'{"type": "claim", "id": 7}'], "no turn 7"),
            ([b'{"type": "say", "id": 1}'], "text or audio"),
            ([b'{"type": "speak", "addressee": "Z"}'], "no participant 'Z'"),
            ([b'{"type": "facing", "facing": {"A": 2}}'], "<= 1"),
            ([b'{"type": "missing", "participants": ["Z"]}'], "no participant 'Z'"),
            ([b'{"type": "robot_audio", "pcm": "AA==", "sample_rate": 16000}'], "even"),
            ([protocol.encode(protocol.RobotAudio(bytes(10_000_000), 8_000))], "600 s"),
        ):
            commands.send_multipart(frames)
            reply = commands.recv_json()
            assert not reply["ok"] and cause in reply["error"]
    assert idle.client.send(protocol.Status()).info.participants == ["A"]
    assert {event.type for event in idle.events} == {"health"}


def test_only_the_current_wire_format_reaches_the_command_socket(idle):
    """The first version's framing is loose enough for a browser's request to pass."""
    command = protocol.encode(protocol.Speak())
    with socket.create_connection(("127.0.0.1", int(idle.commands.rpartition(":")[2]))) as old:
        old.sendall(b"\x01\x00" + b"\x01\x01" + bytes([len(command) + 1, 0]) + command)
        idle.next("health")
        idle.next("health")
    assert {event.type for event in idle.events} == {"health"}


def test_send_and_listen(idle):
    listen = subprocess.Popen(
        [*COMMAND, "listen", "--json", *idle.endpoints], stdout=subprocess.PIPE, encoding="utf-8"
    )
    try:
        assert json.loads(listen.stdout.readline())["type"] == "health"
        sent = robot_tt("send", "speak", "こんにちは", "--to", "A", "--json", "--commands", idle.commands)
        assert json.loads(sent.stdout)["id"] == 1
        assert robot_tt("send", "facing", "A=0.5", *idle.endpoints).returncode == 0
        assert robot_tt("send", "stop", *idle.endpoints).returncode == 0
        events = (event for event in map(json.loads, listen.stdout) if event["type"] != "health")
        prepare, line, trigger, label, hush = (next(events) for _ in range(5))
    finally:
        listen.terminate()
        listen.communicate()
    assert (prepare["id"], line["text"], trigger["cause"], hush["type"]) == (
        1,
        "こんにちは",
        "wizard",
        "hush",
    )
    assert (label["id"], label["via"], listen.returncode) == (1, "send", 0)


def test_a_command_that_found_no_service_is_not_delivered_later():
    endpoint = free_endpoint()
    with (
        Client(free_endpoint(), endpoint, timeout_s=0.1) as client,
        zmq.Context.instance().socket(zmq.REP) as late,
    ):
        with pytest.raises(NoServiceError):
            client.send(protocol.Speak())
        late.bind(endpoint)
        assert not late.poll(500)


def test_another_program_on_the_command_port_is_named():
    endpoint = free_endpoint()
    with (
        Client(free_endpoint(), endpoint, timeout_s=20) as client,
        zmq.Context.instance().socket(zmq.REP) as other,
        ThreadPoolExecutor(1) as thread,
    ):
        other.bind(endpoint)
        sent = thread.submit(client.send, protocol.Status())
        other.recv()
        other.send(b"World")
        with pytest.raises(NoServiceError, match="not this version of robot-tt"):
            sent.result()


def test_a_refusal_is_raised(idle):
    with pytest.raises(RefusedError, match="no turn 3"):
        idle.client.send(protocol.Decline(3))
