"""Finding the vehicles that are too small for the layout, by a close look at movement that no box explains."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np
import supervision as sv

from pipeline.camera.layout import MAX_SCALE, Layout
from pipeline.camera.traffic_map import BELIEVED, TrafficMap
from pipeline.camera.view import Pane, View, extent
from reid.runtime import Image

PROBE_SIZE = 384, 256  # one of the tile sizes, so it is already compiled
MOVEMENT_PIXELS = 120  # a patch of movement is shown at this length: a vehicle and the place that it just left
PLAIN_PIXELS = 30  # the side of a box, in the overview, whose neighbours the overview would have found too
CLOSER = 1.75  # times the scale at which the layout shows the patch; anything less would find nothing new
MAX_PROBES = 24  # in one search
EAGER_SEARCHES, EAGER_MISSES = 3, 4  # the first searches end once misses outnumber finds by this; later ones, by 1
MAX_REST = 6  # reviews that are left out after searches in vain: at most half a minute


@dataclass(frozen=True)
class Probing:
    """How hard to search. Much movement is leaves and people, so each search in vain earns a longer rest."""

    searches: int = 0
    in_vain: int = 0
    """How many of the latest."""
    rest: int = 0

    def search(
        self, results: Iterable[sv.Detections], traffic: TrafficMap, frame_size: tuple[int, int]
    ) -> tuple[TrafficMap, "Probing"]:
        """Add to the map from as many of the lazy `results` as are worth their cost."""
        if self.rest:
            return traffic, replace(self, rest=self.rest - 1)
        probed, misses, searched = traffic, EAGER_MISSES if self.searches < EAGER_SEARCHES else 1, False
        for found in islice(results, MAX_PROBES):
            known, probed, searched = probed, probed.including(found, frame_size), True
            misses += 1 if probed.discovered > known.discovered else -1
            if not misses:
                break
        if not searched:
            return traffic, self
        in_vain = 0 if probed.discovered > traffic.discovered else self.in_vain + 1
        return probed, Probing(self.searches + 1, in_vain, min(max(in_vain - 1, 0) * 2, MAX_REST))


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
        scale = min(MOVEMENT_PIXELS / (patch[2:4] * cell).max(), MAX_SCALE)
        if scale >= CLOSER * max(pane.scale for pane in panes if pane.holds(x, y)):
            panes.append(view.around((x, y), size, scale))
            yield panes[-1]
