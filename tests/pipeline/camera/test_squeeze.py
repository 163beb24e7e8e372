"""Leaving out rows near the camera, with a detector that misses whatever is under 14 pixels a side in its input."""

import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.camera.squeeze import KEPT, THINNEST, Squeeze, densities
from tests.footage import BrightBoxes
from tests.pipeline.camera.test_scanner import assert_all_found, frame_at, scanner_of

STREET = (120, 70), (300, 110), (520, 170), (780, 240)  # lanes: the top and the side of their vehicles


def heights_shown(scanner, steps, lanes):
    """Of the pictures of full width, and the boxes of the last step."""
    with mock.patch.object(BrightBoxes, "submit", autospec=True, side_effect=BrightBoxes.submit) as submit:
        found = [scanner.examine(frame_at(step, lanes)).vehicles().xyxy for step in steps]
    width = scanner.scene.layout[0].size[0]
    return [call.args[1].shape[0] for call in submit.call_args_list if call.args[1].shape[1] == width], found[-1]


def test_a_street_in_perspective_loses_its_near_rows_and_none_of_its_vehicles():
    scanner = scanner_of()
    heights, found = heights_shown(scanner, range(30), STREET)
    whole, kept = scanner.scene.layout[0].size[1], np.array(scanner.scene.squeeze.rows)
    assert heights[0] == whole > 1.2 * heights[-1]
    assert (kept < whole / 4).sum() >= whole / 4 - 1
    assert_all_found(found, 29, STREET)


def test_each_refresh_shows_every_row():
    scanner = scanner_of()
    heights_shown(scanner, range(50), STREET)
    assert heights_shown(scanner, range(50, 52), STREET)[0] == [352, 288]


def test_no_row_is_left_out_where_all_vehicles_are_only_just_large_enough():
    scanner, lanes = scanner_of(), [(top, 30) for top in range(60, 1000, 130)]
    heights_shown(scanner, range(12), lanes)
    assert scanner.scene.squeeze is None


def test_a_given_size_is_never_squeezed():
    assert set(heights_shown(scanner_of(detector_size=640), range(12), STREET)[0]) == {352}


@pytest.mark.parametrize(("settings", "height"), [({"any_size": False}, 352), ({"detector_size": 1280}, 704)])
def test_a_saved_squeeze_is_dropped_for_another_detector_or_size(settings, height):
    learned = scanner_of()
    heights_shown(learned, range(30), STREET)
    heights, found = heights_shown(scanner_of(learned.scene, **settings), range(3), STREET)
    assert set(heights) == {height}
    assert_all_found(found, 2, STREET)


@given(st.lists(st.floats(1e-3, 10), min_size=48, max_size=48), st.integers(4, 40), st.integers(0, 2**32 - 1))
def test_a_box_comes_back_to_within_two_rows_of_where_it_was(needs, strides, seed):
    height = 32 * strides
    wanted = 32 * math.ceil(KEPT * strides)
    shares = densities(np.array(needs), wanted / height)
    assert THINNEST <= shares.min() <= shares.max() <= 1
    squeeze = Squeeze.of(shares, height)
    top, bottom = np.sort(np.random.default_rng(seed).choice(height // 4, 2, replace=False)) * 4
    picture = np.zeros((height, 2, 3), np.uint8)
    picture[top:bottom] = 255
    squeezed = squeeze.applied(picture)
    assert len(squeezed) == wanted
    lit = np.flatnonzero(squeezed[:, 0, 0])
    (box,) = squeeze.undone(np.array([[0, lit[0], 2, lit[-1] + 1, 0.9]], np.float32))
    assert box == pytest.approx([0, top, 2, bottom, 0.9], abs=2)
