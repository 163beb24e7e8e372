import pytest
import yaml

from detectors.classes import is_coco, vehicle_classes
from reid.errors import InputError


def test_the_last_word_of_a_name_decides():
    names = [
        "person",
        "Car",
        "fire truck",
        "vehicle registration plate",
        "awning-tricycle",
        "carrot",
        "Buses",
        "bicycle",
    ]
    assert vehicle_classes(dict(enumerate(names)), "m") == {1: "car", 2: "fire truck", 4: "awning-tricycle", 6: "buses"}


def test_a_model_for_roads_is_not_taken_for_cocos():
    from ultralytics.utils import ROOT

    assert is_coco(yaml.safe_load((ROOT / "cfg/datasets/coco.yaml").read_bytes())["names"].values())
    assert not is_coco(["person", "bicycle", "car", "motorcycle", "bus", "truck"])


def test_classes_can_be_chosen_in_any_case():
    assert vehicle_classes({0: "PKW", 1: "car", 2: "Lkw"}, "m", ["pkw", "LKW"]) == {0: "pkw", 2: "lkw"}


@pytest.mark.parametrize(
    ("wanted", "problem"), [((), "sounds like a vehicle"), (["pkw", "van"], "no class called van")]
)
def test_a_model_without_the_classes_lists_those_that_it_has(wanted, problem):
    with pytest.raises(InputError, match=f"{problem}. Its classes are: pkw, lkw.*`classes:`"):
        vehicle_classes({0: "PKW", 1: "LKW"}, "m", wanted)
