"""Surveys through overlapping cameras whose clocks differ."""

import pytest

from pipeline import Camera, Site, count_crossings, count_movements, find_stays
from pipeline.export.video_counts import RunningCounts
from pipeline.query.scope import read_scope
from pipeline.query.survey.clocks import clocks_ahead
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.site import save_site
from tests.pipeline.lined_traffic import LinedTraffic, upright
from tests.pipeline.traffic import EIGHT, at

LINES = {"a": {"in": upright(0.3)}, "b": {"in": upright(0.3)[::-1], "out": upright(0.7)}}


def junction(store, offset):
    """Vehicles come in at 102, 112 and 122 s and go out 4 s later. The last one's two views were not matched."""
    traffic = LinedTraffic(store, LINES, watched={"a": [(0, 600)], "b": [(offset, 600 + offset)]})
    traffic.overlap("a", "b", offset)
    for start in (100, 110, 120):
        first = traffic.follow("a", (start, 0.1), (start + 4, 0.5))
        second = traffic.follow("b", (start + offset + 0.1, 0.11), (start + offset + 8, 0.9))
        if start < 120:
            traffic.fuse(max(first, second), {first: 0.9})


@pytest.mark.parametrize("offset", [-8, 2, 45, 3600])
def test_the_answers_are_those_that_right_clocks_would_give(db_url, monkeypatch, offset):
    monkeypatch.setattr("pipeline.query.survey.traffic.BATCH", 1)
    with Store(db_url, create=True) as store:
        junction(store, offset)
        crossed = [(row.line, row.direction, row.vehicles, row.observed) for row in count_crossings(store)]
        assert crossed == [("in", "left", 0, 1), ("in", "right", 3, 1), ("out", "left", 0, 1), ("out", "right", 3, 1)]
        [row] = count_movements(store, since=at(105), until=at(125))
        assert (row.origin, row.destination, row.vehicles, row.median_seconds, row.observed) == ("in", "out", 2, 4, 1)
        assert [(stay.entered_at, stay.seconds) for stay in find_stays(store, "in", "out")] == [
            (at(moment), 4) for moment in (102, 112, 122)
        ]
        stay = find_stays(store, "a", "b")[0]
        assert (stay.entered_at, stay.seconds, stay.probability) == (at(100), 8, 0.9)

        with store.reading() as connection:
            counts = RunningCounts(connection, read_scope(connection, {}))
        out = counts.lines("b")[1]
        assert [counts.so_far(out, EIGHT + offset + moment) for moment in (105.9, 106.1)] == [{}, {"right": 1}]


def test_a_place_goes_by_the_clock_that_most_agree_with_and_forgets_one_that_is_set(store):
    traffic = LinedTraffic(store, {camera: {} for camera in "abcdxy"})
    for overlap in (("a", "b", -7), ("c", "d", 0.1), ("b", "c", 0), ("a", "d", 30, 4), ("x", "y", 3600)):
        traffic.overlap(*overlap)
    with store.writing() as connection:
        assert clocks_ahead(connection) == {"a": 7, "y": 3600}
        connection.execute(s.clock_errors.insert().values(("x", 3600, "overlap", ["y"])))
        assert clocks_ahead(connection) == {"a": 7, "x": -3600}
        save_site(connection, Site(cameras=(Camera(id="a", source="a", clock_offset=-7),)))
        assert clocks_ahead(connection) == {"x": -3600}
