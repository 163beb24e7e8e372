"""Whether a box looks like a track's vehicle, from a few colours. It needs no network, so every box can be judged.

The figures were measured on labelled tracks in London, and hold for a hazy roundabout.
"""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from pipeline.tracking.motion import Array
from reid.runtime import Image

KEY = "swatch"  # in the `data` of detections
SIDE = 4  # patches across and down a box; more told vehicles apart no better
LENGTH = SIDE * SIDE * 3
# Brightness, then redness and blueness, which count double because shade changes them less.
_FROM_RGB = np.array([[1, 1, 1], [4, -2, -2], [-2, -2, 4]]).T / 3

# The mean difference of two swatches, in levels of 255, is about log-normal.
SAME_LEVELS = 4.0, 10.0  # its median for one vehicle, a frame apart and after CHANGED_SECONDS
CHANGED_SECONDS = 2.0
OTHER_LEVELS = 22.0  # and for two vehicles
SPREAD = 0.55
EVIDENCE = -4.0, 2.5  # the least and most log odds: a shadow changes a vehicle at once, and many are alike
WEIGHT = 0.7  # of those odds, since one frame's errors are much like the last's
# After a gap, a greater difference means another vehicle. One that stands shows the same side in the same place.
UNLIKE_LEVELS, UNLIKE_PARKED_LEVELS = 20.0, 11.0
LIGHT_SECONDS = 10.0, 60.0  # but over such gaps the light changes it as much
UNKNOWN_LEVELS = 8.0  # speaks neither for nor against


def swatches(image: Image, xyxy: Array) -> Array:
    """(boxes, LENGTH), for boxes in pixels of `image`."""
    low = xyxy[:, :2].clip(0, np.subtract(image.shape[1::-1], 1)).astype(int)
    patches = [
        cv2.resize(image[top:bottom, left:right], (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        for left, top, right, bottom in np.hstack([low, np.maximum(xyxy[:, 2:].astype(int), low) + 1]).tolist()
    ]
    return np.asarray((np.reshape(patches, (-1, 3)) @ _FROM_RGB).reshape(-1, LENGTH).round())


def difference(first: Array, second: Array) -> Array:
    """(first, second): in levels, between two lists of swatches."""
    return np.asarray(cdist(first, second, "cityblock") / LENGTH)


def unlike_levels(parked: bool, seconds: float) -> float:
    """The difference beyond which a box, after a gap of this length, shows another vehicle."""
    return float(np.interp(seconds, LIGHT_SECONDS, (UNLIKE_PARKED_LEVELS, UNLIKE_LEVELS))) if parked else UNLIKE_LEVELS


def log_odds(levels: Array | float, seconds: Array | float) -> Array:
    """That swatches which differ by `levels`, and were taken `seconds` apart, are of one vehicle."""
    same = np.interp(seconds, (0, CHANGED_SECONDS), np.log(SAME_LEVELS))
    other = np.log(OTHER_LEVELS)
    odds = (other - same) * ((other + same) / 2 - np.log(levels + 1e-3)) / SPREAD**2
    return np.asarray(WEIGHT * odds.clip(*EVIDENCE))
