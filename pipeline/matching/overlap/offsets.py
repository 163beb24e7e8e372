"""Guessing how two cameras' clocks differ, before anything is known of how their pictures relate.

What needs no mapping is rhythm. If a spot that is taken now is taken again L seconds later, both cameras show that,
each in its own picture. So each camera gives a table R[t, L] of how alike its scene is at t and at t + L, and the
offset is where the two tables correlate. In sparse traffic, where nobody follows anybody, the number of moving vehicles
in view does the same job.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, next_fast_len, rfft
from scipy.sparse import coo_array

from pipeline.matching.arrays import Floats
from pipeline.matching.overlap.homography import distances
from pipeline.matching.overlap.paths import Paths, steps

MAX_OFFSET_SECONDS = 62.0  # a minute, and the width of a peak
BIN_SECONDS = 0.5
LAGS = np.arange(3, 50)  # in bins: from the shortest headway, since less compares a vehicle with itself
SPOTS, SPOT_SIZES = 32, 0.7  # places on the road at which traffic is sensed, and their radius
PEAK_SECONDS = 3.0  # guesses nearer each other than this are one
BY_RHYTHM, BY_ACTIVITY = 3, 1  # how many guesses each gives


def likely_offsets(here: Paths, there: Paths) -> list[float]:
    """What the second camera's clock may show more than the first's, likeliest first."""
    begin = min(here.start.min(), there.start.min())
    bins = int((max(here.end.max(), there.end.max()) - begin) / BIN_SECONDS) + 1
    first, second = _occupancy(here, begin, bins), _occupancy(there, begin, bins)
    by_rhythm = _correlation(_rhythm(first), _rhythm(second))
    by_activity = _correlation(first.sum(axis=1, keepdims=True), second.sum(axis=1, keepdims=True))
    guesses: list[float] = []
    for (offsets, scores), wanted in ((by_rhythm, BY_RHYTHM), (by_activity, BY_ACTIVITY)):
        for _ in range(wanted):
            new = (np.abs(offsets[:, None] - guesses) >= PEAK_SECONDS).all(axis=1)
            guesses.append(float(offsets[new][scores[new].argmax()]))
    return guesses


def _occupancy(paths: Paths, begin: float, bins: int) -> Floats:
    """(bins, spots): the traffic moving over each spot, less its mean; zero outside the time that `paths` cover."""
    spots = paths.points[np.linspace(0, len(paths.points) - 1, SPOTS).astype(int)]
    nearness = np.exp(-0.5 * (distances(paths.points[:, None], spots) / SPOT_SIZES) ** 2)
    moving = np.append(steps(paths.points), 0).clip(max=0.5)
    index = ((paths.times - begin) / BIN_SECONDS).astype(int).clip(max=bins - 1)
    in_bins = coo_array((moving, (index, np.arange(len(index)))), (bins, len(index)))
    occupancy = np.asarray(in_bins @ nearness, np.float32)
    watched = occupancy[index.min() : index.max() + 1]
    watched -= watched.mean(axis=0)
    watched /= watched.std(axis=0) + 1e-9
    return occupancy


def _rhythm(occupancy: Floats) -> Floats:
    """(bins, lags). Neighbouring spots say the same thing, so they are whitened first."""
    strengths, patterns = np.linalg.eigh(occupancy.T @ occupancy)
    scenes = occupancy @ patterns / np.sqrt(strengths.clip(min=0) + strengths.mean() + 1e-9)
    padded = np.pad(scenes, ((0, LAGS[-1]), (0, 0)))
    later = sliding_window_view(padded[LAGS[0] :], len(LAGS), axis=0)  # (bins, spots, lags)
    return np.asarray((scenes[:, None] @ later)[:, 0])


def _correlation(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Offsets in seconds, and at each the sum of products of two (bins, columns) tables, in standard deviations."""
    reach = int(MAX_OFFSET_SECONDS / BIN_SECONDS)
    shifts, length = np.arange(-reach, reach + 1), next_fast_len(len(first) + reach + 1, real=True)

    def summed_products(a: Floats, b: Floats) -> Floats:
        spectrum = np.vecdot(rfft(a, length, axis=0), rfft(b, length, axis=0))  # which conjugates the first
        return np.asarray(irfft(spectrum, length)[shifts])

    variance = summed_products(first**2, second**2).clip(min=0)
    return shifts * BIN_SECONDS, summed_products(first, second) / np.sqrt(variance + 0.01 * variance.max() + 1e-12)
