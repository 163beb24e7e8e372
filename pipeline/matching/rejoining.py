"""Whether a tracklet is the rest of one that broke off in the same camera, judged by where it resumes."""

import numpy as np

from pipeline.matching.table import Array
from pipeline.values.defaults import REJOIN_SECONDS

BREAKS = 0.3  # the chance that a tracklet that ends inside the picture is taken up again
GAP_SECONDS = 3.0  # the usual break; longer ones thin out slowly, for vehicles that wait behind others
PLACE_SPREAD, DRIFT = 0.4, 0.3  # in box sizes; and as a share of the way that it should have gone unseen
ENTRANCES = 0.15  # the share of the picture in which new tracklets begin


def rejoining_intensity(earlier: Array, later: Array) -> Array:
    """Per second, how expected it is that each of rows `earlier` resumes as `later`, against its starting anywhere."""
    gap = (later["start"] - earlier["end"])[:, None]
    lost, found = earlier["exit"], later["entry"]
    size = (lost[:, 2:4] + found[:, 2:4]) / 2
    way = (lost[:, 4:] + found[:, 4:]) / 2 * gap
    spread = np.hypot(PLACE_SPREAD * size, DRIFT * np.linalg.norm(way, axis=1, keepdims=True))
    off_course = (((found[:, :2] - lost[:, :2] - way) / spread) ** 2).sum(axis=1)
    resized = (np.log(found[:, 2:4] / lost[:, 2:4]) ** 2).sum(axis=1) / (0.35**2 + 0.02 * gap[:, 0])
    turned = ((found[:, 4:] - lost[:, 4:]) / size) ** 2
    place = np.exp(-0.5 * (off_course + resized + turned.sum(axis=1) / 1.5**2)) / (2 * np.pi * spread.prod(axis=1))
    # One that was about to cross the edge has simply left, and the next at that spot is the vehicle behind it.
    ahead = lost[:, :2] + lost[:, 4:] * 0.5
    inside = ((ahead > lost[:, 2:4] / 2) & (ahead < 1 - lost[:, 2:4] / 2)).all(axis=1)
    timing = GAP_SECONDS / (gap[:, 0] + GAP_SECONDS) ** 2
    return np.asarray(BREAKS * np.where(inside, 1, 0.05) * timing * place * ENTRANCES * (gap[:, 0] < REJOIN_SECONDS))
