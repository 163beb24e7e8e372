import io

import PIL.Image
import pytest

from pipeline.query.search.photograph import embed_photograph, parse_box
from pipeline.query.search.similar import find_similar
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.pipeline.traffic import Traffic, drawn_car, embedded_traffic


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        yield store


def test_a_crop_or_a_chosen_box_finds_its_vehicle_with_no_detector(store, tmp_path):
    _, cars = embedded_traffic(store, detector_source=str(tmp_path / "gone.pt"))
    crop, whole = tmp_path / "crop.png", tmp_path / "whole.png"
    drawn_car("blue").resize((100, 70)).save(crop)
    street = PIL.Image.new("RGB", (640, 480), "grey")
    street.paste(drawn_car("yellow"), (300, 200))
    street.save(whole)

    assert find_similar(store, crop)[0].vehicle_id == cars["blue"]
    assert find_similar(store, embed_photograph(store, whole, box=parse_box("300, 200, 428, 296")))[0].similarity > 0.98
    assert embed_photograph(store, whole, crop=True).box is None
    with pytest.raises(InputError, match="Give one with --detector, or crop it"):
        find_similar(store, whole)
    with pytest.raises(InputError, match="not inside the 640x480 picture"):
        embed_photograph(store, whole, box=(600, 0, 700, 50))


def test_only_the_model_that_made_the_database_is_used(store, tmp_path):
    crop = tmp_path / "crop.png"
    drawn_car("red").save(crop)
    with pytest.raises(InputError, match="no tracklets to search"):
        find_similar(store, crop)
    _, cars = embedded_traffic(store, reid_source=str(tmp_path / "moved.safetensors"))
    with pytest.raises(InputError, match="If it has moved, give it with --reid"):
        find_similar(store, crop)
    assert find_similar(store, embed_photograph(store, crop, reid="mcf-light"))[0].vehicle_id == cars["red"]
    Traffic(store, model="retrained", reid_source="mcf-light").see("west", 0, 1)
    with pytest.raises(InputError, match="cannot be compared"):
        find_similar(store, crop)


def test_the_vehicle_is_found_in_a_whole_picture(store, tiny_yolo, tmp_path):
    _, cars = embedded_traffic(store, detector_source=str(tiny_yolo), classes=["car"])
    street = PIL.Image.new("RGB", (1280, 720), "grey")
    for colour, corner, size in (("blue", (700, 300), (320, 240)), ("red", (200, 150), (192, 144))):
        street.paste(drawn_car(colour).resize(size), corner)
    street.save(tmp_path / "street.jpg")

    sought = embed_photograph(store, tmp_path / "street.jpg")

    assert sought.box == pytest.approx((720, 325, 1000, 530), abs=20)
    assert find_similar(store, sought)[0].vehicle_id == cars["blue"]
    smaller = embed_photograph(store, tmp_path / "street.jpg", box=sought.found[1])
    assert find_similar(store, smaller)[0].vehicle_id == cars["red"]
    with pytest.raises(InputError, match="the upload is not an image"):  # also now that ultralytics is loaded
        embed_photograph(store, io.BytesIO(b"words"))
