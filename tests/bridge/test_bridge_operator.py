"""The bridge under an operator's controls."""

import threading
from contextlib import closing
from pathlib import Path

import pytest
from bridge_fakes import answer, lengths, rebind, tone, until

from firmware_bridge.speech import renderer
from firmware_bridge.speech.renderer import Renderer, Wording
from firmware_bridge.speech.synthesiser import Synthesiser
from robot_tt import protocol as p


class Engine:
    """In place of synthesis: each text is a 0.05 s tone, made once `gate` lets it through."""

    def __init__(self):
        self.asked = []
        self.gate = threading.Semaphore(1000)

    def hold(self):
        self.gate = threading.Semaphore(0)

    def render(self, text):
        gate = self.gate
        self.asked.append(text)
        assert gate.acquire(timeout=20)
        return tone(0.05)


@pytest.fixture
def engine(monkeypatch):
    fake = Engine()
    monkeypatch.setattr(Synthesiser, "render", lambda _, text: fake.render(text))
    return fake


@pytest.fixture
def films(tones):
    path = Path(tones).with_name("films.txt")
    path.write_text("See {film}.\none.wav | One\n[keys]\nq: {film}!\nw: {film}?\n[slot film]\nUp\nJaws\n")
    return str(path)


def words(service):
    return [started.text for started in service.got(p.RobotStarted)]


def test_a_chosen_line_uses_its_clip_and_the_rotation_goes_on_after_it(service, sota, bridge, engine):
    bridge()
    assert service.health.upcoming == {"answer": 1, "initiative": 3}
    service.emit(p.Line(1, "One", line=1))
    answer(service, 1, claimed=True)
    until(lambda: service.health.upcoming == {"answer": 2, "initiative": 3})
    answer(service, 2, cause="wizard", initiative=True)
    for id, number in ((3, 3), (4, 99)):
        service.emit(p.Line(id, "Other words", line=number))
        answer(service, id, claimed=True)
    answer(service, 5)
    assert lengths(sota) == [0.1, 0.3, 0.05, 0.05, 0.2]
    assert engine.asked == ["Other words"]


def test_with_only_keys_a_bare_trigger_has_no_line(service, sota, bridge, engine, tones):
    Path(tones).write_text("[keys]\nq: two.wav | Two")
    bridge()
    service.trigger(1)
    service.emit(p.Line(2, "Two", line=1))
    answer(service, 2, claimed=True)
    assert (service.got(p.Claim), lengths(sota), service.health.upcoming) == ([p.Claim(2)], [0.2], {})


def test_sound_is_made_ahead_and_only_the_scripts_own_reaches_the_disk(service, bridge, engine, films, cache):
    bridge(script=films)
    until(lambda: engine.asked == ["See Up.", "Up!", "Up?"])
    service.set(mode="wizard", slots={"film": "Ann's video"}, queued=p.Cue("Hello, Ann."))
    ahead = ["Hello, Ann.", "See Ann's video.", "Ann's video!", "Ann's video?", "1"]
    until(lambda: engine.asked[3:] == ahead)
    answer(service, 1)
    service.emit(p.Line(2, "Hello, Ann."))
    answer(service, 2, claimed=True)
    assert words(service) == ["See Ann's video.", "Hello, Ann."]
    assert engine.asked[3:] == ahead
    assert len(list(cache.iterdir())) == 3


def test_a_line_whose_slots_have_just_changed_holds_its_turn(service, sota, bridge, engine, films):
    bridge(script=films)
    until(lambda: len(engine.asked) == 3)
    engine.hold()
    service.set(slots={"film": "Jaws"})
    service.trigger(1)
    until(lambda: service.got(p.Claim))
    assert not sota.sounds
    engine.gate.release(9)
    until(lambda: words(service) == ["See Jaws."])


@pytest.fixture
def rendering(engine):
    worker = Renderer(Synthesiser("en"))
    thread = threading.Thread(target=worker.run)
    thread.start()
    yield worker
    worker.close()
    thread.join()


def test_a_due_line_goes_first_and_work_that_is_out_of_date_is_dropped(engine, rendering):
    engine.hold()
    rendering.expect(map(Wording, "abc"))
    until(lambda: engine.asked)
    rendering.expect(map(Wording, "de"))
    rendering.render(Wording("given up")).cancel()
    rendering.render(Wording("due"))
    engine.gate.release(9)
    until(lambda: engine.asked == ["a", "due", "d", "e"])


def test_a_full_cache_keeps_the_likeliest_lines(engine, rendering, monkeypatch):
    monkeypatch.setattr(renderer, "MAX_SECONDS", 0.12)
    rendering.render(Wording("old")).result()
    rendering.expect(map(Wording, "abcd"))
    until(lambda: "c" in engine.asked)
    for text in ("old", "a", "b", "c"):
        rendering.render(Wording(text)).result()
    assert engine.asked == ["old", "a", "b", "c", "old", "c"]


def test_new_visitors_restart_the_script_and_recentre_but_a_new_service_does_not(service, sota, bridge):
    service.set(missed=True, visit=4)
    bridge()
    answer(service, 1, addressee="A")
    until(lambda: service.health.upcoming["answer"] == 2 and sota.poses[-1].servos["HEAD_Y"] == 30)
    service.set(visit=5)
    until(lambda: service.health.upcoming["answer"] == 1 and sota.poses[-1].servos["HEAD_Y"] == 0)
    answer(service, 2)
    service.close()
    with closing(until(lambda: rebind(service))) as second:
        until(lambda: second.got(p.Status))
        answer(second, 1)
    assert lengths(sota) == [0.1, 0.1, 0.2]


def test_controls_that_were_missed_are_asked_for_and_the_turning_head_is_reported(service, sota, bridge):
    service.set(missed=True, gaze="A")
    bridge(seats={"B": -100.0})
    until(lambda: service.health.angles == {"BODY_Y": 0, "HEAD_Y": 30, "HEAD_P": -5})
    service.set(missed=True, gaze="B")
    service.emit(p.BargeIn("A"))
    until(lambda: service.health.bearing < -97)
    assert any(-90 < (report.health.bearing or 99) < -5 for report in service.got(p.RobotReport))
