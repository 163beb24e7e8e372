"""Whether a picture has stopped changing, apart from a clock that is printed on it."""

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


class Stillness:
    """Compares each frame with the last one that showed a change."""

    def __init__(self) -> None:
        self._reference: NDArray[np.int16] = np.empty((0, 0), np.int16)
        self._moved: NDArray[np.bool_] = np.empty((0, 0), np.bool_)  # in any frame since

    def is_as_before(self, frame: Frame) -> bool:
        """Take the next frame."""
        plane = frame.picture.planes[0]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
        points = rows[::SAMPLE_STEP, : plane.width : SAMPLE_STEP].astype(np.int16)
        if points.shape == self._reference.shape:
            difference = np.abs(points - self._reference)
            self._moved |= difference >= MOTION_LEVELS
            if _could_be_a_clock(self._moved) and (difference[~self._moved] > NOISE_LEVELS).mean() <= REENCODED_SHARE:
                return True
        self._reference, self._moved = points, np.zeros(points.shape, np.bool_)
        return False


def _could_be_a_clock(moved: NDArray[np.bool_]) -> bool:
    margin = round(CLOCK_MARGIN * len(moved))
    is_small = moved.mean() <= CLOCK_AREA and moved.any(axis=0).mean() <= CLOCK_WIDTH
    return bool(is_small and not moved[margin : len(moved) - margin].any())
