"""Telling a camera that has been moved for good from one that sways."""

from dataclasses import dataclass

from pipeline.tracking import aim
from pipeline.tracking.motion import Array
from pipeline.values.serialising import SavedArray

MOVED_SHARE = 0.03  # of the frame: about a lane's width in the distance, which lines and regions cannot ignore
MOVED_SECONDS = 4.0  # a gust, or a lorry that shakes the pole, is over sooner


@dataclass
class Mount:
    """Aims are in fractions of the frame."""

    settled: SavedArray | None = None
    displaced_since: float | None = None

    def see(self, present: Array, time: float) -> float | None:
        """Take a frame's aim. Returns when the camera was moved, once for each move, as soon as that is sure."""
        if self.settled is None:
            self.settled = present
        if aim.reach(aim.between(self.settled, present)) < MOVED_SHARE:
            self.displaced_since = None
        elif self.displaced_since is None:
            self.displaced_since = time
        elif time - self.displaced_since >= MOVED_SECONDS:
            moved, self.displaced_since, self.settled = self.displaced_since, None, present
            return moved
        return None
