"""Detecting only where the picture has changed. Elsewhere the last result still holds."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.detector import likely, vehicle_confidence
from reid.runtime import Floats, Image, Window

CELL = 8  # pixels a side: their mean is free of sensor noise, and the smallest detectable vehicle still shows in it
STILL_LEVELS = 8  # of 255: a cell that differs by less has not changed
MARGIN_CELLS = 3  # around a change, for the rest of the vehicle and for the road that makes it recognisable
# Width and height, cheapest first: square, or wide as most vehicles are. They are few, because each is compiled.
TILE_SIZES = (128, 128), (192, 128), (192, 192), (256, 192), (256, 256), (384, 256), (320, 320), (448, 320)
CALL_PIXELS = 20_000  # the fixed cost of one more call to the network, as pixels
WORTHWHILE = 0.75  # of the whole picture's cost
BELIEVED = 0.25  # confidence of a box that must not be left behind when its vehicle moves
CUT_PIXELS = 3  # a box this near a tile's border may be only part of a vehicle

_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


class Tile(NamedTuple):
    window: Window
    """In pixels of the detector's input."""
    change: Window = (0, 0, 0, 0)
    """The part of it that differs."""


def thumbnail_of(image: Image, input_size: tuple[int, int]) -> Image:
    """One pixel for each cell that the picture has once it is scaled to `input_size`."""
    across, down = (side // CELL for side in input_size)
    while image.shape[1] >= 4 * across and image.shape[0] >= 4 * down:  # OpenCV has a fast path for halving
        image = np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return np.asarray(cv2.resize(image, (across, down), interpolation=cv2.INTER_AREA), np.uint8)


def changed_cells(thumbnail: Image, reference: Image) -> Image:
    """A mask."""
    still = cv2.inRange(cv2.absdiff(thumbnail, reference), (0,) * 3, (STILL_LEVELS - 1,) * 3)
    return np.asarray(cv2.bitwise_not(still), np.uint8)


def changed_tiles(
    thumbnail: Image, reference: Image, input_size: tuple[int, int], sizes: Sequence[tuple[int, int]]
) -> list[Tile]:
    """Tiles that cover all that differs: none if nothing does, and the whole picture if that is cheaper."""
    changed = changed_cells(thumbnail, reference)
    changed[cv2.dilate(changed, _NEIGHBOURS) == 0] = 0  # a lone cell is a leaf or a flaw of compression, and no vehicle
    if not changed.any():
        return []
    around = cv2.dilate(changed, np.ones((2 * MARGIN_CELLS + 1,) * 2, np.uint8))
    patches = CELL * cv2.connectedComponentsWithStats(around)[2][1:, :4]
    apart = [_tile(patch, input_size, sizes) for patch in patches.tolist()]
    together = [_tile([CELL * side for side in cv2.boundingRect(around)], input_size, sizes)]
    tiles, whole = min(apart, together, key=cost), [Tile((0, 0, *input_size))]
    return tiles if cost(tiles) <= WORTHWHILE * cost(whole) else whole


def _tile(patch: Sequence[int], input_size: tuple[int, int], sizes: Sequence[tuple[int, int]]) -> Tile:
    """The cheapest around `patch`, which is the x, y, width and height of a change with its margin."""
    (x, y, across, down), (width, height), margin = patch, input_size, MARGIN_CELLS * CELL
    wide, high = next((size for size in sizes if across <= size[0] and down <= size[1]), input_size)
    left = min(max((x + (across - wide) // 2) // CELL * CELL, 0), width - wide)
    top = min(max((y + (down - high) // 2) // CELL * CELL, 0), height - high)
    near = x + margin * (x > 0), y + margin * (y > 0)
    far = x + across - margin * (x + across < width), y + down - margin * (y + down < height)
    return Tile((left, top, left + wide, top + high), (*near, *far))


def cost(tiles: Sequence[Tile]) -> int:
    """In pixels."""
    return sum((right - left) * (bottom - top) + CALL_PIXELS for (left, top, right, bottom), _ in tiles)


def uncut(candidates: Floats, window: Window, size: tuple[int, int], pixel: float = 1) -> NDArray[np.bool_]:
    """Which boxes lie clear of those borders of `window` that cross a picture of `size`. `pixel` is the detector's."""
    (left, top, right, bottom), margin = window, CUT_PIXELS * pixel
    low = [side + margin if side else -math.inf for side in (left, top)]
    high = [side - margin if side < end else math.inf for side, end in zip((right, bottom), size, strict=True)]
    return np.asarray(((candidates[:, :2] > low) & (candidates[:, 2:4] < high)).all(axis=1))


@dataclass(eq=False)
class Layer:
    """The detector's result for one tile, laid over those before it."""

    tile: Tile
    size: tuple[int, int]
    """The width and height of the whole picture."""
    result: Future[Floats]
    below: Layer | None
    whole: Callable[[], Future[Floats]] | None
    """Runs the detector on the whole picture after all. Like `below`, it is None if the tile is the whole picture."""
    _candidates: Floats | None = field(default=None, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def candidates(self) -> Floats:
        """Waits for those of the whole picture. A standing vehicle that the tile cuts keeps its earlier box."""
        with self._lock:
            if self._candidates is None:
                self._candidates = self._overlaid()
                self.below = self.whole = None  # lets their pixels go
            return self._candidates

    def _overlaid(self) -> Floats:
        found = likely(self.result.result())
        if self.below is None or self.whole is None:
            return found
        found[:, :4] += self.tile.window[:2] * 2
        earlier, (window, change) = self.below.candidates(), self.tile
        kept = earlier[~uncut(earlier, window, self.size)]
        # Of a long, plain vehicle only the ends change as it moves, and no tile shows all of it.
        stirred = (kept[:, :2] < np.add(change[2:], CELL)) & (kept[:, 2:4] > np.subtract(change[:2], CELL))
        if (vehicle_confidence(kept[stirred.all(axis=1)]) >= BELIEVED).any():
            return likely(self.whole().result())
        return np.vstack([kept, found[uncut(found, window, self.size)]])
