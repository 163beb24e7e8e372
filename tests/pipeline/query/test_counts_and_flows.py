from datetime import UTC, datetime

import numpy as np
import pytest
import sqlalchemy as sa

from pipeline.job.retention import erase_before
from pipeline.query.counts import count_vehicles
from pipeline.query.flows import measure_flows
from pipeline.query.trips import find_trips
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

    assert (east.origin, east.destination, east.vehicles) == ("west", "east", 5)
    assert east.observed == pytest.approx((900 - 5 - np.mean(travel)) / 1800, abs=1e-5)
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


def rows_of(flows):
    return [(flow.origin, flow.destination, flow.vehicles, flow.observed) for flow in flows]


@pytest.mark.parametrize("hops", [False, True])
def test_a_route_whose_destination_was_down_throughout_is_not_observed(store, hops):
    traffic = Traffic(store, {"west": None, "mid": None}, {"mid": [(0, 900)]})
    traffic.drive(("west", 0, 5), ("mid", 20, 25))
    traffic.see("west", 2000, 2005)
    flows = measure_flows(store, since="08:30", hops=hops)
    assert (rows_of(flows), flows[0].unmatched) == ([("west", "mid", None, 0)], 1)
    assert [flow.vehicle_class for flow in measure_flows(store, since="08:30", hops=hops, by_class=True)] == ["car"]


def test_a_destination_that_never_worked_is_known_by_its_link(store):
    Traffic(store, {"west": None, "mid": None}, {"mid": []}).see("west", 0, 5)
    assert rows_of(measure_flows(store)) == [("mid", None, None, 0), ("west", None, None, 0)]
    with store.writing() as connection:
        connection.execute(sa.insert(s.links).values(from_camera="west", to_camera="mid", min_seconds=5, max_seconds=9))
    assert rows_of(measure_flows(store)) == [("west", "mid", None, 0)]


def test_cameras_that_watched_one_trip_apart_observed_the_route(store):
    traffic = Traffic(store, {"west": None, "mid": None}, {"west": [(0, 10)], "mid": [(15, 25)]})
    traffic.drive(("west", 2, 5), ("mid", 17, 20))
    assert rows_of(measure_flows(store, until=at(10))) == [("west", "mid", 1, 1)]
    assert rows_of(measure_flows(store)) == [("west", "mid", 1, 0.4)]


def test_a_row_names_the_classes_that_were_asked_for(store):
    Traffic(store).drive(("west", 0, 5), ("mid", 20, 25))
    for question in (count_vehicles, measure_flows):
        assert {row.vehicle_class for row in question(store, classes="car")} == {"car"}
        assert {row.vehicle_class for row in question(store, classes="car,bus")} == {"bus, car"}


@pytest.mark.parametrize("hops", [False, True])
def test_each_flow_lists_exactly_the_trips_that_it_counts(store, hops):
    traffic, random = Traffic(store), np.random.default_rng(0)
    for start in range(0, 1200, 30):
        route = random.choice(["west", "mid", "east"], random.integers(1, 5)).tolist()
        stays = [(camera, start + 100 * n, start + 100 * n + 4) for n, camera in enumerate(route)]
        traffic.drive(*stays, kind=random.choice(["car", "bus"]).item())
    flows = measure_flows(store, interval="10m", until="08:20", by_class=True, hops=hops)
    assert sum(flow.vehicles for flow in flows) >= 20
    for flow in flows:
        question = {"since": flow.start, "until": flow.end, "classes": flow.vehicle_class, "hops": hops}
        assert len(find_trips(store, flow.origin, **question)) == flow.unmatched
        if flow.destination and (trips := find_trips(store, flow.origin, flow.destination, **question)):
            assert np.median([trip.travel_seconds for trip in trips]) == flow.median_seconds
        assert flow.vehicles == (len(trips) if flow.destination else 0)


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


def test_a_vehicle_in_several_views_at_once_goes_on_to_the_one_that_keeps_it_longest(store):
    traffic = Traffic(store)
    traffic.drive(("west", 0, 10), ("east", 2, 14), ("mid", 4, 6))
    for hops in (False, True):
        taken = [flow for flow in measure_flows(store, hops=hops) if flow.vehicles]
        assert [(flow.origin, flow.destination, flow.median_seconds) for flow in taken] == [("west", "east", 0)]
    assert [row.vehicles for row in count_vehicles(store)] == [1, 1, 1]
