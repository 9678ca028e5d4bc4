"""The units, names and configurations in deploy/, and the watchdog that the units rely on."""

import re
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from rig import restart_portaudio
from running import COMMAND, free_endpoint

from firmware_bridge.main import check
from robot_tt import Client, config, protocol, sockets
from robot_tt.camera.settings import check as check_camera
from robot_tt.capture import Capture
from robot_tt.service.service import Service

DEPLOY = Path(__file__).parents[2] / "deploy"


def loaded(name):
    settings = config.load(DEPLOY / name)
    check(settings.for_bridge(settings.sockets.publish, settings.sockets.commands))
    check_camera(settings.camera)
    return settings


@pytest.fixture
def systemd(tmp_path, monkeypatch):
    """The socket that systemd gives a unit of Type=notify."""
    name = f"robot-tt-test-{free_endpoint()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notified:
        notified.bind(f"\0{name}")
        notified.settimeout(25)
        yield notified


def test_systemd_finds_nothing_wrong_with_the_units(tmp_path):
    assert shutil.which("systemd-analyze"), "apt-get install systemd"

    def complaints(*units):
        done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
        return done.returncode, [line for line in done.stderr.splitlines() if re.search("robot|camera", line)]

    units = []
    for path in DEPLOY.rglob("*.service"):
        units.append(tmp_path / path.name)
        # It wants each program to be there.
        units[-1].write_text(re.sub(r"(?m)^ExecStart=\S+", "ExecStart=/bin/true", path.read_text()))
    assert len(units) == 4 and complaints(*units) == (0, [])
    units[0].write_text(units[0].read_text().replace("RestartSec", "RestartSeconds"))
    assert complaints(units[0])[1]


def test_the_configurations_load_and_agree_with_each_other_and_with_the_device_names():
    laptop, rig, service, bridge = (
        loaded(f"{name}.toml") for name in ("laptop", "sota-rig", "remote-service", "remote-bridge")
    )
    assert laptop.sockets == rig.sockets == config.SocketSettings()
    assert service.robot.url == "none" != bridge.robot.url
    assert bridge.bearings == service.seats == {"A": 25, "B": -25}
    for name in ("publish", "commands"):
        ends = [getattr(each.sockets, name) for each in (service, bridge)]
        assert not any(map(sockets.is_local, ends)) and len(set(map(sockets.plain, ends))) == 1

    rules, alsa = ((DEPLOY / name).read_text() for name in ("70-robot-tt.rules", "asound.conf"))
    assert re.findall(r'ATTR\{id\}="(\w+)"', rules) == re.findall(r"CARD=(\w+)", alsa)
    assert f'SYMLINK+="{bridge.robot.url.removeprefix("serial:///dev/")}"' in rules
    assert [person.mic for person in service.people] == [person.mic for person in rig.people]


def test_portaudio_opens_the_microphones_by_their_alsa_names(rig):
    alsa = (DEPLOY / "asound.conf").read_text()
    for card, virtual in ("LapelA", "mic1_rec"), ("LapelB", "mic2_rec"):
        alsa = alsa.replace(f"hw:CARD={card},DEV=0", virtual)
    (rig.folder / "both").write_text((rig.folder / "asound.conf").read_text() + alsa)
    (rig.folder / "both").replace(rig.folder / "asound.conf")
    restart_portaudio()
    with Capture({person.name: person.mic for person in loaded("sota-rig.toml").people}) as capture:
        capture.start()
        assert any((block := capture.read(1)) and not block.missing for _ in range(100))


def test_the_watchdog_is_fed_without_audio_and_starves_when_the_audio_loop_hangs(systemd):
    settings = config.Config(people=[config.Person("A", free_endpoint())])
    settings.sockets.publish, settings.sockets.commands = free_endpoint(), free_endpoint()
    settings.robot.url, settings.console.address = "none", "off"
    stop, free, hung = threading.Event(), threading.Event(), threading.Event()

    def each_frame(*_):
        if not free.is_set():
            hung.set()
            free.wait()

    free.set()
    with Service(settings) as service, ThreadPoolExecutor(1) as thread:
        thread.submit(service.run, stop, each_frame)
        try:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1\nWATCHDOG=1", b"WATCHDOG=1"]
            free.clear()
            assert hung.wait(20)
            systemd.setblocking(False)
            with suppress(BlockingIOError):
                while systemd.recv(99):
                    pass
            with Client(settings.sockets.publish, settings.sockets.commands, 10) as client:
                assert client.send(protocol.Status()).ok  # the process itself is alive
            systemd.settimeout(0.8)
            with pytest.raises(TimeoutError):
                systemd.recv(99)
        finally:
            free.set()
            stop.set()


def test_a_child_of_the_service_sends_systemd_nothing(systemd):
    child = "from robot_tt import lifeline, watchdog; lifeline.follow_parent(); watchdog.Watchdog().beat()"
    subprocess.run([sys.executable, "-c", child], input=b"\n", check=True)
    systemd.setblocking(False)
    with pytest.raises(BlockingIOError):
        systemd.recv(99)


def test_the_bridge_unit_is_ready_with_no_service_and_stops_cleanly(systemd, tmp_path):
    (tmp_path / "bridge.toml").write_text(
        f'[robot]\nurl = "serial://{tmp_path}/absent"\nscript = "none"\n'
        f'[sockets]\npublish = "{free_endpoint()}"\ncommands = "{free_endpoint()}"'
    )
    line = re.search(r"(?m)^ExecStart=\S+(.*)", (DEPLOY / "robot-tt-bridge.service").read_text())[1]
    with subprocess.Popen([*COMMAND, *shlex.split(line.replace("/etc/robot-tt", str(tmp_path)))]) as bridge:
        try:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1\nWATCHDOG=1", b"WATCHDOG=1"]
        finally:
            bridge.terminate()
    assert bridge.returncode == 0
