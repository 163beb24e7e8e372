from datetime import UTC, datetime

import numpy as np
import pytest
import sqlalchemy as sa

from pipeline.job.retention import erase_before
from pipeline.query.counts import count_vehicles
from pipeline.query.flows import measure_flows
from pipeline.store import schema as s
from reid.errors import InputError
from tests.pipeline.traffic import Traffic, at

WEST = {"west": None}


def test_a_passage_counts_once_and_a_parked_vehicle_never(store):
    traffic = Traffic(store)
    traffic.drive(("west", 0, 5), ("west", 40, 45), ("mid", 60, 65))  # hidden at a red light
    traffic.see("west", 0, 3000, direction=None)
    arrives, stands = traffic.see("mid", 100, 105, direction="up"), traffic.see("mid", 106, 900, direction=None)
    traffic.match(arrives, stands)
    traffic.match(stands, traffic.see("mid", 901, 903, direction="down"))
    traffic.match(traffic.see("west", 200, 205), traffic.see("west", 225, 230, direction="left"))  # turned round
    traffic.drive(("west", 300, 305), ("west", 500, 505))  # round the block

    assert [(row.camera, row.direction, row.vehicles) for row in count_vehicles(store)] == [
        ("east", None, 0),
        ("mid", "right", 1),
        ("mid", "up", 1),
        ("west", "left", 1),
        ("west", "right", 4),
    ]
    assert [(row.origin, row.destination, row.vehicles, row.unmatched) for row in measure_flows(store)] == [
        ("east", None, 0, 0),
        ("mid", None, 0, 1),
        ("west", "mid", 1, 0),
        ("west", "west", 2, 0),
    ]


def test_a_passage_belongs_to_the_interval_in_which_it_began(store):
    traffic = Traffic(store, WEST)
    traffic.drive(("west", 895, 899), ("west", 902, 910))
    traffic.see("west", 900, 905, kind="bus")
    rows = count_vehicles(store, interval="15m", by_class=True, until="08:20")
    assert [(row.start, row.end, row.vehicle_class, row.vehicles) for row in rows] == [
        (at(0), at(900), "bus", 0),
        (at(0), at(900), "car", 1),
        (at(900), at(1200), "bus", 1),
        (at(900), at(1200), "car", 0),
    ]
    assert [row.vehicles for row in count_vehicles(store, since="08:15")] == [1]
    assert [row.vehicles for row in count_vehicles(store, classes="car")] == [1]


def test_time_that_was_not_observed_is_null_and_never_zero(store):
    traffic = Traffic(store, {"west": None, "dead": None}, {"west": [(0, 600), (300, 1350), (2700, 4500)], "dead": []})
    traffic.see("west", 10, 15)
    with store.writing() as connection:
        hole = {"camera_id": "west", "kind": "gap", "cause": ""}
        connection.execute(sa.insert(s.outages).values(started_at=at(2925), ended_at=at(3150), **hole))
        connection.execute(sa.insert(s.outages).values(started_at=at(3600), **hole))

    def west():
        return [(row.vehicles, row.observed) for row in count_vehicles(store, interval="15m", since=at(0))][1::2]

    assert west() == [(1, 1), (0, 0.5), (None, 0), (0, 0.75), (None, 0)]
    assert [(row.vehicles, row.observed) for row in count_vehicles(store, cameras="dead")] == [(None, 0)]
    erase_before(store, at(1125))
    assert west()[:2] == [(None, 0), (0, 0.25)]


def test_flows_run_from_first_camera_to_last_with_percentiles_and_the_unmatched_share(store):
    traffic = Traffic(store, watched={"east": [(0, 900)]})
    travel = [30, 34, 41, 47, 160]
    for number, seconds in enumerate(travel):
        left = 20 * number + 5
        traffic.drive(("west", left - 5, left), ("mid", left + 10, left + 14), ("east", left + seconds, left + 170))
    traffic.drive(("west", 200, 205), ("mid", 217, 220), kind="bus")
    for start in (300, 310, 2000):
        traffic.see("west", start, start + 5)

    east, mid, later_east, later_mid = measure_flows(store, interval="30m")

    assert (east.origin, east.destination, east.vehicles, east.observed) == ("west", "east", 5, 0.5)
    percentiles = [east.p15_seconds, east.median_seconds, east.p85_seconds, east.p95_seconds]
    assert percentiles == pytest.approx(np.percentile(travel, [15, 50, 85, 95]))
    assert (mid.vehicles, mid.median_seconds, mid.unmatched, mid.unmatched_share) == (1, 12, 2, 0.25)
    assert (later_east.vehicles, later_east.median_seconds, later_east.observed) == (None, None, 0)
    assert (later_mid.vehicles, later_mid.unmatched, later_mid.unmatched_share) == (0, 1, 1)
    hops = measure_flows(store, hops=True, by_class=True, cameras="west")
    assert [(row.destination, row.vehicle_class, row.vehicles, row.unmatched) for row in hops] == [
        ("mid", "bus", 1, 0),
        ("mid", "car", 5, 3),
    ]


def test_a_trip_that_ends_after_the_period_is_still_whole(store):
    Traffic(store).drive(("west", 50, 55), ("mid", 70, 75), ("east", 400, 405))
    (flow,) = measure_flows(store, until="08:01", cameras="west")
    assert (flow.destination, flow.median_seconds) == ("east", 345)
    assert not any(row.vehicles or row.unmatched for row in measure_flows(store, since="08:01"))


def test_intervals_follow_the_clocks_of_the_chosen_zone(store):
    saturday = datetime(2026, 10, 23, 23, tzinfo=UTC).timestamp()  # midnight in London; the clocks go back on Sunday
    Traffic(store, WEST, {"west": [(0, 73 * 3600)]}, origin=saturday, timezone="Europe/London")

    def hours(**question):
        return [(row.end - row.start).total_seconds() / 3600 for row in count_vehicles(store, **question)]

    assert hours(interval="1d") == [24, 25, 24]
    assert hours(interval="1h", since="2026-10-25", until="2026-10-25") == [1] * 25
    assert hours(interval="6h", since="2026-10-25", until="2026-10-25") == [7, 6, 6, 6]
    assert hours(interval="1h", since="2026-03-29", until="2026-03-29") == [1] * 23
    assert hours(interval="1w") == [169, 168]
    first = count_vehicles(store, interval="1h", timezone="Asia/Kolkata")[0]
    assert (first.start.minute, first.observed) == (30, 0.5)


def test_an_empty_database_and_unreasonable_intervals(store):
    assert count_vehicles(store) == measure_flows(store, interval="1h") == []
    Traffic(store)
    for interval, message in [("7m", "divide a day"), ("0s", "divide a day"), ("15", "like 30s"), ("1s", "limit is")]:
        with pytest.raises(InputError, match=message):
            count_vehicles(store, interval=interval, since="2026-01-01")
