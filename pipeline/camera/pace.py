"""Examining only every other frame while traffic is busy and slow, which is when frames cost most and tell least."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import supervision as sv

from pipeline.camera.fleeting import TOUCHING_IOU, overlap
from pipeline.camera.traffic_map import BELIEVED

RELAXED_FPS = 2.5
STANDING_IOU = 0.7  # of a vehicle's boxes, one relaxed step apart
# Of moving vehicles, the share that may leave their last box in one such step, and so need a second look. Those that
# have just come into view count too: it is under 0.1 in a city street, 0.15 at a roundabout, and 0.6 on an open road.
MAX_FAST_SHARE = 0.3
STANDING_WEIGHT = 0.1  # a queue says a little about the speed of those that drive
QUIET_VEHICLES = 2.0  # in a frame, or fewer. A quiet road is where one drives fast.
LEAST_BUSY = 0.9  # of the layout's pixels; where the motion gate saves more, the tracks lose more than is gained
HALF_LIFE_SECONDS = 5.0  # of the counts


class Examined(NamedTuple):
    """One frame."""

    seconds: float
    vehicles: sv.Detections
    busy: float
    """The share of the layout's pixels that went to the detector."""


@dataclass(frozen=True)
class Pace:
    """Fading counts of boxes, and what follows from them."""

    fast: float = 0.0
    slow: float = 0.0
    relaxed: bool = False

    def after(self, frames: Sequence[Examined]) -> Self:
        """The pace for what follows these consecutive frames."""
        memory = 0.5 ** ((frames[-1].seconds - frames[0].seconds) / HALF_LIFE_SECONDS)
        fast, slow, vehicles = memory * self.fast, memory * self.slow, 0
        for index, frame in enumerate(frames):
            assert frame.vehicles.confidence is not None
            believed = frame.vehicles.confidence >= BELIEVED
            vehicles += int(believed.sum())
            earlier = [each for each in frames[:index] if frame.seconds - each.seconds > 0.9 / RELAXED_FPS]
            if earlier and believed.any():
                shared = overlap(frame.vehicles, earlier[-1].vehicles)[believed]
                fast += int((shared < TOUCHING_IOU).sum())
                slow += float(np.where(shared > STANDING_IOU, STANDING_WEIGHT, shared >= TOUCHING_IOU).sum())
        is_busy = vehicles > QUIET_VEHICLES * len(frames) and np.mean([frame.busy for frame in frames]) >= LEAST_BUSY
        return type(self)(fast, slow, bool(is_busy and fast < MAX_FAST_SHARE * (fast + slow)))
