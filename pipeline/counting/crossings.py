"""When a path crosses a line, with hysteresis so that waiting on the line is one crossing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.counting.paths import Paths
from pipeline.values.lines import Line, Way

CLEARANCE = 0.25  # of a box's extent across the line: how far its middle shifts when half of the vehicle is hidden


class TrackletCrossing(NamedTuple):
    """One tracklet going over one line."""

    tracklet: int
    line: Line
    seconds: float
    """Since the tracklet entered."""
    direction: Way
    position: float
    """Where: 0 at the line's first end, and 1 at its second."""
    breadth: float
    """How much of the line its box spanned."""


def find_crossings(paths: Paths, line: Line) -> list[TrackletCrossing]:
    """The crossings of `line`, in the order of `paths`.

    A box is on one side only when it is clear of the line, so a vehicle crosses when it goes from clear on one side
    to clear on the other. Either may be replaced by the tracklet's first or last box, since nothing lies beyond those,
    unless the vehicle also crosses the other way: then that box was only wobbling on the line.
    The moment is that at which its point last went over, and the point must then lie between the line's ends.
    """
    if len(paths.tracklet) < 2:
        return []
    start, along = np.array([line.x1, line.y1]), np.array([line.x2 - line.x1, line.y2 - line.y1])
    offset = (paths.point - start) @ line.normal  # (N,) positive to the right of the line
    on_right = offset > 0
    clear = np.abs(offset) > CLEARANCE * (paths.size @ np.abs(line.normal))

    boundary = paths.tracklet[1:] != paths.tracklet[:-1]
    first, last = np.r_[True, boundary], np.r_[boundary, True]
    trusted = np.flatnonzero(clear | first | (last & paths.final))
    before, after = trusted[:-1], trusted[1:]
    changed_side = (paths.tracklet[before] == paths.tracklet[after]) & (on_right[before] != on_right[after])
    crossed = changed_side & (clear[before] | clear[after])
    arrivals, is_clear = after[crossed], (clear[before] & clear[after])[crossed]  # (K,) rows; (K,)

    steps_over = np.flatnonzero(on_right[:-1] != on_right[1:])
    step = steps_over[np.searchsorted(steps_over, arrivals) - 1]  # (K,) it went over between this row and the next
    share = offset[step] / (offset[step] - offset[step + 1])
    seconds = paths.seconds[step] + share * (paths.seconds[step + 1] - paths.seconds[step])
    point = paths.point[step] + share[:, None] * (paths.point[step + 1] - paths.point[step])
    position = (point - start) @ along / (along @ along)  # 0 at the first end, 1 at the second
    breadth = paths.size[step] @ np.abs(along) / (along @ along)
    within = np.flatnonzero((position >= 0) & (position <= 1))
    kept = within[is_clear[within] | ~_reversed(paths.tracklet[arrivals[within]], on_right[arrivals[within]])]

    right, left = line.ways
    columns = paths.tracklet[arrivals], seconds.round(3), on_right[arrivals], position.round(4), breadth.round(4)
    return [
        TrackletCrossing(tracklet, line, moment, right if to_right else left, *where)
        for tracklet, moment, to_right, *where in zip(*(column[kept].tolist() for column in columns), strict=True)
    ]


def _reversed(tracklet: NDArray[np.int64], to_right: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For crossings in order, whether the same tracklet goes the other way just before or just after."""
    turns = (tracklet[1:] == tracklet[:-1]) & (to_right[1:] != to_right[:-1])
    found = np.zeros(len(tracklet), bool)
    found[1:] |= turns
    found[:-1] |= turns
    return found
