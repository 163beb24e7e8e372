"""When a YOLO network is rounded to 8 bits, and when it is left alone."""

import locale
import platform
from concurrent.futures import ThreadPoolExecutor

import pytest

from detectors import eight_bit, load_detector

pytestmark = pytest.mark.skipif(platform.machine().lower() not in eight_bit.EIGHT_BIT_MACHINES, reason="needs x86")


def test_a_coco_model_runs_in_eight_bits_and_prints_nothing(data, capfd):
    detector = load_detector(data / "yolo11n.pt", "cpu")
    assert detector.coco and detector.runner.precision == "int8"
    assert capfd.readouterr().out == ""


def test_a_network_that_fails_the_check_stays_in_floats_and_is_not_tried_again(data, tmp_path, monkeypatch):
    tries = []

    def spoilt(model):
        tries.append(model)
        scaled = eight_bit.ov.preprocess.PrePostProcessor(model)
        scaled.input().preprocess().scale(20.0)
        return scaled.build()

    monkeypatch.setattr(eight_bit, "_calibrated", spoilt)
    monkeypatch.setattr(eight_bit, "version", lambda _: tmp_path.parent.name)  # a place of its own in the cache
    assert "int8" not in [load_detector(data / "yolo11n.pt", "cpu").runner.precision for _ in range(2)]
    assert len(tries) == 1


def test_compiling_sizes_on_several_threads_leaves_the_encoding_of_text_files_as_it_was(data):
    before, sides = locale.getencoding(), (128, 192, 256, 320)
    for _ in range(2):  # the second time is from the cache
        runner = load_detector(data / "yolo11n.pt", "cpu").runner
        with ThreadPoolExecutor(len(sides)) as pool:
            list(pool.map(runner.warm_up, sides, sides))
        assert locale.getencoding() == before
