"""One box for each vehicle, from what the detector found in all the panes of a frame."""

import threading
from collections.abc import Sequence

import numpy as np
import supervision as sv

from detectors import Detector
from pipeline.camera.changes import Layer, uncut
from pipeline.camera.motion_gate import Picture
from pipeline.camera.view import View, extent
from pipeline.tracking import aim, appearance
from pipeline.tracking.motion import Array


class Merger:
    """Call it, from any thread, to wait for the vehicles in the region. `sway` was taken out of the pictures."""

    def __init__(
        self, pictures: Sequence[Picture], layers: Sequence[Layer], sway: Array | None, view: View, detector: Detector
    ) -> None:
        self._pictures, self._layers, self._sway, self._view, self._detector = pictures, layers, sway, view, detector
        self._vehicles: sv.Detections | None = None
        self._lock = threading.Lock()

    def __call__(self) -> sv.Detections:
        with self._lock:
            if self._vehicles is None:
                self._vehicles = self._merged()
                self._pictures = self._layers = ()
            return self._vehicles

    def _merged(self) -> sv.Detections:
        view = self._view
        found = self._detector.boxes(self._candidates(), extent(view.window), view.window)
        if not len(found):
            return found
        found.data[appearance.KEY] = self._swatches(found.xyxy)
        if self._sway is not None:
            found.xyxy = aim.carry_boxes(self._sway, found.xyxy).clip(0, np.tile(view.frame_size, 2))
            found = found.select((found.xyxy[:, 2:] - found.xyxy[:, :2]).min(axis=1) >= 2)
        return found.select(view.zone.trigger(found)) if view.zone else found

    def _candidates(self) -> Array:
        """Those that their panes show whole, in the frame's pixels, from the corner of the view."""
        candidates = []
        for picture, layer in zip(self._pictures, self._layers, strict=True):
            window = np.subtract(picture.pane.window, np.tile(self._view.window[:2], 2))
            scale = np.tile(np.divide(extent(picture.pane.window), picture.pane.size), 2)
            found = layer.candidates.copy()
            found[:, :4] = found[:, :4] * scale + np.tile(window[:2], 2)
            candidates.append(found[uncut(found, window, extent(self._view.window), scale[0])])
        return np.vstack(candidates)

    def _swatches(self, xyxy: Array) -> Array:
        """Each from the closest pane that holds its box."""
        swatches = np.zeros((len(xyxy), appearance.LENGTH))
        left = np.ones(len(xyxy), dtype=bool)
        for picture in sorted(self._pictures, key=lambda picture: -picture.pane.scale):
            window = picture.pane.window
            inside = left & ((xyxy[:, :2] + 1 >= window[:2]) & (xyxy[:, 2:] - 1 <= window[2:])).all(axis=1)
            scale = np.tile(np.divide(picture.pixels.shape[1::-1], extent(window)), 2)
            swatches[inside] = appearance.swatches(picture.pixels, (xyxy[inside] - np.tile(window[:2], 2)) * scale)
            left &= ~inside
        return swatches
