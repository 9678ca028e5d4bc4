"""The review page, in Chromium, on synthetic sessions."""

import json
import re
import zipfile

import pytest
from browsing import visit
from made_sessions import make_session
from playwright.sync_api import expect
from running import fetch, until

from robot_tt.console.server import STATIC
from robot_tt.sessions import library
from robot_tt.sessions.session import Session, lock_of

ROWS = "#labels tbody tr"


def test_labels_are_moved_added_and_deleted_with_undo_and_the_record_stays_as_it_was(
    review, context, tmp_path
):
    folder = make_session(tmp_path / "take", 120)
    journal, before = (folder / "journal.jsonl").read_bytes(), Session(folder).all_labels
    first = before[0]
    page = visit(context, review(tmp_path), ROWS)

    def after(*keys, edits):
        for key in keys:
            page.keyboard.press(key)
        while len(Session(folder).edits) < edits:
            page.wait_for_timeout(20)
        return Session(folder).all_labels

    assert first.t < 18
    box = page.locator("#tracks").bounding_box()
    page.mouse.move(box["x"] + box["width"] * first.t / 20, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * (first.t + 0.5) / 20, box["y"] + 50, steps=4)
    page.mouse.up()
    moved = after("t", edits=2)[0]
    assert (moved.t, moved.pressed) == (pytest.approx(first.t + 0.5, abs=0.03), first.pressed)
    assert moved.kind != first.kind

    assert after("Delete", edits=3)[0].status == "deleted"
    page.mouse.click(box["x"] + box["width"] / 20, box["y"] + 50)
    added = after("i", edits=4)[0]
    assert (added.t, added.kind, added.pressed) == (pytest.approx(1, abs=0.03), "initiative", None)
    expect(page.locator(ROWS)).to_have_count(len(before) + 1)

    page.reload()
    expect(page.locator("#undo")).to_be_enabled()
    assert after(*["Control+z"] * 4, edits=8) == before
    assert after("Control+Shift+z", edits=9)[0].t == moved.t
    assert (folder / "journal.jsonl").read_bytes() == journal


def test_the_end_of_two_hours_plays_without_fetching_the_rest(review, context, tmp_path):
    last = Session(make_session(tmp_path / "take", 7_200)).all_labels[-1]
    page = visit(context, review(tmp_path), ROWS)
    page.evaluate(
        """() => {
            const start = AudioBufferSourceNode.prototype.start;
            AudioBufferSourceNode.prototype.start = function (...times) {
                const samples = this.buffer.getChannelData(0);
                window.loudest = samples.reduce((a, b) => Math.max(a, b), window.loudest ?? 0);
                start.apply(this, times);
            };
        }"""
    )
    page.locator(ROWS).last.click()
    cue = f"1:{int(last.t - 2) // 60 - 60}:{int(last.t - 2) % 60:02}."
    expect(page.locator("#position")).to_contain_text(cue)
    paused = page.locator("#position").text_content()
    page.keyboard.press("Space")
    expect(page.locator("#position")).not_to_have_text(paused)
    until(lambda: page.evaluate("loudest > 0.01"))
    fetched = "performance.getEntriesByType('resource').reduce((sum, each) => sum + each.decodedBodySize, 0)"
    assert page.evaluate(fetched) < 12e6


def test_takes_are_filtered_described_exported_and_erased(review, context, tmp_path):
    root = tmp_path / "takes"
    folders = [make_session(root / f"take{seed}", 30, seed=seed, video=True) for seed in range(3)]
    (folders[0] / "session.json").write_text("{")
    page = visit(context, review(root), ROWS)
    expect(page.locator("#sessions li")).to_have_count(3)
    expect(page.locator("#sessions li").last).to_contain_text("damaged")

    page.click("#details")
    page.fill("[name=code-A]", "P003")
    page.fill("[name=condition]", "<i>slow")
    page.keyboard.press("Enter")
    expect(page.locator("#facts")).to_contain_text("P003 · P006 · <i>slow")

    page.fill("#filter", "ＳＬＯＷ")
    expect(page.locator("#sessions li")).to_have_count(1)
    page.click("#export-all")
    page.check("[name=media]")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    names = zipfile.ZipFile(download.value.path()).namelist()
    assert {name.rpartition(".")[2] for name in names} >= {
        "eaf",
        "TextGrid",
        "txt",
        "rttm",
        "csv",
        "wav",
        "mp4",
    }
    assert not any("take1" in name for name in names)

    page.click("#forget")
    page.keyboard.type("p003\n")
    expect(page.locator("dialog li")).to_have_text(["take1", "take2"])
    expect(page.locator("dialog .alert").first).to_contain_text("It may hold p003")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.locator("#nothing")).to_contain_text("session.json")
    assert library.find([root]) == [folders[0]]


def test_a_take_opens_on_its_first_picture_though_that_came_a_moment_late(review, context, tmp_path):
    make_session(tmp_path / "take", 10, video=True)

    def late(route):
        session = route.fetch().json()
        route.fulfill(json=session | {"pictures": [t + 0.4 for t in session["pictures"]]})

    context.route(re.compile(r"/api/sessions/\w+$"), late)
    page = visit(context, review(tmp_path), "#lanes label")
    expect(page.locator("#video")).to_have_attribute("src", re.compile("/pictures/0$"))


def test_a_page_that_is_left_open_finds_the_first_take_and_sees_it_end(review, context, tmp_path):
    page = visit(context, review(tmp_path), "#nothing")
    expect(page.locator("#nothing")).to_contain_text("no sessions")
    journal = make_session(tmp_path / "take", 10) / "journal.jsonl"
    whole = journal.read_bytes()
    journal.write_bytes(b"")
    with lock_of(journal.parent):
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator("#problems")).to_contain_text("still being recorded")
        expect(page.locator("#sessions")).to_contain_text("recording")
        journal.write_bytes(whole)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator(ROWS)).to_have_count(len(Session(journal.parent).all_labels))
    expect(page.locator("#problems")).to_be_empty()


def test_bad_requests_are_refused_with_their_cause(review, tmp_path):
    make_session(tmp_path / "take", 20)
    api = review(tmp_path) + "api/"
    session = "sessions/" + json.loads(fetch(api + "sessions").body)["sessions"][0]["id"]
    for path, body, cause in [
        ("sessions/take", None, "no such session"),
        (session + "/pictures/0", None, "no picture 0"),
        (session + "/edits", '{"type": "add", "t": 99}', "outside the audio"),
        (session + "/edits", '{"type": "move"}', "malformed"),
        (session + "/take", "{}", "the seats"),
        ("export", json.dumps({"ids": [session[9:]], "formats": ["word"]}), "word"),
        ("participant?code=+", None, "code is empty"),
    ]:
        response = fetch(api + path, body)
        assert response.status == 400 and cause in json.loads(response.body)["error"]
    assert fetch(api + session + "/audio?start=0&count=99999999").status == 422
    assert fetch(api + "erase", "", content_length="2000000").status == 413


def test_every_string_that_is_named_exists_in_both_languages(review, context, tmp_path):
    page = visit(context, review(tmp_path), "#nothing")
    strings = page.evaluate("import('/static/shared/strings.js').then((module) => module.STRINGS)")
    strings |= page.evaluate("import('/static/setup/strings.js').then((module) => module.SETUP)")
    source = "".join(path.read_text() for path in STATIC.rglob("*") if path.suffix in (".js", ".html"))
    named = set(re.findall(r'(?:\bt\(|data-t(?:-\w+)?=|\], (?="help))"([\w.]+)"', source))
    assert len(named) > 120 and named <= strings.keys()
    for english, japanese in strings.values():
        assert not japanese.isascii() and set(re.findall(r"{\w+}", english)) == set(
            re.findall(r"{\w+}", japanese)
        )
