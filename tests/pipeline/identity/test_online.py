import itertools
import math
import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import pytest
import sqlalchemy as sa

from benchmarks.feeding import as_update
from benchmarks.history import Looks, generate
from benchmarks.judging import journeys, match_afterwards, match_live
from benchmarks.simulator import DIMENSION, EPOCH, Scenario, simulate
from pipeline.config import Camera, Site
from pipeline.identity.hindsight import solve_period
from pipeline.identity.online import OnlineMatching
from pipeline.identity.recall import recall
from pipeline.job.report import CameraReport, Report
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import chunks
from pipeline.store.site import save_site
from tests.pipeline.stored_traffic import MODEL, count, open_site, vehicles
from tests.servers import wait_for

TRAFFIC = simulate(Scenario(cameras=4, seconds=300, seed=5, gap_seconds=8))
UNSETTLED = s.tracklets, ~s.tracklets.c.settled


@pytest.fixture
def store(db_url):
    with Store(db_url, create=True) as store:
        yield store


def never():
    return False


def deliver(save, matching, tracklets, watermark):
    tracklets = sorted(tracklets, key=lambda features: features.start)
    sent = [as_update(features).tracklets[0] for features in tracklets]
    matching.advance(dict(zip(sorted(save(tracklets)), sent, strict=True)), watermark)


def partition(match):
    return {frozenset(chain) for chain in journeys(TRAFFIC.tracklets, match(TRAFFIC.tracklets, TRAFFIC.layout()))}


@pytest.mark.parametrize("behind", [0, 90])
def test_live_tracklets_are_matched_and_settled_as_they_come_even_across_a_restart(store, monkeypatch, behind):
    save = open_site(store, TRAFFIC)
    for now in range(int(EPOCH) + 10, int(EPOCH) + 320, 10):
        monkeypatch.setattr(time, "time", lambda now=now: now + behind)
        if now - EPOCH in (10, 200):
            matching = OnlineMatching(store, MODEL, 0.5, behind)
        deliver(save, matching, [one for one in TRAFFIC.tracklets if now - 10 <= one.reported < now], now)
    assert 0 < count(store, *UNSETTLED) < 25
    matching.finish(lambda: True)
    assert count(store, *UNSETTLED) == 0
    true = {frozenset(id for id, own in TRAFFIC.vehicle_of.items() if own == v) for v in TRAFFIC.vehicle_of.values()}
    assert len(true & set(vehicles(store).values())) >= len(true & partition(match_live)) - 2


def test_recordings_get_a_provisional_answer_and_end_with_hindsight(store):
    matching = OnlineMatching(store, MODEL, 0.5, live=False)
    save = open_site(store, TRAFFIC)
    deliver(save, matching, TRAFFIC.tracklets, EPOCH + 250)
    assert count(store, s.matches) > 20
    assert count(store, *UNSETTLED) == len(TRAFFIC.tracklets)
    matching.finish(never)
    assert count(store, *UNSETTLED) == 0
    assert set(vehicles(store).values()) == partition(match_afterwards)


def test_a_run_that_was_stopped_leaves_its_hindsight_to_the_next(store):
    save, matching = open_site(store, TRAFFIC), OnlineMatching(store, MODEL, 0.5, live=False)
    deliver(save, matching, TRAFFIC.tracklets, EPOCH + 100)
    matching.finish(lambda: True)
    OnlineMatching(store, MODEL, 0.5, live=False).finish(never)
    assert set(vehicles(store).values()) == partition(match_afterwards)


def test_a_camera_whose_footage_comes_late_gives_the_result_of_one_complete_run(store):
    save = open_site(store, TRAFFIC)
    for late in (False, True):
        matching = OnlineMatching(store, MODEL, 0.5, live=False)
        deliver(save, matching, [one for one in TRAFFIC.tracklets if (one.camera == "cam001") == late], math.inf)
        matching.finish(never)
        assert (set(vehicles(store).values()) == partition(match_afterwards)) == late


def test_two_recordings_far_apart_leave_what_is_stored_between_them_alone(store, monkeypatch):
    monkeypatch.setattr("pipeline.identity.hindsight.HISTORY", 10)
    save, first = open_site(store, TRAFFIC), TRAFFIC.tracklets[0]
    save(TRAFFIC.tracklets)
    OnlineMatching(store, MODEL, 0.5).finish(never)
    before = set(vehicles(store).values())
    days = [
        replace(first, id=id, start=first.start + by, end=first.end + by, reported=first.reported + by)
        for id, by in ((9998, -86_400), (9999, 86_400))
    ]
    save(days)
    OnlineMatching(store, MODEL, 1.0).finish(never)  # which would undo any match that it decided again
    assert set(vehicles(store).values()) == before | {frozenset([9998]), frozenset([9999])}
    assert count(store, *UNSETTLED) == 0


def test_hindsight_also_settles_a_vehicle_that_has_been_in_view_for_hours(store, monkeypatch):
    monkeypatch.setattr("pipeline.identity.hindsight.HISTORY", 10)
    save, first, now = open_site(store, TRAFFIC), TRAFFIC.tracklets[0], EPOCH + 7200
    save(TRAFFIC.tracklets)
    OnlineMatching(store, MODEL, 0.5).finish(never)
    monkeypatch.setattr(time, "time", lambda: now)
    old = replace(first, id=9998, start=EPOCH - 9000, end=EPOCH - 8995, reported=EPOCH - 8993)
    matching = OnlineMatching(store, MODEL, 0.5)
    deliver(save, matching, [old, replace(first, id=9999, end=now - 3, reported=now - 1)], math.inf)
    matching.finish(never)
    assert count(store, *UNSETTLED) == 0


def test_starting_and_matching_read_no_more_from_a_larger_database(tmp_path):
    def steps(tracklets):
        with Store(tmp_path / f"{tracklets}.db", create=True) as store:
            generate(store, tracklets, Looks(SimpleNamespace(**vars(MODEL), dimension=DIMENSION)))
            save, ticks = open_site(store, TRAFFIC), []
            sa.event.listen(
                store.engine, "checkout", lambda db, *_: db.set_progress_handler(lambda: ticks.append(1), 99)
            )
            matching = OnlineMatching(store, MODEL, 0.5)
            deliver(save, matching, TRAFFIC.tracklets, EPOCH + 400)
        return len(ticks)

    assert steps(18_000) == pytest.approx(steps(6000), rel=0.05)


def test_late_footage_is_solved_while_live_cameras_carry_on(store):
    save, matching = open_site(store, TRAFFIC), OnlineMatching(store, MODEL, 0.5)
    now = time.time()
    live = replace(TRAFFIC.tracklets[0], id=9999, start=now - 6, end=now - 3, reported=now - 2)
    deliver(save, matching, [*TRAFFIC.tracklets, live], now)
    wait_for(lambda: count(store, *UNSETTLED) <= 1)
    assert set(vehicles(store).values()) == partition(match_afterwards) | {frozenset([9999])}


def run_live(store, save, tracklets, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: tracklets[0].start)
    matching = OnlineMatching(store, MODEL, 0.5)
    for now in range(int(tracklets[0].reported), int(tracklets[-1].reported) + 60, 50):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        deliver(save, matching, [one for one in tracklets if now - 50 <= one.reported < now], now)
    return matching


def test_a_live_cameras_new_clock_offset_costs_none_of_its_old_matches(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.matching.memory.HISTORY", 20)
    monkeypatch.setattr("pipeline.identity.recall.HISTORY", 20)
    traffic = simulate(Scenario(cameras=3, seconds=4500, seed=5, gap_seconds=30))
    with Store(tmp_path / "site.db", create=True) as store:
        save = open_site(store, traffic)
        with store.writing() as connection:
            connection.execute(sa.update(s.clips).values(start_origin="clock"))
        run_live(store, save, traffic.tracklets, monkeypatch).finish(lambda: True)
        early = s.matches, s.matches.c.tracklet_id < 100
        before = count(store, *early)
        with store.writing() as connection:
            save_site(connection, Site(cameras=(Camera(id="cam001", source="a", clock_offset=0.5),)))
        now = EPOCH + 4700
        monkeypatch.setattr(time, "time", lambda: now)
        matching = OnlineMatching(store, MODEL, 0.5)
        matching.advance({}, now)
        assert count(store, *early) >= before > 25
        wait_for(lambda: count(store, *UNSETTLED) == 0)
        assert count(store, *early) >= before


def test_hindsight_beside_live_cameras_leaves_their_open_decisions_alone(store):
    ids = open_site(store, TRAFFIC)(TRAFFIC.tracklets)
    solve_period(store, MODEL.fingerprint, 0.5, None, None, unsettled=set(ids[:-20]))
    assert count(store, *UNSETTLED) == 20
    assert count(store, s.candidates, s.candidates.c.tracklet_id.in_(ids[-20:])) == 0 < count(store, s.candidates)


def test_a_stop_during_the_final_hindsight_is_heeded_and_leaves_the_work_to_the_next_run(store):
    save, matching, asked = open_site(store, TRAFFIC), OnlineMatching(store, MODEL, 0.5, live=False), itertools.count()
    deliver(save, matching, TRAFFIC.tracklets, math.inf)
    matching.finish(lambda: next(asked) > 0)
    assert count(store, *UNSETTLED) == len(TRAFFIC.tracklets)
    OnlineMatching(store, MODEL, 0.5, live=False).finish(never)
    assert count(store, *UNSETTLED) == 0


def test_a_backlog_of_recordings_does_not_hold_up_live_cameras():
    now = time.time()
    cameras = {"live": CameraReport(None, watermark=now - 1), "backlog": CameraReport(86_400, watermark=EPOCH)}
    assert Report("db", {}, cameras).watermark == now - 1
    assert Report("db", {}, {"backlog": cameras["backlog"]}).watermark == EPOCH


def test_hindsight_leaves_a_tracklet_that_is_reported_again_meanwhile(store):
    standing = replace(TRAFFIC.tracklets[0], final=False)
    save = open_site(store, TRAFFIC)
    save([standing, *TRAFFIC.tracklets[1:]])

    def report_again():
        save([replace(standing, final=True, reported=EPOCH + 400)])
        return False

    with mock.patch("pipeline.identity.hindsight.chunks", lambda items, *size: report_again() or chunks(items, *size)):
        solve_period(store, MODEL.fingerprint, 0.5, None, None)
    assert count(store, *UNSETTLED) == 1


def test_a_long_stay_makes_only_its_own_cameras_read_far_back(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.identity.recall.HISTORY", 5)
    with Store(tmp_path / "site.db", create=True) as store:
        open_site(store, TRAFFIC)(TRAFFIC.tracklets)
        layout = replace(TRAFFIC.layout(), links={("cam000", "cam002"): (60, 28_800)})
        with store.reading() as connection:
            recalled = Counter(one.camera for one, _ in recall(connection, MODEL.fingerprint, layout, None))
    assert recalled == {**Counter(one.camera for one in TRAFFIC.tracklets), "cam001": 5, "cam003": 5}
