"""The part of a camera's frames that matters, and the panes through which the detector sees it."""

from typing import NamedTuple

import numpy as np
import supervision as sv

from detectors import Detector
from pipeline.camera.changes import TILE_SIZES
from pipeline.config import Camera
from reid.runtime import Window

REGION_MARGIN = 0.08  # of the frame: a vehicle whose centre is in the region can stick out of it


class Pane(NamedTuple):
    """A window of the frame, and the width and height at which the detector sees it."""

    window: Window
    size: tuple[int, int]

    @property
    def scale(self) -> float:
        """The detector's pixels for one of the frame's."""
        width, height = extent(self.window)
        return float(np.sqrt(self.size[0] * self.size[1] / (width * height)))

    def holds(self, x: float, y: float) -> bool:
        left, top, right, bottom = self.window
        return left <= x <= right and top <= y <= bottom


def extent(window: Window) -> tuple[int, int]:
    """Width and height."""
    return window[2] - window[0], window[3] - window[1]


class View:
    """For frames of one size."""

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
        self.input_size = detector.input_size(*extent(self.window), camera.detector_size)
        """Of the whole window, until the camera has learned better."""
        self.tile_sizes = tile_sizes(detector, self.input_size)

    def around(self, centre: tuple[float, float], size: tuple[int, int], scale: float) -> Pane:
        """The pane of this size and scale that is nearest to `centre` while staying inside the view."""
        sides = np.minimum(np.divide(size, scale).round(), extent(self.window))
        low = np.clip(np.round(centre - sides / 2), self.window[:2], self.window[2:] - sides)
        left, top, right, bottom = np.hstack([low, low + sides]).astype(int).tolist()
        return Pane((left, top, right, bottom), size)


def tile_sizes(detector: Detector, input_size: tuple[int, int]) -> list[tuple[int, int]]:
    """Those in which the detector may be shown parts of a picture of this size."""
    return [
        size
        for size in (TILE_SIZES if detector.tiles else ())
        if np.less_equal(size, input_size).all() and not np.mod(size, detector.stride).any()
    ]
