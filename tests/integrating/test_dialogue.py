"""One live conversation with examples/answer.py, a simulated Sota and the metrics, seen from each side."""

import asyncio
import json
import re
import runpy
import select
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
import zmq
from jsonschema import Draft202012Validator
from running import COMMAND, Running, fetch, free_endpoint, until
from talking import EXAMPLES, connected, program, talk
from voices import player

from firmware_bridge.simulator import Simulator
from robot_tt import AsyncClient, protocol
from robot_tt.schema import schema

converse = runpy.run_path(str(EXAMPLES / "answer.py"))["converse"]


async def hold_conversation(service, microphone, seen):
    delay_s = None

    async def compose(turn):
        if delay_s is None:
            raise ConnectionError("the dialogue system is down")
        seen.begun[turn.id] = turn, delay_s
        await asyncio.sleep(delay_s)
        seen.finished.append(turn.id)
        return f"Number {turn.id}."

    async with AsyncClient(service.publish, service.commands, 10) as client:
        await client.receive()
        dialogue = asyncio.create_task(converse(client, compose))
        seen.failed = (await client.send(protocol.Speak())).id
        await asyncio.to_thread(service.next, "cancel")
        # The last speaker goes on after their trigger, while the slowest answer is being made.
        for delay_s, clips in (0.2, [player(0)]), (1.5, [player(0)]), (4, [player(0), player(1)]):  # noqa: B007
            talk(microphone, *clips, pause_s=2.5)  # over the longest wait
            await asyncio.to_thread(service.next, "robot_end")
        assert not dialogue.done()
        dialogue.cancel()


@pytest.fixture(scope="module")
def seen():
    inlet, outlet = free_endpoint(), free_endpoint()
    seen = SimpleNamespace(begun={}, finished=[])
    with ExitStack() as stack:
        sota = stack.enter_context(Simulator())
        words = ["--mic", f"A={inlet}", "--robot", sota.url, "--script", "none", "--audio-out", outlet]
        service = stack.enter_context(closing(Running(*words, "--console", "off", "--lull", "0")))
        metrics = stack.enter_context(program(*COMMAND, "metrics", "--port", 0, *service.endpoints))
        seen.url = metrics.stdout.readline().split()[3].rstrip(".")
        service.next("health", lambda health: health.robot.state == "ready")
        until(lambda: b"robot_tt_up 1" in fetch(seen.url).body)
        telemetry = service.client.send(protocol.Status()).info.telemetry
        taps = {"event": service.publish, "telemetry": telemetry, "audio": outlet}
        taps = {kind: stack.enter_context(connected(zmq.SUB, endpoint)) for kind, endpoint in taps.items()}
        for tap in taps.values():
            tap.subscribe("")

        asyncio.run(hold_conversation(service, stack.enter_context(connected(zmq.PUSH, inlet)), seen))

        seen.wire = {kind: [] for kind in (*taps, "reply")}
        for kind, tap in taps.items():
            while tap.poll(0):
                seen.wire[kind].append(json.loads(tap.recv_multipart()[1]))
        with connected(zmq.REQ, service.commands) as commands:
            for command in {"type": "status"}, {"type": "claim", "id": 99}:
                commands.send_json(command)
                seen.wire["reply"].append(commands.recv_json())
        seen.metrics = fetch(seen.url).body.decode().splitlines()
        seen.sounds = list(sota.sounds)
    seen.all = lambda type: {event.id: event for event in service.events if event.type == type}
    return seen


def test_each_answer_is_spoken_once_and_never_before_its_trigger(seen):
    starts, triggers, lines = map(seen.all, ("robot_start", "trigger", "line"))
    assert [seen.begun[id][1] for id in starts] == [0.2, 1.5, 4]
    assert len(seen.sounds) == 3
    for id, start in starts.items():
        assert (start.text, triggers[id].cause) == (f"Number {id}.", "model")
        assert start.t >= max(triggers[id].t, lines[id].t)
    assert start.t > triggers[id].t + 1, "only the claim can have kept the slowest turn for so long"


def test_the_answer_to_someone_who_resumes_is_dropped(seen):
    resumed = [id for id, cancel in seen.all("cancel").items() if cancel.reason == "resumed"]
    (stale,) = [id for id in resumed if id in seen.all("trigger")]
    turn, delay_s = seen.begun[stale]
    assert turn.t + delay_s < max(start.t for start in seen.all("robot_start").values())
    assert stale not in [*seen.finished, *seen.all("line"), *seen.all("robot_start")]


def test_a_dialogue_system_that_fails_gives_the_turn_up(seen):
    assert seen.all("cancel")[seen.failed].reason == "declined"


def test_what_was_on_the_wire_fits_the_schema(seen):
    assert {"health", "trigger", "cancel", "line", "label"} < {event["type"] for event in seen.wire["event"]}
    for kind, messages in seen.wire.items():
        validator = Draft202012Validator(schema(kind))
        assert messages
        for message in messages:
            validator.validate(message)


def test_the_metrics_count_the_conversation(seen):
    assert seen.url.startswith("http://127.0.0.1:")
    by_model = sum(trigger.cause == "model" for trigger in seen.all("trigger").values())
    assert {
        f'robot_tt_triggers_total{{cause="model"}} {by_model}.0',
        f'robot_tt_wait_seconds_count{{cause="model"}} {by_model}.0',
        'robot_tt_triggers_total{cause="wizard"} 1.0',
        'robot_tt_cancels_total{reason="declined"} 1.0',
        'robot_tt_robot_state{state="ready"} 1.0',
        "robot_tt_robot_delay_seconds_count 3.0",
        "robot_tt_missed_events_total 0.0",
    } <= set(seen.metrics)


def test_the_examples_run_as_programs(run):
    service = run("--mic", f"A={free_endpoint()}", "--robot", "none", "--script", "none", "--console", "off")
    subscriber = (EXAMPLES / "subscriber.py").read_text().replace(protocol.DEFAULT_PUBLISH, service.publish)
    with (
        program(sys.executable, "-c", subscriber) as printing,
        program(sys.executable, EXAMPLES / "answer.py", "--delay", 0, *service.endpoints),
    ):
        # Neither says when it has connected, so trigger on each `health` until both have acted.
        def both_have_acted():
            service.next("health")
            service.client.send(protocol.Speak("A"))
            lines = {event.text for event in service.events if event.type == "line"}
            return select.select([printing.stdout], [], [], 0)[0] and lines

        assert until(both_have_acted) == {"Thank you, A."}
        assert re.fullmatch(r"\d+\.\d\d s: speak to A\n", printing.stdout.readline())
