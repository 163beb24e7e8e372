"""Overlapping cameras, and the scenes that only look as if they were, filmed through simulated lenses."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.judging import joined_pairs, journeys, match_afterwards
from benchmarks.simulated_views import CORNERS, View, crossroads, film, parked, straight_road
from benchmarks.simulator import EPOCH, Scenario, simulate
from pipeline.matching.matcher import Matcher
from pipeline.matching.overlap import atlas
from pipeline.matching.spans import TrackletSpan, clash
from pipeline.matching.values import Decision

NEAR, BESIDE, FAR = View("a", (40, -14), (55, 0)), View("b", (75, 15), (58, 0)), View("b", (290, -14), (305, 0))


def live(traffic, until=math.inf, layout=None, **options):
    matcher = Matcher(layout or traffic.layout(), 0.5, **options)
    matcher.add([*traffic.tracklets, *traffic.early])
    return matcher, matcher.advance(EPOCH + until)


def shares(traffic, decisions):
    right, wrong, true = joined_pairs(traffic, decisions)
    return right / true, wrong / true


def random_starts(count, seed, gap=4):
    return np.cumsum(1.5 + np.random.default_rng(seed).exponential(gap - 1.5, count))


@pytest.fixture(scope="module")
def junction():
    traffic = film(crossroads(seconds=80), CORNERS)
    return traffic, *live(traffic)


def test_four_views_are_fused_live_and_so_are_the_vehicles_that_came_before_the_mapping(junction):
    traffic, matcher, decisions = junction
    assert len(matcher.overlaps) == 6
    found, wrong = shares(traffic, decisions)
    assert found > 0.95
    assert wrong == 0
    first = {id for id, vehicle in traffic.vehicle_of.items() if vehicle == traffic.vehicle_of[traffic.tracklets[0].id]}
    assert first in map(set, journeys(traffic.tracklets, decisions))


def test_the_overlap_is_known_within_a_minute_and_a_half(junction):
    assert len(live(junction[0], until=90)[0].overlaps) == 6


def test_one_view_mends_anothers_broken_track(junction):
    traffic, _, decisions = junction
    chain_of = {id: chain[0] for chain in journeys(traffic.tracklets, decisions) for id in chain}
    pieces = {}
    for tracklet in traffic.tracklets:
        pieces.setdefault((traffic.vehicle_of[tracklet.id], tracklet.camera), []).append(chain_of[tracklet.id])
    broken = [chains for chains in pieces.values() if chains[1:]]
    assert len(broken) > 5
    assert sum(len(set(chains)) == 1 for chains in broken) >= 0.9 * len(broken)


def test_known_overlaps_fuse_the_very_first_vehicle(junction):
    lone = film(crossroads(seconds=30, seed=3)[:1], CORNERS)
    assert shares(lone, live(lone)[1]) == (0, 0)
    assert shares(lone, live(lone, overlaps=junction[1].overlaps.values())[1]) == (1, 0)


def test_a_queue_at_a_long_red_light_is_fused_while_it_still_waits(junction):
    traffic = film(crossroads(seconds=40, gap_seconds=8, red_seconds=100, seed=1), CORNERS)
    waiting = {traffic.vehicle_of[one.id] for one in traffic.tracklets if one.end - one.start > 60}
    assert len(waiting) >= 3
    queue = replace(traffic, vehicle_of={id: v for id, v in traffic.vehicle_of.items() if v in waiting})
    queue = replace(queue, tracklets=[one for one in traffic.tracklets if one.id in queue.vehicle_of])
    matcher, during = live(traffic, until=80, overlaps=junction[1].overlaps.values())
    fused = [(one.tracklet, fusion.other) for one in during for fusion in one.fusions if fusion.accepted]
    assert {traffic.vehicle_of[a] for a, _ in fused} >= waiting
    assert all(traffic.vehicle_of[a] == traffic.vehicle_of[b] for a, b in fused)
    decisions = {one.tracklet: one for one in [*during, *matcher.advance(math.inf)]}.values()
    found, wrong = shares(traffic, decisions)
    assert (found > 0.95, wrong) == (True, 0)


@pytest.mark.parametrize(
    "match",
    [lambda traffic: live(traffic)[1], lambda t: match_afterwards(t.tracklets, t.layout())],
    ids=["live", "hindsight"],
)
def test_a_camera_that_is_moved_is_learned_again_and_keeps_its_earlier_matches(match):
    views = CORNERS[0], replace(CORNERS[1], until=150), View("cam1", (15, -17), (-8, 6), since=150)
    traffic = film(crossroads(seconds=330, seed=2), views)
    found, wrong = shares(traffic, match(traffic))
    assert found > 0.85
    assert wrong < 0.02


@pytest.mark.parametrize("ahead", [5, -37.5])
def test_a_wrong_clock_is_measured_and_does_no_harm(ahead):
    traffic = film(crossroads(seconds=120, seed=4), CORNERS[:2], {"cam1": ahead})
    matcher, decisions = live(traffic)
    assert matcher.overlaps["cam0", "cam1"].offset_seconds == pytest.approx(ahead, abs=0.2)
    found, wrong = shares(traffic, decisions)
    assert (found > 0.9, wrong) == (True, 0)


def test_probabilities_are_honest_when_boxes_wobble_and_the_road_is_crowded(monkeypatch):
    monkeypatch.setattr("benchmarks.simulated_views.WOBBLE", 0.15)
    traffic = film(crossroads(seconds=120, gap_seconds=4, seed=5), CORNERS[::2])
    fusions = [
        (one.tracklet, fusion)
        for one in match_afterwards(traffic.tracklets, traffic.layout())
        for fusion in one.fusions
    ]
    right = np.array([traffic.vehicle_of[id] == traffic.vehicle_of[fusion.other] for id, fusion in fusions])
    probability = np.array([fusion.probability for _, fusion in fusions])
    assert right[probability > 0.95].mean() > 0.98
    assert right[probability < 0.5].mean() < 0.5
    assert probability.sum() == pytest.approx(right.sum(), rel=0.1)


def test_one_lane_at_one_speed_overlaps_if_the_gaps_between_vehicles_show_it():
    traffic = film(straight_road(random_starts(30, seed=0), metres=130), [NEAR, BESIDE])
    matcher, decisions = live(traffic)
    assert matcher.overlaps["a", "b"].offset_seconds == 0
    found, wrong = shares(traffic, decisions)
    assert (found > 0.9, wrong) == (True, 0)


def test_views_that_share_only_a_corner_are_joined_there():
    traffic = film(straight_road(random_starts(40, seed=1), 200, 0.15), [NEAR, View("b", (150, 12), (120, 0))])
    together = [
        min(a.end, b.end) - max(a.start, b.start)
        for a in traffic.tracklets
        for b in traffic.tracklets
        if a.camera < b.camera and traffic.vehicle_of[a.id] == traffic.vehicle_of[b.id]
    ]
    assert 0 < np.median(together) < 1.5
    found, wrong = shares(traffic, match_afterwards(traffic.tracklets, traffic.layout()))
    assert (found > 0.85, wrong) == (True, 0)


TRAPS = {
    "one speed and one headway": lambda seed: straight_road(np.arange(70) * 2.5),
    "one speed and a long headway": lambda seed: straight_road(np.arange(30) * 12.5),
    "one speed": lambda seed: straight_road(random_starts(60, seed)),
    "a vehicle every few minutes": lambda seed: straight_road(random_starts(20, seed, gap=150), 400, 0.05, seed),
    "a platoon": lambda seed: straight_road(
        np.arange(30) * 2 + np.random.default_rng(seed).normal(0, 0.15, 30), 400, 0.01, seed
    ),
    "platoons from a signal": lambda seed: straight_road(
        [25 * cycle + 2.1 * place for cycle in range(8) for place in range(6)], 400, 0.01, seed
    ),
    "parked cars": lambda seed: parked([(x + 6.0 * n, 3) for x in (45, 295) for n in range(6)], 100),
    "no traffic": lambda seed: [],
}


@pytest.mark.parametrize("trap", TRAPS)
@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_cameras_far_apart_on_one_road_do_not_overlap(trap, seed):
    traffic = film(TRAPS[trap](seed), [NEAR, FAR], seed=seed)
    matcher, decisions = live(traffic)
    assert not matcher.overlaps
    assert not any(decision.fusions for decision in decisions)


def test_a_car_parked_in_two_views_is_one_vehicle():
    drives = [*parked([(5.5, -8), (-5.5, 9)], 100), *crossroads(seconds=80)]
    traffic = film(drives, CORNERS[::2], seed=1)
    chains = journeys(traffic.tracklets, live(traffic)[1])
    for vehicle in (0, 1):
        assert {id for id, own in traffic.vehicle_of.items() if own == vehicle} in map(set, chains)


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_no_vehicle_is_in_one_camera_twice_and_ids_change_nothing(seed):
    traffic = film(crossroads(seconds=40, gap_seconds=5, seed=seed), CORNERS[:3], seed=seed)
    chains = journeys(traffic.tracklets, match_afterwards(traffic.tracklets, traffic.layout()))
    spans = {one.id: TrackletSpan(one.start, one.end, one.camera, one.id) for one in traffic.tracklets}
    assert not any(clash(map(spans.get, chain)) for chain in chains)
    renamed = [replace(one, id=9999 - one.id) for one in traffic.tracklets]
    again = journeys(renamed, match_afterwards(renamed, traffic.layout()))
    assert {frozenset(9999 - id for id in chain) for chain in again} == set(map(frozenset, chains))


def test_searches_for_overlap_grow_no_faster_than_the_site(monkeypatch):
    def searches_a_camera(cameras):
        searched = []
        monkeypatch.setattr(atlas, "find_overlap", lambda *_: searched.append(1))
        traffic = simulate(Scenario(cameras=cameras, seconds=200, seed=1))
        match_afterwards(traffic.tracklets, traffic.layout())
        return len(searched) / cameras

    assert 0 < searches_a_camera(80) < 1.3 * searches_a_camera(20)


def test_a_quiet_place_is_learned_over_hours():
    traffic = film(crossroads(seconds=9000, gap_seconds=1500, seed=3), CORNERS[::2])
    found, wrong = shares(traffic, live(traffic)[1])
    assert (found > 0.9, wrong) == (True, 0)


def test_a_new_overlap_costs_no_match_whose_predecessor_is_forgotten():
    traffic = film(crossroads(seconds=80), CORNERS[:2])
    first = traffic.tracklets[0]
    old = replace(first.shifted(-60), id=9001)
    matcher = Matcher(traffic.layout(), 0.5)
    matcher.recall([(old, Decision(old.id, 9000, 0.99, True, settled=True))])
    matcher.add(traffic.tracklets)
    decisions = matcher.advance(math.inf)
    assert matcher.overlaps
    assert all(decision.predecessor == 9000 for decision in decisions if decision.tracklet == old.id)
