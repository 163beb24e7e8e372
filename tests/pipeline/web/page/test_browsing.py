import shutil
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from pipeline.identity.corrections import correct_match
from pipeline.job.retention import erase_vehicles
from pipeline.store import schema as s
from pipeline.store.health import OVERDUE, CameraHealth, save_health
from pipeline.store.lock import RunLock
from tests.footage import SIZE, picture, write_site, write_video
from tests.pipeline.traffic import STREET, Traffic
from tests.pipeline.web.page.conftest import MARKUP, PHONE, PICTURE, open_tab, type_in
from tests.running import run

__all__ = ["run"]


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

    page.select_option("#zone", "Asia/Tokyo")
    expect(page.locator(".stop").first).to_contain_text("17:00:00")
    expect(page.locator(".card")).to_have_count(1)
    for typed, message in [("teatime", "Cannot read 'teatime' as a time"), ("23:00", "No vehicles match")]:
        type_in(page, "since", typed)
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


def test_a_bookmark_shows_a_colleague_the_same_vehicles_on_another_day(store, url, page, new_page):
    traffic, hour = Traffic(store), 3600
    for start, kind in ((7.5 * hour, "bus"), (9 * hour, "truck")):  # 00:30 and 02:00 in Tokyo
        traffic.see("west", start, start + 5, kind=kind, jpeg=PICTURE)
    page.goto(url)
    page.select_option("#zone", "Asia/Tokyo")
    expect(page.locator(".card time").first).to_contain_text("02:00:00")
    type_in(page, "since", "23:00")
    expect(page.locator(".period")).to_contain_text("From 3 Mar 2026, 23:00:00")
    type_in(page, "until", "01:00")
    night = "2 Mar 2026, 23:00:00 to 3 Mar 2026, 01:00:00 (Asia/Tokyo)"
    expect(page.locator(".period")).to_have_text(night)

    traffic.see("west", 31.5 * hour, 31.6 * hour, jpeg=PICTURE)
    colleague = new_page(url)
    colleague.goto(page.url)
    expect(colleague.locator(".period")).to_have_text(night)
    expect(colleague.locator("[name=since]")).to_have_value("2026-03-02 23:00")
    expect(colleague.locator(".card .name")).to_have_text(["Red bus"])


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 800}, PHONE], ids=["desk", "phone"])
def test_the_place_in_the_grid_outlasts_a_journey_and_another_tab(store, url, new_page, viewport):
    traffic = Traffic(store)
    traffic.save([traffic.update("west", start, start + 5, jpeg=PICTURE) for start in range(90)])
    page = new_page(url, viewport=viewport)
    page.goto(f"{url}#/vehicles?class=car")
    page.get_by_role("button", name="Show more").click()
    card = page.locator(".card[data-id='20'] button")
    card.focus()
    page.keyboard.press("Enter")
    expect(page.locator(".journey")).to_be_focused()
    if viewport is not PHONE:
        expect(card).to_be_in_viewport()
    page.go_back()
    expect(card).to_be_in_viewport()
    expect(card).to_be_focused()

    open_tab(page, "Flows")
    expect(page.locator(".chart")).to_be_visible()
    expect(page.locator("[name=class]")).to_have_value("car")
    open_tab(page, "Vehicles")
    expect(card).to_be_in_viewport()


def test_parked_vehicles_can_be_left_out_and_an_id_typed_as_the_card_shows_it(store, url, page):
    traffic = Traffic(store)
    traffic.see("west", 0, 5, jpeg=PICTURE)
    traffic.see("west", 0, 900, jpeg=PICTURE, direction=None)
    page.goto(url)
    page.get_by_label("Motion").select_option("Moved")
    expect(page.locator(".card .line")).to_have_text(["Red car#1"])
    for typed, shown in (("#1", "Vehicle 1"), ("red", "the number on its card"), ("7", "There is no vehicle 7")):
        type_in(page, "open", typed)
        expect(page.locator(".journey")).to_contain_text(shown)


def test_a_journeys_passes_play_one_after_another(run, store, url, page, tmp_path):
    write_video(video := tmp_path / "a.mp4", 4, draw=lambda seconds: picture(seconds + 3.5, vehicles=[2]))
    starts = {"a": "2026-03-02T08:00:00Z", "b": "2026-03-02T08:00:20Z"}
    shutil.copy(video, tmp_path / "b.mp4")
    run(write_site(tmp_path, *(f"id: {id}, source: {id}.mp4, start: '{start}'" for id, start in starts.items())))
    correct_match(store, 1, 2, same=True)
    page.goto(f"{url}#/vehicles?open=1")
    page.locator(".player button").first.click()
    expect(page.locator("video")).to_have_js_property("videoWidth", SIZE[0])
    page.locator("video").evaluate("video => video.playbackRate = 16")
    expect(page.locator(".player [aria-pressed=true] .camera")).to_have_text("b")
    video.unlink()
    page.reload()
    expect(page.locator(".player .camera")).to_have_text(["b"])


def test_the_header_says_when_nothing_new_can_arrive(store, url, page):
    Traffic(store, {MARKUP: None, "b": None})
    with RunLock(store):
        for states, status in [
            (("running", "running"), "Live"),
            (("down", "running"), "Live, 1 of 2 down"),
            (("finished", "finished"), "Finished"),
            (("down", "frozen"), "All cameras down"),
        ]:
            with store.writing() as connection:
                save_health(connection, [CameraHealth(MARKUP, states[0]), CameraHealth("b", states[1], 5, 0.2)])
            page.goto(f"{url}?{status}#/cameras")
            expect(page.locator("#status")).to_have_text(status)
        expect(page.locator(".health tbody tr")).to_contain_text([f"{MARKUP}Down", "bFrozen5.00.2 s"])
        expect(page.locator("#camera-badge")).to_have_text("2")
    with store.writing() as connection:
        connection.execute(sa.update(s.health).values(updated_at=datetime.now(UTC) - OVERDUE))
    expect(page.locator("#status")).to_have_text("Run has died")


def test_the_printed_link_signs_in_and_the_token_does_after_signing_out(store, start_server, new_page):
    Traffic(store).see("west", 0, 5, jpeg=PICTURE)
    page, link, streams = new_page(), start_server(store, token=None), []
    page.goto(link)
    expect(page.locator(".card")).to_be_visible()
    assert "token" not in page.url
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Access token").fill("a guess ✓")
    page.keyboard.press("Enter")
    expect(page.locator(".sign-in")).to_contain_text("missing or wrong")

    page.on("request", lambda asked: "api/events" in asked.url and streams.append(asked))
    page.get_by_label("Access token").fill(f" {link.partition('=')[2]}")
    with page.expect_request("**/api/events*"):
        page.get_by_role("button", name="Sign in").dblclick()
    expect(page.locator(".card img")).to_have_js_property("naturalWidth", 128)
    assert len(streams) == 1
