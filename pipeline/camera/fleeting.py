"""Noticing a vehicle that is in view too briefly for the frames examined, so that one in between is examined too."""

from collections.abc import Sequence

import numpy as np
import supervision as sv
from numpy.typing import NDArray

from pipeline.camera.traffic_map import BELIEVED
from pipeline.tracking import appearance
from pipeline.tracking.motion import Array

TOUCHING_IOU = 0.05  # of a vehicle's boxes in two frames, if it has not left its own length behind
LEAP = 0.2  # of the frame: a vehicle that goes further in one step is seen five times at most, twice cut by an edge


def has_fleeting(found: sv.Detections, neighbours: Sequence[sv.Detections], reach: Array) -> bool:
    """Whether a believed box has no counterpart in the neighbouring frames.

    A counterpart looks alike, and either touches the box, or is within `reach` (across and down) and otherwise new.
    """
    assert found.confidence is not None
    alone = found.confidence >= BELIEVED
    for other in neighbours:
        if not alone.any() or not len(other):
            continue
        alike = _alike(found, other)  # (found, other)
        touching = alike & (sv.box_iou_batch(found.xyxy, other.xyxy) >= TOUCHING_IOU)
        near = (np.abs(_centres(found)[:, None] - _centres(other)) < reach).all(axis=2)
        alone &= ~(touching | (alike & near & ~touching.any(axis=0))).any(axis=1)
    return bool(alone.any())


def overlap(found: sv.Detections, earlier: sv.Detections) -> Array:
    """Of each box with an earlier one that could be the same vehicle, and not the one in front of it."""
    if not len(earlier):
        return np.zeros(len(found))
    return np.asarray((sv.box_iou_batch(found.xyxy, earlier.xyxy) * _alike(found, earlier)).max(axis=1))


def _alike(found: sv.Detections, other: sv.Detections) -> NDArray[np.bool_]:
    levels = appearance.difference(np.asarray(found.data[appearance.KEY]), np.asarray(other.data[appearance.KEY]))
    return levels < appearance.UNLIKE_LEVELS


def _centres(found: sv.Detections) -> Array:
    return np.asarray((found.xyxy[:, :2] + found.xyxy[:, 2:]) / 2)
