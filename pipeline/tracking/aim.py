"""Where a camera points: a 3x3 matrix that takes a point of its first picture to the same thing in the present one."""

import numpy as np

from pipeline.tracking.motion import Array


def carry(matrix: Array, points: Array) -> Array:
    """Where (N, 2) points go."""
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])


def carry_boxes(matrix: Array, xyxy: Array) -> Array:
    """Where (N, 4) boxes go. A camera rolls too little to change their size."""
    centres = (xyxy[:, :2] + xyxy[:, 2:]) / 2
    return np.asarray(xyxy + np.tile(carry(matrix, centres) - centres, 2))


def rescaled(matrix: Array, origin: Array, unit: Array) -> Array:
    """The same movement, for points that are measured from `origin` in steps of `unit` (across and down)."""
    to_old = np.array([[unit[0], 0, origin[0]], [0, unit[1], origin[1]], [0, 0, 1]])
    return np.asarray(np.linalg.solve(to_old, matrix @ to_old))


def between(before: Array, after: Array) -> Array | None:
    """The movement from one aim to another, or None if they are the same."""
    return None if np.array_equal(before, after) else after @ np.linalg.inv(before)


def reach(matrix: Array | None, size: tuple[float, float] = (1, 1)) -> float:
    """The furthest that any point of a picture goes."""
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * size
    return 0.0 if matrix is None else float(np.abs(carry(matrix, corners) - corners).max())
