import json
from itertools import cycle, islice
from urllib.parse import urljoin

import pytest
import requests
from typer.testing import CliRunner

from pipeline.job.retention import erase_vehicles
from pipeline.query.__main__ import app
from pipeline.query.vehicles import find_vehicles
from pipeline.store.engine import Store
from pipeline.store.health import CameraHealth, save_health
from pipeline.store.lock import RunLock
from pipeline.web import questions
from tests.pipeline.traffic import Traffic, at, drawn_car, embedded_traffic, jpeg_of
from tests.servers import PATIENCE_SECONDS, wait_for


def test_http_answers_what_the_command_line_answers(db_url, start_server):
    with Store(db_url, create=True) as store:
        traffic = Traffic(store, timezone="Europe/Paris")
        traffic.drive(("west", 0, 4), ("mid", 18, 26), ("east", 50, 54))
        traffic.drive(("west", 1000, 1004), ("mid", 1018, 1026), kind="bus")
        url = start_server(store)
        for path, words in {
            "vehicles?route=west&route=mid&class=car": "vehicles --route west,mid --class car",
            "vehicles?since=2026-03-02T10:10:00+02:00": "vehicles --since 09:10",
            "vehicles/2?timezone=UTC": "trajectory 2 --timezone UTC",
            "flows?interval=15m&by_class=true&hops=true": "flows --interval 15m --by-class --hops",
            "counts?camera=mid&colour=red": "counts --camera mid --colour red",
            "tracklets/1/similar?limit=1": "similar --tracklet 1 --limit 1",
        }.items():
            for format in ("json", "csv", "geojson"):
                printed = CliRunner().invoke(app, [*words.split(), "--db", db_url, "--format", format]).stdout
                assert "mid" in printed or "west" in printed
                assert requests.get(f"{url}api/{path}&format={format}").text == printed
        for path in ("vehicles?camera=%00", "vehicles?min_cameras=" + "9" * 30, "tracklets/" + "9" * 30 + "/crops/0"):
            assert requests.get(f"{url}api/{path}").status_code in (200, 400)


def test_the_link_header_leads_through_every_page(store, url):
    traffic = Traffic(store)
    stored = traffic.save([traffic.update("west", n // 2 + 0.000_123, 9) for n in range(6)])
    pages, following = [], f"{url}api/vehicles?limit=3&camera=west"
    while following:
        response = requests.get(following)
        pages.append([vehicle["id"] for vehicle in response.json()])
        following = response.links and urljoin(following, response.links["next"]["url"])
    assert pages == [stored[:2:-1], stored[2::-1]]


def test_an_abandoned_download_lets_go_of_the_database(store, url, monkeypatch):
    Traffic(store).see("west", 0, 5)
    vehicles, downloads = find_vehicles(store), []

    def endless():
        with store.reading():
            yield from cycle(vehicles)

    def kept_from_the_collector(*_, **__):
        downloads.append(endless())
        return downloads[-1]

    monkeypatch.setattr(questions, "stream_vehicles", kept_from_the_collector)
    with requests.get(f"{url}api/vehicles", stream=True):
        assert store.engine.pool.checkedout() == 1
    assert wait_for(lambda: store.engine.pool.checkedout() == 0)


@pytest.mark.parametrize(
    ("path", "status", "detail"),
    [
        ("vehicles?class=tank", 400, "no class 'tank'"),
        ("vehicles?color=red", 400, "color: Extra inputs"),
        ("flows?interval=7m", 400, "divide a day"),
        ("vehicles/7", 404, "no vehicle 7"),
        ("events?after=7", 410, "another database"),
    ],
)
def test_bad_input_gets_its_cause(store, url, path, status, detail):
    Traffic(store)
    response = requests.get(f"{url}api/{path}")
    assert response.status_code == status
    assert detail in response.json()["detail"]


def test_a_photograph_is_searched_for_and_crops_come_back_until_erased(store, url):
    _, cars = embedded_traffic(store)
    found = requests.post(f"{url}api/similar", jpeg_of(drawn_car("yellow"))).json()[0]
    assert found["vehicle_id"] == cars["yellow"]
    crop = f"{url}api/tracklets/{found['tracklet_id']}/crops/0"
    response = requests.get(crop)
    assert (response.content, response.headers["cache-control"]) == (jpeg_of(drawn_car("yellow")), "no-store")
    erase_vehicles(store, [cars["yellow"]])
    assert requests.get(crop).status_code == 404
    detail = requests.post(f"{url}api/similar", b"not a picture").json()["detail"]
    assert "is not an image" in detail
    assert "BytesIO" not in detail
    assert requests.post(f"{url}api/similar", files={"image": b"x"}).status_code == 415


def test_health_and_the_site_are_served_without_the_cameras_sources(store, url):
    Traffic(store, {"west": None}, timezone="Asia/Tokyo")
    with RunLock(store):
        with store.writing() as connection:
            save_health(connection, [CameraHealth("west", "down", outages=2, last_seen=at(0), problem="timed out")])
        (camera,) = requests.get(f"{url}api/health").json()
    assert (camera["state"], camera["outages"], camera["last_seen"]) == ("down", 2, "2026-03-02T17:00:00.000+09:00")
    assert requests.get(f"{url}api/site").json()["cameras"] == [{"id": "west", "latitude": None, "longitude": None}]


def test_openapi_describes_the_answers(store, url):
    Traffic(store).see("west", 0, 5)
    description = requests.get(f"{url}openapi.json").json()
    (vehicle,) = requests.get(f"{url}api/vehicles").json()
    assert description["components"]["schemas"]["Vehicle"]["properties"].keys() == vehicle.keys()
    assert {"class", "since", "route"} <= {
        p["name"] for p in description["paths"]["/api/vehicles"]["get"]["parameters"]
    }


def events_of(response):
    lines = response.iter_lines(chunk_size=None, decode_unicode=True)
    return (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: "))


def test_the_stream_follows_a_writer_and_resumes_where_it_was_cut(store, url):
    traffic = Traffic(store)
    first = traffic.see("west", 0, 5)
    with requests.get(f"{url}api/events", stream=True, timeout=PATIENCE_SECONDS) as response:
        second = traffic.see("mid", 20, 25)
        (heard,) = islice(events_of(response), 1)
    assert (heard["kind"], heard["tracklet_id"]) == ("sighting", second)

    traffic.match(first, second)
    erase_vehicles(store, [first])
    resumed = requests.get(f"{url}api/events?after=0&follow=false", headers={"Last-Event-ID": str(heard["id"])})
    assert [(event["kind"], event["vehicle_id"], event["other_id"]) for event in events_of(resumed)] == [
        ("match", first, first),
        ("merge", first, second),
        ("erasure", first, None),
        ("erasure", first, None),
    ]
    assert f"id: {heard['id'] + 2}\nevent: merge\n" in resumed.text
