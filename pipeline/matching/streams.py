"""A camera's streams of traffic: towards it, away from it, turning off. A stream fixes the road and the side seen."""

import numpy as np

from pipeline.matching.arrays import Floats, Ints, Mask

HEADINGS = 16  # bins around the compass
SAME_SIDE_DEGREES = 50.0
SMOOTHING = {-2: 1, -1: 3, 0: 4, 1: 3, 2: 1}  # by bins apart: headings 45 degrees apart can still be one stream


def heading_bins(headings: Floats, bins: int = HEADINGS) -> Ints:
    """Bin 0 is centred on rightwards."""
    return np.asarray(np.round(headings * bins / (2 * np.pi)).astype(int) % bins)


def same_side(headings: Floats | float, others: Floats | float) -> Mask:
    """Whether vehicles that cross their pictures on these headings show the same side, and could be one stream."""
    return np.asarray(np.cos(np.subtract(headings, others)) > np.cos(np.radians(SAME_SIDE_DEGREES)))


def find_streams(cameras: Ints, headings: Floats, counted: Mask, camera_count: int) -> Ints:
    """For each tracklet, `camera * HEADINGS + bin` of the peak in its camera's headings that it belongs to."""
    cells = cameras * HEADINGS + heading_bins(headings)
    counts = np.bincount(cells, counted, camera_count * HEADINGS).reshape(-1, HEADINGS)
    smooth = sum(weight * np.roll(counts, apart, axis=1) for apart, weight in SMOOTHING.items())
    own = np.arange(counts.size).reshape(-1, HEADINGS)
    around = np.stack([own, np.roll(own, 1, axis=1), np.roll(own, -1, axis=1)]).reshape(3, -1)
    height = np.ravel(smooth) + 1e-6 * own.ravel()  # so that a flat top has one peak
    uphill = around[height[around].argmax(axis=0), own.ravel()]
    for _ in range(4):  # each round doubles the steps taken
        uphill = uphill[uphill]
    return np.asarray(uphill[cells])
