"""Where vehicles were on the road, as one camera saw them, and where two of them were at the same moments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.matching.arrays import Columns, Floats, Ints
from pipeline.matching.values import TrackletFeatures

ROAD_LEVEL = 0.75  # of a box's height, from its top: about where the middle of the vehicle's footprint is
SIZES_A_SECOND = 0.1  # standing counts as this much progress, so that a red light gets a few samples and not all
REACH_SECONDS = 1.0  # that a path is carried on at each end: one view often lets go just before the next takes over
HEADING_BOXES = 3  # steps over which its speed there is taken


def road_path(seconds: Floats, xywh: Floats) -> Floats:
    """(boxes, 4): seconds since entering, the point on the road (x, y) and the box's size, all three in pixels."""
    x, y, width, height = xywh.T
    size = np.sqrt(width * height).clip(min=1)
    return np.column_stack([seconds, x + width / 2, y + ROAD_LEVEL * height, size]).astype(np.float32)


class Paths:
    """The paths of one camera's tracklets, laid end to end on one time axis so that all are read in one call."""

    def __init__(self, tracklets: Sequence[TrackletFeatures]) -> None:
        self.tracklets = tracklets
        self.start = np.array([tracklet.start for tracklet in tracklets])
        self.end = self.start + [tracklet.path[-1, 0] for tracklet in tracklets]
        lengths = np.array([len(tracklet.path) for tracklet in tracklets])
        self.owner = np.repeat(np.arange(len(tracklets)), lengths)
        stacked = np.concatenate([tracklet.path for tracklet in tracklets]).astype(float)
        self.times = self.start[self.owner] + stacked[:, 0]
        self.points = stacked[:, 1:]  # (boxes, 3): x, y and size

        self._to_axis = np.cumsum(self.end - self.start + 3 * REACH_SECONDS) - self.end
        laid = np.column_stack([self.times + self._to_axis[self.owner], self.points])
        last, span = np.cumsum(lengths) - 1, np.minimum(lengths - 1, HEADING_BOXES)
        first = last - lengths + 1
        before = _extrapolate(laid[first], laid[first + span], -REACH_SECONDS)
        after = _extrapolate(laid[last], laid[last - span], REACH_SECONDS)
        laid = np.concatenate([laid, before, after])
        laid = laid[laid[:, 0].argsort(kind="stable")]
        self._axis, self._laid = laid[:, 0].copy(), laid[:, 1:].T.copy()
        self._progress = np.append(0, np.cumsum(steps(laid[:, 1:]) + SIZES_A_SECOND * np.diff(self._axis)))

    def at(self, index: Ints, times: Floats) -> Floats:
        """(n, samples, 3): x, y and size of tracklets `index` (n,) at `times` (n, samples)."""
        on_axis = times + self._to_axis[index, None]
        return np.stack([np.interp(on_axis, self._axis, column) for column in self._laid], axis=-1)

    def spread(self, index: Ints, first: Floats, last: Floats, samples: int) -> Floats:
        """(n, samples): times from `first` to `last`, evenly spaced along the way that each tracklet went."""
        to_axis = self._to_axis[index]
        begun, done = (np.interp(times + to_axis, self._axis, self._progress) for times in (first, last))
        progress = np.linspace(begun, done, samples, axis=1)
        return np.asarray(np.interp(progress, self._progress, self._axis) - to_axis[:, None])


@dataclass
class Pairs(Columns):
    """Tracklets of two cameras that were in view together."""

    first: Ints
    second: Ints
    """(pairs,): indices into each camera's `Paths`."""
    here: Floats
    there: Floats
    """(pairs, samples, 3): x, y and size in each picture, at the same moments."""
    travelled: Floats
    """(pairs,): box sizes gone meanwhile, in the view in which that is less."""
    gap: Floats
    """(pairs,): seconds for which neither saw it; then the samples are of where it should have been."""


def simultaneous(here: Paths, there: Paths, offset: float, samples: int, gap: float = 0.0) -> Pairs:
    """`offset` is what the second camera's clock shows more than the first's. `gap` is at most REACH_SECONDS."""
    began = np.maximum.outer(here.start, there.start - offset)
    ended = np.minimum.outer(here.end, there.end - offset)
    first, second = np.nonzero(began - ended < gap)
    began, ended = began[first, second], ended[first, second]
    times = here.spread(first, began, ended, samples)
    seen_here, seen_there = here.at(first, times), there.at(second, times + offset)
    travelled = np.minimum(steps(seen_here).sum(axis=1), steps(seen_there).sum(axis=1))
    return Pairs(first, second, seen_here, seen_there, travelled * (ended > began), (began - ended).clip(min=0))


def steps(points: Floats) -> Floats:
    """(..., n - 1): the distances between neighbours among (..., n, 3) points, in box sizes."""
    moves = np.diff(points, axis=-2)
    return np.asarray(np.sqrt(moves[..., 0] ** 2 + moves[..., 1] ** 2) / (points[..., :-1, 2] + moves[..., 2] / 2))


def _extrapolate(end: Floats, inner: Floats, seconds: float) -> Floats:
    """(n, 4): time, x, y and size, `seconds` on from `end` at the speed that it has from `inner`."""
    moved = end - inner
    onward = end + moved * (seconds / np.where(moved[:, :1] == 0, np.inf, moved[:, :1]))
    onward[:, 0], onward[:, 3] = end[:, 0] + seconds, end[:, 3]
    return np.asarray(onward)
