"""The mapping of the road from one picture to another, fitted to vehicles' paths.

A box's size s falls with its distance, so X = (x, y, 1) / s is the vehicle's position in the camera's own space, up to
a constant. Between two cameras X' = H X. For a point that is seen at (u, v) with size s' there, let

    r = (HX)[:2] - (u, v) (HX)[2]     and     k = s' (HX)[2]

Then k is the box's size against what H expects, and r / k is the miss in box sizes. The fit minimises the sum of
|r|^2 + (k - 1)^2, whose second term fixes the scale of H and keeps it sensible when all points lie on one line. That is
quadratic in H, so a pair of paths comes down to one 10 x 10 matrix of moments, and the fit to any set of pairs is a
linear solve on their sum.
"""

import numpy as np

from pipeline.matching.arrays import Floats

SIZE_WEIGHT = 0.25  # sizes differ by about a third between two sides of one vehicle, and points by half of that
RIDGE = 1e-6  # of the matrix's diagonal, so that even one straight path has a solution
# The moments that can differ from zero, above the diagonal: the first two rows of H never meet.
_ROWS, _COLUMNS = np.nonzero(np.triu(np.kron([[1, 0, 1], [0, 1, 1], [1, 1, 1]], np.ones((3, 3)))))


def moments(here: Floats, there: Floats) -> Floats:
    """(pairs, 10, 10), from (pairs, samples, 3) points in each picture.

    With h = H.ravel(), the mean of |r|^2 + (k - 1)^2 is (h, 1)' M (h, 1). The last row holds minus the mean of k.
    """
    position = _position(here)
    rows = np.zeros((*here.shape[:2], 3, 10))
    rows[..., 0, 0:3] = rows[..., 1, 3:6] = position
    rows[..., :2, 6:9] = -there[..., :2, None] * position[..., None, :]
    rows[..., 2, 6:9] = there[..., 2:] * position
    rows[..., 2, 9] = -1
    stacked = rows.reshape(len(here), 3 * here.shape[1], 10)
    return np.asarray(stacked.mT @ stacked / here.shape[1])


def fit(summed: Floats) -> Floats:
    """(..., 3, 3): the best homography for each of (..., 10, 10) sums of moments."""
    normal = summed[..., :9, :9] * (1 + RIDGE * np.eye(9)) + 1e-12 * np.eye(9)
    return np.linalg.solve(normal, -summed[..., :9, 9:]).reshape(*summed.shape[:-2], 3, 3)


def squared_misses(homographies: Floats, matrices: Floats) -> Floats:
    """(..., fits, pairs): about the mean squared miss in box sizes, of (..., fits, 3, 3) on (..., pairs, 10, 10).

    Only the quadratic form, whose terms nearly cancel, needs 64 bits. The rest is done in place, and in 32.
    """
    h = homographies.reshape(*homographies.shape[:-2], 9)
    products = h[..., _ROWS] * h[..., _COLUMNS] * np.where(_ROWS == _COLUMNS, 1, 2)
    squared = (products @ matrices[..., _ROWS, _COLUMNS].mT).astype(np.float32)  # the mean of |r|^2 + k^2
    k = (-h @ matrices[..., 9, :9].mT).astype(np.float32)
    np.maximum(k, 1e-3, out=k)
    squared /= k * k
    squared -= 1
    size_error = np.log(k, out=k)
    size_error *= SIZE_WEIGHT * size_error
    squared += size_error
    return np.asarray(squared)


def project(homography: Floats, points: Floats) -> Floats:
    """(..., 3): where (..., 3) points should be in the other picture, and how large. Behind that camera, far away."""
    position = _position(points) @ homography.T
    size = 1 / position[..., 2:].clip(min=1e-6)
    return np.concatenate([position[..., :2] * size, size], axis=-1)


def misses(homographies: Floats, here: Floats, there: Floats) -> Floats:
    """(...): how far apart (..., 3) points of two pictures are on the road, in box sizes, under (2, 3, 3) mappings.

    A slip in a distant view is magnified in a near one, so the two misses a and b combine as ab / sqrt(a^2 + b^2).
    """
    forth, back = distances(project(homographies[0], here), there), distances(project(homographies[1], there), here)
    return np.asarray(forth * back / np.hypot(forth, back).clip(min=1e-9))


def distances(points: Floats, others: Floats) -> Floats:
    """Between (..., 3) points of one picture, in the box sizes of `others`."""
    across, down = points[..., 0] - others[..., 0], points[..., 1] - others[..., 1]
    return np.asarray(np.sqrt(across * across + down * down) / others[..., 2])  # `hypot` takes three times as long


def _position(points: Floats) -> Floats:
    return np.concatenate([points[..., :2], np.ones_like(points[..., :1])], axis=-1) / points[..., 2:]
