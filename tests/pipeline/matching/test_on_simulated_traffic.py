import math
import random
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.judging import (
    best_threshold_errors,
    identity_errors,
    journeys,
    match_afterwards,
    match_live,
    share_right,
)
from benchmarks.matching import slow_trips
from benchmarks.simulator import EPOCH, Jam, Scenario, simulate
from pipeline.matching.matcher import Matcher, Pace
from pipeline.matching.memory import HISTORY
from pipeline.matching.overlap.places import REMEMBERED

small_sites = st.builds(
    Scenario,
    cameras=st.integers(3, 12),
    seconds=st.just(200),
    seed=st.integers(0, 10_000),
    fleet_share=st.sampled_from([0.15, 0.7]),
)


@pytest.fixture(scope="module")
def town():
    traffic = simulate(Scenario(seed=11, seconds=1200))
    return traffic, match_live(traffic.tracklets, traffic.layout())


def test_most_errors_of_the_best_cosine_threshold_are_removed(town):
    traffic, decisions = town
    assert identity_errors(traffic, decisions) < best_threshold_errors(traffic, remove_camera_means=True) / 2


def test_probabilities_mean_what_they_say(town):
    assert share_right(*town, 0.05, 0.4)[0] < 0.45
    assert 0.8 < share_right(*town, 0.8, 0.97)[0] < 0.98
    assert share_right(*town, 0.99, 1)[0] > 0.99


def test_hindsight_helps_the_early_vehicles(town):
    traffic, live = town
    assert identity_errors(traffic, match_afterwards(traffic.tracklets, traffic.layout())) < identity_errors(
        traffic, live
    )


def test_a_restart_keeps_what_was_learned(town):
    traffic, decisions = town
    by_id, stop = {decision.tracklet: decision for decision in decisions}, EPOCH + 1000
    before = [(s, by_id[s.id]) for s in traffic.tracklets if s.reported < stop]

    def errors(history):
        matcher = Matcher(traffic.layout(), 0.5)
        matcher.recall(history)
        matcher.add(s for s in traffic.tracklets if s.reported >= stop)
        return identity_errors(traffic, [decision for _, decision in before] + matcher.advance(math.inf))

    unbroken = identity_errors(traffic, decisions)
    assert errors(before) <= unbroken + 5 < errors([]) - 40


def test_travel_times_follow_a_sudden_jam():
    jam = Jam(start=900)
    traffic = simulate(Scenario(cameras=6, seed=11, seconds=2400, jam=jam))
    learned, true = slow_trips(traffic, match_live(traffic.tracklets, traffic.layout()), jam)
    assert true > 100
    assert learned == pytest.approx(true, rel=0.1)


def test_memory_does_not_grow_with_history():
    traffic = simulate(Scenario(cameras=3, seed=11, seconds=15_000))
    matcher = Matcher(traffic.layout(), 0.5, Pace(step_seconds=120, patience_seconds=30, rounds=1))
    matcher.add(traffic.tracklets)
    matcher.advance(math.inf)
    assert len(traffic.tracklets) > 3 * HISTORY + 300
    assert len(matcher._memory.rows) <= 3 * HISTORY
    assert len(matcher._memory._vectors) < 450
    assert len(matcher._memory.lessons) < 9 * HISTORY
    assert len(matcher._places._tracklets) <= 3 * REMEMBERED
    assert matcher._decisions.keys() == matcher._memory._vectors.keys()


@settings(max_examples=10)
@given(small_sites, st.sampled_from([match_live, match_afterwards]), st.booleans())
def test_no_vehicle_is_in_two_places_at_once(scenario, match, located):
    traffic = simulate(scenario)
    by_id = {tracklet.id: tracklet for tracklet in traffic.tracklets}
    chains = journeys(traffic.tracklets, match(traffic.tracklets, traffic.layout(located)))
    assert all(by_id[a].end < by_id[b].start for chain in chains for a, b in combinations(chain, 2))


@settings(max_examples=8)
@given(small_sites, st.integers(0, 10_000))
def test_neither_arrival_order_within_the_watermark_nor_ids_change_the_result(scenario, seed):
    traffic, shuffler = simulate(scenario), random.Random(seed)
    ids = [tracklet.id for tracklet in traffic.tracklets]
    renamed = dict(zip(ids, shuffler.sample(ids, len(ids)), strict=True))
    waiting = sorted(traffic.tracklets, key=lambda s: s.reported + shuffler.uniform(-40, 40))
    matcher, decisions = Matcher(traffic.layout(), 0.5), {}
    while waiting:
        tracklet = waiting.pop(0)
        matcher.add([replace(tracklet, id=renamed[tracklet.id])])
        decisions |= {d.tracklet: d for d in matcher.advance(min((s.reported for s in waiting), default=math.inf))}
    for expected in match_live(traffic.tracklets, traffic.layout()):
        same = replace(expected, tracklet=renamed[expected.tracklet], predecessor=renamed.get(expected.predecessor))
        assert decisions[same.tracklet] == same
