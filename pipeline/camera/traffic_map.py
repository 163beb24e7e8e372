"""Where a camera has seen vehicles, and how large they were there."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import supervision as sv

from pipeline.tracking.edges import EDGE
from pipeline.values.serialising import SavedArray

BELIEVED = 0.3  # confidence; below it, many boxes are shadows and street furniture
SAME_SPOT_IOU = 0.3  # about half a length further on, a vehicle is at another spot
MAX_SPOTS = 500  # a wide junction has about 300
MEMORY_SIGHTINGS = 20_000  # a spot that none of this many came by is forgotten: ten minutes of busy traffic


@dataclass(frozen=True)
class TrafficMap:
    """A box for each spot. So a queue counts no more than a free lane, nor a parked car than one passing."""

    spots: SavedArray = field(default_factory=lambda: np.empty((0, 5)))
    """Xyxy in fractions of the frame, and the count of `sightings` when last visited."""
    sightings: int = 0
    discovered: int = 0
    """Spots, including those that are forgotten."""

    def __len__(self) -> int:
        return len(self.spots)

    def boxes(self, frame_size: tuple[int, int]) -> SavedArray:
        """(spots, 4): xyxy in pixels."""
        return np.asarray(self.spots.reshape(-1, 5)[:, :4] * np.tile(frame_size, 2))

    def including(self, found: sv.Detections, frame_size: tuple[int, int]) -> Self:
        """The map after one more frame. A box at the frame's edge does not show its vehicle's size."""
        assert found.confidence is not None
        xyxy = found.xyxy.astype(np.float64) / np.tile(frame_size, 2)
        telling = (found.confidence >= BELIEVED) & (np.abs(xyxy - 0.5) < 0.5 - EDGE).all(axis=1)
        if not telling.any():
            return self
        spots, sightings = self.spots.reshape(-1, 5).copy(), self.sightings + int(telling.sum())
        new = np.column_stack([xyxy, np.full(len(xyxy), sightings)])[telling].round(4)
        same = sv.box_iou_batch(new[:, :4], spots[:, :4]) > SAME_SPOT_IOU
        spots[same.any(axis=0), 4] = sightings
        spots = np.vstack([spots[spots[:, 4] > sightings - MEMORY_SIGHTINGS], new[~same.any(axis=1)]])
        discovered = self.discovered + int((~same.any(axis=1)).sum())
        return type(self)(spots[spots[:, 4].argsort(kind="stable")[-MAX_SPOTS:]], sightings, discovered)
