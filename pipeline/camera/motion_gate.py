"""Sending one pane to the detector, frame after frame, but only where something changed."""

import functools
from concurrent.futures import Future

import numpy as np

from detectors import Detector
from detectors.detector import stretch
from pipeline.camera.changes import CELL, Layer, Tile, changed_tiles, thumbnail_of
from pipeline.camera.haze import Haze
from pipeline.camera.view import Pane, extent, tile_sizes
from pipeline.video.frame import Converter, Frame
from reid.runtime import Cut, Floats, Image, Window


class MotionGate:
    """Used on the thread that decodes the camera."""

    def __init__(self, pane: Pane, detector: Detector) -> None:
        self.pane, self._detector = pane, detector
        self._tile_sizes = tile_sizes(detector, pane.size)
        self._converter = Converter()
        self._layer: Layer | None = None
        self._reference = np.empty(0, np.uint8)  # each cell as the detector last saw it
        self.thumbnail: Image = self._reference
        """Of the last frame."""

    def examine(self, frame: Frame, pixels: Image | None, haze: Haze, afresh: bool) -> Layer:
        """Start detection wherever the picture has changed, or everywhere. A GPU needs clear `pixels`."""
        size, whole = self.pane.size, (0, 0, *self.pane.size)
        image, self.thumbnail = self._picture(frame, pixels)
        if self._layer and not afresh:
            tiles = changed_tiles(self.thumbnail, self._reference, size, self._tile_sizes)
        else:
            tiles, self._reference = [Tile(whole)], self.thumbnail.copy()

        @functools.cache
        def submit(window: Window = whole) -> Future[Floats]:
            return self._detector.submit(image if isinstance(image, Cut) else haze.removed(_part(image, window)))

        for tile in tiles:
            left, top, right, bottom = tile.window
            cells = slice(top // CELL, bottom // CELL), slice(left // CELL, right // CELL)
            self._reference[cells] = self.thumbnail[cells]
            below = (None, None) if tile.window == whole else (self._layer, submit)  # which keeps the pixels in memory
            self._layer = Layer(tile, size, submit(tile.window), *below)
        assert self._layer
        return self._layer

    def _picture(self, frame: Frame, pixels: Image | None) -> tuple[Image | Cut, Image]:
        """The detector's input, and a thumbnail of it. A GPU cuts and scales for itself, and is given no tiles."""
        window, size = self.pane
        if pixels is not None:
            return Cut(pixels, size, window), thumbnail_of(_part(pixels, window), size)
        if window == (0, 0, *frame.size):
            image = self._converter.rgb(frame, size)
        elif self.pane.scale >= 1:
            image = stretch(_part(self._converter.rgb(frame), window), size)
        else:  # FFmpeg shrinks all of a frame faster than OpenCV does a part
            even = 2 * np.round(np.divide(size, extent(window)) * frame.size / 2).astype(int)
            centre = np.reshape(window, (2, 2)).mean(axis=0) * even / frame.size
            left, top = np.clip(np.round(centre - np.divide(size, 2)), 0, even - size).astype(int)
            image = self._converter.rgb(frame, tuple(even.tolist()))[top : top + size[1], left : left + size[0]]
        return image, thumbnail_of(image, size)


def _part(image: Image, window: Window) -> Image:
    left, top, right, bottom = window
    return image[top:bottom, left:right]
