"""Overlapping cameras through the database: live, across a restart, corrected, and with wrong clocks."""

import time
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import pipeline
from benchmarks.feeding import CLIP, as_update
from benchmarks.judging import journeys, match_afterwards
from benchmarks.simulated_views import CORNERS, crossroads, film
from pipeline import links
from pipeline.config import Camera, Site
from pipeline.identity import clock_survey
from pipeline.identity.advice import matching_advice
from pipeline.identity.online import OnlineMatching
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.overlaps import load_overlaps
from pipeline.store.site import move_clips, save_site
from pipeline.values.updates import Clip
from tests.pipeline.stored_traffic import MODEL, count, open_site, vehicles

DRIVES, VIEWS = crossroads(seconds=70, seed=6), CORNERS[:3]
TRAFFIC = film(DRIVES, VIEWS)
CAMERAS = [view.camera for view in VIEWS]


@pytest.fixture
def store(db_url):
    with Store(db_url, create=True) as store:
        yield store


def matched(store, traffic=TRAFFIC):
    open_site(store, traffic)(traffic.tracklets)
    pipeline.match_again(store)
    return set(vehicles(store).values())


def true_vehicles(traffic):
    ids = {}
    for id, vehicle in traffic.vehicle_of.items():
        ids.setdefault(vehicle, set()).add(id)
    return set(map(frozenset, ids.values()))


def test_every_database_gives_the_matchers_own_journeys_with_their_evidence(store):
    assert matched(store) == set(
        map(frozenset, journeys(TRAFFIC.tracklets, match_afterwards(TRAFFIC.tracklets, TRAFFIC.layout())))
    )
    journey = pipeline.get_trajectory(store, pipeline.find_vehicles(store, min_cameras=3)[0].id)
    assert all(
        hop.evidence["overlap"] > 0 and 0.5 < hop.probability < 1 and not hop.corrected for hop in journey.visits[1:]
    )
    assert matching_advice(store, CAMERAS) == []


def test_what_a_live_run_learned_serves_the_next_from_its_first_vehicle(store, monkeypatch):
    later = film(crossroads(seconds=30, seed=8)[:1], VIEWS)
    lone = [replace(one.shifted(5000), id=one.id + 9000) for one in later.tracklets]
    save = open_site(store, TRAFFIC)
    for tracklets in (TRAFFIC.tracklets, lone):
        monkeypatch.setattr(time, "time", lambda tracklets=tracklets: tracklets[0].start)
        matching = OnlineMatching(store, MODEL, 0.5)
        for one in tracklets:
            monkeypatch.setattr(time, "time", lambda one=one: one.reported)
            matching.advance({save([one])[0]: as_update(one).tracklets[0]}, one.reported)
        matching.finish(lambda: True)
    found = set(vehicles(store).values())
    assert len(found & true_vehicles(TRAFFIC)) >= 0.9 * len(DRIVES)
    assert frozenset(one.id for one in lone) in found
    assert count(store, s.tracklets, ~s.tracklets.c.settled) == 0


def test_links_says_which_cameras_overlap_and_offers_no_road_between_them(tmp_path):
    with Store(tmp_path / "a.db", create=True) as store:
        matched(store)
        pairs = pipeline.camera_pairs(store)
    assert [(pair.relation, pair.clock) for pair in pairs] == [("overlap", None)] * 3
    assert all(pair.vehicles == pytest.approx(len(DRIVES), abs=3) and pair.expected_right > 0.95 for pair in pairs)
    lines = CliRunner().invoke(links.app, ["--db", str(tmp_path / "a.db")]).stdout.splitlines()
    assert lines[0].startswith("# cam0 and cam1: the views overlap; ")
    assert lines[3].startswith("links: []")


def test_a_geometric_match_can_be_rejected_and_that_undone_with_a_rematch_between(store):
    before = matched(store)
    hop = pipeline.get_trajectory(store, pipeline.find_vehicles(store, min_cameras=3)[0].id).visits[-1]
    pair = hop.previous_tracklet_id, hop.tracklet_id
    assert len(set(pipeline.correct_match(store, *pair, False))) == 2
    pipeline.match_again(store)
    assert len(vehicles(store)) == len(before) + 1
    pipeline.correct_match(store, *pair, None)
    assert set(vehicles(store).values()) == before


@pytest.mark.parametrize("ahead", [-12, 3600, -7205])
def test_a_wrong_clock_is_named_and_its_vehicles_are_matched_all_the_same(tmp_path, ahead):
    traffic = film(DRIVES, VIEWS, {"cam1": ahead})
    with Store(tmp_path / "a.db", create=True) as store:
        assert len(matched(store, traffic) & true_vehicles(traffic)) >= 0.9 * len(DRIVES)
        (advice,) = matching_advice(store, CAMERAS)
        assert [pair.clock for pair in pipeline.camera_pairs(store)] == [advice, None, advice]
    assert advice.startswith("The clock of camera cam1 is ")
    assert float(advice.partition("clock_offset: ")[2].partition("`")[0]) == pytest.approx(-ahead, abs=0.2)


@pytest.mark.parametrize(("ahead", "setting"), [(-12, "clock_offset"), (3600, "clock_offset"), (30, "start")])
def test_following_the_advice_on_a_clock_ends_it_and_keeps_the_matches(tmp_path, ahead, setting):
    traffic = film(DRIVES, VIEWS, {"cam1": ahead})
    with Store(tmp_path / "a.db", create=True) as store:
        matched(store, traffic)
        with store.writing() as connection:
            if setting == "start":
                clip = Clip(CLIP, CLIP, min(one.start for one in traffic.tracklets), "settings")
                move_clips(connection, "cam1", [(clip, replace(clip, start=clip.start - ahead))])
            else:
                save_site(connection, Site(cameras=(Camera(id="cam1", source=CLIP, clock_offset=-ahead),)))
        assert matching_advice(store, CAMERAS) == []
        OnlineMatching(store, MODEL, 0.5, live=False).finish(lambda: False)
        assert matching_advice(store, CAMERAS) == []
        assert len(set(vehicles(store).values()) & true_vehicles(traffic)) >= 0.9 * len(DRIVES)
        with store.reading() as connection:
            assert [one.offset_seconds for one in load_overlaps(connection).values()] == pytest.approx([0] * 3, abs=0.2)


def test_a_clock_that_has_been_set_since_is_not_held_against_its_later_footage(tmp_path):
    wrong, right = film(DRIVES, VIEWS[:2], {"cam1": 3600}), film(crossroads(seconds=70, seed=7), VIEWS[:2], seed=1)
    later = [replace(one.shifted(86_400), id=one.id + 9000) for one in right.tracklets]
    with Store(tmp_path / "a.db", create=True) as store:
        found = matched(store, replace(wrong, tracklets=[*wrong.tracklets, *later]))
        assert matching_advice(store, CAMERAS) == []
    true = {frozenset(id + 9000 for id in ids) for ids in true_vehicles(right)}
    assert len(found & true) >= 0.9 * len(true)


def test_of_two_cameras_an_hour_apart_the_one_that_no_other_agrees_with_is_blamed(tmp_path, monkeypatch):
    search = clock_survey._hours_apart
    monkeypatch.setattr(
        clock_survey, "_hours_apart", lambda pair, *rest: search(pair, *rest) if "cam2" in pair else (None, None)
    )
    traffic = film(DRIVES, VIEWS, {"cam0": 3600})
    with Store(tmp_path / "a.db", create=True) as store:
        assert len(matched(store, traffic) & true_vehicles(traffic)) >= 0.9 * len(DRIVES)
        assert matching_advice(store, CAMERAS)[0].startswith("The clock of camera cam0 ")
