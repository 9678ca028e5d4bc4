"""Finding, reading and following faces, with the shipped model on drawn people."""

import math

import cv2
import dlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from puppetry import centre, scene

from robot_tt import protocol
from robot_tt.vision import detectors
from robot_tt.vision.crops import Spot, view
from robot_tt.vision.eyes import Eyes
from robot_tt.vision.model import load


@pytest.fixture
def eyes():
    return Eyes(load())


@pytest.mark.parametrize("pan", [-85, -55, -12, 0, 12, 55, 85])
@pytest.mark.parametrize("size", [36, 90, 260])
def test_a_face_is_found_and_read_at_any_turn_and_distance(eyes, pan, size):
    (face,) = eyes.see(scene({"x": 330, "pan": pan, "size": size}), 0)
    assert math.dist(centre(face), (330, 220)) < 0.3 * size
    assert face.pan == pytest.approx(pan, abs=15)
    assert (face.facing > 0.5) == (abs(pan) < 30)


def test_angles_are_positive_to_the_left_and_up():
    left, right = Eyes(load(), 90).see(
        scene({"x": 160, "y": 100, "tilt": 25}, {"x": 480, "y": 340, "tilt": -25}), 0
    )
    assert (left.azimuth, right.azimuth) == pytest.approx((26.6, -26.6), abs=2)
    assert (left.elevation, right.elevation) == pytest.approx((21, -16), abs=3)
    assert left.tilt > 10 > -10 > right.tilt


def test_an_open_mouth_shows(eyes):
    shut, wide = (eyes.study(scene({"x": 320, "mouth": mouth}))[0].mouth for mouth in (0, 1))
    assert wide > shut + 0.3


def test_the_bottleneck_follows_the_pose_more_than_the_person(eyes):
    def values(seed, pan):
        return (
            np.frombuffer(eyes.study(scene({"x": 320, "pan": pan, "seed": seed}))[0].bottleneck, np.int8)
            / 127
        )

    assert np.abs(values(0, 0) - values(0, 60)).mean() > 3 * np.abs(values(0, 0) - values(3, 0)).mean() > 0


def test_between_searches_the_network_follows_each_face(monkeypatch):
    searches = []
    search = detectors.Blaze.__call__
    monkeypatch.setattr(
        detectors.Blaze, "__call__", lambda *given, **named: searches.append(1) or search(*given, **named)
    )
    eyes = Eyes(load())
    for step in range(30):
        x = 200 + 40 * math.sin(step / 4)
        walker, turner = eyes.see(scene({"x": x}, {"x": 470, "pan": 3 * step}), step / 10)
        assert centre(walker)[0] == pytest.approx(x, abs=12)
        if not step:
            tracks = walker.track, turner.track
        assert (walker.track, turner.track) == tracks
    assert turner.facing < 0.1 < 0.9 < walker.facing
    assert len(searches) < 15


def test_people_come_and_go(eyes):
    alone, both = scene({"x": 180}), scene({"x": 180}, {"x": 460})
    counts = [
        len(eyes.see(image, step / 10)) for step, image in enumerate([alone] * 3 + [both] * 8 + [alone] * 2)
    ]
    assert (counts[:3], counts[9:]) == ([1, 1, 1], [2, 2, 1, 1])


@pytest.mark.parametrize("pixels_a_picture", [30, 90, 170, 250])
def test_a_track_never_jumps_to_another_person_as_the_camera_turns(eyes, pixels_a_picture):
    places, owners = [70, 320, 570, 820], {}
    for step, turned in enumerate(range(-250, 500, pixels_a_picture)):
        for face in eyes.see(scene(*({"x": x} for x in places), turned=turned), step / 10):
            owner = min(places, key=lambda x: abs(centre(face)[0] + turned - x))
            assert owners.setdefault(face.track, owner) == owner
    assert set(owners.values()) == set(places)


def test_no_more_faces_are_given_than_a_message_holds(eyes):
    crowd = [
        {"x": 50 + 90 * column, "y": 50 + 120 * row, "size": 45} for row in range(4) for column in range(7)
    ]
    assert len(eyes.study(scene(*crowd))) == protocol.MAX_FACES


def test_a_large_picture_is_searched_for_small_faces(eyes):
    image = cv2.copyMakeBorder(scene({"x": 320, "size": 48}), 700, 700, 1_200, 700, cv2.BORDER_REFLECT_101)
    image[:700] = image[1_180:] = image[:, :1_200] = image[:, 1_840:] = 150
    (face,) = eyes.study(image)
    assert math.dist(centre(face), (1_520, 920)) < 15


def test_dlib_finds_a_near_face_by_itself():
    (find,) = detectors.frontal(scene({"x": 300, "size": 220}))
    assert find.spot.covers(Spot(300, 220, 100))


def test_the_saved_detector_is_dlibs_own():
    image = scene({"x": 150, "size": 120}, {"x": 450, "size": 160, "pan": 25})
    saved, own = (each.run(image, 0, -1) for each in (detectors._hog(), dlib.get_frontal_face_detector()))
    assert len(own[0]) >= 2 and saved == own


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 700), st.integers(1, 500), st.floats(-1, 2)), min_size=1, max_size=3)
)
def test_any_pictures_at_any_times_give_faces_that_can_be_sent(pictures):
    eyes, whole = Eyes(load()), scene({"x": 60, "y": 40}, {"x": 400})
    for width, height, t in pictures:
        faces = eyes.see(image := whole[:height, :width], t)
        assert (
            protocol.decode_command(protocol.encode(protocol.VideoFrame(b"\xff\xd8", 0, faces))).faces
            == faces
        )
        for left, top, wide, high in (face.box for face in faces):
            assert 0 <= left < left + wide <= image.shape[1]
            assert 0 <= top < top + high <= image.shape[0]


@given(*[st.floats(-1, 1)] * 5)
def test_a_spot_knows_its_way_to_another(roll, across, down, growth, turn):
    spot = Spot(40, 70, 30, roll)
    assert spot.way_to(spot.moved(across, down, growth, turn)) == pytest.approx(
        (across, down, growth, turn), abs=1e-9
    )


@pytest.mark.parametrize("size", [20, 200])
def test_a_view_is_upright_about_its_spot(size):
    image, spot = np.zeros((600, 600, 3), np.uint8), Spot(250, 330, size, 0.6)
    mark = spot.moved(0.25, -0.5, 0, 0)
    cv2.circle(image, (round(mark.x), round(mark.y)), size // 10, (255, 255, 255), -1)
    rows, columns = np.nonzero(view(image, spot, 80, 40)[..., 0] > 128)
    assert (columns.mean(), rows.mean()) == pytest.approx((50, 20), abs=1.5)
