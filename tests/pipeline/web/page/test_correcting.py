import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from pipeline.identity.corrections import correct_match
from pipeline.query.review import list_corrections
from pipeline.query.vehicles import find_vehicles
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.events import add_events
from tests.pipeline.traffic import Traffic, look
from tests.pipeline.web.page.conftest import PICTURE, open_tab
from tests.pipeline.web.proxy import reverse_proxy
from tests.servers import wait_for


def doubtful_pairs(traffic, *probabilities):
    """Tracklets 1 and 2, 3 and 4 and so on. The queue shows the last pair first."""
    for number, probability in enumerate(probabilities):
        stays = ("west", 100 * number, 100 * number + 5), ("mid", 100 * number + 20, 100 * number + 25)
        traffic.match(*(traffic.see(*stay, jpeg=PICTURE) for stay in stays), probability)


def expect_rulings(page, store, *commands):
    """Latest first."""

    def made():
        page.evaluate("0")  # lets the browser's requests go on
        return tuple(ruling.as_command() for ruling in list_corrections(store)) == commands

    wait_for(made)


def test_quick_keys_and_double_clicks_land_on_the_pairs_meant(store, url, page):
    doubtful_pairs(Traffic(store), 0.7, 0.6, 0.4, 0.3)
    page.goto(f"{url}#/review")
    expect(page.locator("#review-badge")).to_have_text("4")
    expect(page.locator(".doubt.open .pill")).to_have_text(["30%", "40%", "60%", "70%"])
    page.keyboard.type("yn")
    expect_rulings(page, store, "different 5 6", "same 7 8")
    page.keyboard.type("uy")
    expect_rulings(page, store, "same 5 6", "same 7 8")

    page.locator(".doubt.open .reject").first.dblclick()
    expect(page.locator("#review-badge")).to_have_text("1")
    page.locator(".doubt.open .reject").hover()
    page.keyboard.press("n")
    expect(page.locator(".notice")).to_contain_text("Nothing to review")
    expect_rulings(page, store, "different 1 2", "different 3 4", "same 5 6", "same 7 8")
    page.locator(".doubt").first.get_by_role("button", name="Undo").click()
    expect(page.locator(".doubt[aria-current] .pill")).to_have_text("30%")
    expect_rulings(page, store, "different 1 2", "different 3 4", "same 5 6")


def test_a_vehicle_in_several_views_at_once_reads_as_one_passage_and_can_be_split(store, url, page):
    traffic = Traffic(store)
    stays = ("west", 0, 9), ("mid", 2, 12), ("east", 40, 45)
    west, mid, east = (traffic.see(*stay, jpeg=PICTURE) for stay in stays)
    traffic.fuse(mid, {west: 0.99})
    traffic.match(mid, east)
    page.goto(f"{url}#/vehicles?open={west}")
    expect(page.locator(".stops.together .camera")).to_have_text(["west", "mid"])
    expect(page.locator(".leg")).to_have_text(["28.0 s90%"])
    expect(page.locator(".map .mark")).to_have_text(["2", "1", "1"])
    page.locator(".hop", has_text="same spot, same time").get_by_role("button", name="Reject").click()
    expect(page.locator(".stop .camera")).to_have_text(["mid", "east"])  # the larger part, though its id is new
    expect(page.locator(".ruling")).to_contain_text(f"Two vehicleswest#{west}mid")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".stop")).to_have_count(3)


def test_a_join_that_cannot_make_one_vehicle_of_two_says_so(store, url, page):
    traffic = Traffic(store)
    traffic.drive(("west", 0, 5), ("mid", 20, 25), ("east", 40, 45), jpeg=PICTURE)
    traffic.see("west", 1, 4, jpeg=PICTURE)  # beside the first, so another vehicle
    correct_match(store, 2, 3, False)

    def join(open, other):
        page.goto(f"{url}#/vehicles?open={open}")
        expect(page.locator(".journey h2")).to_have_text(f"Vehicle {open}")
        page.get_by_label("The same as vehicle").fill(str(other))
        page.get_by_role("button", name="Join").click()

    join(1, 3)
    expect(page.locator("#toast")).to_contain_text("#1 and #3 are marked as two vehicles")
    expect_rulings(page, store, "different 2 3")
    with store.writing() as connection:
        connection.execute(sa.update(s.tracklets).where(s.tracklets.c.id == 1).values(quality=0))
    join(4, 1)
    expect(page.locator("#toast")).to_contain_text("cannot also hold 1 other sighting")
    expect_rulings(page, store, "same 2 4", "different 2 3")


def test_a_key_rules_only_on_a_pair_in_sight_and_never_undoes_someone_elses_ruling(store, url, page):
    doubtful_pairs(Traffic(store), *[0.6] * 6)
    page.route("**/api/events*", lambda route: route.abort())
    page.goto(f"{url}#/review")
    page.locator(".doubt").nth(5).scroll_into_view_if_needed()
    page.keyboard.press("n")
    expect(page.locator(".doubt.open[aria-current]")).to_be_in_viewport(ratio=0.9)

    correct_match(store, 11, 12, True)
    press = "(key) => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    page.evaluate(f"['y', 'u'].forEach({press})")  # both before the server can answer
    expect(page.locator(".doubt").first).to_contain_text("Settled elsewhere")
    page.locator(".doubt.open .reject").first.click()
    expect_rulings(page, store, "different 9 10", "same 11 12")


@pytest.fixture
def proxied(url):
    with reverse_proxy(url) as outer:
        yield outer


@pytest.fixture
def on_postgresql(postgres):
    with Store(postgres.new_database(), create=True) as store:
        yield store


def test_behind_a_proxy_two_people_review_without_undoing_each_others_work(store, proxied, new_page):
    doubtful_pairs(traffic := Traffic(store), 0.7, 0.6, 0.8)
    ann, ben, cut_off = (new_page(proxied) for _ in range(3))
    cut_off.route("**/api/events*", lambda route: route.abort())
    for page in (ann, ben, cut_off):
        page.goto(f"{proxied}#/review")
        expect(page.locator(".doubt.open")).to_have_count(3)

    ann.keyboard.press("y")  # which changes no match
    expect(ben.locator(".doubt").first).to_contain_text("Settled elsewhere")
    ben.keyboard.press("n")  # meant for that pair, so it must not fall on the next
    expect(ben.locator(".doubt[aria-current] .pill")).to_have_text("60%")
    cut_off.keyboard.press("n")
    expect(cut_off.locator("#toast")).to_contain_text("Someone has already ruled on this: one vehicle")
    cut_off.keyboard.press("u")
    ben.keyboard.press("n")
    expect_rulings(ben, store, "different 3 4", "same 5 6")

    traffic.match(3, 2, 0.3)  # a new pair, and no match is made
    with store.writing() as connection:
        add_events(connection, "rematch", [(None, None, None)])
    expect(ann.locator(".doubt.open .pill")).to_have_text(["30%"])
    expect(ann.locator(".doubt.open img").first).to_have_js_property("naturalWidth", 128)


def test_vehicles_are_split_joined_and_reclassed_and_every_ruling_can_be_withdrawn(
    on_postgresql, start_server, new_page
):
    store, url = on_postgresql, start_server(on_postgresql)
    traffic = Traffic(store)
    traffic.drive(("west", 0, 5), ("mid", 20, 25), jpeg=PICTURE, vector=look(0))
    traffic.see("east", 50, 55, jpeg=PICTURE, vector=look(0))

    def vehicles():
        return [(vehicle.vehicle_class, *vehicle.route) for vehicle in find_vehicles(store)]

    page = new_page(url)
    page.goto(f"{url}#/vehicles?open=1")
    page.get_by_role("link", name="Find similar").click()
    page.get_by_role("button", name="Same vehicle").click()
    expect(page.locator(".notice")).to_contain_text("No vehicles match")
    assert vehicles() == [("car", "west", "mid", "east")]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".card")).to_have_count(1)

    open_tab(page, "Vehicles")
    page.get_by_label("The same as vehicle").fill("#3")
    page.keyboard.press("Enter")
    expect(page.locator(".stop")).to_have_count(3)
    page.get_by_label("Its class").select_option("truck")
    page.get_by_role("button", name="Set").dblclick()
    expect(page.locator(".card .name")).to_have_text(["Red truck"])
    expect(page.locator(".ruling .pill")).to_have_text(["Class: truck", "One vehicle"])
    page.get_by_role("button", name="Reject").first.dblclick()
    expect(page.locator(".card")).to_have_count(2)

    open_tab(page, "Review")
    page.get_by_role("link", name="All rulings").click()
    for left in (["Two vehicles", "Class: truck", "One vehicle"], ["Class: truck", "One vehicle"], ["One vehicle"]):
        expect(page.locator(".made .pill")).to_have_text(left)
        page.get_by_role("button", name="Withdraw").first.click()
    expect(page.locator(".notice")).to_contain_text("No rulings yet")
    assert vehicles() == [("car", "east"), ("car", "west", "mid")]
