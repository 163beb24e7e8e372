import io

import PIL.Image
from playwright.sync_api import expect

from pipeline.identity.corrections import correct_match
from pipeline.job.retention import erase_vehicles
from pipeline.query.search import photograph
from tests.footage import box_detector
from tests.pipeline.traffic import drawn_car, embedded_traffic, jpeg_of
from tests.pipeline.web.page.conftest import PICTURE, drag, open_tab

DROP = """(bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "car.jpg"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def test_a_dropped_photograph_finds_its_vehicle_and_follows_what_becomes_of_it(store, url, page):
    _, cars = embedded_traffic(store)
    page.goto(url)
    expect(page.locator(".card")).to_have_count(3)
    page.evaluate(DROP, list(jpeg_of(drawn_car("blue"))))
    expect(page.locator(".card:has(.tag)").first).to_contain_text(f"Blue car#{cars['blue']}")
    open_tab(page, "Cameras")
    open_tab(page, "Photo search")
    expect(page.locator(".preview img")).to_have_js_property("naturalWidth", 128)

    erase_vehicles(store, [cars["blue"]])
    expect(page.locator(".card .name")).to_have_count(2)
    page.locator(".card", has_text="Red car").click()
    page.get_by_role("link", name="Find similar").click()
    expect(page.locator(".card .name")).to_have_text(["Yellow car"])
    page.set_input_files("[type=file]", {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"words"})
    expect(page.locator(".notice")).to_contain_text("is not an image of a kind that can be read: JPEG, PNG")


def test_a_result_takes_its_new_id_when_its_vehicle_is_split(store, url, page):
    traffic, cars = embedded_traffic(store)
    vector = photograph.embed_photograph(store, io.BytesIO(PICTURE)).vector
    first, second = traffic.see("mid", 20, 25, vector=-vector), traffic.see("east", 50, 55, vector=vector)
    traffic.match(first, second)
    page.goto(f"{url}#/search?tracklet={cars['red']}")
    expect(page.locator(".card").first).to_have_attribute("data-id", str(first))
    correct_match(store, first, second, same=False)
    expect(page.locator(".card").first).to_have_attribute("data-id", str(second))


def test_a_vehicle_that_the_detector_missed_is_boxed_by_hand(store, url, page, monkeypatch):
    monkeypatch.setattr(photograph, "_detector", lambda *_: box_detector())  # which finds only what is bright
    embedded_traffic(store)
    street = PIL.Image.new("RGB", (1280, 320), "black")
    street.paste(drawn_car("blue").point(lambda level: level // 3), (300, 200))
    street.save(avif := io.BytesIO(), "avif", speed=10)
    page.goto(f"{url}#/search")
    page.set_input_files("[type=file]", {"name": "street.avif", "mimeType": "image/avif", "buffer": avif.getvalue()})
    expect(page.locator(".notice")).to_contain_text("No vehicle was found")
    expect(page.locator(".card")).to_have_count(0)

    expect(page.locator(".preview img")).to_have_js_property("naturalWidth", 1280)
    drag(page, page.locator(".preview img"), (428 / 1280, 296 / 320), (300 / 1280, 200 / 320))
    expect(page.locator(".box[aria-pressed=true]")).to_have_attribute("aria-label", "The vehicle at 300,200,428,296")
    expect(page.locator(".card")).to_have_count(3)
