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
from reid.runtime.turns import waiting


class Merger:
    """Call it, from any thread, to wait for the vehicles in the region. `sway` was taken out of the pictures."""

    def __init__(
        self, pictures: Sequence[Picture], layers: Sequence[Layer], sway: Array | None, view: View, detector: Detector
    ) -> None:
        self._pictures, self._layers, self._sway, self._view, self._detector = pictures, layers, sway, view, detector
        self._vehicles: sv.Detections | None = None
        self._lock = threading.Lock()

    def __call__(self) -> sv.Detections:
        if layers := self._layers:  # until they are merged
            with waiting():
                for layer in layers:
                    layer.candidates()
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
        candidates, view = [], self._view.window
        for picture, layer in zip(self._pictures, self._layers, strict=True):
            window, size = picture.pane
            scale, found = _ratios(extent(window), size), layer.candidates().copy()
            found[:, :4] *= scale
            if window != view:
                left, top, right, bottom = np.subtract(window, view[:2] * 2).tolist()
                found[:, :4] += (left, top) * 2
                found = found[uncut(found, (left, top, right, bottom), extent(view), scale[0])]
            candidates.append(found)
        return np.vstack(candidates)

    def _swatches(self, xyxy: Array) -> Array:
        """Each from the closest pane that holds its box."""
        overview, *close_ups = sorted(self._pictures, key=lambda picture: picture.pane.scale)
        swatches = _swatches_in(overview, xyxy)
        for picture in close_ups:
            window = picture.pane.window
            inside = ((xyxy[:, :2] + 1 >= window[:2]) & (xyxy[:, 2:] - 1 <= window[2:])).all(axis=1)
            swatches[inside] = _swatches_in(picture, xyxy[inside])
        return swatches


def _swatches_in(picture: Picture, xyxy: Array) -> Array:
    window = picture.pane.window
    scale = _ratios(picture.pixels.shape[1::-1], extent(window))
    return appearance.swatches(picture.pixels, (xyxy - window[:2] * 2) * scale)


def _ratios(size: tuple[int, ...], other: tuple[int, int]) -> tuple[float, ...]:
    """For each of xyxy."""
    return (size[0] / other[0], size[1] / other[1]) * 2
