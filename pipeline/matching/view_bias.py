"""Removing what a view adds to every vehicle's vector: the camera's tint and blur, and the side that it sees."""

import numpy as np
from scipy.sparse import csr_array

from pipeline.matching.arrays import Floats, Ints, unit
from pipeline.matching.streams import heading_bins

SIDES = 8  # bins of heading; each also learns from its two neighbours
REMEMBERED = 200  # vehicles a view: enough for a steady mean, and few enough to follow dusk
FIRST_FEW = 2
# With this many vehicles, half of the way is believed from the site's mean to the camera's, and from that to a side's.
CAMERA_DOUBT, SIDE_DOUBT = 4, 6


class _RunningMeans:
    def __init__(self, keys: int, memory: float) -> None:
        self._memory = memory
        self.counts = np.zeros((keys, 1), np.float32)
        self.means: Floats = np.zeros((keys, 1), np.float32)  # (keys, dimensions), once any vector has come

    def learn(self, keys: Ints, vectors: Floats) -> None:
        if not self.counts.any():
            self.means = np.zeros((len(self.counts), vectors.shape[1]), np.float32)
        present, groups, added = np.unique(keys, return_inverse=True, return_counts=True)
        added = added[:, None].astype(np.float32)
        self.counts[present] = np.minimum(self.counts[present] + added, np.maximum(self._memory, added))
        sums = csr_array((np.ones(len(keys), np.float32), (groups, np.arange(len(keys))))) @ vectors
        self.means[present] += (sums - added * self.means[present]) / self.counts[present]

    def belief(self, keys: Ints, doubt: float) -> Floats:
        """(keys, 1): how much of the way from a broader mean to these keys' their vehicles justify."""
        return np.asarray(self.counts[keys] / (self.counts[keys] + doubt))


class ViewBias:
    """Running means of unit vectors: for the site, for each camera, and for each heading in it."""

    def __init__(self, cameras: int) -> None:
        self._site = _RunningMeans(1, REMEMBERED * (cameras + 1))
        self._cameras, self._sides = _RunningMeans(cameras, REMEMBERED), _RunningMeans(cameras * SIDES, REMEMBERED)

    def learn(self, cameras: Ints, headings: Floats, vectors: Floats) -> None:
        """Take in (n, dimensions) vectors, each with its camera's index and its heading."""
        self._site.learn(np.zeros_like(cameras), vectors)
        self._cameras.learn(cameras, vectors)
        sides = [cameras * SIDES + (heading_bins(headings, SIDES) + apart) % SIDES for apart in (-1, 0, 1)]
        self._sides.learn(np.concatenate(sides), np.tile(vectors, (3, 1)))

    def correct(self, cameras: Ints, headings: Floats, vectors: Floats) -> Floats:
        """Unit vectors that point from the usual vehicle in the same view."""
        views, view_of = np.unique(cameras * SIDES + heading_bins(headings, SIDES), return_inverse=True)
        # The mean of the first few vehicles is mostly those vehicles, and removing it would hide their likeness.
        to_site = max(1 - (FIRST_FEW / max(float(self._site.counts[0, 0]), 1)) ** 2, 0)
        to_camera, to_side = self._cameras.belief(views // SIDES, CAMERA_DOUBT), self._sides.belief(views, SIDE_DOUBT)
        bias = (to_site - to_camera) * self._site.means + (to_camera - to_side) * self._cameras.means[views // SIDES]
        bias += to_side * self._sides.means[views]
        return unit(vectors - bias[view_of])
