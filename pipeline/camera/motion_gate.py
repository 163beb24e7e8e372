"""Sending frames to the detector: only the region, and only where something changed."""

import functools
from dataclasses import dataclass

import numpy as np
import supervision as sv

from detectors import Detector
from detectors.detector import stretch
from pipeline.camera.changes import CELL, TILE_SIZES, Layer, Tile, changed_tiles, thumbnail_of
from pipeline.config import Camera
from pipeline.video.decoding import slot
from pipeline.video.frame import Converter, Frame
from reid.runtime import Cut, Image, Window

REGION_MARGIN = 0.08  # of the frame: a vehicle whose centre is in the region can stick out of it
REFRESH_SECONDS = 5.0  # the whole picture is examined this often all the same; on street clips 2 s was no better


class View:
    """The part of a frame of one size that the detector sees."""

    def __init__(self, camera: Camera, detector: Detector, frame_size: tuple[int, int]) -> None:
        self.frame_size = frame_size
        self.window = (0, 0, *frame_size)
        self.zone = None
        if camera.region:
            corners = np.array(camera.region)
            low, high = corners.min(axis=0) - REGION_MARGIN, corners.max(axis=0) + REGION_MARGIN
            left, top, right, bottom = (np.hstack([low, high]).clip(0, 1) * np.tile(frame_size, 2)).round().astype(int)
            self.window = int(left), int(top), int(right), int(bottom)
            self.zone = sv.PolygonZone((corners * frame_size).round().astype(np.int64), [sv.Position.CENTER])
        self.input_size = detector.input_size(self.window[2] - self.window[0], self.window[3] - self.window[1])
        self.tile_sizes = [
            size
            for size in (TILE_SIZES if detector.tiles else ())
            if np.less_equal(size, self.input_size).all() and not np.mod(size, detector.stride).any()
        ]


@dataclass(frozen=True)
class PendingDetections:
    """A frame on its way through the detector."""

    frame: Frame
    view: View
    thumbnail: Image
    layer: Layer
    refreshed: bool
    """It owes nothing to earlier frames, so a recording can resume here."""

    def vehicles(self, detector: Detector) -> sv.Detections:
        """Wait for the boxes."""
        found = detector.boxes(self.layer.candidates, self.view.input_size, self.view.window)
        return found.select(self.view.zone.trigger(found)) if self.view.zone else found


class MotionGate:
    """For one camera, on the thread that decodes it."""

    def __init__(self, camera: Camera, detector: Detector) -> None:
        self._camera, self._detector = camera, detector
        self._converter = Converter()
        self._last: PendingDetections | None = None
        self._reference = np.empty(0, np.uint8)  # each cell as the detector last saw it

    def examine(self, frame: Frame) -> PendingDetections:
        """Start detection wherever the picture has changed."""
        last = self._last if self._last and self._last.view.frame_size == frame.size else None
        view = last.view if last else View(self._camera, self._detector, frame.size)
        (image, thumbnail), whole = self._picture(frame, view), (0, 0, *view.input_size)
        if last and frame.number > last.frame.number and _period(frame) == _period(last.frame):
            layer, tiles = last.layer, changed_tiles(thumbnail, self._reference, view.input_size, view.tile_sizes)
        else:
            layer, tiles, self._reference = None, [Tile(whole)], thumbnail.copy()
        refreshed, again = layer is None, functools.cache(lambda: self._detector.submit(image))
        for tile in tiles:
            left, top, right, bottom = tile.window
            cells = slice(top // CELL, bottom // CELL), slice(left // CELL, right // CELL)
            self._reference[cells] = thumbnail[cells]
            result = self._detector.submit(image if isinstance(image, Cut) else _part(image, tile.window))
            below = (None, None) if tile.window == whole else (layer, again)  # `again` keeps the pixels in memory
            layer = Layer(tile, view.input_size, result, *below)
        assert layer
        self._last = PendingDetections(frame, view, thumbnail, layer, refreshed)
        return self._last

    def _picture(self, frame: Frame, view: View) -> tuple[Image | Cut, Image]:
        """The detector's input, and a thumbnail of it. A GPU cuts and scales for itself, and is given no tiles."""
        if self._detector.runner.cuts:
            pixels = self._converter.rgb(frame)
            return Cut(pixels, view.input_size, view.window), thumbnail_of(_part(pixels, view.window), view.input_size)
        if view.window == (0, 0, *frame.size):
            image = self._converter.rgb(frame, view.input_size)
        else:
            image = stretch(_part(self._converter.rgb(frame), view.window), view.input_size)
        return image, thumbnail_of(image, view.input_size)


def _part(image: Image, window: Window) -> Image:
    left, top, right, bottom = window
    return image[top:bottom, left:right]


def _period(frame: Frame) -> int:
    return slot(frame.seconds, 1 / REFRESH_SECONDS)
