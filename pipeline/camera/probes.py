"""Finding the vehicles that are too small for the layout, by a close look at movement that no box explains."""

from collections.abc import Iterator

import cv2
import numpy as np
import supervision as sv

from detectors.detector import MAX_ENLARGEMENT
from pipeline.camera.layout import Layout
from pipeline.camera.traffic_map import BELIEVED
from pipeline.camera.view import Pane, View, extent
from reid.runtime import Image

PROBE_SIZE = 384, 256  # one of the tile sizes, so it is already compiled
MOVEMENT_PIXELS = 120  # a patch of movement is shown at this length: a vehicle and the place that it just left
PLAIN_PIXELS = 30  # the side of a box, in the overview, whose neighbours the overview would have found too
CLOSER = 1.5  # times the scale at which the layout shows the patch; anything less would find nothing new


def probes(
    changed: Image, found: sv.Detections, layout: Layout, view: View, size: tuple[int, int], seed: int
) -> Iterator[Pane]:
    """Panes over the `changed` cells of the overview. They are drawn by lot, so a waving tree gets only its turn."""
    assert found.confidence is not None
    origin, cell = np.array(view.window[:2]), np.divide(extent(view.window), changed.shape[::-1])
    unexplained = changed.copy()
    for box in found.xyxy[(found.confidence >= BELIEVED) & (np.sqrt(found.box_area) * layout[0].scale >= PLAIN_PIXELS)]:
        reach = (box[2:] - box[:2]) / 2  # for its shadow, and for where it was
        left, top = ((box[:2] - reach - origin) / cell).clip(min=0).astype(int)
        right, bottom = np.ceil((box[2:] + reach - origin) / cell).astype(int)
        unexplained[top:bottom, left:right] = 0
    patches = cv2.connectedComponentsWithStats(unexplained)[2][1:]
    panes = list(layout)
    for patch in np.random.default_rng(seed).permutation(patches):
        x, y = origin + (patch[:2] + patch[2:4] / 2) * cell
        if view.zone and not view.zone.trigger(sv.Detections(np.array([[x, y, x, y]])))[0]:
            continue
        scale = min(MOVEMENT_PIXELS / (patch[2:4] * cell).max(), MAX_ENLARGEMENT)
        over = [
            pane for pane in panes if pane.window[0] <= x <= pane.window[2] and pane.window[1] <= y <= pane.window[3]
        ]
        if scale >= CLOSER * max(pane.scale for pane in over):
            panes.append(view.around((x, y), size, scale))
            yield panes[-1]
