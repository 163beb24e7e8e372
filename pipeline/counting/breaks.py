"""Crossings within a break in a vehicle's track, as when a bus hides it while it goes over the line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.counting.crossings import TrackletCrossing, find_crossings
from pipeline.counting.paths import Paths, road_points
from pipeline.values.lines import Line

DRIVING_SPEED = 0.25  # box sizes a second: below this, a box's velocity is mostly its wobble


@dataclass(frozen=True)
class Breaks:
    """Pairs of one vehicle's tracklets in one camera: the piece before the break, and the piece after."""

    poses: NDArray[np.float32]  # (N, 2, 2, 6) piece; entry or exit; the fields of a `Pose`
    moved: NDArray[np.bool_]  # (N, 2)
    seconds: NDArray[np.float64]  # (N,) from the end of one piece to the start of the other


def cross_unseen(breaks: Breaks, line: Line) -> list[TrackletCrossing]:
    """Crossings of the straight way over each break. `tracklet` is the break's index, and seconds count from its start.

    Each piece that moved must have been heading over the line the same way. Otherwise the vehicle left the view and
    came round again, or stood on the line with its box wobbling.
    """
    count = len(breaks.seconds)
    ends = np.stack([breaks.poses[:, 0, 1], breaks.poses[:, 1, 0]], axis=1).astype(np.float64)  # (N, 2, 6)
    centre, size, velocity = ends[..., :2], ends[..., 2:4], ends[..., 4:]
    point = road_points(centre, size)

    driving = np.linalg.norm(velocity / size, axis=2, keepdims=True) > DRIVING_SPEED
    whole_way = breaks.poses[:, :, 1, :2] - breaks.poses[:, :, 0, :2]
    heading = np.where(driving, velocity, whole_way) @ line.normal  # (N, 2)
    jump = (point[:, 1] - point[:, 0]) @ line.normal  # (N,)
    agrees = heading * jump[:, None] > 0
    plausible = np.logical_and(breaks.moved.any(axis=1), (agrees | ~breaks.moved).all(axis=1)).tolist()

    seconds = np.column_stack([np.zeros(count), breaks.seconds]).ravel()
    no_size = np.zeros((2 * count, 2))  # so that each end is clear of the line, however near it is
    paths = Paths(np.arange(count).repeat(2), seconds, point.reshape(-1, 2), no_size, np.ones(2 * count, bool))
    return [crossing for crossing in find_crossings(paths, line) if plausible[crossing.tracklet]]
