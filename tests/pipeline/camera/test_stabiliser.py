"""Cameras that sway or are knocked, over a dark street of random blotches with bright vehicles."""

from unittest import mock

import av
import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from detectors import Detector
from pipeline.camera.scanner import Scanner, Scene
from pipeline.config import Camera
from pipeline.store import schema as s
from pipeline.tracking.aim import carry
from pipeline.video.frame import Frame
from tests.footage import START, BrightBoxes, rows, tracks, write_site, write_video
from tests.running import run

__all__ = ["run"]

SIZE = 480, 288
STREET = cv2.resize(
    np.random.default_rng(0).integers(0, 90, (24, 40, 3), np.uint8), SIZE, interpolation=cv2.INTER_CUBIC
)
PARKED = np.array([(100, 60, 130, 84), (320, 200, 350, 224)])


def movement(across, down, degrees=0.0):
    matrix = cv2.getRotationMatrix2D(np.divide(SIZE, 2), degrees, 1)
    matrix[:, 2] += across, down
    return matrix


def sway(step):
    return movement(*np.random.default_rng(step).uniform(-1, 1, 3) * (8, 8, 0.4) * (step > 0))


def picture(matrix, boxes=PARKED, street=STREET):
    image = street.clip(max=90)
    for left, top, right, bottom in boxes:
        image[top:bottom, left:right] = 240
    return cv2.warpAffine(image, matrix, SIZE, borderMode=cv2.BORDER_REPLICATE)


def scanner_of(scene=None):
    return Scanner(Camera(id="a", source="a.mp4"), Detector("boxes", ("car",), BrightBoxes(), 480, tiles=True), scene)


def examine(scanner, step, image):
    return scanner.examine(Frame(av.VideoFrame.from_ndarray(image, "rgb24"), step + 1, step / 5))


def test_sway_is_no_change_to_the_motion_gate_and_boxes_stay_in_the_frames_own_pixels():
    scanner, centres = scanner_of(), (PARKED[:, :2] + PARKED[:, 2:]) / 2
    with mock.patch.object(BrightBoxes, "submit", autospec=True, side_effect=BrightBoxes.submit) as submit:
        for step in range(20):
            xyxy = examine(scanner, step, picture(sway(step))).vehicles().xyxy
            found = np.sort((xyxy[:, :2] + xyxy[:, 2:]) / 2, axis=0)
            np.testing.assert_allclose(found, carry(sway(step), centres), atol=1.5)
    assert sum(call.args[1].size for call in submit.call_args_list) < 4 * STREET.size


@pytest.mark.parametrize("knock", [movement(6, 0), movement(-70, 30), movement(20, -10, 2.5)])
def test_a_knock_is_measured(knock):
    scanner, points = scanner_of(), np.array([(100, 100), (400, 200)])
    aims = [examine(scanner, step, picture(knock if step > 7 else movement(0, 0))).aim for step in range(10)]
    np.testing.assert_allclose(aims[7], np.eye(3), atol=1e-9)
    np.testing.assert_allclose(carry(aims[8], points / SIZE) * SIZE, carry(knock, points), atol=1)


def test_a_lorry_that_draws_away_on_a_bare_road_is_not_taken_for_the_camera():
    scanner = scanner_of()
    for step in range(25):
        image, left = np.full_like(STREET, 60), 40 + 12 * max(step - 10, 0)
        image[40:240, left : left + 140] = 2 * STREET[:200, :140]
        np.testing.assert_allclose(examine(scanner, step, image).aim, np.eye(3), atol=1e-9)


def test_a_resumed_scanner_follows_the_sway_as_if_never_stopped():
    scanner, adapter = scanner_of(), TypeAdapter(Scene)
    expected = [examine(scanner, step, picture(sway(step))) for step in range(25, 51)][25:]
    resumed = scanner_of(adapter.validate_json(adapter.dump_json(scanner.scene)))
    expected += [examine(scanner, step, picture(sway(step))) for step in range(51, 55)]
    for step, pending in enumerate(expected, 50):
        again = examine(resumed, step, picture(sway(step)))
        assert (again.aim == pending.aim).all() and (again.vehicles().xyxy == pending.vehicles().xyxy).all()


@pytest.mark.parametrize(
    ("aim_at", "moved"),
    [(lambda seconds: sway(round(10 * seconds)), []), (lambda seconds: movement(40 * (seconds >= 3), 0), ["08:00:03"])],
)
def test_parked_cars_stay_parked_and_only_a_lasting_move_is_reported(run, tmp_path, caplog, aim_at, moved):
    write_video(tmp_path / "a.mp4", 8, draw=lambda seconds: picture(aim_at(seconds)), preset="ultrafast")
    report = run(write_site(tmp_path, f"id: a, source: a.mp4, start: {START}"))
    assert [tracklet.direction for tracklet in rows(tmp_path / "site.db", s.tracklets)] == [None, None]
    assert min(track[-1, 1] for track in tracks(tmp_path / "site.db")) == pytest.approx(100 + aim_at(7.8)[0, 2], abs=3)
    assert [time[11:19] for time in report.as_dict()["moved"]["a"]] == moved
    assert ("was moved" in caplog.text) == ("was moved" in str(report.health()[0].problem)) == bool(moved)
