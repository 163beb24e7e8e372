"""Stays and occupancy."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pipeline import correct_match, find_stays, measure_occupancy
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.pipeline.lined_traffic import LinedTraffic, upright
from tests.pipeline.traffic import Traffic, at

YARD = {"north": {"in": upright(0.5)}, "south": {"out": upright(0.5)}, "dock": {}}


@pytest.fixture
def quick_store(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        yield store


def over(camera, moment, first=0.4, last=0.6):
    return camera, (moment - 1, first), (moment + 1, last)


def busy_yard(store):
    traffic = LinedTraffic(store, YARD, watched={"south": [(0, 3300)]})
    traffic.journey(over("north", 100), over("dock", 400), over("south", 1000), over("dock", 1100), kind="truck")
    traffic.journey(over("north", 200))  # its exit is missed
    traffic.journey(over("north", 300), over("north", 1500), over("south", 1600))  # and so is this one's first
    traffic.journey(over("north", 2400))
    traffic.journey(over("south", 2500))  # the same vehicle perhaps, but not matched
    traffic.journey(over("north", 3000))


def test_each_stay_says_how_it_ended(store):
    busy_yard(store)
    stays = find_stays(store, "in", "out", max_stay="30m")
    assert [(s.state, s.entered_at, s.seconds, s.probability, s.unmatched_exits, s.observed) for s in stays] == [
        ("left", at(100), 900, 0.81, None, None),
        ("overdue", at(200), 3400, None, 0, 1),
        ("exit missed", at(300), None, None, 0, 1),
        ("left", at(1500), 100, 0.9, None, None),
        ("inside", at(2400), 1200, None, 1, 0.75),
        ("entry missed", None, None, None, None, None),
        ("inside", at(3000), 600, None, 0, 0.5),
    ]
    assert find_stays(store, "in", "out", max_stay="30m", open_only=True) == [stays[1], stays[4], stays[6]]
    assert find_stays(store, "in", "out", max_stay="30m", since=at(1200), until=at(2450)) == stays[1:5]
    assert find_stays(store, "in", "out", classes="truck") == stays[:1]


def test_occupancy_writes_off_missed_exits_and_says_so(store):
    busy_yard(store)
    rows = measure_occupancy(store, "in", "out", interval="15m", max_stay="30m", until=at(4500))
    assert [(r.entered, r.left, r.written_off, r.inside, r.inside_at_most, r.peak) for r in rows] == [
        (3, 0, 0, 3, 3, 3),
        (1, 2, 1, 1, 1, 3),
        (1, 1, 1, 0, 1, 1),
        (1, 0, 0, 1, 2, 1),
        (None,) * 6,
    ]
    assert [round(row.observed, 2) for row in rows] == [1, 1, 1, 0.67, 0]


def test_a_stay_follows_its_match_however_late_that_is_made_or_changed(quick_store):
    traffic = LinedTraffic(quick_store, YARD)
    first, second, out = (traffic.follow(*over(*sight)) for sight in (("north", 100), ("north", 200), ("south", 3000)))

    def stays():
        return [(stay.state, stay.seconds) for stay in find_stays(quick_store, "in", "out")]

    assert stays() == [("inside", 3500), ("inside", 3400), ("entry missed", None)]
    traffic.match(first, out)
    assert stays() == [("left", 2900), ("inside", 3400)]
    traffic.match(second, out, 0.8)
    assert stays() == [("inside", 3500), ("left", 2800)]
    correct_match(quick_store, first, out, same=True)
    assert stays() == [("left", 2900), ("inside", 3400)]


def test_cameras_can_be_the_entry_and_the_exit(quick_store):
    traffic = Traffic(quick_store)
    traffic.drive(("west", 10, 15), ("mid", 100, 110), ("east", 600, 610))
    traffic.see("west", 700, 900, direction=None)
    [stay] = find_stays(quick_store, "west", "east")
    assert (stay.entry, stay.entered_at, stay.exit, stay.left_at, stay.probability) == (
        "west",
        at(10),
        "east",
        at(610),
        0.81,
    )


def test_a_vehicle_that_leaves_by_a_one_way_entry_is_not_taken_to_come_in(quick_store):
    traffic = LinedTraffic(quick_store, YARD)
    for moment in (100, 200, 300):
        traffic.journey(over("north", moment))
    traffic.journey(over("north", 400, 0.6, 0.4))
    assert [stay.state for stay in find_stays(quick_store, "in", "out")] == ["inside"] * 3 + ["entry missed"]
    [row] = measure_occupancy(quick_store, "in", "out")
    assert (row.entered, row.left, row.inside) == (3, 1, 2)


def test_one_gate_serves_both_ways_once_they_are_named(quick_store):
    traffic = LinedTraffic(quick_store, YARD)
    traffic.journey(over("north", 100), over("north", 700, 0.6, 0.4))
    traffic.match(*(traffic.see("dock", t, t + 5, direction=way) for t, way in ((0, "down-left"), (300, "up"))))
    assert [stay.seconds for stay in find_stays(quick_store, "in:right", "in:left")] == [600]
    assert [stay.seconds for stay in find_stays(quick_store, "dock:down", "dock:up")] == [305]
    assert [(stay.state, stay.exit) for stay in find_stays(quick_store, "in", "out")] == [("left", "in")]


@pytest.mark.parametrize(
    ("entry", "exit", "message"),
    [
        ("in", "in", "say which way is which, as in in:left and in:right"),
        ("in:up", "out", "'in' is crossed going left or right, not up"),
        ("in", "otu", "there is no line or camera 'otu'. Did you mean 'out'"),
        ([], "out", "name the entry"),
    ],
)
def test_a_gate_that_cannot_be_meant_is_refused(quick_store, entry, exit, message):
    LinedTraffic(quick_store, YARD)
    with pytest.raises(InputError, match=message):
        find_stays(quick_store, entry, exit)


@settings(max_examples=8, phases=[Phase.generate])  # each example is a database
@given(
    st.lists(st.tuples(st.integers(1, 3000), st.integers(10, 550), st.sampled_from(["both", "in", "out"])), max_size=8)
)
def test_occupancy_balances_and_does_not_depend_on_where_the_period_starts(tmp_path_factory, visits):
    with Store(tmp_path_factory.mktemp("yard") / "site.db", create=True) as store:
        traffic = Traffic(store)
        for start, length, seen in visits:
            entry, exit = ("west", start, start + 2), ("east", start + length, start + length + 2)
            traffic.drive(*{"both": (entry, exit), "in": (entry,), "out": (exit,)}[seen])
        rows = measure_occupancy(store, "west", "east", interval="5m", max_stay="10m")
        assert measure_occupancy(store, "west", "east", interval="5m", max_stay="10m", since=at(1800)) == rows[6:]
    assert all(0 <= row.inside <= min(row.peak, row.inside_at_most) for row in rows)
    assert sum(row.entered for row in rows) == sum(seen != "out" for *_, seen in visits)
    assert rows[-1].inside_at_most == sum(seen == "in" and start >= 3000 for start, _, seen in visits)
