"""The kinds of array that matching works on, and a few operations on them. Shapes are given where they are used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Ints: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]

NOBODY = -1


@dataclass
class Columns:
    """Parallel arrays, which are indexed and joined together."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, which: Mask | Ints) -> Self:
        return type(self)(**{name: column[which] for name, column in vars(self).items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One after the other."""
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


def find(keys: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` is among `keys`, which all differ; or NOBODY."""
    if not len(keys):
        return np.full(len(wanted), NOBODY)
    order = np.argsort(keys)
    found = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, found, NOBODY)


def totals(keys: Ints, weights: Floats | Mask, wanted: Ints) -> Floats:
    """For each of `wanted`, the sum of the `weights` that have it as their key."""
    return np.bincount(keys, weights, wanted.max(initial=0) + 1)[wanted].astype(float)


def count_between(
    keys: Ints, values: Floats, wanted: Ints, low: Floats, high: Floats, weights: Floats | None = None
) -> Floats:
    """For each of `wanted`, how many items have it as their key and a value from `low` to `high`; or their weight."""
    if not len(keys):
        return np.zeros(np.shape(low))
    least, span = values.min() - 1, np.ptp(values) + 2
    laid = keys * span + (values - least)  # each key's values, end to end on one axis
    order = np.argsort(laid, kind="stable")
    running = np.append(0, np.cumsum(np.ones(len(keys)) if weights is None else weights[order]))
    first = np.searchsorted(laid[order], wanted * span + (low - least).clip(0, span))
    last = np.searchsorted(laid[order], wanted * span + (high - least).clip(0, span), side="right")
    return np.asarray(running[last] - running[first]).clip(min=0)


def student_pdf(offset: Floats, spread: Floats | float) -> Floats:
    """The density of Student's t with four degrees of freedom, scaled to a standard deviation of `spread`."""
    return np.asarray(0.375 * 2**0.5 / spread * (1 + (offset / spread) ** 2 / 2) ** -2.5)


def unit(vectors: Floats) -> Floats:
    """(n, dimensions), each of length 1."""
    return np.asarray(vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=1e-9)[:, None])


def normal_pdf(offset: Floats, spread: Floats | float) -> Floats:
    """The normal density. SciPy's takes twenty times as long on arrays of this size."""
    return np.asarray(np.exp(-0.5 * (offset / spread) ** 2) / (spread * (2 * np.pi) ** 0.5))
