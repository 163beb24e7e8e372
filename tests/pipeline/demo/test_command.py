"""The demo where YOLO's weights cannot be had. `tests/test_install.py` runs it where they can."""

import re

import pytest
import yaml

from detectors import HUB_DETECTOR, DownloadError
from detectors.hub import fetch_model
from tests.detectors.mirror import mirror, not_found, python


@pytest.fixture
def demo(tmp_path):
    with mirror(not_found) as server:
        places = {"CROSSCAM_WEIGHTS_URL": server.url, "CROSSCAM_CACHE": tmp_path / "cache"}
        yield lambda *options, **more: python("-m", "pipeline.demo", *options, cwd=tmp_path, **places, **more)


def test_it_says_so_and_follows_the_vehicles_with_detr(demo, tmp_path):
    try:
        fetch_model(HUB_DETECTOR)
    except DownloadError as error:
        pytest.skip(error.problem)
    done = demo()
    assert done.returncode == 0, done.stderr
    assert f"cannot download yolo11n.pt (the server answered 404), so the demo uses {HUB_DETECTOR}" in done.stderr
    assert yaml.safe_load((tmp_path / "crosscam-demo/cams.yaml").read_text())["detector"] == HUB_DETECTOR
    assert float(re.search(r"([\d.]+) across cameras", done.stdout)[1]) >= 65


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
