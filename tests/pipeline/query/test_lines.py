"""Crossings and movements."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pipeline import correct_match, count_crossings, count_movements, describe_lines, preview_lines
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.pipeline.lined_traffic import LinedTraffic, upright
from tests.pipeline.traffic import at

ROAD = {"west": {"in": upright(0.3), "mid": upright(0.7)}, "east": {"out": upright(0.5)}}
LEVEL = (0, 0.5), (1, 0.5)


@pytest.fixture
def quick_store(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        yield store


def across(camera, start, first=0.1, last=0.9):
    """A track that covers a tenth of the frame a second."""
    return camera, (start, first), (start + 10 * abs(last - first), last)


def crossed(store, **options):
    return {(row.line, row.direction): row.vehicles for row in count_crossings(store, **options) if row.vehicles}


def moved(store, **options):
    return {(row.origin, row.destination): row.vehicles for row in count_movements(store, **options)}


def test_crossings_are_counted_by_interval_way_and_class_and_never_as_zero_when_unobserved(store):
    traffic = LinedTraffic(store, ROAD, watched={"west": [(0, 1800)], "east": [(0, 450)]})
    traffic.journey(across("west", 897), kind="bus")  # over "in" at 899 and "mid" at 903
    traffic.journey(across("west", 1000, 0.9, 0.5))
    traffic.journey(across("east", 10))
    rows = count_crossings(store, interval="15m", by_class=True)
    assert [(row.start, row.line, row.direction, row.vehicle_class) for row in rows if row.vehicles] == [
        (at(0), "in", "right", "bus"),
        (at(0), "out", "right", "car"),
        (at(900), "mid", "left", "car"),
        (at(900), "mid", "right", "bus"),
    ]
    assert len(rows) == 2 * 3 * 2 * 2
    assert {(row.start, row.vehicles, row.observed) for row in rows if row.line == "out"} == {
        (at(0), 0, 0.5),
        (at(0), 1, 0.5),
        (at(900), None, 0),
    }
    assert crossed(store, classes="bus", since=at(900)) == {("mid", "right"): 1}
    assert crossed(store, cameras="east") == crossed(store, lines="OUT") == {("out", "right"): 1}


def test_a_movement_runs_to_the_next_different_line_in_any_camera(store):
    traffic = LinedTraffic(store, ROAD)
    traffic.journey(across("west", 0), across("east", 20))
    traffic.journey(("west", (100, 0.1), (104, 0.5), (107, 0.2), (114, 0.9)), across("east", 132))  # has a second go
    traffic.journey(across("west", 200, 0.1, 0.5))
    traffic.journey(across("east", 300))
    traffic.journey(across("east", 400))
    rows = count_movements(store)
    assert [(r.origin, r.destination, r.vehicles, r.median_seconds, r.never_out, r.never_in) for r in rows] == [
        ("in", "mid", 2, 4, 1, 0),
        ("mid", "out", 2, 21, 0, 2),
    ]
    assert moved(store, cameras="east") == moved(store, lines="out") == {("mid", "out"): 2}
    assert moved(store, until=at(5)) == {("in", "mid"): 1, ("out", None): 0}


def test_with_one_line_across_each_arm_the_way_tells_never_out_from_never_in(quick_store):
    traffic = LinedTraffic(quick_store, {"view": {"west": upright(0.3), "east": upright(0.7)}})
    for number, (first, last) in enumerate([(0.1, 0.9), (0.9, 0.1), (0.1, 0.5), (0.5, 0.1), (0.5, 0.1)]):
        traffic.journey(across("view", 20 * number, first, last))
    rows = [(row.origin, row.destination, row.never_out, row.never_in) for row in count_movements(quick_store)]
    assert rows == [("east", "west", 0, 2), ("west", "east", 1, 0)]


def test_a_movement_whose_far_end_was_not_watched_is_not_observed(quick_store):
    traffic = LinedTraffic(quick_store, ROAD, watched={"west": [(0, 1800)], "east": [(0, 900)]})
    traffic.journey(across("west", 0, 0.5), across("east", 16))
    traffic.journey(across("west", 1000, 0.5))
    rows = count_movements(quick_store, interval="15m", lines="out")
    assert [(row.vehicles, row.never_out, row.observed) for row in rows] == [(1, 0, 0.98), (None, 1, 0)]


@pytest.mark.parametrize("ends", [LEVEL, LEVEL[::-1]])
def test_a_line_in_two_cameras_counts_a_vehicle_once_however_it_is_drawn(quick_store, ends):
    traffic = LinedTraffic(quick_store, {"a": {"gate": upright(0.5)}, "b": {"gate": ends}})
    traffic.journey(across("a", 0), ("b", (0.3, 0.5, 0.9), (8.3, 0.5, 0.1)))
    # It waits on the line: past it for one camera, and not yet for the other.
    traffic.journey(
        ("a", (100, 0.1), (105, 0.55), (300, 0.55), (303, 0.9)),
        ("b", (101, 0.5, 0.9), (105, 0.5, 0.56), (300, 0.5, 0.56), (303, 0.5, 0.1)),
    )
    traffic.journey(("b", (400, 0.5, 0.9), (408, 0.5, 0.1)))
    traffic.journey(("b", (500, 0.5, 0.1), (508, 0.5, 0.9)))
    assert crossed(quick_store) == {("gate", "right"): 3, ("gate", "left"): 1}
    assert crossed(quick_store, since=at(350), until=at(450)) == {("gate", "right"): 1}


def test_a_vehicle_that_comes_round_again_counts_again(quick_store):
    traffic = LinedTraffic(quick_store, {"a": {"gate": ((0.5, 0.3), (0.5, 0.7))}})
    traffic.journey(across("a", 0), across("a", 100))
    traffic.journey(("a", (200, 0.1), (204, 0.9), (206, 0.9, 0.9), (210, 0.1, 0.9), (212, 0.1), (216, 0.9)))
    assert crossed(quick_store) == {("gate", "right"): 4}


def test_a_vehicle_that_is_hidden_as_it_crosses_counts_while_its_two_pieces_are_matched(store):
    traffic = LinedTraffic(store, {"a": {"gate": upright(0.5)}})
    first = traffic.journey(across("a", 0, 0.1, 0.4), across("a", 5, 0.6, 0.9))
    assert crossed(store, since=at(3.9), until=at(4.1)) == {("gate", "right"): 1}
    correct_match(store, first, first + 1, same=False)
    assert crossed(store) == {}


def test_a_track_that_breaks_on_the_line_or_starts_again_behind_it_gives_no_extra_crossing(quick_store):
    traffic = LinedTraffic(quick_store, {"a": {"gate": upright(0.5)}})
    traffic.journey(across("a", 0, 0.1, 0.505), across("a", 30, 0.495, 0.9))
    traffic.journey(across("a", 100, 0.1, 0.9), across("a", 130, 0.1, 0.4))
    assert crossed(quick_store) == {("gate", "right"): 2}


@settings(max_examples=8, phases=[Phase.generate])  # each example is a database
@given(st.lists(st.lists(st.integers(1, 19).map(lambda n: n / 20 + 0.025), min_size=2, max_size=4), max_size=4))
def test_a_preview_is_what_storing_the_lines_gives(tmp_path_factory, routes):
    drafts = {"west": {"in": upright(0.3), "new": upright(0.6)}}
    with Store(tmp_path_factory.mktemp("preview") / "site.db", create=True) as store:
        traffic = LinedTraffic(store, ROAD)
        for number, places in enumerate(routes):
            waypoints = [(100 * number + 2 * step, x) for step, x in enumerate(places)]
            traffic.journey(("west", *waypoints), across("east", 100 * number + 20))
        preview = preview_lines(store, drafts, by_class=True)
        assert describe_lines(store, cameras="west")[0].lines == ROAD["west"]
        traffic.draw(drafts)
        assert preview.crossings == count_crossings(store, by_class=True)
        assert preview.movements == count_movements(store, by_class=True)


def test_a_camera_is_described_with_its_size_and_latest_moving_tracks(store):
    traffic = LinedTraffic(store, ROAD)
    for start, direction in ((0, "right"), (20, "right"), (40, None)):
        traffic.follow("west", (start, 0.1), (start + 16, 0.9), direction=direction)
    east, west = describe_lines(store, tracks=1)
    assert (east.size, east.tracks, west.size, west.lines) == (None, [], (1280, 720), ROAD["west"])
    [track] = west.tracks
    assert (track.tracklet_id, len(track.points), track.points[0], track.points[-1]) == (2, 40, (0.1, 0.5), (0.9, 0.5))


def test_a_missing_line_is_an_error_and_not_an_empty_answer(quick_store):
    traffic = LinedTraffic(quick_store, {"west": {}, "yard": {}})
    with pytest.raises(InputError, match="the site has no lines"):
        count_movements(quick_store)
    traffic.draw({"west": ROAD["west"]})
    with pytest.raises(InputError, match=r"there is no line 'mdi'\. Did you mean 'mid'"):
        count_crossings(quick_store, lines="mdi")
    with pytest.raises(InputError, match="no line is drawn in 'yard'"):
        count_crossings(quick_store, cameras="yard")


def in_lane(camera, start, y, last=0.9):
    return camera, (start, 0.1, y), (start + 10 * (last - 0.1), last, y)


def test_two_boxes_on_one_vehicle_count_once_but_neighbours_and_followers_do_not(store):
    traffic = LinedTraffic(store, ROAD)
    cab = traffic.journey(in_lane("west", 0, 0.5))
    traffic.journey(in_lane("west", 0.3, 0.51), across("east", 20), kind="truck")
    for start, y in ((100, 0.5), (100.1, 0.54), (100.8, 0.5)):
        traffic.journey(in_lane("west", start, y))
    assert moved(store) == {("in", "mid"): 4, ("mid", "out"): 1}
    assert [moved(store, classes=kind).get(("in", "mid")) for kind in ("car", "truck")] == [4, None]
    correct_match(store, cab, cab + 1, same=False)
    assert moved(store) == {("in", "mid"): 5, ("mid", "out"): 1}


def test_two_that_part_after_crossing_together_are_two(quick_store):
    traffic = LinedTraffic(quick_store, ROAD)
    traffic.journey(in_lane("west", 0, 0.5))
    traffic.journey(("west", (0.2, 0.1), (3.2, 0.4), (9, 0.9, 0.8)))
    assert moved(quick_store, lines="in") == {("in", "mid"): 2}


@pytest.mark.parametrize(("matched", "expected"), [(3, 4), (0, 8)])
def test_an_unmatched_view_of_a_crossing_counts_once_where_the_cameras_see_the_same_traffic(
    quick_store, monkeypatch, matched, expected
):
    monkeypatch.setattr("pipeline.query.survey.traffic.BATCH", 1)
    traffic = LinedTraffic(quick_store, {"a": {"gate": upright(0.5)}, "b": {"gate": upright(0.5)}})
    for number in range(4):
        views = [traffic.follow(*across(camera, 20 * number + lag)) for camera, lag in (("a", 0), ("b", 0.4))]
        if number < matched:
            traffic.match(*views)
    assert crossed(quick_store) == {("gate", "right"): expected}
