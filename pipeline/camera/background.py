"""A camera's view without its vehicles, so that keeping it keeps nothing of one that is erased."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import supervision as sv
from numpy.typing import NDArray

from pipeline.crops.embedding import decode
from pipeline.tracking.track import CONFIRMING_CONFIDENCE
from pipeline.values.updates import Background, Crop, Observation, Tracklet
from pipeline.video.frame import Converter, Frame
from reid.runtime import Floats, Image

MAX_SIDE = 960  # pixels: enough to draw a line on
SAMPLES = 9  # frames in one background
MIN_CLEAR_SAMPLES = 3  # of a pixel: the fewest whose median outvotes a vehicle that the detector missed
# Samples start close together, so that a short clip has enough, and spread out until they span changes of the lights.
FIRST_GAP_SECONDS, GAP_GROWTH, MAX_GAP_SECONDS = 0.4, 1.3, 60.0
BOX_MARGIN = 0.1  # of a box's size on each side, for mirrors and loose boxes
MAX_BOX_SHARE = 0.25  # of the frame: a larger box is often a whole junction taken for a vehicle, and needs a tracklet
MAX_HIDDEN_SHARE = 0.9  # of the frame: a picture that is more paint than this shows nothing, and the last one is kept
SAME_CORRELATION = 0.8  # between a box and the same part of the median, above which the vehicle is taken to be in it
SAME_LEVELS = 8.0  # or their mean difference is below this, for a vehicle too plain to correlate
MAX_PARKED = 500  # crops kept of vehicles that may still stand in the view: a large car park
FILL_SHRINK = 8  # what is painted over is worked out this many times smaller, where it costs little
OUTSIDE_PIXELS = 48  # across the picture, outside the region: kerbs can be made out, and vehicles cannot
JPEG_QUALITY = 85

Mask = NDArray[np.bool_]
Region = Sequence[tuple[float, float]] | None


@dataclass
class _Sample:
    time: float
    picture: Image
    boxes: list[Floats]
    """Each is left, top, right and bottom in fractions of the frame."""


def likely_vehicles(found: sv.Detections, frame: Frame) -> NDArray[np.number]:
    """The boxes to leave out at once, since their tracklets may come only after the next background."""
    assert found.confidence is not None
    modest = np.asarray(found.box_area, np.float64) <= MAX_BOX_SHARE * math.prod(frame.size)
    return np.asarray(found.xyxy[modest & (found.confidence >= CONFIRMING_CONFIDENCE)])


class BackgroundSampler:
    """Keeps a few of one camera's frames, and makes a background of them now and then."""

    def __init__(self, region: Region = None) -> None:
        self._region, self._converter = region, Converter()
        self._samples: deque[_Sample] = deque(maxlen=SAMPLES)
        self._parked: dict[str, Crop] = {}
        self._frame_size = (0, 0)
        self._gap, self._unused = FIRST_GAP_SECONDS, 0

    @property
    def is_due(self) -> bool:
        """Whether every sample has been replaced since the last background."""
        return self._unused >= SAMPLES

    def see(self, frame: Frame, time: float, xyxy: NDArray[np.number]) -> None:
        """Take an examined frame, with its vehicles' boxes in pixels."""
        if frame.size != self._frame_size:
            self._frame_size, self._gap, self._unused = frame.size, FIRST_GAP_SECONDS, 0
            self._samples.clear()
            self._parked.clear()
        waited = abs(time - self._samples[-1].time) if self._samples else math.inf
        if waited >= self._gap and not frame.damaged:
            zoom = min(MAX_SIDE / max(frame.size), 1)
            width, height = (max(round(side * zoom), 1) for side in frame.size)
            picture = self._converter.rgb(frame, (width, height))
            self._samples.append(_Sample(time, picture, [self._as_fractions(box) for box in xyxy]))
            self._gap, self._unused = min(self._gap * GAP_GROWTH, MAX_GAP_SECONDS), self._unused + 1

    def note(self, tracklets: Sequence[Tracklet]) -> None:
        """Leave out all that is stored, even where it was detected weakly or not at all."""
        for tracklet in tracklets if self._samples else ():
            boxes = tracklet.boxes
            for sample in self._samples:
                if boxes[0].time <= sample.time <= boxes[-1].time:
                    sample.boxes.append(
                        self._place_of(boxes[bisect_left(boxes, sample.time, key=lambda box: box.time)])
                    )
            if tracklet.direction is None:
                self._parked[tracklet.key] = tracklet.crops[0]
                if len(self._parked) > MAX_PARKED:
                    del self._parked[next(iter(self._parked))]

    def take(self) -> Background | None:
        """None if too little of the road has been seen."""
        if len(self._samples) < MIN_CLEAR_SAMPLES:
            return None
        self._unused = 0
        picture, hidden = _without_vehicles(self._samples)
        self._hide_parked(picture, hidden)
        if hidden.mean() > MAX_HIDDEN_SHARE:
            return None
        _paint_over(picture, hidden)
        if self._region:
            _blur_outside(picture, self._region)
        _, jpeg = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        return Background(min(sample.time for sample in self._samples), jpeg.tobytes())

    def _hide_parked(self, picture: Image, hidden: Mask) -> None:
        """One that was detected only for a moment is looked for by its crop, until the picture no longer shows it."""
        for key, crop in list(self._parked.items()):
            box = self._place_of(crop.seen)
            there = picture[_part(picture, box)]
            if there.size and _look_alike(there, np.asarray(cv2.resize(decode(crop.jpeg), there.shape[1::-1]))):
                hidden[_part(picture, box, BOX_MARGIN)] = True
            elif not hidden[_part(picture, box)].any():
                del self._parked[key]

    def _place_of(self, box: Observation) -> Floats:
        return self._as_fractions([box.x, box.y, box.x + box.width, box.y + box.height])

    def _as_fractions(self, xyxy: NDArray[np.number] | list[float]) -> Floats:
        return np.divide(xyxy, self._frame_size * 2, dtype=np.float32)


def _without_vehicles(samples: Sequence[_Sample]) -> tuple[Image, Mask]:
    """The median of what lay outside the boxes, and where that is unknown or still shows a vehicle."""
    picture, clear_samples = _median_outside_boxes(samples)
    hidden = clear_samples < MIN_CLEAR_SAMPLES
    for sample in samples:
        for box in sample.boxes:
            inside = _part(picture, box)
            if not hidden[inside].all() and _look_alike(picture[inside], sample.picture[inside]):
                hidden[_part(picture, box, BOX_MARGIN)] = True
    return picture, hidden


def _median_outside_boxes(samples: Sequence[_Sample]) -> tuple[Image, NDArray[np.uint8]]:
    """The median (height, width, 3), and the number of samples in which each pixel was clear (height, width)."""
    layers = [sample.picture.copy() for sample in samples]
    covered = np.zeros(layers[0].shape[:2], np.uint8)
    for layer, sample in zip(layers, samples, strict=True):
        # A pixel's covered samples become black and white by turns, which leaves the median to its clear ones.
        parts = [_part(layer, box, BOX_MARGIN) for box in sample.boxes]
        under_a_box = np.zeros(covered.shape, np.bool_)
        for part in parts:
            layer[part] = 255 * (covered[part][..., None] % 2)
            under_a_box[part] = True
        covered += under_a_box
    return _median(layers), len(samples) - covered


def _median(layers: list[Image]) -> Image:
    """Spoils `layers`. Bubbling the greater half out of whole pictures is many times as fast as `np.median`."""
    spare, rank = np.empty_like(layers[0]), (len(layers) - 1) // 2
    while len(layers) > rank:
        greatest = layers.pop()
        for index, layer in enumerate(layers):
            layers[index], spare = np.minimum(layer, greatest, out=spare), layer
            np.maximum(layer, greatest, out=greatest)
    return greatest


def _part(picture: Image, box: Floats, margin: float = 0.0) -> tuple[slice, slice]:
    """The rows and columns of a box."""
    (height, width), (left, top, right, bottom) = picture.shape[:2], box.tolist()

    def span(low: float, high: float, pixels: int) -> slice:
        spare = margin * (high - low)
        return slice(max(math.floor((low - spare) * pixels), 0), max(math.ceil((high + spare) * pixels), 0))

    return span(top, bottom, height), span(left, right, width)


def _look_alike(first: Image, second: Image) -> bool:
    if cv2.norm(first, second, cv2.NORM_L1) < SAME_LEVELS * first.size:
        return True
    a, b = (part[..., 1].ravel() - np.float32(part[..., 1].mean()) for part in (first, second))  # green, as brightness
    return bool(a @ b > SAME_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b))


def _paint_over(picture: Image, hidden: Mask) -> None:
    """From the surroundings alone: a small pixel that holds any hidden one is itself hidden."""
    size = picture.shape[1::-1]
    small = [max(side // FILL_SHRINK, 1) for side in size]
    picture[hidden] = 0
    holes = cv2.resize(hidden.astype(np.float32), small, interpolation=cv2.INTER_AREA) > 0
    shrunk = cv2.resize(picture, small, interpolation=cv2.INTER_AREA)
    filled = cv2.inpaint(shrunk, holes.astype(np.uint8), 2, cv2.INPAINT_NS)
    picture[hidden] = cv2.resize(filled, size)[hidden]


def _blur_outside(picture: Image, region: Sequence[tuple[float, float]]) -> None:
    """No vehicle is detected there, so none could be left out."""
    width, height = size = picture.shape[1::-1]
    outside = np.ones((height, width), np.uint8)
    cv2.fillPoly(outside, [np.multiply(region, size).round().astype(np.int32)], [0])
    coarse = cv2.resize(
        picture, (OUTSIDE_PIXELS, math.ceil(OUTSIDE_PIXELS * height / width)), None, 0, 0, cv2.INTER_AREA
    )
    cv2.copyTo(cv2.resize(coarse, size), outside, picture)
