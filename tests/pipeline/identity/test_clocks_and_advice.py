"""Cameras that do not overlap: what is said when their clocks are wrong, or when little is matched."""

import re
from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

import pipeline
from benchmarks.simulator import Scenario, World
from pipeline.identity.advice import matching_advice
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.renaming import rename_cameras
from tests.pipeline.stored_traffic import open_site

CAMERAS = west, south, north, east = "cam000", "cam001", "cam002", "cam003"
ROADS = {(0, 2): 16, (0, 3): 10, (1, 2): 7, (1, 3): 17}  # seconds


def junction(vehicles=60, roads=ROADS):
    world = World(Scenario(cameras=4, seconds=1000, broken=0, clock_error_seconds=0, fleet_share=0, noise=0.6))
    for vehicle, start in enumerate(np.sort(world.random.uniform(0, 200, vehicles))):
        (origin, destination), seconds = list(roads.items())[vehicle % len(roads)]
        look, kind = world.new_vehicle()
        world.sight(vehicle, look, kind, origin, start, 3, (0, 0))
        look = world.new_vehicle()[0] if seconds is None else look
        world.sight(
            vehicle, look, kind, destination, start + 3 + (seconds or 9) * world.random.lognormal(0, 0.12), 3, (0, 0)
        )
    return world.traffic()


@pytest.fixture
def solve(tmp_path):
    def solve(traffic, ahead, links=()):
        tracklets = [one.shifted(ahead.get(one.camera, 0)) for one in traffic.tracklets]
        with Store(tmp_path / "site.db", create=True) as store:
            open_site(store, replace(traffic, tracklets=tracklets))(tracklets)
            with store.writing() as connection:
                for link in links:
                    connection.execute(sa.insert(s.links).values(link))
            pipeline.match_again(store)
            with store.reading() as connection:
                hops = connection.execute(
                    sa.select(s.trajectories.c["previous_camera_id", "camera_id", "travel_seconds"])
                )
                hops = [hop for hop in hops if hop.previous_camera_id]
            return hops, matching_advice(store, CAMERAS), pipeline.camera_pairs(store)

    return solve


def test_sound_clocks_get_no_advice_and_each_pair_is_described(solve):
    hops, advice, pairs = solve(junction(), {})
    assert (len(hops) > 55, advice) == (True, [])
    assert [pair.relation for pair in pairs] == ["none", "linked", "linked", "linked", "linked", "none"]
    assert all(pair.appearance_odds > 20 and pair.expected_right > 0.9 for pair in pairs if pair.relation == "linked")


@pytest.mark.parametrize(
    ("ahead", "links", "said"),
    [
        (-20, (), "at least 1. s behind"),
        (-20, [(west, north, 10, 22), (south, north, 3, 11)], r"about (19|20)(\.\d)? s behind"),
        (3600, (), "1 hour ahead.*`clock_offset: -3600`"),
        (-3600, (), "1 hour behind.*`clock_offset: 3600`"),
    ],
)
def test_a_wrong_clock_is_named_and_makes_no_impossible_journey(solve, ahead, links, said):
    hops, (advice,), _ = solve(junction(), {north: ahead}, links)
    assert re.match(f"The clock of camera {north} is {said}", advice)
    assert sum(hop.camera_id == east for hop in hops) > 25
    assert all(
        hop.travel_seconds > 0 and hop.previous_camera_id in (west, south) and hop.camera_id in (north, east)
        for hop in hops
    )


def test_an_hour_on_a_declared_link_is_a_stay_and_not_a_wrong_clock(solve):
    links = [(origin, destination, 60, 28_800) for origin in (west, south) for destination in (north, east)]
    hops, advice, _ = solve(junction(), {north: 3600, east: 3600}, links)
    assert (len(hops) > 55, advice) == (True, [])


@pytest.mark.parametrize(
    ("vehicles", "ahead", "cause"),
    [(8, 0, "Too few vehicles"), (40, 0, "share no traffic"), (40, 5000, "within half an hour")],
)
def test_when_little_is_matched_the_likely_cause_is_given(solve, vehicles, ahead, cause):
    _, (advice,), _ = solve(junction(vehicles, {(0, 2): None}), {north: ahead})
    assert advice.startswith("Little was matched")
    assert cause in advice


def test_advice_names_a_witness_by_its_new_id(solve, tmp_path):
    solve(junction(), {north: 3600})
    with Store(tmp_path / "site.db") as store:
        with store.writing() as connection:
            rename_cameras(connection, {west: "west"})
        (advice,) = matching_advice(store, [north])
    assert f"shares with {south}, west." in advice


def test_the_other_side_of_a_road_declared_one_way_is_not_a_wrong_clock(solve):
    hops, advice, _ = solve(junction(40, {(2, 0): 16}), {}, [(west, north, 10, 22)])
    assert advice == []
    assert [(hop.previous_camera_id, hop.camera_id) for hop in hops[:30]] == [(north, west)] * 30


def test_a_jam_as_the_footage_begins_is_not_a_wrong_clock(solve, monkeypatch):
    monkeypatch.setattr("pipeline.identity.clock_survey.SAMPLE", 15)
    traffic = junction(60, {(0, 2): 16})
    tracklets = [
        one.shifted(-25) if one.camera == west and traffic.vehicle_of[one.id] < 15 else one for one in traffic.tracklets
    ]
    hops, advice, _ = solve(replace(traffic, tracklets=tracklets), {}, [(west, north, 10, 22)])
    assert (len(hops) > 40, advice) == (True, [])
