import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.counting.crossings import find_crossings
from pipeline.counting.paths import Paths
from pipeline.values.lines import Line

GATE = Line("camera", "gate", 0.5, 0.2, 0.5, 0.8)


def paths(*tracklets, y=0.5, final=True):
    """Boxes a tenth of the frame wide, a second apart, at these places across it."""
    x = np.concatenate(tracklets)
    ids = np.concatenate([np.full(len(own), id) for id, own in enumerate(tracklets)])
    seconds = np.concatenate([np.arange(len(own), dtype=float) for own in tracklets])
    return Paths(ids, seconds, np.column_stack([x, x * 0 + y]), np.full((len(x), 2), 0.1), np.full(len(x), final))


def crossed(*tracklets, line=GATE, **more):
    return [
        (found.tracklet, found.seconds, found.direction) for found in find_crossings(paths(*tracklets, **more), line)
    ]


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([0.2, 0.4, 0.8], [(0, 1.25, "right")]),
        ([0.3, 0.49, 0.51, 0.49, 0.52, 0.48, 0.52, 0.7], [(0, 5.5, "right")]),  # waits on the line
        ([0.3, 0.49, 0.51, 0.49, 0.3], []),  # noses over it and backs away
        ([0.49, 0.51, 0.49, 0.51], []),  # stands on it throughout
        ([0.49, 0.51, 0.7], [(0, 0.5, "right")]),  # first seen just before it
        ([0.7, 0.51, 0.49], [(0, 1.5, "left")]),  # last seen just after it
        ([0.51, 0.47, 0.49, 0.51, 0.7], [(0, 2.5, "right")]),  # first seen waiting on it, and its box slips back
        ([0.3, 0.7, 0.51, 0.49], [(0, 0.5, "right")]),  # its last box slips back
        ([0.3, 0.7, 0.3], [(0, 0.5, "right"), (0, 1.5, "left")]),
        ([0.3, 0.5, 0.7], [(0, 1.0, "right")]),
    ],
)
def test_a_vehicle_crosses_once_for_each_time_that_it_really_changes_sides(places, expected):
    assert crossed(places) == expected


def test_one_still_in_view_has_not_crossed_until_it_is_clear():
    assert crossed([0.3, 0.49, 0.51], final=False) == []
    assert crossed([0.3, 0.49, 0.51, 0.6], final=False) == [(0, 1.5, "right")]


def test_passing_beyond_an_end_or_from_one_tracklet_to_the_next_is_no_crossing():
    assert crossed([0.3, 0.7], y=0.81) == crossed([0.2, 0.3], [0.7, 0.8], [0.1]) == []


@given(st.lists(st.lists(st.floats(0, 1).filter(lambda x: x != 0.5), min_size=1, max_size=12), min_size=1, max_size=4))
def test_crossings_alternate_and_depend_on_neither_other_tracklets_nor_the_order_of_the_ends(tracklets):
    together = crossed(*tracklets)
    assert together == crossed(*tracklets, line=Line("camera", "gate", 0.5, 0.8, 0.5, 0.2))
    for id, places in enumerate(tracklets):
        alone = crossed(places)
        assert [found[1:] for found in together if found[0] == id] == [found[1:] for found in alone]
        ways = [direction for _, _, direction in alone]
        assert len(set(ways[::2])) <= 1 and set(ways[::2]).isdisjoint(ways[1::2])
        if min(abs(places[0] - 0.5), abs(places[-1] - 0.5)) > 0.03:
            assert len(ways) % 2 == ((places[0] < 0.5) != (places[-1] < 0.5))
