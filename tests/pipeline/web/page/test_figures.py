import csv

import sqlalchemy as sa
from playwright.sync_api import expect

from pipeline.store import schema as s
from tests.pipeline.traffic import Traffic
from tests.pipeline.web.page.conftest import MARKUP, PHONE, PICTURE, downloaded


def test_flows_say_what_was_not_observed_and_show_a_cameras_name_as_text(store, url, page):
    watched = {"dead": [(-900, -600)], "brief": [(0, 5)]}
    traffic = Traffic(store, dict.fromkeys((MARKUP, "b", "brief", "dead")), watched)
    traffic.drive((MARKUP, -800, -795), ("dead", -780, -775))
    for start in (0, 100):
        traffic.drive((MARKUP, start, start + 5), ("b", start + 17, start + 20), jpeg=PICTURE)

    page.goto(f"{url}#/flows?since=08:00")
    expect(page.locator(".map .flow text")).to_have_text(["2 · 12.0 s"])
    rows = [f"{MARKUP}b2>99%12.0 s", f"{MARKUP}deadnot observed0%", "bjourneys end here100%2", "briefnone followed"]
    expect(page.locator("tbody tr")).to_contain_text(rows)
    totals = ["2 vehicles", "2 vehicles", "0 vehicles in 5.0 s <1% observed", "not observed"]
    expect(page.locator(".chart .total")).to_have_text(totals)
    expect(page.locator(".chart strong")).to_have_count(2)
    page.locator("tbody a").first.click()
    page.locator(".card").last.click()
    expect(page.locator(".stop .camera")).to_have_text([MARKUP, "b"])
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_flows_number_opens_the_trips_that_it_counts(store, url, page):
    traffic = Traffic(store)
    traffic.drive(("west", 0, 5), ("mid", 20, 25), ("east", 50, 55))
    direct = traffic.drive(("west", 100, 105), ("east", 140, 145))
    traffic.drive(("west", 1000, 1005), ("east", 1040, 1045))
    page.goto(f"{url}#/flows?interval=15m")
    page.locator("tr", has_text="westeast08:00:00").get_by_role("link", name="1").click()
    expect(page.locator("h1")).to_have_text("1 trip")
    expect(page.locator(".card")).to_have_attribute("data-id", str(direct))


def test_a_breakdown_downloads_as_a_spreadsheet_wants_it(store, url, page):
    traffic = Traffic(store, dict.fromkeys(("Château", "=mid")), timezone="Europe/Paris")
    traffic.drive(("Château", 0, 5), ("=mid", 20, 25))
    traffic.drive(("Château", 1000, 1005), ("=mid", 1020, 1025), kind="bus")
    page.goto(f"{url}#/flows?trips=whole&until=09:30")
    page.select_option("[name=interval]", "15m")
    page.select_option("[name=by_class]", "true")
    expect(page.locator("td[data-title=Class]")).to_have_text(["car", "bus", "bus", "car"])
    name, content = downloaded(page, page.get_by_role("link", name="CSV").first)
    assert (name, content[:3]) == ("flows_2026-03-02_0900_to_0930.csv", b"\xef\xbb\xbf")
    last_bus = list(csv.DictReader(content.decode("utf-8-sig").splitlines()))[2]
    fields = [last_bus[key] for key in ("start", "origin", "destination", "vehicle_class", "vehicles", "timezone")]
    assert fields == ["2026-03-02 09:15:00", "Château", "'=mid", "bus", "1", "Europe/Paris"]


def test_on_a_phone_bars_are_tapped_and_a_live_redraw_keeps_the_readers_place(store, url, new_page):
    traffic = Traffic(store)
    traffic.drive(("west", 0, 5), ("mid", 20, 25))
    page = new_page(url, viewport=PHONE, has_touch=True)
    page.goto(f"{url}#/flows")
    page.get_by_role("button", name="Filters").tap()
    page.select_option("[name=interval]", "5m")
    expect(page.locator("[name=by_class]")).to_be_in_viewport(ratio=1)
    expect(page.locator(".bars").last.locator("i")).to_have_count(12)
    page.locator(".bars").last.locator("i").first.tap()
    expect(page.locator(".reading")).to_have_text(["0 vehicles", "1 vehicle", "1 vehicle"])
    table = page.locator(".scrolls")
    table.evaluate("table => table.scrollTop = 300")

    traffic.see("west", 100, 105)
    expect(page.locator(".reading").last).to_have_text("2 vehicles")
    expect(table).to_have_js_property("scrollTop", 300)
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")


def test_each_two_cameras_say_how_matching_is_going_and_whose_clock_is_out(store, url, page):
    traffic = Traffic(store)
    for start in range(0, 1000, 100):
        traffic.drive(("west", start, start + 5), ("mid", start + 20, start + 25))
    with store.writing() as connection:
        error = {"camera_id": "east", "clock_offset": -3600, "shown_by": "hours", "witnesses": ["mid"]}
        connection.execute(sa.insert(s.clock_errors).values(error))
    page.goto(f"{url}#/cameras")
    rows = ["eastmidClockNo sign of shared traffic0", "midwestLinked1033 to 190%", "eastwestNo sign of shared traffic0"]
    expect(page.locator(".pairs tbody tr")).to_have_text(rows)
    expect(page.locator(".advice")).to_contain_text("camera east is 1 hour ahead")
    expect(page.locator(".advice code")).to_have_text("clock_offset: -3600")
