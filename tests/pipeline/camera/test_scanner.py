"""The scale that a camera finds, with a detector that misses whatever is under 14 pixels a side in its input."""

from unittest import mock

import av
import numpy as np
import pytest
from pydantic import TypeAdapter

from detectors import Detector
from pipeline.camera import traffic_map
from pipeline.camera.haze import Haze
from pipeline.camera.layout import choose_layout
from pipeline.camera.scanner import Scanner, Scene
from pipeline.camera.view import Pane, View
from pipeline.config import Camera
from pipeline.video.frame import Frame
from tests.footage import BrightBoxes

SIZE = 1920, 1080
FAR, NEAR, LOW_AND_FAR = (200, 26), (700, 260), (900, 26)  # lanes: the top and the side of their vehicles


def boxes_at(step, lanes):
    period = SIZE[0] - 400
    starts = [(40 + (step * side + gap) % period, top, side) for top, side in lanes for gap in (0, period // 2)]
    return np.array([(x, top, x + side, top + side) for x, top, side in starts])


def frame_at(step, lanes):
    image = np.full((*SIZE[::-1], 3), 20, np.uint8)
    for left, top, right, bottom in boxes_at(step, lanes):
        image[top:bottom, left:right] = 250
    return Frame(av.VideoFrame.from_ndarray(image, "rgb24"), step + 1, step / 5)


def scanner_of(scene=None, any_size=True, **settings):
    detector = Detector("boxes", ("car",), BrightBoxes(), 640, tiles=any_size, any_size=any_size)
    return Scanner(Camera(id="a", source="a.mp4", **settings), detector, scene)


def watch(scanner, steps, lanes):
    return [scanner.examine(frame_at(step, lanes)).vehicles().xyxy for step in steps]


def pixels(scanner):
    return sum(np.prod(pane.size) for pane in scanner.scene.layout)


def assert_all_found(found, step, lanes):
    expected = boxes_at(step, lanes)
    assert len(found) == len(expected)
    assert np.abs(found[:, None] - expected).max(axis=2).min(axis=0).max() < 8


def test_far_vehicles_are_found_within_seconds_for_a_fraction_of_the_pixels():
    scanner = scanner_of()
    found = watch(scanner, range(20), [FAR, NEAR])
    assert len(found[0]) == 2
    for step in range(15, 20):
        assert_all_found(found[step], step, [FAR, NEAR])
    assert pixels(scanner) < np.prod(SIZE) / 2


def test_large_vehicles_are_shrunk():
    scanner = scanner_of()
    assert_all_found(watch(scanner, range(16), [(100, 330), (600, 330)])[-1], 15, [(100, 330), (600, 330)])
    assert pixels(scanner) < 0.7 * 640 * 352


def test_the_layout_follows_traffic_that_moves_elsewhere(monkeypatch):
    monkeypatch.setattr(traffic_map, "MEMORY_SIGHTINGS", 20)
    scanner = scanner_of()
    watch(scanner, range(15), [FAR])
    assert_all_found(watch(scanner, range(15, 55), [LOW_AND_FAR])[-1], 54, [LOW_AND_FAR])
    assert all(pane.window[1] > sum(FAR) for pane in scanner.scene.layout[1:])


def test_a_scanner_given_the_saved_scene_carries_on_as_if_never_stopped():
    scanner, adapter = scanner_of(), TypeAdapter(Scene)
    watch(scanner, [*range(15), 48, 49], [FAR, NEAR])
    assert scanner.examine(frame_at(50, [FAR, NEAR])).refreshed
    resumed = scanner_of(adapter.validate_json(adapter.dump_json(scanner.scene)))
    expected, found = watch(scanner, range(51, 61), [FAR, NEAR]), watch(resumed, range(50, 61), [FAR, NEAR])
    assert [boxes.tolist() for boxes in found[1:]] == [boxes.tolist() for boxes in expected]
    assert adapter.dump_json(resumed.scene) == adapter.dump_json(scanner.scene)


def test_a_given_size_is_kept_whatever_was_learned():
    learned = scanner_of()
    watch(learned, range(12), [FAR])
    scanner = scanner_of(learned.scene, detector_size=1280)
    assert_all_found(watch(scanner, range(12), [FAR])[0], 0, [FAR])
    assert scanner.scene.layout == (((0, 0, *SIZE), (1280, 704)),)


def test_a_detector_of_one_size_is_given_close_ups_of_that_size():
    with mock.patch.object(BrightBoxes, "submit", autospec=True, side_effect=BrightBoxes.submit) as submit:
        found = watch(scanner_of(any_size=False), range(20), [FAR])
    assert {call.args[1].shape for call in submit.call_args_list} == {(352, 640, 3)}
    assert len(found[0]) == 0 < sum(map(len, found[10:]))


def test_a_view_of_any_size_has_a_layout():
    detector = Detector("boxes", ("car",), BrightBoxes(), 640, tiles=True, any_size=True)
    traffic = traffic_map.TrafficMap(np.array([[0.4, 0.4, 0.6, 0.6, 1]]), 1, 1)
    for size in [(320, 152), *map(tuple, np.random.default_rng(0).integers(16, 400, (60, 2)).tolist())]:
        view = View(Camera(id="a", source="a.mp4"), detector, size)
        layout = choose_layout(traffic, view, detector, (Pane(view.window, view.input_size),))
        assert layout[0].window == (0, 0, *size)


@pytest.mark.parametrize("veil", [(60, 80, 110), (90, 90, 90)])
def test_a_veil_is_taken_off_and_a_clear_picture_is_left_alone(veil):
    clear = np.random.default_rng(0).integers(0, 256, (90, 160, 3)).astype(np.uint8)
    hazy = (veil + clear * (1 - np.divide(veil, 255))).astype(np.uint8)
    hazy[:20] = 0  # a privacy mask
    assert np.abs(Haze.of(hazy).removed(hazy)[20:].astype(int) - clear[20:]).mean() < 8
    assert Haze.of(clear).removed(clear) is clear
