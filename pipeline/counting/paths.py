"""Where tracklets were on the road, as parallel arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

ROAD_DEPTH = 0.75  # from a raised camera, the middle of a vehicle's footprint is about this far down its box


@dataclass(frozen=True)
class Paths:
    """A row for each box. A tracklet's rows are together, in order of time. Lengths are fractions of the frame."""

    tracklet: NDArray[np.int64]  # (N,)
    seconds: NDArray[np.float64]  # (N,) since the tracklet entered
    point: NDArray[np.float64]  # (N, 2) where it touches the road
    size: NDArray[np.float64]  # (N, 2) width and height
    final: NDArray[np.bool_]  # (N,) whether the tracklet has ended


def road_points(centre: NDArray[np.float64], size: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where the vehicles in these boxes touch the road. All three are (..., 2)."""
    points: NDArray[np.float64] = centre + size * np.array([0, ROAD_DEPTH - 0.5])
    return points
