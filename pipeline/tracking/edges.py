"""Vehicles that are driving out of the picture.

The box of one that is half out stays at the edge and shrinks, which is just how an oncoming vehicle's box begins.
Only its tail tells them apart: it cannot go back.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline.tracking.motion import Array
from pipeline.tracking.track import Track
from pipeline.values.updates import Observation

EDGE = 0.005  # of the frame: a box this near touches it
LEAVING_SPEED = 0.7  # lengths a second; a slower vehicle may yet stop
LEAST_PACE = 0.3  # of that speed, which it keeps however hard it brakes in one step
WOBBLE = 0.1  # lengths

_SIDES = (0, 2, -1), (1, 3, -1), (2, 0, 1), (3, 1, 1)  # each of xyxy, the one opposite, and the way out past it


def turned_back(tracks: Sequence[Track], xyxy: Array, size: tuple[int, int], time: float) -> NDArray[np.bool_]:
    """(tracks, boxes): whether the track is leaving, and the box (in fractions of the frame) lags behind it."""
    turned = np.zeros((len(tracks), len(xyxy)), dtype=bool)
    for row, track in enumerate(tracks):
        first, last = track.observations[-3:][0], track.observations[-1]
        now = _in_fractions(last, size)
        if (min(now) >= EDGE and max(now) <= 1 - EDGE) or not track.confirmed:
            continue
        then = _in_fractions(first, size)
        for side, tail, outwards in _SIDES:
            length = abs(then[side] - then[tail])
            speed = outwards * (now[tail] - then[tail]) / max(last.time - first.time, 1e-3)
            if outwards * (now[side] - (outwards > 0)) > -EDGE and speed > LEAVING_SPEED * length:
                least = LEAST_PACE * speed * (time - last.time) - WOBBLE * length
                turned[row] |= outwards * (xyxy[:, tail] - now[tail]) < least
    return turned


def _in_fractions(box: Observation, size: tuple[int, int]) -> tuple[float, float, float, float]:
    width, height = size
    return box.x / width, box.y / height, (box.x + box.width) / width, (box.y + box.height) / height
