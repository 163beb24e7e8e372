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
        self._stretch = None
        if max(veil) >= CLEAR_LEVEL:  # the straight line that takes the veil to its toe, and white to white
            gains = (255 - TOE * np.array(veil)) / (255 - np.array(veil))
            self._stretch = np.column_stack([np.diag(gains), 255 * (1 - gains)])

    @classmethod
    def of(cls, image: Image) -> Self:
        """Measured on a picture of the whole view, which can be small."""
        lit = cv2.bitwise_not(cv2.inRange(image, (0,) * 3, (BORDER_LEVEL,) * 3))
        if not lit.any():
            return cls()
        counts = np.array([cv2.calcHist([image], [channel], lit, [256], [0, 256]).ravel() for channel in range(3)])
        percents = 100 * counts.cumsum(axis=1) / counts[0].sum()  # (channels, levels): of pixels up to that level
        darkest, dark, middle = ((percents < percent).sum(axis=1) for percent in (DARKEST_PERCENT, DARK_PERCENT, 50))
        veil = np.min([dark, darkest + SHADE_LEVELS, middle - SHADE_LEVELS], axis=0)
        return cls(tuple(veil.clip(1, MAX_VEIL)))

    def removed(self, image: Image) -> Image:
        """`image` itself, if the air is clear."""
        if self._stretch is None:
            return image
        return np.asarray(cv2.max(cv2.transform(image, self._stretch), cv2.convertScaleAbs(image, alpha=TOE)), np.uint8)
