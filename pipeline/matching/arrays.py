"""The kinds of array that matching works on, and a few operations on them. Shapes are given where they are used."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Ints: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]

NOBODY = -1


def find(keys: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` is in `keys`, or NOBODY."""
    if not len(keys):
        return np.full(len(wanted), NOBODY)
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, found, NOBODY)


def totals(keys: Ints, weights: Floats | Mask, wanted: Ints) -> Floats:
    """For each of `wanted`, the sum of the `weights` that have it as their key."""
    return np.bincount(keys, weights, wanted.max(initial=0) + 1)[wanted].astype(float)


def normal_pdf(offset: Floats, spread: Floats | float) -> Floats:
    """The normal density. SciPy's takes twenty times as long on arrays of this size."""
    return np.asarray(np.exp(-0.5 * (offset / spread) ** 2) / (spread * (2 * np.pi) ** 0.5))
