import re

import pytest
from playwright.sync_api import expect

from pipeline.job.retention import erase_vehicles
from pipeline.query.vehicles import find_vehicles
from pipeline.store.health import CameraHealth, save_health
from tests.pipeline.traffic import STREET, Traffic, drawn_car, embedded_traffic, jpeg_of
from tests.pipeline.web.conftest import TOKEN

PICTURE = jpeg_of(drawn_car("red"))
MARKUP = '<img src=x onerror="alert(1)">,&amp;'

expect.set_options(timeout=60_000)  # only ever reached when a test fails


@pytest.fixture
def page(browser, url):
    """A tab that fails its test on a script error, a breach of the content policy or a request to another host."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda asked: re.match(r"(blob:)?http://127\.0\.0\.1:", asked.url) or faults.append(asked.url))
    page.request.post(f"{url}api/session", headers={"Authorization": f"Bearer {TOKEN}"})
    yield page
    page.close()
    assert not faults


def test_the_grid_is_searched_and_a_journey_shows_crops_route_and_evidence(store, url, page):
    traffic = Traffic(store, timezone="Europe/Paris")
    traffic.drive(("west", 0, 4), ("mid", 18, 26), ("east", 50, 54), jpeg=PICTURE)
    traffic.drive(("east", 100, 104), ("west", 130, 134), kind="bus", jpeg=PICTURE)
    page.goto(url)
    expect(page.locator(".card .name")).to_have_text(["Red bus", "Red car"])
    page.select_option("[name=camera]", "west")
    page.select_option("[name=then]", "east")
    expect(page.locator(".card .name")).to_have_text(["Red car"])

    page.click(".card")
    expect(page.locator(".stop")).to_have_text(["west09:00:00", "mid09:00:18", "east09:00:50"])
    expect(page.locator(".leg")).to_have_text(["14.0 s90%", "24.0 s90%"])
    expect(page.locator(".facts")).to_contain_text("39 km/h")
    expect(page.locator(".stop img").last).to_have_js_property("naturalWidth", 128)
    expect(page.locator(".hop .evidence").first).to_contain_text("Appearance+3.5")
    expect(page.locator(".map .arrow")).to_have_count(2)
    west, mid, east = (page.locator(".node", has_text=name).locator("circle").bounding_box() for name in STREET)
    assert (west["x"] < mid["x"], east["y"] < mid["y"]) == (True, True)

    page.select_option("#zone", "Asia/Tokyo")  # which reloads: the address must hold the search
    expect(page.locator(".stop").first).to_contain_text("17:00:00")
    expect(page.locator(".card")).to_have_count(1)
    for typed, message in [("teatime", "Cannot read 'teatime' as a time"), ("23:00", "No vehicles match")]:
        page.fill("[name=since]", typed)
        page.press("[name=since]", "Enter")
        expect(page.locator(".list .notice")).to_contain_text(message)


def test_the_page_follows_a_run_from_an_empty_database(store, url, page):
    page.goto(url)
    expect(page.locator(".notice")).to_contain_text("No vehicles yet")
    traffic = Traffic(store)
    first, second = traffic.see("west", 0, 5, jpeg=PICTURE), traffic.see("mid", 20, 25, jpeg=PICTURE, final=False)
    expect(page.locator(".card")).to_have_count(2)
    page.click(".card:has-text('In view')")
    expect(page.locator(".journey h2")).to_have_text(f"Vehicle {second}")
    traffic.match(first, second)
    expect(page.locator(".journey h2")).to_have_text(f"Vehicle {first}")
    expect(page.locator(".card .camera")).to_have_text(["west", "mid"])
    erase_vehicles(store, [first])
    expect(page.locator(".journey")).to_contain_text("It may have been erased")
    expect(page.locator(".crop")).to_have_count(0)


def test_doubtful_matches_are_confirmed_rejected_and_undone(store, url, page):
    traffic = Traffic(store)
    for start, probability in ((0, 0.7), (100, 0.3)):
        pair = [
            traffic.see(*stay, jpeg=PICTURE) for stay in (("west", start, start + 5), ("mid", start + 20, start + 25))
        ]
        traffic.match(*pair, probability)

    def routes():
        return [vehicle.route for vehicle in find_vehicles(store)]

    page.goto(f"{url}#/review")
    expect(page.locator("#review-badge")).to_have_text("2")
    expect(page.locator(".doubt .pill")).to_have_text(["30%", "70%"])
    page.keyboard.press("y")
    expect(page.locator(".doubt .pill")).to_have_text(["70%"])
    page.get_by_role("button", name="Reject").click()
    expect(page.locator(".notice")).to_contain_text("Nothing to review")
    assert routes() == [("west", "mid"), ("mid",), ("west",)]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".doubt .pill")).to_have_text(["70%"])
    assert routes() == [("west", "mid"), ("west", "mid")]


def test_a_dropped_photograph_finds_its_vehicle(store, url, page):
    embedded_traffic(store)
    page.goto(url)
    expect(page.locator(".card")).to_have_count(3)
    drop = """(bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "car.jpg"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, list(jpeg_of(drawn_car("blue"))))
    expect(page.locator(".card:has(.tag)").first).to_contain_text("Blue car")
    expect(page.locator(".preview img")).to_have_js_property("naturalWidth", 128)
    page.locator(".card").first.click()
    page.get_by_role("link", name="Find similar").click()
    expect(page.locator(".card")).to_have_count(2)
    page.set_input_files("[type=file]", {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"words"})
    expect(page.locator(".notice")).to_contain_text("is not an image")


def test_flows_and_health_show_a_cameras_name_as_text(store, url, page):
    traffic = Traffic(store, {MARKUP: None, "b": None, "dead": None}, {"dead": []})
    for start in (0, 100):
        traffic.drive((MARKUP, start, start + 5), ("b", start + 17, start + 20), jpeg=PICTURE)
    with store.writing() as connection:
        save_health(connection, [CameraHealth("b", "running", 5, 0.2), CameraHealth(MARKUP, "down", problem=MARKUP)])

    page.goto(f"{url}#/cameras")
    expect(page.locator("tbody tr")).to_contain_text([f"{MARKUP}Down", "bRunning5.00.2 s", "deadStopped"])
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator("#camera-badge")).to_have_text("1")
    page.get_by_role("link", name="Flows").click()
    expect(page.locator(".map .flow text")).to_have_text(["2 · 12.0 s"])
    expect(page.locator("tbody tr")).to_contain_text([f"{MARKUP}b212.0 s", "not observed"])
    expect(page.locator(".counts strong")).to_have_text(["2 vehicles", "2 vehicles", "not observed"])
    page.click("tbody a")
    page.locator(".card").last.click()
    expect(page.locator(".stop .camera")).to_have_text([MARKUP, "b"])
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_the_printed_link_signs_in_and_the_token_does_after_signing_out(store, start_server, page):
    Traffic(store).see("west", 0, 5, jpeg=PICTURE)
    link = start_server(store, token=None)
    page.goto(link)
    expect(page.locator(".card")).to_be_visible()
    assert "token" not in page.url
    page.get_by_role("button", name="Sign out").click()
    token = link.partition("=")[2]
    for typed, outcome in (("a guess ✓", ".sign-in :text('missing or wrong')"), (f" {token}", ".card")):
        page.get_by_label("Access token").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(outcome)).to_be_visible()
    page.reload()
    expect(page.locator(".card img")).to_have_js_property("naturalWidth", 128)
