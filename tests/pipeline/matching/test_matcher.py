"""Hand-made traffic, in which one thing at a time decides."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.judging import journeys, match_afterwards, match_live
from benchmarks.simulator import path_through
from pipeline.matching.link_discovery import FoundLink
from pipeline.matching.matcher import Matcher, Pace
from pipeline.matching.values import Layout, TrackletFeatures
from pipeline.values.updates import Pose

PLAIN = Layout(dict.fromkeys("abc"))


class Street:
    def __init__(self, common=0.0):
        self.tracklets, self.random, self.common = [], np.random.default_rng(0), common

    def see(self, vehicle, camera, start, *, noise=0.4, dwell=4.0, way=(0.1, 0.9), **changes):
        look = np.random.default_rng(1000 + vehicle).normal(size=64) + noise * self.random.normal(size=64) + self.common
        entry, exit = (Pose(x, 0.5, 0.1, 0.1, (way[1] - way[0]) / dwell, 0) for x in way)
        vector = (look / np.linalg.norm(look)).astype(np.float32)
        id, end = len(self.tracklets) + 1, start + dwell
        self.tracklets.append(
            replace(
                TrackletFeatures(
                    id,
                    camera,
                    start,
                    end,
                    end + 1,
                    True,
                    True,
                    "car",
                    None,
                    80,
                    entry,
                    exit,
                    vector,
                    path_through({start: entry, end: exit}),
                ),
                **changes,
            )
        )
        return id

    def drive(self, vehicles, travel, origin="a", destination="b", begin=0):
        starts = [begin + 11 * index for index in range(len(vehicles))]
        return [
            [
                self.see(vehicle, origin, start),
                self.see(vehicle, destination, start + 4 + travel + self.random.normal(0, 0.5)),
            ]
            for vehicle, start in zip(vehicles, starts, strict=True)
        ]

    def decide(self, layout=PLAIN, match=match_afterwards):
        return {d.tracklet: d for d in match(sorted(self.tracklets, key=lambda s: s.reported), layout)}

    def journeys(self, layout=PLAIN, match=match_afterwards):
        return sorted(chain for chain in journeys(self.tracklets, self.decide(layout, match).values()) if chain[1:])


@pytest.mark.parametrize("match", [match_live, match_afterwards])
@pytest.mark.parametrize("common", [0, 8], ids=["ordinary model", "every pair scores 0.98"])
def test_vehicles_are_followed_with_no_links_and_no_threshold(match, common):
    street = Street(common)
    truth = street.drive(range(20), travel=20)
    for stranger in range(20):
        street.see(100 + stranger, "c", 11 * stranger + 3)
    found = street.journeys(match=match)
    assert found[-18:] == truth[-18:]
    assert all(chain in truth for chain in found)


@pytest.mark.parametrize("common", [0, 8])
def test_cameras_that_share_no_vehicle_get_no_match(common):
    street = Street(common)
    for vehicle in range(150):
        street.see(vehicle, "abc"[vehicle % 3], 3.1 * vehicle)
    assert street.journeys() == []


@pytest.mark.parametrize(("second", "expected"), [(0, [[1, 2]]), (1, [])])
def test_the_very_first_vehicle_is_matched_along_a_declared_link_only_if_it_looks_the_same(second, expected):
    street = Street()
    street.see(0, "a", 0)
    street.see(second, "b", 20)
    assert street.journeys(replace(PLAIN, links={("a", "b"): (10, 25)})) == expected


def test_a_declared_link_rules_out_other_travel_times():
    street = Street()
    on_time = street.drive(range(10), travel=20)
    street.drive(range(10, 20), travel=60, begin=200)
    assert street.journeys(replace(PLAIN, links={("a", "b"): (15, 25)})) == on_time


def test_a_declared_link_may_be_longer_than_the_usual_horizon():
    street = Street()
    truth = street.drive(range(10), travel=5000)
    assert street.journeys() == []
    assert street.journeys(replace(PLAIN, links={("a", "b"): (4000, 6000)})) == truth


def test_a_road_left_out_of_the_declared_ones_is_believed_only_once_several_vehicles_take_it():
    layout, street = replace(PLAIN, links={("a", "b"): (15, 25), ("b", "a"): (15, 25), ("c", "b"): (5, 9)}), Street()
    truth = street.drive(range(30), travel=20)
    first = street.drive([50], travel=30, destination="c", begin=5)
    assert street.journeys(layout) == truth
    more = street.drive(range(51, 58), travel=30, destination="c", begin=60)
    assert street.journeys(layout) == truth + first + more


def test_a_vehicle_that_a_camera_missed_is_followed_past_it():
    street = Street()
    for vehicle in range(25):
        for camera, seconds in zip("abc", (0, 24, 48), strict=True):
            street.see(vehicle, camera, 11 * vehicle + seconds)
    skipping = [street.see(99, "a", 105), street.see(99, "c", 153)]
    assert skipping in street.journeys(replace(PLAIN, links={("a", "b"): (15, 25), ("b", "c"): (15, 25)}))


def test_locations_rule_out_impossible_speeds():
    street = Street()
    truth = street.drive(range(12), travel=20)
    assert street.journeys(Layout({"a": (51.5, 0), "b": (51.502, 0)})) == truth
    assert street.journeys(Layout({"a": (51.5, 0), "b": (51.6, 0)})) == []


def test_overlapping_views_are_learned_but_one_twin_elsewhere_is_not_believed():
    street = Street()
    truth = street.drive(range(15), travel=-2)
    street.see(77, "a", 300), street.see(77, "c", 301)
    assert street.journeys() == truth


def test_a_long_road_is_found_although_nobody_arrives_for_minutes():
    street = Street()
    truth = street.drive(range(80), travel=400)
    assert street.journeys() == truth
    assert street.journeys(match=match_live)[-60:] == truth[-60:]


def test_a_return_visit_to_one_camera_is_the_same_vehicle():
    street = Street()
    truth = street.drive(range(15), travel=300, destination="a")
    assert street.journeys() == truth


def test_a_broken_tracklet_is_rejoined_where_it_should_resume_and_not_to_its_twin():
    street = Street()
    street.drive(range(15), travel=20, destination="c", begin=7)
    before = street.see(50, "c", 100, dwell=1.5, way=(0.1, 0.4), noise=0.8)
    street.see(50, "c", 103, dwell=4, way=(0.9, 0.1), noise=0.8)
    after = street.see(50, "c", 103, dwell=1, way=(0.7, 0.9), noise=0.8)
    decision = street.decide()[after]
    assert (decision.predecessor, decision.accepted) == (before, True)
    assert decision.evidence["position"] > 0


def test_a_parked_vehicle_makes_no_journey():
    street = Street()
    truth = street.drive(range(15), travel=20)
    street.see(50, "a", 50, moved=False), street.see(50, "b", 74)
    street.see(51, "a", 90), street.see(51, "b", 114, moved=False)
    assert street.journeys() == truth


def test_one_white_van_among_many_is_weaker_evidence_than_a_rare_look():
    street = Street()
    pairs = street.drive([7 if index % 2 else 100 + index for index in range(40)], travel=20)
    decisions = street.decide()
    rare, common = (np.median([decisions[later].evidence["appearance"] for _, later in pairs[k::2]]) for k in (0, 1))
    assert common < rare - 2
    assert street.journeys() == pairs  # their travel times still tell them apart


def test_a_poor_likeness_counts_against_good_crops_but_not_against_blurred_ones():
    def evidence(quality):
        street = Street()
        street.drive(range(30), travel=20)
        street.see(50, "a", 500, quality=quality, noise=1.5)
        later = street.see(50, "b", 524, quality=quality, noise=1.5)
        return street.decide()[later].evidence.get("appearance", -math.inf)

    assert evidence(100) < 0 < evidence(8)


def test_each_cameras_own_tint_is_removed():
    street = Street()
    truth = street.drive(range(30), travel=20)
    tints = dict(zip("ab", np.random.default_rng(5).normal(size=(2, 64)) / 4, strict=True))
    vectors = [s.embedding + tints[s.camera] for s in street.tracklets]
    street.tracklets = [
        replace(s, embedding=v / np.linalg.norm(v)) for s, v in zip(street.tracklets, vectors, strict=True)
    ]
    assert street.journeys() == truth
    assert np.median([street.decide()[later].evidence["appearance"] for _, later in truth]) > 4


def test_a_pair_marked_different_frees_the_next_best():
    street = Street()
    street.drive(range(35), travel=20)
    best, second = street.see(50, "a", 300, noise=0.1), street.see(50, "a", 296, noise=0.4)
    later = street.see(50, "b", 324, noise=0.1)
    assert street.decide()[later].predecessor == best
    assert street.decide(replace(PLAIN, different=frozenset([frozenset([best, later])])))[later].predecessor == second


def test_a_decision_is_given_at_once_and_settled_later():
    street = Street()
    earlier, later = street.drive(range(12), travel=20)[-1]
    matcher, reported = Matcher(PLAIN, 0.5), street.tracklets[-1].reported
    matcher.add(street.tracklets)

    def news(watermark):
        return [(d.predecessor, d.settled) for d in matcher.advance(watermark) if d.tracklet == later]

    assert news(reported - 1) == []
    assert news(reported + 6) == [(earlier, False)]
    assert news(reported + 40) == [(earlier, True)]


def test_a_vehicle_that_parks_for_hours_keeps_its_match_and_is_matched_again_when_it_leaves():
    street = Street()
    street.drive(range(20), travel=20)
    came, parked = street.see(50, "a", 240), street.see(50, "b", 264, dwell=10_000)
    left = street.see(50, "a", 10_284)
    whole = street.tracklets[parked - 1]
    early = [replace(whole, end=264 + age, reported=264 + age, final=False) for age in (15, 1000, 2500, 9000)]
    decisions = match_live(street.tracklets + early, PLAIN)
    assert [came, parked, left] in journeys(street.tracklets, decisions)
    assert all(decision.settled for decision in decisions)
    street.drive(range(100, 400), travel=20, begin=300)
    assert [came, parked, left] in street.journeys()


@pytest.mark.parametrize("match", [match_live, match_afterwards])
def test_a_declared_overlap_matches_vehicles_that_stay_for_minutes(match):
    street, early = Street(), []
    truth = [[street.see(n, "a", 11 * n, dwell=150), street.see(n, "b", 11 * n + 2, dwell=4)] for n in range(12)]
    for tracklet in street.tracklets[::2] * (match is match_live):
        early += [
            replace(tracklet, end=tracklet.start + age, reported=tracklet.start + age, final=False)
            for age in (15, 30, 60, 120)
        ]
    layout = replace(PLAIN, links={("a", "b"): (-160, 0)})
    assert sorted(journeys(street.tracklets, match(street.tracklets + early, layout))) == truth


@pytest.mark.parametrize(
    ("stay", "links"), [(600, {}), (600, {("a", "b"): (60, 1800)}), (7200, {("a", "b"): (60, 28_800)})]
)
@pytest.mark.parametrize("match", [match_live, match_afterwards])
def test_a_dozen_vehicles_that_stay_for_long_are_matched_among_others(match, stay, links):
    street = Street()
    truth = street.drive(range(12), travel=stay)
    for stranger in range(12):
        street.see(100 + stranger, "a", street.random.uniform(0, 130))
        street.see(200 + stranger, "b", stay + street.random.uniform(0, 130))
    assert street.journeys(replace(PLAIN, links=links), match) == truth


def test_a_look_alike_is_not_taken_for_a_u_turn():
    street = Street()
    street.drive(range(30), travel=20), street.drive(range(30, 60), travel=20, origin="b", destination="a", begin=5)
    street.see(77, "a", 400), street.see(77, "b", 424)
    street.see(78, "b", 500, noise=1.0)
    turned, passing = street.see(77, "a", 448, noise=1.0), street.see(78, "a", 524, noise=1.0)
    decisions = street.decide()
    assert decisions[turned].evidence["direction"] < decisions[passing].evidence["direction"] - 2


def test_two_signals_with_one_cycle_make_no_link_between_opposite_views():
    street = Street()
    for vehicle in range(160):
        start = 40 * (vehicle // 8) + 2.2 * (vehicle % 8)
        street.see(vehicle, "a", start + street.random.normal(0, 0.2))
        street.see(500 + vehicle, "b", start + 17 + street.random.normal(0, 0.2), way=(0.9, 0.1))
    assert len(street.journeys()) <= 2


def test_a_link_that_later_traffic_does_not_show_is_dropped(monkeypatch):
    monkeypatch.setattr("pipeline.matching.turns.MOST_BETWEEN_TURNS", 10)
    street, matcher = Street(), Matcher(PLAIN, 0.5, Pace(step_seconds=60, patience_seconds=0, rounds=1))
    for vehicle, start in enumerate(np.cumsum(street.random.exponential(10, 200))):
        street.see(vehicle, "ab"[vehicle % 2], start)
    matcher._links._found[1] = [FoundLink(1, 0, 0, share=0.2, seconds=40, spread=0.5)]
    matcher.add(street.tracklets)
    matcher.advance(300)
    assert matcher._links.found
    matcher.advance(math.inf)
    assert not matcher._links.found


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_box_that_is_cut_to_nothing_spoils_no_match():
    street, sliver = Street(), Pose(0.5, 0.5, 0, 0.1, 0, 0)
    trips = street.drive(range(8), 20)
    street.see(50, "b", 30, exit=sliver)
    street.see(51, "b", 35, entry=sliver._replace(x=0.2))
    assert street.journeys() == trips


def test_a_look_alike_that_follows_within_seconds_has_not_driven_round_the_block():
    street = Street()
    for index in range(24):
        street.see(index % 3, "a", 5 * index)
    assert not any(
        decision.accepted and decision.tracklet - decision.predecessor < 7 for decision in street.decide().values()
    )


def test_a_look_alike_in_the_oncoming_lane_is_not_vouched_for_by_this_lanes_short_trips():
    street = Street()
    truth = street.drive(range(10), travel=1.5)
    street.see(77, "a", 200, noise=0.1), street.see(77, "b", 203.6, way=(0.9, 0.1), noise=0.1)
    assert street.journeys() == truth


def test_a_vehicle_that_has_left_stays_gone_however_many_leave_after_it(monkeypatch):
    monkeypatch.setattr("pipeline.matching.memory.HISTORY", 5)
    monkeypatch.setattr("pipeline.matching.memory.COHORT", 5)
    street = Street()
    came, left = street.see(7, "a", 0, noise=0.1), street.see(7, "b", 100, noise=0.1)
    for vehicle in range(30):
        street.see(100 + vehicle, "a", 200 * vehicle + 10), street.see(100 + vehicle, "b", 200 * vehicle + 150)
    twin = street.see(7, "b", 6100, noise=0.1)
    decisions = street.decide(replace(PLAIN, links={("a", "b"): (60, 20_000)}), match_live)
    assert (decisions[left].predecessor, decisions[left].accepted) == (came, True)
    assert decisions[twin].predecessor != came


def test_a_road_that_opens_after_the_rehearsal_is_found(monkeypatch):
    monkeypatch.setattr("pipeline.matching.matcher.REHEARSED", 5)
    monkeypatch.setattr("benchmarks.judging.TRACKLETS_AT_ONCE", 10)
    street = Street()
    early = street.drive(range(15), travel=20) + street.drive(range(15, 30), travel=20, begin=4000)
    late = street.drive(range(100, 160), travel=400, destination="c", begin=6000)
    street.see(999, "a", 50, dwell=9000, moved=False)  # it is reported only when all is over
    assert street.journeys() == early + late
