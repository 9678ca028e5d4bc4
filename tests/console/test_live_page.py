"""The live page, in Chromium, on the real service."""

import json
import os
import re
import resource
import signal
import time
import zipfile
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
import soundfile
import zmq
from acoustics import RATE
from browsing import SlowLink, pressed_at, visit
from playwright.sync_api import expect
from praatio import textgrid
from running import until
from voices import two_turns

from firmware_bridge.simulator import Simulator
from robot_tt import protocol as p
from robot_tt import sockets
from robot_tt.sessions import library
from robot_tt.sessions.format import Input
from robot_tt.sessions.session import Session

SCRIPT = Path(__file__).parents[2] / "examples" / "script-en.txt"
FREE_TEXT = "Would anyone like some popcorn, or something to drink, before the film begins?"
MARKUP = '<img src=x onerror="throw 1">'


def stored(tmp_path):
    return Session(library.only(tmp_path / "takes"))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.fixture
def talk(tmp_path):
    """Options for two people, of whom B ends a turn every 3.5 s."""
    sound, (_, end) = two_turns()
    turn = sound[round((end - 1.5) * RATE) : round((end + 0.5) * RATE)]
    quiet = np.tile(sound[: RATE // 2], (3, 1))
    soundfile.write(tmp_path / "talk.wav", np.concatenate([quiet, turn] * 30), RATE)
    return [word for name in "AB" for word in ("--mic", f"{name}={tmp_path / 'talk.wav'}")]


@pytest.fixture
def messages(context):
    """What the console has sent to any page, where there is no camera and nobody listens."""
    sent = []

    def follow(socket):
        socket.on("framereceived", lambda data: sent.append(json.loads(data)))

    context.on("page", lambda page: page.on("websocket", follow))
    return sent


def test_a_whole_wizard_session_from_the_keyboard_alone_to_its_export(run, context, talk, tmp_path):
    film = cv2.VideoWriter(str(tmp_path / "camera.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (160, 120))
    for shade in range(10):
        # A picture with no edges would soon be taken for a covered lens.
        film.write(cv2.circle(np.full((120, 160, 3), 10 * shade, np.uint8), (80, 60), 30, (255,) * 3, 6))
    film.release()
    with Simulator() as robot:
        words = ["--script", SCRIPT, "--camera", tmp_path / "camera.avi", "--sessions", tmp_path / "takes"]
        service = run(*talk, *words, "--robot", robot.url, "--console", "0")
        page = visit(context, service.console)
        expect(page.locator("#sign")).to_have_text("Not recording")
        press(page, *["Tab"] * 6, "Enter")
        expect(page.locator("[data-mode=wizard]")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#no-camera")).to_be_hidden()

        press(page, "F2", "Enter")
        expect(page.locator("dialog [role=alert]")).to_contain_text("A, B: no consent to audio")
        page.keyboard.type("P01")
        for text in " ", " ", "P02", " ", " ", "G1", "W1", "film\n":
            press(page, "Tab")
            page.keyboard.type(text)
        expect(page.locator("#sign")).to_contain_text("audio and video")
        expect(page.locator("dialog")).to_have_count(0)  # it has the keys until the disk has answered
        press(page, ";", "ArrowRight")
        expect(page.locator("#listen")).to_contain_text("ms late")

        start = service.next("health", lambda health: health.recording).recording.start
        service.next("speech_start", lambda speech: speech.participant == "B" and speech.onset > start)
        service.next("speech_end")
        # On a slow computer the model has answered some turns before the switch to wizard mode.
        before = len(robot.sounds)
        press(page, "q")
        first = service.next("label")
        service.next("robot_end", lambda end: end.id == first.id)
        press(page, "1", "Shift+Digit1", "/")
        page.keyboard.insert_text(FREE_TEXT)
        press(page, "Enter")
        expect(page.locator("#next-words")).to_have_text(FREE_TEXT)
        press(page, "Shift+Space")
        service.next("robot_start")
        press(page, "Escape")
        service.next("robot_end")
        press(page, "Space", "Backspace", ",")
        page.keyboard.type(f"{MARKUP}\n")
        expect(page.locator("#log")).to_contain_text(MARKUP)
        service.next("health", lambda health: health.robot.bearing == pytest.approx(30, abs=2))
        press(page, "F2", "Enter")
        expect(page.locator("#sign")).to_have_text("Not recording")
        assert [sound.stopped for sound in robot.sounds[before:]][:2] == [False, True]

    session = stored(tmp_path)
    people = [p.Participant("A", "P01", True, True), p.Participant("B", "P02", True, True)]
    assert session.header.take == p.Take(people, "G1", "W1", "film")
    assert [(label.kind, label.addressee, label.text) for label in session.labels] == [
        ("answer", "B", "How about Spirited Away?"),
        ("initiative", "A", FREE_TEXT),
    ]
    assert all(
        label.pressed <= label.received < label.onset and label.listening_s for label in session.labels
    )
    assert [label.status for label in session.all_labels] == ["kept", "kept", "retracted"]
    assert [note.text for note in session.timeline.notes] == [MARKUP]
    assert session.timeline.head[-1].angles["HEAD_Y"] == pytest.approx(30, abs=2)
    assert len(session.pictures) > 2

    with context.expect_page() as opened:
        page.get_by_role("link", name="Review").press("Enter")
    page = opened.value
    expect(page.locator("#labels tbody tr")).to_have_count(3)
    press(page, "ArrowDown", "Shift+K")
    expect(page.locator("#undo")).to_be_enabled()
    expect(page.locator("#video")).to_have_js_property("naturalWidth", 160)
    page.locator("#export").press("Enter")
    with page.expect_download() as download:
        press(page, "Enter")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "out")
    (grid,) = (tmp_path / "out").rglob("*.TextGrid")
    points = textgrid.openTextgrid(str(grid), False).getTier("labels").entries
    assert [point.time for point in points] == pytest.approx(
        [session.labels[0].t + 0.1, session.labels[1].t], abs=1e-3
    )


def test_the_models_opinion_reaches_the_page_in_every_mode_but_the_wizards(
    run, context, talk, messages, tmp_path
):
    service = run(
        *talk, "--robot", "none", "--mode", "wizard", "--console", "0", "--record", tmp_path / "takes"
    )
    page = visit(context, service.console)
    opened = service.client.send(p.Status()).t
    until(lambda: any(trigger.t > opened + 1 for trigger in stored(tmp_path).timeline.triggers))
    press(page, "Space")
    expect(page.locator("#log")).to_contain_text("Answer")
    assert any(message["type"] == "frame" and max(message["speech"].values()) > 0.9 for message in messages)
    assert not any(
        message.get("obligation") or "y" in message or message["type"] == "suggestion" for message in messages
    )

    page.click("[data-mode=shadow]")
    expect(page.locator("#agreement")).to_be_visible()
    suggestion = service.next("suggestion")
    service.client.send(p.Speak(pressed=suggestion.t - 0.1))
    expect(page.locator("#agreement")).to_contain_text(re.compile(r"\d%.*1 both"))
    assert any(message.get("eta") for message in messages if message["type"] == "frame")
    press(page, "Backspace")
    expect(page.locator("#agreement")).to_contain_text(re.compile("0 both · [1-9]"))

    page.click("[data-mode=auto]")
    expect(page.locator("#hold")).to_be_enabled()
    press(page, ".")
    held = service.next("controls", lambda controls: controls.held)
    service.next("suggestion")
    assert not any(event.type == "trigger" and event.seq > held.seq for event in service.events)
    expect(page.locator("#countdown")).to_have_text("held")


def test_a_press_lands_in_its_true_place_over_a_slow_link(wizard, context, messages, tmp_path):
    service = wizard()
    with zmq.Context.instance().socket(zmq.SUB) as frames:
        sockets.connect(frames, service.client.send(p.Status()).info.telemetry).subscribe(b"")
        # A file plays on the clock, so the promptest frame shows when its audio began.
        began = min(-p.decode_telemetry(frames.recv_multipart()[1]).t + time.monotonic() for _ in range(15))
    for down_s, up_s, skew_s in (0.2, 0.2, 3), (0.2, 0, 0), (0, 0.2, 0):
        with closing(SlowLink(service.console, down_s, up_s)) as link:
            page, before = visit(context, link.url, skew_s=skew_s), len(messages)
            while sum(message["type"] == "pong" for message in messages[before:]) < 2:
                page.wait_for_timeout(20)
            press(page, "Space", "Shift+Space")
            service.next("label", lambda label: label.kind == "initiative")
            expect(page.locator("#log li").first).to_contain_text("Initiative")
            first, _, second = pressed_at(page)  # Shift is a key too
            assert page.errors == []
            page.close()
        labels = stored(tmp_path).labels[-2:]
        assert [label.pressed for label in labels] == pytest.approx([first - began, second - began], abs=0.02)
        assert all(label.received - label.pressed > up_s - 0.02 for label in labels)


def test_key_repeat_composition_and_typing_fire_nothing(wizard, context, tmp_path):
    service = wizard("--script", SCRIPT)
    page = visit(context, service.console)
    cdp = context.new_cdp_session(page)

    def composing_key(key, code):
        cdp.send(
            "Input.dispatchKeyEvent",
            {"type": "keyDown", "key": key, "code": code, "windowsVirtualKeyCode": 229},
        )

    page.click("#away")
    press(page, "Enter", "/", "Escape")
    page.focus("#answer")
    for key in "Space", "Enter", "q":
        for _ in range(5):
            page.keyboard.down(key)
        page.keyboard.up(key)
    composing_key("Process", "KeyA")
    composing_key(" ", "Space")
    press(page, "Control+q", "Alt+w", "/")
    page.keyboard.type("a q ")
    cdp.send("Input.imeSetComposition", {"text": "えいが", "selectionStart": 3, "selectionEnd": 3})
    cdp.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "code": "Enter"})
    cdp.send("Input.insertText", {"text": "映画"})
    composing_key("Enter", "Enter")
    expect(page.locator("#text")).to_be_focused()
    press(page, "Control+Enter")
    service.next("label", lambda label: label.text == "a q 映画")
    expect(page.locator("#text")).to_have_value("")
    assert [label.text for label in stored(tmp_path).labels] == [
        None,
        None,
        "How about Back to the Future?",
        "a q 映画",
    ]
    inputs = [entry.command for entry in stored(tmp_path).entries if isinstance(entry, Input)]
    assert inputs.count(p.Away(None)) == 1  # Enter did not press the button that the mouse had


def test_a_closed_or_stalled_page_is_an_absence_and_the_operator_is_told(wizard, browser, context, tmp_path):
    service = wizard()
    page = visit(context, service.console)
    expect(page.locator("#sign")).to_contain_text(re.compile("0:(?!00)"))
    page.close()
    assert (
        "closed"
        in service.next("health", lambda health: health.parts["console"].state == "lost")
        .parts["console"]
        .detail
    )
    page = visit(context, service.console)
    expect(page.locator("#alerts")).to_contain_text("The page was closed")
    service.next("controls", lambda controls: not controls.away)

    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = [each["id"] for each in processes if each["type"] == "renderer"]
    for pid in renderers:
        os.kill(pid, signal.SIGSTOP)
    try:
        service.next("controls", lambda controls: controls.away)
        service.next("health")
    finally:
        for pid in renderers:
            os.kill(pid, signal.SIGCONT)
    expect(page.locator("#alerts")).to_contain_text("The page had stalled")
    press(page, "Space")
    expect(page.locator("#log")).to_contain_text("Answer")
    session = stored(tmp_path)
    assert (len(session.timeline.away), len(session.labels), session.timeline.lost) == (
        2,
        1,
        {"A": [], "B": []},
    )

    service.process.kill()
    expect(page.locator("#alerts")).to_contain_text("Not connected")
    expect(page.locator("#sign")).to_be_empty()


def test_a_tab_that_is_out_of_sight_still_says_whether_a_take_is_being_recorded(wizard, context):
    service = wizard()
    page = visit(context, service.console)
    expect(page).to_have_title("● REC · robot-tt")
    # As a browser treats such a tab.
    page.evaluate(
        "Object.defineProperty(document, 'hidden', { value: true }); requestAnimationFrame = () => 1"
    )
    service.client.send(p.StopTake())
    expect(page).to_have_title("robot-tt")
    service.client.send(p.StartTake())
    expect(page).to_have_title("● REC · robot-tt")
    service.process.kill()
    expect(page).to_have_title("robot-tt")


def test_a_row_of_health_that_has_not_changed_stays_in_place(wizard, context):
    service = wizard()
    page = visit(context, service.console)
    service.client.send(p.StopTake())  # a take has a row that does change
    expect(page.locator("#health li")).to_have_count(3)
    row = page.query_selector("#health li")
    service.client.send(p.Speak())
    expect(page.locator("#log")).to_contain_text("Answer")
    assert row.evaluate("(row) => row.isConnected")


def test_in_japanese_with_eight_people_it_fits_a_laptop_and_tells_of_a_full_disk(run, context, tmp_path):
    soundfile.write(tmp_path / "eight.wav", np.random.default_rng(0).normal(0, 5e-4, (90 * RATE, 8)), RATE)
    names = ["花子", "<b>太郎", *"CDEFGH"]
    mics = [word for name in names for word in ("--mic", f"{name}={tmp_path / 'eight.wav'}")]
    service = run(
        *mics, "--robot", "none", "--language", "ja", "--console", "0", "--record", tmp_path / "takes"
    )
    page = visit(context, service.console)
    expect(page.locator(".seat b")).to_have_text(names)
    expect(page.locator("#sign")).to_contain_text("収録中")
    page.click("[data-mode=shadow]")  # its agreement makes the header its widest
    expect(page.locator("#agreement")).to_be_visible()
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
        1366,
        680,
    ]
    for part in "#listen", "#note", "#model-lane", "#log":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)

    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
    expect(page.locator("#alerts")).to_contain_text("ディスクに書き込めません")
    page.click("#language")
    page.click("#answer")
    expect(page.locator("#alerts")).to_contain_text("not on the disk")
    expect(page.locator("#sign")).to_contain_text("NOT ON DISK")
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert len(until(lambda: stored(tmp_path).labels)) == 1
