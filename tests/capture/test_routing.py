from dataclasses import replace
from pathlib import Path

import pytest

from robot_tt.capture.routing import route
from robot_tt.devices import Device, choose, find_again, label
from robot_tt.errors import InputError


def listing(*names: str, host_api: str = "ALSA") -> list[Device]:
    usual = "WASAPI" not in host_api
    return [Device(index, name, host_api, 2, 48_000, False, usual) for index, name in enumerate(names)]


LINUX = listing("Lapel: Audio (hw:1,0)", "Lapel: Audio (hw:2,0)", "Desk", "Desk:2", "Desk Pro", "ピンマイク")
MACOS = listing("Lapel", "Lapel", "Desk", host_api="Core Audio")
NAMES = ("Microphone (Lapel)", "Microphone (2- Lapel)")
WINDOWS = listing(*NAMES, host_api="MME") + listing(*NAMES, host_api="Windows WASAPI")


def routed(devices: list[Device], **mics: str) -> list[tuple[object, dict[str, int]]]:
    return [(each.origin, each.channels) for each in route(mics, lambda: devices)]


@pytest.mark.parametrize(
    ("devices", "text", "index", "channel"),
    [
        (LINUX, "Desk", 2, 0),
        (LINUX, "desk p", 4, 0),
        (LINUX, "Desk:2", 3, 0),
        (LINUX, "Desk Pro:2", 4, 1),
        (LINUX, "hw:2", 1, 0),
        (LINUX, "hw:1:2", 0, 1),
        (LINUX, "ピン", 5, 0),
        (MACOS, "Lapel#2:2", 1, 1),
        (WINDOWS, "2- Lapel", 1, 0),
        (WINDOWS, "2- Lapel@wasapi:2", 3, 1),
    ],
)
def test_a_device_is_chosen_by_name(devices, text, index, channel):
    assert routed(devices, A=text) == [(devices[index], {"A": channel})]


@pytest.mark.parametrize("devices", [LINUX, MACOS, WINDOWS])
def test_each_label_chooses_its_own_device(devices):
    assert [choose(label(device, devices), devices) for device in devices] == devices


def test_default_may_have_capitals():
    devices = [MACOS[0], replace(MACOS[2], default=True)]
    assert choose("Default", devices) == devices[1]


def test_people_on_one_device_share_it_and_take_its_channels_in_order():
    assert routed(LINUX, A="Desk Pro", B="pro") == [(LINUX[4], {"A": 0, "B": 1})]


@pytest.mark.parametrize(
    ("text", "origin", "channel"),
    [
        ("会話.WAV", Path("会話.WAV").resolve(), 0),
        (r"C:\takes\a.flac:2", Path(r"C:\takes\a.flac").resolve(), 1),
        ("~talk.wav", Path("~talk.wav").resolve(), 0),
        ("file:take:3", Path("take").resolve(), 2),
        ("tcp://127.0.0.1:560", "tcp://127.0.0.1:560", 0),
        ("tcp://localhost:5560:2", "tcp://127.0.0.1:5560", 1),
    ],
)
def test_files_and_sockets_need_no_portaudio(text, origin, channel):
    [found] = route({"A": text}, lambda: pytest.fail("the devices were listed"))
    assert (found.origin, found.channels) == (origin, {"A": channel})


@pytest.mark.parametrize(
    ("devices", "mics", "message"),
    [
        (LINUX, {"A": "Dsek Pro"}, r"nearest: 'Desk Pro'.*robot-tt devices"),
        (LINUX, {"A": "lapel"}, r"several.*hw:1,0.*hw:2,0"),
        (MACOS, {"A": "Lapel"}, r"'Lapel#1', 'Lapel#2'"),
        (LINUX, {"A": "pro", "B": "Desk Pro:1"}, "A and B are both on channel 1"),
        (LINUX, {"A": "pro:0"}, "numbered from 1"),
        (LINUX, {"A": " "}, "A has no microphone"),
        ([], {"A": "default"}, "no default microphone"),
    ],
)
def test_a_bad_choice_says_what_to_do(devices, mics, message):
    with pytest.raises(InputError, match=message):
        routed(devices, **mics)


def test_a_renumbered_device_is_found_again():
    later = listing("Camera: Audio (hw:1,0)", "Lapel: Audio (hw:3,0)")
    assert find_again(LINUX[0], later) == later[1]
    assert find_again(LINUX[0], later[:1]) is None
    assert find_again(WINDOWS[2], [WINDOWS[0], WINDOWS[3]]) == WINDOWS[3]


def test_a_twin_never_stands_in():
    first, second = LINUX[:2]
    back = replace(first, name="Lapel: Audio (hw:3,0)")
    assert find_again(first, [second], in_use=[second]) is None
    assert find_again(first, [second, back], in_use=[second]) == back
    assert find_again(first, [back], in_use=[second]) == back
    assert find_again(first, [second, back], spare=[second]) == back
    assert find_again(first, [first], spare=[second]) is None
