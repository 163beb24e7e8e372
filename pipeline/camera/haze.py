"""Taking the veil off a washed-out picture, for the detector alone.

Haze, glare and a dirty dome add light to every pixel, so that nothing is black, and detectors then miss far vehicles.
"""

from typing import Self

import cv2
import numpy as np

from reid.runtime import Image

DARK_PERCENT = 3  # of a street's pixels would be black in clear air: tyres, windows and shade
DARKEST_PERCENT = 1  # a caption's outline and a mask's blurred edge are less
SHADE_LEVELS = 30  # a veil lies this near the very darkest, and this far below the median; else it is just bare road
BORDER_LEVEL = 12  # of 255: what is darker is a mask or a border, which no light falls on
CLEAR_LEVEL = 48  # removing a veil thinner than this changed nothing on street clips
MAX_VEIL = 127  # so contrast is at most doubled
TOE = 0.15  # of its level is left to the veil, so that a vehicle darker than all the scene keeps some detail


class Haze:
    """The added light in each channel."""

    def __init__(self, veil: tuple[float, ...] = (0, 0, 0)) -> None:
        self._table = None
        if max(veil) >= CLEAR_LEVEL:
            curves = [np.interp(np.arange(256), [0, level, 255], [0, TOE * level, 255]) for level in veil]
            self._table = np.dstack(curves).round().astype(np.uint8)

    @classmethod
    def of(cls, image: Image) -> Self:
        """Measured on a picture of the whole view, which can be small."""
        lit = image[image.max(axis=2) > BORDER_LEVEL]
        if not len(lit):
            return cls()
        darkest, dark, middle = np.percentile(lit, (DARKEST_PERCENT, DARK_PERCENT, 50), axis=0)
        veil = np.min([dark, darkest + SHADE_LEVELS, middle - SHADE_LEVELS], axis=0)
        return cls(tuple(veil.clip(1, MAX_VEIL)))

    def removed(self, image: Image) -> Image:
        """`image` itself, if the air is clear."""
        return image if self._table is None else np.asarray(cv2.LUT(image, self._table), np.uint8)
