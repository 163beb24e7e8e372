import pytest
import sqlalchemy as sa

from pipeline import count_crossings, erase_vehicles, read_events
from pipeline.job import crossing_events
from pipeline.job.crossing_events import CrossingAnnouncer
from pipeline.store import schema as s
from pipeline.store.engine import Store
from tests.footage import START, write_site, write_video
from tests.pipeline.lined_traffic import LinedTraffic, upright
from tests.pipeline.stored_traffic import count
from tests.pipeline.traffic import EIGHT

LINES = {"west": {"gate": upright(0.3), "shared": upright(0.7)}, "east": {"shared": upright(0.5)}}


@pytest.fixture
def traffic(db_url, monkeypatch):
    monkeypatch.setattr(crossing_events, "QUEUE_SECONDS", 0)
    with Store(db_url, create=True) as store:
        yield LinedTraffic(store, LINES)


def announced(store, **filters):
    events = read_events(store, kinds="crossing", **filters)
    return [(e.line, e.direction, e.camera, e.seen_at and round(e.seen_at.timestamp() - EIGHT, 2)) for e in events]


def settle(store):
    with store.writing() as connection:
        connection.execute(sa.update(s.tracklets).values(settled=True))


def test_a_line_in_two_cameras_is_crossed_once_and_one_in_a_single_camera_is_announced_at_once(traffic):
    store, announcer = traffic.store, CrossingAnnouncer(traffic.store, LINES)
    announcer.advance([west := traffic.follow("west", (0, 0.1), (8, 0.9))])
    announcer.advance([east := traffic.follow("east", (4, 0.25), (9, 0.75))])
    assert announced(store) == [("gate", "right", "west", 2)]

    traffic.match(west, east)
    announcer.advance([])
    settle(store)
    announcer.advance([])
    assert announced(store) == [("gate", "right", "west", 2), ("shared", "right", "west", 6)]
    assert announced(store, lines="shared") == announced(store, since="2026-03-02T08:00:03Z") == announced(store)[1:]
    assert count(store, s.unannounced) == 0

    erase_vehicles(store, [west])
    assert announced(store) == [(None,) * 4] * 2


def test_a_tracklet_that_grows_repeats_no_event_even_after_a_restart(traffic):
    path = (0, 0.1), (4, 0.5), (20, 0.5), (24, 0.1), (28, 0.5)
    for length in (2, 3, 4, 5):
        id = traffic.follow("west", *path[:length], key="lingers", sequence=length, final=length == 5)
        CrossingAnnouncer(traffic.store, LINES).advance([id])
    settle(traffic.store)
    CrossingAnnouncer(traffic.store, LINES).finish(everything=True)
    assert [(way, time) for _, way, _, time in announced(traffic.store)] == [("right", 2), ("left", 22), ("right", 26)]


def test_what_a_killed_run_left_is_announced_in_order_by_the_next(traffic):
    traffic.follow("east", (100, 0.1), (108, 0.9))
    traffic.journey(("west", (0, 0.05), (2, 0.25)), ("west", (3, 0.35), (5, 0.55)))  # hidden as it crosses
    settle(traffic.store)
    CrossingAnnouncer(traffic.store, ()).finish(everything=True)
    assert announced(traffic.store) == [("gate", "right", "west", 2.5), ("shared", "right", "east", 104)]


def test_a_run_on_recordings_announces_what_the_survey_counts_and_a_second_run_adds_nothing(run, tmp_path):
    write_video(tmp_path / "a.mp4", 8, vehicles=[0, 1, 2])
    site = write_site(tmp_path, f"id: a, source: a.mp4, start: '{START}', lines: {{gate: [[0.5, 0], [0.5, 1]]}}")
    run(site)
    run(site)
    with Store(tmp_path / "site.db") as store:
        assert [time for *_, time in announced(store)] == pytest.approx([1.52, 3.52, 5.52], abs=0.03)
        assert sum(row.vehicles for row in count_crossings(store)) == 3


def test_two_boxes_on_one_vehicle_give_one_event_though_they_are_stored_apart(traffic):
    announcer = CrossingAnnouncer(traffic.store, LINES)
    for start, y in ((0, 0.5), (0.3, 0.51), (0.1, 0.6)):  # a cab, its load, and a neighbour
        announcer.advance([traffic.follow("west", (start, 0.1, y), (start + 4, 0.5, y))])
    settle(traffic.store)
    announcer.finish(everything=True)
    assert [time for *_, time in announced(traffic.store)] == [2, 2.1]
    assert sum(row.vehicles for row in count_crossings(traffic.store)) == 2


def test_a_line_in_two_cameras_whose_clocks_differ_gives_one_event(traffic):
    traffic.overlap("east", "west", -20)
    announcer = CrossingAnnouncer(traffic.store, LINES)
    west = traffic.follow("west", (0, 0.5), (4, 0.9))
    traffic.fuse(traffic.follow("east", (20.1, 0.3), (24.1, 0.7)), {west: 0.99})
    settle(traffic.store)
    announcer.advance([])
    assert announced(traffic.store) == [("shared", "right", "west", 2)]  # by that camera's own clock
