"""How alike two tracklets are, beside how alike strangers are: a look that many vehicles share says less.

With m the mean cosine between the two and a cohort of recent vehicles, similarity = (cosine - m) / (1 - m). The density
of strangers there is a kernel estimate from the cohort, smoothed by a Student's t of the cohort's own spread.
"""

import numpy as np

from pipeline.matching.arrays import Floats, Ints, normal_pdf, student_pdf
from pipeline.matching.memory import COHORT, Memory
from pipeline.matching.table import Rows, Trips, make_trips

STRANGER_SPREAD, PRIOR_STRANGERS = 0.25, 4.0  # of the cosine between strangers, until the cohort shows otherwise
SAME_SIDE, SAME_VIEW = 2, 4  # what a stranger counts more that was seen from the same side, and in the same camera too
BANDWIDTH = 0.14  # of the cosine
SMOOTH_STRANGERS = 110.0  # the smooth curve counts as this many, beside the cohort's own bumps
# With so many strangers, both have halved. Matches are decided in the density's tail, which smoothing inflates.
HALVING_STRANGERS = 100
# Picking one of hundreds, as in a car park, takes a surer likeness, and a larger cohort is used where it costs little.
COMPARISONS, LARGEST_COHORT = 100_000, 1024
TRIPS_AT_ONCE = 192  # so that their arrays stay in the processor's cache


def compare(memory: Memory, earlier: Ints, later: Ints) -> Trips:
    """These pairings of rows, with their similarities."""
    rows = memory.rows
    trips = make_trips(rows, earlier, later, memory.cameras)
    cohort = np.flatnonzero(rows.moved & rows.has_vector)
    trips.strangers[:] = size = min(len(cohort), max(COHORT, min(COMPARISONS // (len(trips) + 1), LARGEST_COHORT)))
    cohort = cohort[np.linspace(0, len(cohort) - 1, size).astype(int)]
    paired = np.unique(np.concatenate([earlier, later]))
    vectors, journeys = memory.vectors(paired), rows.journeys()
    to_cohort, alike = vectors @ memory.vectors(cohort).T, _view_weights(rows, paired, cohort)  # (paired, cohort)
    same_journey = journeys[cohort] == journeys[paired, None]
    came_before = same_journey & (rows.start[cohort] <= rows.end[paired, None])
    comes_after = same_journey & (rows.end[cohort] >= rows.start[paired, None])
    ends = paired.searchsorted(np.column_stack([earlier, later]))  # (trips, 2)
    for first in range(0, len(trips), TRIPS_AT_ONCE):
        part = slice(first, first + TRIPS_AT_ONCE)
        a, b = ends[part].T
        # The earlier one's past and the later one's future are no strangers. A rival stays among them.
        strangers = ~(came_before[a] | comes_after[b])  # (trips, cohort)
        # The earlier one is set beside strangers like the later one, and the later beside strangers like the earlier.
        weights = (strangers[:, None] * alike[ends[part, ::-1]] / 2).reshape(len(a), -1)
        cosines = np.vecdot(vectors[a], vectors[b])
        mean, density = _among_strangers(cosines, to_cohort[ends[part]].reshape(len(a), -1), weights)
        trips.similarity[part], trips.stranger_density[part] = (cosines - mean) / (1 - mean), density * (1 - mean)
    return trips


def _view_weights(rows: Rows, paired: Ints, cohort: Ints) -> Floats:
    """(paired, cohort): the weight of each stranger beside each paired row, with a mean of 1."""
    same_side = np.cos(rows.heading[cohort] - rows.heading[paired, None], dtype=np.float32) > 0
    same_view = same_side & (rows.camera[cohort] == rows.camera[paired, None])
    weights = (1 + SAME_SIDE * same_side + SAME_VIEW * same_view).astype(np.float32)
    return np.asarray(weights * len(cohort) / weights.sum(axis=1, keepdims=True).clip(min=1))


def _among_strangers(cosines: Floats, others: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean of each row of `others` (trips, strangers), and their density at each of `cosines` (trips,)."""
    count = weights.sum(axis=1)
    mean = np.vecdot(others, weights) / (count + PRIOR_STRANGERS)
    squares = np.vecdot((others - mean[:, None]) ** 2, weights)
    spread = np.sqrt((squares + PRIOR_STRANGERS * STRANGER_SPREAD**2) / (count + PRIOR_STRANGERS))
    smoothing = 1 / (1 + others.shape[1] / 2 / HALVING_STRANGERS)
    bumps = np.vecdot(normal_pdf(others - cosines[:, None], BANDWIDTH * smoothing), weights)
    smooth = SMOOTH_STRANGERS * smoothing
    return mean, (bumps + smooth * student_pdf(cosines - mean, spread)) / (count + smooth)
