import numpy as np
import pytest
import sqlalchemy as sa
import torch

import pipeline
from detectors import Detector
from pipeline.crops.embedding import Appearance
from pipeline.crops.naming import class_of, colour_of, is_refined, is_vehicle
from pipeline.crops.selection import encode
from pipeline.job import loop
from pipeline.store import schema as s
from pipeline.values.updates import Crop
from pipeline.values.vocabulary import CLASSES
from reid.architecture import McfArchitecture
from reid.checkpoint import Description, save_checkpoint
from reid.models import build_network
from reid.preprocessing import Preprocessing
from tests.footage import START, BrightBoxes, rows, write_site, write_video

NAMES = (*CLASSES, "other")
NO_HEADS = Appearance(np.ones(1), {}, {})


def taken_for(colours=(), **classes):
    return Appearance(np.ones(1), dict.fromkeys(NAMES, 0.01) | classes, dict(colours))


@pytest.mark.parametrize(
    ("votes", "head", "expected"),
    [
        ({"bus": 3, "truck": 1}, {"van": 0.9}, "van"),
        ({"car": 5}, {"van": 0.7, "car": 0.25}, "van"),
        ({"car": 5}, {"van": 0.25, "car": 0.7}, "car"),
        ({"car": 3, "truck": 2}, {"van": 0.25, "car": 0.7}, "van"),
        ({"motorcycle": 2}, {"car": 0.9}, "motorcycle"),
    ],
)
def test_the_head_and_the_detectors_votes_decide_together(votes, head, expected):
    assert class_of(votes, taken_for(**head), refined=True) == expected


def test_a_custom_detectors_classes_stay_its_own_and_so_do_any_without_a_head():
    assert not is_refined(Detector("narrowed", ("car", "truck"), None, coco=True))
    assert class_of({"truck": 2, "tractor": 1}, taken_for(van=0.95), refined=False) == "truck"
    assert is_vehicle(0.5, taken_for(other=0.95), refined=False)
    assert class_of({"car": 1, "bus": 2}, NO_HEADS, refined=True) == "bus"
    assert is_vehicle(0.3, NO_HEADS, refined=True)


def test_a_sure_detection_is_a_vehicle_whatever_the_head_says():
    assert [is_vehicle(confidence, taken_for(other=0.95), refined=True) for confidence in (0.5, 0.9)] == [False, True]


def test_colour_is_unknown_when_it_cannot_be_seen():
    blue = encode(np.full((30, 30, 3), (30, 70, 170), np.uint8))
    by_day, under_infrared = ([Crop(None, 50, blue, light)] for light in ((110, 110, 110), None))
    assert colour_of(by_day, taken_for({"red": 0.8, "unknown": 0.2})) == "red"
    assert colour_of(by_day, NO_HEADS) == "blue"
    assert colour_of(under_infrared, taken_for({"red": 0.8, "unknown": 0.2})) is None
    assert colour_of(by_day, taken_for({"blue": 0.3, "unknown": 0.7})) is None
    assert colour_of(by_day, taken_for({"blue": 0.35, "grey": 0.33, "black": 0.32})) is None


class UnsureCars(BrightBoxes):
    def submit(self, image):
        result = type(found := super().submit(image))()
        result.set_result(np.pad(found.result() * np.float32([1, 1, 1, 1, 0.7]), ((0, 0), (0, 3))))
        return result


@pytest.mark.parametrize(
    ("head_says", "coco", "stored"), [("van", True, "van"), ("other", True, None), ("van", False, "car")]
)
def test_what_the_heads_say_reaches_the_database_and_the_filters(head_says, coco, stored, tmp_path, monkeypatch):
    shape = {"backbone": "resnet18", "stages": 3, "branches": ["global"], "head_width": 8}
    architecture = McfArchitecture(**shape, classes=NAMES, colours=("green", "unknown"))
    network = build_network(architecture, (32, 32)).requires_grad_(False)
    network.naming.weight.zero_()
    network.naming.bias.copy_(torch.tensor([9.0 * (name in (head_says, "green")) for name in (*NAMES, "green", "")]))
    network.branches[0].heads[0].norm.bias.fill_(5)  # so that no vector is all zeros
    description = Description(architecture=architecture, preprocessing=Preprocessing(size=(32, 32)))
    save_checkpoint(model := tmp_path / "model.safetensors", network, description)
    detector = Detector("boxes", ("car", "truck", "bus", "motorcycle"), UnsureCars(), 320, coco=coco)
    monkeypatch.setattr(loop, "load_detector", lambda *_: detector)
    write_video(tmp_path / "a.mp4", 6, vehicles=[0, 1])
    cameras = write_site(tmp_path, f"id: a, source: a.mp4, start: {START}")
    pipeline.track(pipeline.load_site(cameras, reid=model, device="torch-cpu"))
    named = rows(tmp_path / "site.db", sa.select(*s.tracklets.c["vehicle_class", "colour"]))
    assert named == ([(stored, "green")] * 2 if stored else [])
    with pipeline.Store(tmp_path / "site.db") as store:
        assert len(pipeline.find_vehicles(store, classes="van")) == (2 if stored == "van" else 0)
