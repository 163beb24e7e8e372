"""Sending one pane to the detector, frame after frame, but only where something changed."""

import copy
import functools
import math
from concurrent.futures import Future
from typing import NamedTuple, Self

import cv2
import numpy as np

from detectors import Detector
from detectors.detector import stretch
from pipeline.camera.changes import CELL, Layer, Tile, changed_tiles, cost, thumbnail_of
from pipeline.camera.haze import Haze
from pipeline.camera.view import Pane, extent, tile_sizes
from pipeline.tracking import aim
from pipeline.tracking.motion import Array
from pipeline.video.frame import Converter, Frame
from reid.runtime import Cut, Floats, Image, Window


class Picture(NamedTuple):
    """What one pane shows of one frame."""

    pane: Pane
    pixels: Image
    """At the pane's size, or at the frame's scale for a GPU, which does its own scaling."""
    thumbnail: Image


class MotionGate:
    """Used on the thread that decodes the camera."""

    def __init__(self, pane: Pane, detector: Detector) -> None:
        self.pane, self._detector = pane, detector
        self._tile_sizes = tile_sizes(detector, pane.size)
        self._converter = Converter()
        self._shown: Image | None = None
        self._layer: Layer | None = None
        self.spent = 0
        """Pixels of the last frame that went to the detector."""
        self._reference = np.empty(0, np.uint8)  # each cell as the detector last saw it
        self._at_rest: tuple[Layer, Image] | None = None  # those two, when last nothing moved

    def fork(self) -> Self:
        """One that carries on from here by itself, on any thread."""
        fork = copy.copy(self)
        fork._converter, fork._reference = Converter(), self._reference.copy()
        return fork

    def picture(self, frame: Frame, unscaled: Image | None) -> Picture:
        """`unscaled` is the whole frame, and is given for a GPU alone."""
        window, size = self.pane
        if unscaled is not None:
            pixels = _part(unscaled, window)
        elif window == (0, 0, *frame.size):
            pixels = self._converter.rgb(frame, size)
        elif self.pane.scale >= 1:
            pixels = stretch(_part(self._converter.rgb(frame), window), size)
        else:  # FFmpeg shrinks all of a frame faster than OpenCV does a part
            even = 2 * np.round(np.divide(size, extent(window)) * frame.size / 2).astype(int)
            centre = np.reshape(window, (2, 2)).mean(axis=0) * even / frame.size
            left, top = np.clip(np.round(centre - np.divide(size, 2)), 0, even - size).astype(int)
            pixels = self._converter.rgb(frame, tuple(even.tolist()))[top : top + size[1], left : left + size[0]]
        return Picture(self.pane, pixels, thumbnail_of(pixels, size))

    def steadied(self, picture: Picture, sway: Array | None) -> Picture:
        """As if the camera had not made this movement, in pixels of the frame. What went over the edge is as it was."""
        if sway is not None:
            window, size = self.pane
            matrix = aim.rescaled(sway, np.array(window[:2]), np.divide(extent(window), size))[:2]
            pixels = (picture.pixels if self._shown is None else self._shown).copy()
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cv2.warpAffine(picture.pixels, matrix, size, pixels, flags, cv2.BORDER_TRANSPARENT)
            picture = Picture(self.pane, pixels, thumbnail_of(pixels, size))
        self._shown = picture.pixels
        return picture

    def examine(self, picture: Picture, haze: Haze, afresh: bool) -> Layer:
        """Start detection wherever the picture has changed, or everywhere. A GPU is given no tiles."""
        size, whole = self.pane.size, (0, 0, *self.pane.size)
        if self._layer and not afresh:
            tiles = self._cheapest_tiles(picture.thumbnail, self._layer)
        else:
            tiles, self._reference, self._at_rest = [Tile(whole)], picture.thumbnail.copy(), None

        @functools.cache
        def submit(window: Window = whole) -> Future[Floats]:
            if self._detector.runner.cuts:
                return self._detector.submit(Cut(haze.removed(picture.pixels), size))
            return self._detector.submit(haze.removed(_part(picture.pixels, window)))

        self.spent = sum(math.prod(extent(tile.window)) for tile in tiles)
        for tile in tiles:
            left, top, right, bottom = tile.window
            cells = slice(top // CELL, bottom // CELL), slice(left // CELL, right // CELL)
            self._reference[cells] = picture.thumbnail[cells]
            below = (None, None) if tile.window == whole else (self._layer, submit)  # which keeps the pixels in memory
            self._layer = Layer(tile, size, submit(tile.window), *below)
        assert self._layer
        if not tiles or not self._at_rest:
            self._at_rest = self._layer, self._reference.copy()
        return self._layer

    def _cheapest_tiles(self, thumbnail: Image, layer: Layer) -> list[Tile]:
        """Over the last result, or else over that of the road at rest: where a vehicle has left, that holds again."""
        tiles = changed_tiles(thumbnail, self._reference, self.pane.size, self._tile_sizes)
        if tiles and self._at_rest and self._at_rest[0] is not layer:
            rest_layer, rest_reference = self._at_rest
            from_rest = changed_tiles(thumbnail, rest_reference, self.pane.size, self._tile_sizes)
            if cost(from_rest) < cost(tiles):
                tiles, self._layer, self._reference = from_rest, rest_layer, rest_reference.copy()
        return tiles


def _part(image: Image, window: Window) -> Image:
    left, top, right, bottom = window
    return image[top:bottom, left:right]
