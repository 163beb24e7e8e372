from concurrent.futures import Future
from unittest import mock

import av
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from detectors import Detector
from pipeline.camera.changes import TILE_SIZES, Layer, Tile, changed_tiles, thumbnail_of
from pipeline.camera.scanner import Scanner
from pipeline.config import Camera
from pipeline.video.frame import Frame
from tests.footage import BrightBoxes

SIZE = 640, 352
WHOLE = 0, 0, *SIZE


def windows_for(*patches, noise=0, sizes=TILE_SIZES):
    before = np.full((*SIZE[::-1], 3), 100, np.uint8)
    after = (before + np.random.default_rng(0).normal(0, noise, before.shape)).astype(np.uint8)
    for x, y, side in patches:
        after[y : y + side, x : x + side, 2] = 220
    return [tile.window for tile in changed_tiles(thumbnail_of(after, SIZE), thumbnail_of(before, SIZE), SIZE, sizes)]


def layer(window, *boxes, below=None):
    result = Future()
    result.set_result(np.array([(*box, 0.9) for box in boxes], np.float32).reshape(-1, 5))
    return Layer(Tile(window, (560, 200, 640, 240)), SIZE, result, below, whole=Future)


def test_sensor_noise_is_no_change():
    assert windows_for(noise=8) == []


def test_a_speck_is_no_change_but_the_smallest_vehicle_is():
    assert windows_for((40, 40, 8), (400, 200, 8)) == []
    assert len(windows_for((40, 40, 12))) == 1


def test_two_vehicles_far_apart_get_a_tile_each_and_a_busy_scene_is_taken_whole():
    assert [right - left for left, _, right, _ in windows_for((40, 40, 40), (450, 150, 100))] == [128, 192]
    assert windows_for(*((x, y, 40) for x in range(0, 640, 150) for y in (20, 200))) == [WHOLE]
    assert windows_for((40, 40, 40), sizes=()) == [WHOLE]


def test_a_wide_change_gets_a_wide_tile():
    ((left, top, right, bottom),) = windows_for((200, 120, 48), (248, 120, 48))
    assert (right - left, bottom - top) == (192, 128)


@given(st.lists(st.tuples(st.integers(0, 628), st.integers(0, 340), st.integers(12, 200)), min_size=1, max_size=4))
def test_every_change_lies_wholly_in_a_window_inside_the_picture(patches):
    windows = np.array(windows_for(*patches))
    assert (windows[:, :2] >= 0).all() and (windows[:, 2:] <= SIZE).all()
    for x, y, side in patches:
        end = np.minimum((x + side, y + side), SIZE)
        assert ((windows[:, :2] <= (x, y)) & (windows[:, 2:] >= end)).all(axis=1).any()


def test_a_tile_replaces_what_it_holds_and_leaves_what_it_cuts_or_misses():
    elsewhere, cut, moved = [10, 10, 50, 50], [480, 100, 540, 140], [560, 200, 600, 240]
    first = layer(WHOLE, elsewhere, cut, moved)
    second = layer((512, 96, 640, 288), (0, 4, 28, 44), (88, 104, 128, 144), below=first)
    assert second.candidates()[:, :4].tolist() == [elsewhere, cut, [600, 200, 640, 240]]
    assert first.candidates()[:, :4].tolist() == [elsewhere, cut, moved]


def test_a_long_plain_vehicle_is_followed_although_only_its_ends_change():
    detector = Detector("boxes", ("car",), BrightBoxes(), 640, tiles=True)
    scanner = Scanner(Camera(id="a", source="a.mp4"), detector)
    for step in range(10):
        image = np.full((*SIZE[::-1], 3), 60, np.uint8)
        image[100:150, 40 + 12 * step : 240 + 12 * step] = image[280:300, 600 - 10 * step : 630 - 10 * step] = 240
        pending = scanner.examine(Frame(av.VideoFrame.from_ndarray(image, "rgb24"), step + 1, step / 5))
        assert sorted(pending.vehicles().xyxy[:, 0]) == [40 + 12 * step, 600 - 10 * step]


def test_the_place_that_a_vehicle_has_left_is_not_examined_again():
    runner = BrightBoxes()
    camera = Camera(id="a", source="a.mp4", detector_size=640)
    scanner, lefts = Scanner(camera, Detector("boxes", ("car",), runner, tiles=True)), []
    with mock.patch.object(runner, "submit", wraps=runner.submit) as submit:
        for number, left in enumerate((None, 40, 280, 520, None), 1):
            image = np.full((*SIZE[::-1], 3), 20, np.uint8)
            image[300:330, 100:140] = 240  # parked
            if left:
                image[80:120, left : left + 40] = 240
            frame = Frame(av.VideoFrame.from_ndarray(image, "rgb24"), number, number / 5)
            lefts.append(sorted(scanner.examine(frame).vehicles().xyxy[:, 0].round().tolist()))
    assert lefts == [[100], [40, 100], [100, 280], [100, 520], [100]]
    assert submit.call_count == 4
