"""The odds that two simultaneous tracklets of overlapping cameras are one vehicle.

At each moment the two miss each other by d box sizes. For one vehicle d follows a Student's t in the plane, f(d), and
strangers are strewn over the road at a density g. Misses along a path are far from independent, so

    overlap = n * mean(log(f(d) / g)),   n = 1 + travelled / FRESH_SIZES, up to MOST_LOOKS
"""

import numpy as np

from pipeline.matching.arrays import Floats, Mask, unit
from pipeline.matching.overlap import homography
from pipeline.matching.overlap.paths import REACH_SECONDS, Paths, simultaneous
from pipeline.matching.values import Overlap

SAMPLES = 12  # along each pair of paths
TAIL = 4.0  # degrees of freedom: lorries, and boxes that the frame's edge cuts, miss by far more than cars
STRANGER_DENSITY = 0.3  # vehicles to a square box size: that of a queue, which is where mistakes are made
WORST_SAMPLE = -4.0  # a track that strays on to another vehicle for a moment must not lose its own
FRESH_SIZES, MOST_LOOKS = 3.0, 4.0  # the way after which a miss is a new one; and how many count at most
KNOWN_SIZES = 3.0  # this far from any landmark, the mapping's own error is as large as the boxes'
DRIFT = 0.4  # box sizes a second, by which a vehicle that nobody sees strays from where it was heading
UNSEEN = 0.3  # the odds of such a gap between two views, against their both seeing the vehicle
NEAR_SIZES = 3.0  # pairs that never come this near are simply different
SURE_LOG_ODDS = 3.0  # by geometry alone; these teach what appearance is worth
PRIOR_PAIRS = 5.0  # that say appearance is worth nothing
MOST_APPEARANCE = 3.0  # log odds either way: it settles doubt, and never overrules being elsewhere


def weigh_pairs(overlap: Overlap, here: Paths, there: Paths) -> list[tuple[int, int, dict[str, float]]]:
    """The ids of every two tracklets that were in view together, and each source's log likelihood ratio."""
    pairs = simultaneous(here, there, overlap.offset_seconds, SAMPLES, REACH_SECONDS)
    misses = homography.misses(overlap.homographies, pairs.here, pairs.there)  # (pairs, samples)
    near = misses.min(axis=1, initial=np.inf) < NEAR_SIZES
    unknown = np.zeros_like(misses)
    unknown[near] = _from_landmarks(overlap, 0, pairs.here[near]) / KNOWN_SIZES
    variance = overlap.spread**2 * (1 + unknown**2) + (DRIFT * pairs.gap[:, None]) ** 2
    one_vehicle = (1 + misses**2 / (TAIL * variance)) ** (-TAIL / 2 - 1) / (2 * np.pi * variance)
    per_sample = np.log(one_vehicle / STRANGER_DENSITY).clip(min=WORST_SAMPLE)
    looks = np.minimum(1 + pairs.travelled / FRESH_SIZES, MOST_LOOKS)
    geometry = looks * per_sample.mean(axis=1) + np.log(UNSEEN) * (pairs.gap > 0)
    cosines = np.einsum("ij,ij->i", _vectors(here)[pairs.first], _vectors(there)[pairs.second])
    appearance = _appearance(cosines, geometry > SURE_LOG_ODDS)
    columns = (column.tolist() for column in (pairs.first, pairs.second, geometry, appearance))
    return [
        (here.tracklets[first].id, there.tracklets[second].id, {"overlap": by_place, "appearance": by_look})
        for first, second, by_place, by_look in zip(*columns, strict=True)
    ]


def in_shared_view(overlap: Overlap, side: int, paths: Paths) -> Mask:
    """(tracklets,): whether each of one camera's tracklets drove where the other camera sees it too."""
    inside = _from_landmarks(overlap, side, paths.points) < 1
    return np.asarray(np.bincount(paths.owner, inside) >= SAMPLES / 2)


def _from_landmarks(overlap: Overlap, side: int, points: Floats) -> Floats:
    return np.asarray(homography.distances(points[..., None, :], overlap.landmarks[side]).min(axis=-1))


def _vectors(paths: Paths) -> Floats:
    """Unit vectors from the camera's usual vehicle."""
    vectors = np.array([tracklet.embedding for tracklet in paths.tracklets], np.float32)
    vectors -= vectors.sum(axis=0) / (len(vectors) + 1)
    return unit(vectors)


def _appearance(cosines: Floats, sure: Mask) -> Floats:
    """The log ratio of two normal densities of one spread: the sure pairs', and the others'."""
    if sure.all() or not sure.any():
        return np.zeros(len(cosines))
    strangers = cosines[~sure]
    lead = (cosines[sure] - strangers.mean()).sum().clip(min=0) / (sure.sum() + PRIOR_PAIRS)
    variance = max(strangers.var(), cosines[sure].var(), 0.1**2)
    log_ratio = lead * (cosines - strangers.mean() - lead / 2) / variance
    return np.asarray(log_ratio.clip(-MOST_APPEARANCE, MOST_APPEARANCE))
