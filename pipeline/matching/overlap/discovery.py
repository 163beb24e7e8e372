"""Whether two cameras overlap: RANSAC over pairs of simultaneous tracklets, and a test against chance.

A mapping's support is the number of vehicles that it explains. Some mapping always explains a few, and on a straight
road with regular traffic it explains them all. So the search is repeated with one camera's clock shifted by a headway
or two, and with the pairs that were found left out. If that rival has support r against the mapping's m, then

    significance = (m - r) / sqrt(m + r)

is the lead in standard deviations, as between two Poisson counts.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipeline.matching.arrays import Floats, Ints
from pipeline.matching.overlap import homography
from pipeline.matching.overlap.paths import Pairs, Paths, simultaneous
from pipeline.matching.values import Overlap

SAMPLES = 8  # along each pair of paths
LEAST_TRAVEL, FULL_TRAVEL = 1.0, 2.5  # box sizes gone together: less says nothing, and from here a pair counts in full
TOLERANCE = 0.8  # box sizes: a vehicle in the next lane misses by about this much
SEEDS = 300  # of one pair of tracklets, and as many of two
REFITS = (1.5, 24), (1.2, 8), (1.0, 4), (TOLERANCE, 1), (TOLERANCE, 1)  # tolerance, and how many mappings to keep
SIGNIFICANT = 2.2  # about eight vehicles with no rival. Cameras that do not overlap stayed under 1.5 in simulation
SIGNIFICANT_IF_DECLARED = 1.2  # about four, where a link says that the views overlap
LEAST_RIVAL = 1.0  # any one pair of paths can be fitted
COARSE_STEPS, FINE_STEPS = (0.8, 0.4), (0.2, 0.1, 0.05)  # seconds by which an offset is moved
SYNCHRONISED_SECONDS = 1.0  # a smaller offset needs no proof
PINNED = 0.6  # an offset is measured only if an error of one second leaves less than this share of the support
LANDMARKS = 64
LEAST_SPREAD = 0.12  # box sizes: the pairs that a mapping was fitted to miss by less than those to come


@dataclass(frozen=True)
class _Fit:
    offset: float
    pairs: Pairs
    homographies: Floats
    """(2, 3, 3): there and back."""
    agreement: Floats
    """(pairs,): from 1 for a perfect fit to 0 at the tolerance."""

    @property
    def support(self) -> float:
        return float(_support(self.pairs, self.agreement))

    @property
    def inliers(self) -> Pairs:
        return self.pairs[self.agreement > 0]


def find_overlap(here: Paths, there: Paths, offsets: Iterable[float], declared: bool = False) -> Overlap | None:
    """The mapping between two cameras, if chance cannot explain it. `offsets` are guesses at how the clocks differ."""
    needed = SIGNIFICANT_IF_DECLARED if declared else SIGNIFICANT
    for guess in offsets:
        fit = _ransac(_moving_pairs(here, there, guess), guess)
        if _significance(2 * fit.support, LEAST_RIVAL) < needed:  # a guess that is a second out has about half
            continue
        timed = _refine_offset(here, there, fit, COARSE_STEPS)
        if _is_pinned(here, there, timed):
            fit = _refine_offset(here, there, timed, FINE_STEPS)
        elif abs(guess) > SYNCHRONISED_SECONDS and not declared:
            continue
        if _significance(fit.support, LEAST_RIVAL) < needed:  # which spares the search for a rival
            continue
        if _significance(fit.support, _rival(here, there, fit)) >= needed:
            return _describe(here, there, fit)
    return None


def _significance(support: float, rival: float) -> float:
    return float((support - rival) / np.sqrt(support + rival))


def _moving_pairs(here: Paths, there: Paths, offset: float) -> Pairs:
    pairs = simultaneous(here, there, offset, SAMPLES)
    return pairs[pairs.travelled > LEAST_TRAVEL]


def _support(pairs: Pairs, agreement: Floats) -> Floats:
    return np.asarray(agreement @ _weights(pairs))


def _weights(pairs: Pairs) -> Floats:
    return np.asarray(np.minimum(pairs.travelled / FULL_TRAVEL, 1))


def _moments(pairs: Pairs) -> Floats:
    """(2, pairs, 10, 10): there and back."""
    return np.stack([homography.moments(pairs.here, pairs.there), homography.moments(pairs.there, pairs.here)])


def _agreement(homographies: Floats, moments: Floats, tolerance: float) -> Floats:
    """(fits, pairs), of (2, fits, 3, 3) homographies."""
    forth, back = homography.squared_misses(homographies, moments)
    return np.asarray((1 - (forth + back) / (2 * tolerance**2)).clip(0, 1))


def _ransac(pairs: Pairs, offset: float) -> _Fit:
    if not len(pairs):
        return _Fit(offset, pairs, np.zeros((2, 3, 3)), np.empty(0))
    random, moments = np.random.default_rng(0), _moments(pairs)
    keenness = np.minimum(pairs.travelled, 4 * FULL_TRAVEL) ** 2  # a long shared path is seldom chance
    first, second = random.choice(len(pairs), (2, min(SEEDS, len(pairs) ** 2)), p=keenness / keenness.sum())
    alone = random.permutation(len(pairs))[:SEEDS]
    seeds = np.concatenate([moments[:, alone], moments[:, first] + moments[:, second]], axis=1)
    return _refit(pairs, offset, homography.fit(seeds), moments)


def _refit(pairs: Pairs, offset: float, homographies: Floats, moments: Floats) -> _Fit:
    """From (2, fits, 3, 3) rough homographies, the best once each has been fitted again to the pairs near it."""
    for tolerance, keep in REFITS:
        agreement = _agreement(homographies, moments, tolerance)
        best = np.argsort(-_support(pairs, agreement), kind="stable")[:keep]
        summed = (agreement[best] * _weights(pairs)) @ moments.reshape(2, len(pairs), 100)
        homographies = homography.fit(summed.reshape(2, -1, 10, 10))
    return _Fit(offset, pairs, homographies[:, 0], _agreement(homographies, moments, TOLERANCE)[0])


def _shifted(here: Paths, there: Paths, fit: _Fit, offset: float) -> _Fit:
    """The best mapping for the same vehicles if the clocks differed by `offset`."""
    pairs = _moving_pairs(here, there, offset)
    moments = _moments(pairs)
    same = np.isin(_keys(pairs), _keys(fit.inliers))
    return _refit(pairs, offset, homography.fit(moments[:, same].sum(axis=1, keepdims=True)), moments)


def _refine_offset(here: Paths, there: Paths, fit: _Fit, steps: Iterable[float]) -> _Fit:
    for step in steps:
        for direction in (step, -step):
            while (moved := _shifted(here, there, fit, fit.offset + direction)).support > fit.support:
                fit = moved
    return fit


def _is_pinned(here: Paths, there: Paths, fit: _Fit) -> bool:
    """On a straight road at one speed, a later clock and a view further down the road are the same thing."""
    for seconds in (-1, 1):
        moved = _shifted(here, there, fit, fit.offset + seconds)
        still_together = np.isin(_keys(fit.pairs), _keys(moved.pairs)) * fit.agreement
        the_same = np.isin(_keys(moved.pairs), _keys(fit.inliers)) * moved.agreement
        if the_same.sum() >= PINNED * still_together.sum():
            return False
    return True


def _rival(here: Paths, there: Paths, fit: _Fit) -> float:
    """The most support that other pairings of the same traffic can reach."""
    passing = np.sort(here.start[np.unique(fit.inliers.first)])
    headway = np.median(np.diff(passing)) if len(passing) > 1 else 0.0
    rivals = [LEAST_RIVAL]
    for offset in fit.offset + headway * np.array([-2, -1, 1, 2]):
        pairs = _moving_pairs(here, there, offset)
        rivals.append(_ransac(pairs[~np.isin(_keys(pairs), _keys(fit.inliers))], offset).support)
    return max(rivals)


def _keys(pairs: Pairs) -> Ints:
    return (pairs.first << 32) + pairs.second


def _describe(here: Paths, there: Paths, fit: _Fit) -> Overlap:
    inliers = fit.inliers
    misses = homography.misses(fit.homographies, inliers.here, inliers.there)
    points = np.stack([inliers.here, inliers.there]).reshape(2, -1, 3)
    return Overlap(
        cameras=(here.tracklets[0].camera, there.tracklets[0].camera),
        homographies=fit.homographies,
        offset_seconds=round(fit.offset, 2),
        spread=max(float(np.median(misses)), LEAST_SPREAD),
        landmarks=points[:, _far_apart(points[0])],
        vehicles=len(np.unique(inliers.first)),
        learned_at=float(here.end.max()),
    )


def _far_apart(points: Floats) -> list[int]:
    """Farthest-point sampling, which covers a quiet lane as well as a busy one."""
    chosen, nearest = [0], np.full(len(points), np.inf)
    while len(chosen) < min(LANDMARKS, len(points)):
        nearest = np.minimum(nearest, homography.distances(points, points[chosen[-1]]))
        chosen.append(int(nearest.argmax()))
    return chosen
