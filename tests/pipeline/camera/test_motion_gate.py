"""Frames cut and scaled by the runner, as on a GPU, beside those prepared on the CPU."""

from dataclasses import replace
from itertools import islice
from unittest import mock

import av
import numpy as np
import pytest
import supervision as sv

from detectors import Detector, load_detector
from pipeline.camera.scanner import Scanner
from pipeline.config import Camera
from pipeline.demo.scene import VIEWPOINTS, film, traffic
from pipeline.video.frame import Frame
from reid.runtime import openvino_runner
from tests.footage import BrightBoxes

LOWER_RIGHT = (0.3, 0.4), (1, 0.4), (1, 1), (0.3, 1)


@pytest.fixture(scope="module")
def detectors(tiny_yolo):
    on_cpu, on_device = (replace(load_detector(tiny_yolo, "torch-cpu"), tiles=False) for _ in range(2))
    on_device.runner.cuts = True
    return on_cpu, on_device


@pytest.fixture(scope="module")
def pictures():
    frames = [picture for picture, _ in islice(film(VIEWPOINTS[0], traffic()), 66, 150, 5)]
    for picture in frames:
        picture[:40] = 20  # a drawing has too little shade, and would be taken for hazy
    return [av.VideoFrame.from_ndarray(picture, "rgb24") for picture in frames]


@pytest.mark.parametrize("region", [None, LOWER_RIGHT])
@pytest.mark.parametrize("size", [(480, 270), (1280, 720)])
def test_the_same_vehicles_are_found_in_the_same_places(detectors, pictures, region, size):
    scanners = [Scanner(Camera(id="a", source="a.mp4", region=region), detector) for detector in detectors]
    overlaps = []
    for number, picture in enumerate(pictures, 1):
        pendings = [scanner.examine(Frame(picture.reformat(*size), number, number)) for scanner in scanners]
        expected, found = (pending.vehicles() for pending in pendings)
        overlaps += (
            sv.box_iou_batch(expected.xyxy[expected.confidence > 0.5], found.xyxy).max(axis=1, initial=0).tolist()
        )
        assert np.abs(pendings[0].thumbnail.astype(int) - pendings[1].thumbnail).mean() < 4
    assert len(overlaps) >= 8
    assert np.percentile(overlaps, 10) > 0.9


def test_the_device_is_sent_unscaled_frames_but_not_the_still_ones(detectors, pictures):
    scanner = Scanner(Camera(id="a", source="a.mp4", region=LOWER_RIGHT), detectors[1])
    frames = [
        Frame(pictures[index].reformat(352, 288), number, number / 5) for number, index in enumerate((0, 0, 1), 1)
    ]
    with mock.patch.object(runner := detectors[1].runner, "submit", wraps=runner.submit) as submit:
        for frame in frames:
            scanner.examine(frame).vehicles()
    sent = [call.args[0] for call in submit.call_args_list]
    assert [(cut.image.shape, cut.size) for cut in sent] == [((196, 275, 3), (416, 288))] * 2


def test_a_detector_whose_size_is_no_multiple_of_a_cell_is_given_all_of_each_frame():
    runner = BrightBoxes()
    scanner = Scanner(Camera(id="a", source="a.mp4"), Detector("boxes", ("car",), runner, (300, 300)))
    with mock.patch.object(runner, "submit", wraps=runner.submit) as submit:
        for number in (1, 2):
            picture = av.VideoFrame.from_ndarray(np.full((90, 160, 3), 40 * number, np.uint8), "rgb24")
            scanner.examine(Frame(picture, number, number / 5))
    assert [call.args[0].shape for call in submit.call_args_list] == [(300, 300, 3)] * 2


def test_a_size_that_has_long_been_unused_is_let_go_and_comes_back_the_same(data, pictures, monkeypatch):
    monkeypatch.setattr(openvino_runner, "IDLE_SECONDS", 0)
    runner, image = load_detector(data / "yolo11n.pt", "cpu").runner, pictures[0].to_ndarray(format="rgb24")
    with mock.patch.object(runner, "_compile", wraps=runner._compile) as compile:
        results = [runner.submit(image[:128, :width]).result() for width in (128, 128, 192, 128)]
    assert compile.call_count == 3 and len(runner._requests) == 1
    np.testing.assert_array_equal(results[3], results[0])
