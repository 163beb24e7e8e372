"""Whether a picture has stopped changing, apart from a clock that is printed on it."""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.video.frame import Frame

SAMPLE_STEP = 7  # pixels between the points compared: not 8, or all would lie alike in the codec's blocks
NOISE_LEVELS = 2  # of 255. A sensor's noise of one level moved 15% of the points by more, through H.264
REENCODED_SHARE = 0.1  # of the points: the most that encoding one picture again and again moved by more
MOTION_LEVELS = 16  # and it moved none by this much
# A clock lies within this share of the height from the top or the bottom. Over time, its digits touch at most these
# shares of all points and of the columns.
CLOCK_MARGIN, CLOCK_AREA, CLOCK_WIDTH = 0.2, 0.04, 0.5
# What its last digit touches changes within the first of these. Its other digits change less often than the second.
TICK_SECONDS, RARE_SECONDS = 12.0, 6.0


class Stillness:
    """Compares each frame with the last one that showed a change."""

    def __init__(self) -> None:
        self._reference: NDArray[np.int16] = np.empty((0, 0), np.int16)
        self._moved: NDArray[np.bool_] = np.empty((0, 0), np.bool_)  # in any frame since
        self._ticks = _Ticks(self._reference, 0.0)

    def is_as_before(self, frame: Frame) -> bool:
        """Take the next frame."""
        plane = frame.picture.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        points = rows[::SAMPLE_STEP, : plane.width : SAMPLE_STEP].astype(np.int16)
        if points.shape == self._reference.shape:
            difference = np.abs(points - self._reference)
            self._moved |= difference >= MOTION_LEVELS
            is_a_clock = _could_be_a_clock(self._moved) and self._ticks.explain(points, frame.seconds)
            if is_a_clock and (difference[~self._moved] > NOISE_LEVELS).mean() <= REENCODED_SHARE:
                return True
        self._reference, self._moved = points, np.zeros(points.shape, np.bool_)
        self._ticks = _Ticks(points, frame.seconds)
        return False


class _Ticks:
    """Tells a clock from a vehicle as small and as near the edge: a vehicle keeps reaching points that were at rest."""

    def __init__(self, points: NDArray[np.int16], seconds: float) -> None:
        self._points, self._seconds = points, seconds
        self._watched = 0.0  # seconds, without the pauses between connections
        self._changed = np.zeros(points.shape)  # when each point last did
        self._woken = -math.inf  # when one last changed after a rest

    def explain(self, points: NDArray[np.int16], seconds: float) -> bool:
        """Whether a clock accounts for how these differ from the last frame's."""
        self._watched += min(seconds - self._seconds, 1.0)
        changes = np.abs(points - self._points) >= MOTION_LEVELS
        has_woken = (self._watched - self._changed[changes] > TICK_SECONDS).any()
        is_too_soon = has_woken and self._watched - self._woken < RARE_SECONDS
        self._points, self._seconds, self._changed[changes] = points, seconds, self._watched
        self._woken = self._watched if has_woken else self._woken
        return not is_too_soon


def _could_be_a_clock(moved: NDArray[np.bool_]) -> bool:
    margin = round(CLOCK_MARGIN * len(moved))
    is_small = moved.mean() <= CLOCK_AREA and moved.any(axis=0).mean() <= CLOCK_WIDTH
    return bool(is_small and not moved[margin : len(moved) - margin].any())
