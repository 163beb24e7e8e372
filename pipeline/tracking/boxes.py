"""How boxes lie over one another. Each function takes (N, 4) and (M, 4) boxes as xyxy."""

import numpy as np

from pipeline.tracking.motion import Array


def inside(xyxy: Array, others: Array) -> Array:
    """(N, M): the share of the smaller of each two boxes that is in the larger."""
    return np.asarray(_shared(xyxy, others) / np.minimum(_areas(xyxy)[:, None], _areas(others)))


def hidden(xyxy: Array, others: Array) -> Array:
    """(N,): the largest share of each box that one of `others` is in front of. What ends lower is nearer."""
    in_front = others[:, 3] > xyxy[:, 3, None]
    return np.asarray((_shared(xyxy, others) * in_front).max(axis=1, initial=0) / _areas(xyxy))


def _shared(xyxy: Array, others: Array) -> Array:
    sides = np.maximum(np.minimum(xyxy[:, None, 2:], others[:, 2:]) - np.maximum(xyxy[:, None, :2], others[:, :2]), 0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def _areas(xyxy: Array) -> Array:
    return np.asarray((xyxy[:, 2] - xyxy[:, 0]) * (xyxy[:, 3] - xyxy[:, 1]))
