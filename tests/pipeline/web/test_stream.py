import json

import pytest
import requests

from pipeline.job.retention import erase_vehicles
from tests.pipeline.traffic import Traffic


@pytest.fixture
def ask(store, url):
    """A red car passes west and mid, then a blue bus passes west."""
    traffic = Traffic(store)
    traffic.drive(("west", 0, 5), ("mid", 20, 25))
    traffic.see("west", 100, 104, kind="bus", colour="blue")
    return lambda query="": requests.get(f"{url}api/events?after=0&follow=false&{query}")


def fields(response, *names):
    events = [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: ")]
    return [tuple(event[name] for name in names) for event in events]


def test_an_event_says_where_what_and_when_in_the_footage(ask):
    assert fields(ask("timezone=Asia/Tokyo"), "kind", "camera", "vehicle_class", "colour", "seen_at") == [
        ("sighting", "west", "car", "red", "2026-03-02T17:00:00.000+09:00"),
        ("sighting", "mid", "car", "red", "2026-03-02T17:00:20.000+09:00"),
        ("match", "mid", "car", "red", "2026-03-02T17:00:20.000+09:00"),
        ("merge", "mid", "car", "red", "2026-03-02T17:00:20.000+09:00"),
        ("sighting", "west", "bus", "blue", "2026-03-02T17:01:40.000+09:00"),
    ]


def test_filters_narrow_the_stream_and_unknown_ones_are_errors(ask):
    for query, ids in {
        "camera=west": [1, 5],
        "camera=west&class=car": [1],
        "colour=blue": [5],
        "kind=match,merge": [3, 4],
        "kind=sighting&since=2026-03-02T08:00:20Z&until=2026-03-02T08:01:40Z": [2],
    }.items():
        assert [id for (id,) in fields(ask(query), "id")] == ids, query
    for query in ("bogus=1", "camera=entry", "class=tram", "colour=mauve", "kind=sightings", "line=gate", "format=csv"):
        assert ask(query).status_code == 400, query


def test_an_erased_vehicle_leaves_no_details_and_every_listener_hears_of_it(ask, store):
    erase_vehicles(store, [1])
    assert set(fields(ask(), "camera", "vehicle_class", "colour", "seen_at")[:4]) == {(None,) * 4}
    assert fields(ask("class=bus"), "kind", "tracklet_id") == [("sighting", 3), ("erasure", 1), ("erasure", 2)]
