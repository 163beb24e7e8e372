"""Leaving out rows of a picture where its vehicles are larger than the detector needs, which is near the camera."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq

from detectors import Detector
from pipeline.tracking.motion import Array
from reid.runtime import Floats, Image

# Shares of the rows. On street clips, keeping 0.72 of all, or 0.45 of the nearest, cost two to three points of IDF1.
KEPT = 0.75  # of the whole picture's, at least. There is only one such share, because each height is compiled.
THINNEST = 0.6  # of any band's: a flatter vehicle is poorly boxed, however large


def squeezed_size(detector: Detector, size: tuple[int, int]) -> tuple[int, int] | None:
    """The width and height that a picture is squeezed to; None if this detector would gain nothing."""
    height = math.ceil(KEPT * size[1] / detector.stride) * detector.stride
    return (size[0], height) if detector.tiles and height < size[1] else None


def densities(needs: Array, kept: float) -> Array:
    """The share of each band's rows to keep, in proportion to its need as far as the limits allow."""

    def at(level: float) -> Array:
        return np.asarray((level * needs).clip(THINNEST, 1))

    return at(brentq(lambda level: at(level).mean() - kept, 0, 1 / needs.min()))


@dataclass(frozen=True)
class Squeeze:
    """For pictures of one height."""

    rows: tuple[int, ...]
    """Those that are kept."""
    height: int

    @classmethod
    def of(cls, shares: Array, height: int) -> Self:
        """From the share to keep of each of some equal bands, top first."""
        edges = np.append(0, shares.cumsum()) * height / len(shares)  # of the bands, once squeezed
        rows = np.interp(np.arange(round(edges[-1])) + 0.5, edges, np.linspace(0, height, len(edges)))
        return cls(tuple(rows.astype(int).tolist()), height)

    def suits(self, detector: Detector, size: tuple[int, int]) -> bool:
        """One that was saved may have been for another detector."""
        return squeezed_size(detector, size) == (size[0], len(self.rows))

    def applied(self, picture: Image) -> Image:
        """Rows are dropped and not blended, so that distant vehicles stay sharp."""
        return picture.take(self.rows, axis=0)

    def undone(self, candidates: Floats) -> Floats:
        """With their boxes in pixels of the whole picture."""
        squeezed = [0, *np.arange(len(self.rows)) + 0.5, len(self.rows)]
        restored = candidates.copy()
        restored[:, 1:4:2] = np.interp(candidates[:, 1:4:2], squeezed, [0, *np.add(self.rows, 0.5), self.height])
        return restored
