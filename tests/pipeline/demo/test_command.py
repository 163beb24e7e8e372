"""The demo with each of its detectors. `tests/test_install.py` runs the command as a newcomer would."""

import re
from itertools import islice

import numpy as np
import pytest
import supervision as sv

from detectors import HUB_DETECTOR, DownloadError, load_detector
from detectors.hub import fetch_model
from pipeline import Store, find_vehicles
from pipeline.demo.running import choose_detector, run_demo
from pipeline.demo.scene import VIEWPOINTS, film, traffic
from pipeline.demo.summary import summarise
from tests.detectors.mirror import mirror, not_found, python


@pytest.fixture
def demo(tmp_path):
    with mirror(not_found) as server:
        places = {"CROSSCAM_WEIGHTS_URL": server.url, "CROSSCAM_CACHE": tmp_path / "cache"}
        yield lambda *options, **more: python("-m", "pipeline.demo", *options, cwd=tmp_path, **places, **more)


def test_it_says_so_and_falls_back_on_detr_which_finds_the_drawn_vehicles(monkeypatch, tmp_path, caplog):
    """On three frames, since the whole scene takes DETR minutes."""
    try:
        fetch_model(HUB_DETECTOR)
    except DownloadError as error:
        pytest.skip(error.problem)
    monkeypatch.setenv("CROSSCAM_CACHE", str(tmp_path))
    with mirror(not_found) as server:
        monkeypatch.setenv("CROSSCAM_WEIGHTS_URL", server.url)
        assert choose_detector(None, "cpu") == HUB_DETECTOR
    assert f"cannot download yolo11n.pt (the server answered 404), so the demo uses {HUB_DETECTOR}" in caplog.text
    detector, overlaps = load_detector(HUB_DETECTOR, "cpu"), []
    for picture, truth in islice(film(VIEWPOINTS[0], traffic()), 60, 121, 30):
        true_boxes = sv.xywh_to_xyxy(np.array(list(truth.values())))
        overlaps += sv.box_iou_batch(true_boxes, detector.detect(picture).xyxy).max(axis=1).tolist()
    assert len(overlaps) >= 4 and np.median(overlaps) > 0.7


def test_accuracy_with_yolo11n(data, tmp_path):
    result = run_demo(tmp_path / "demo", str(data / "yolo11n.pt"))
    assert result.scores.across_cameras.idf1 >= 80
    with Store(result.db) as store:
        assert int(re.search(r"They are out by (\d+) of the scene's 32", summarise(store, result))[1]) <= 4
        colours = [vehicle.colour for vehicle in find_vehicles(store, min_cameras=2)]
    assert colours.count("red") == 2 and colours.count(None) >= 2  # pink and teal take no neighbour's name


def test_a_detector_that_was_asked_for_is_not_replaced(demo, tmp_path):
    done = demo("--detector", "yolo11s")
    assert done.returncode == 2 and "cannot download yolo11s.pt" in done.stderr
    assert not (tmp_path / "crosscam-demo").exists()


def test_with_no_source_of_weights_it_stops_before_it_draws(demo, tmp_path):
    with mirror(not_found) as hub:
        done = demo(HF_ENDPOINT=hub.url, HF_HUB_CACHE=tmp_path / "hub")
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert f"cannot download {HUB_DETECTOR}" in done.stderr and "--detector FILE" in done.stderr
    assert not (tmp_path / "crosscam-demo").exists()
