"""A track's best few crops: large, sharp, clear of other vehicles and of the frame's edge, and from each side."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import supervision as sv
from numpy.typing import NDArray

from pipeline.crops.colour import road_colour
from pipeline.values.updates import Crop, Observation
from reid.runtime import Image, Window

MAX_CROPS = 3
MAX_SIDE = 256  # pixels: the input of the largest Re-ID network
USEFUL_SIDE = 128  # pixels: beyond this, size adds less than a clear view does
SAME_VIEW_IOU = 0.3  # crops that overlap this much show the same view, so a parked vehicle has only one
IMPROVEMENT = 1.15  # a crop must be this much better to replace another, which bounds the work on a long track
WORTH_EMBEDDING, NEW_SIDE_WORTH_EMBEDDING = 0.5, 0.3  # of the best crop's quality
SAME_SIDE_RADIANS = math.radians(40)  # a vehicle that has turned by less in the picture shows little that is new
REPEATED_SIDE = 0.4  # what is left of a crop's worth beside a better one of that side: it only averages out noise
HEADING_BOXES, HEADING_SIZES = 8, 0.3  # a heading is taken over at most this many boxes, and at least this distance
CUT_OFF, SMEARED = 0.3, 0.5  # what is left of the quality at the frame's edge, and after a damaged packet
SHARP_CONTRAST = 12.0  # grey levels of Laplacian spread at which a crop counts as half sharp


def promise(found: sv.Detections, window: Window, damaged: bool) -> NDArray[np.float64]:
    """The quality that each box's crop would have if sharp. It needs no pixels."""
    assert found.confidence is not None
    xyxy, area = found.xyxy, found.box_area
    low, high = np.maximum(xyxy[:, None, :2], xyxy[:, :2]), np.minimum(xyxy[:, None, 2:], xyxy[:, 2:])
    in_front = xyxy[:, 3] > xyxy[:, None, 3]  # on a road, what ends lower in the picture is nearer
    hidden = ((high - low).clip(min=0).prod(axis=2) * in_front * found.confidence**0.5).sum(axis=1) / area
    margin = 0.005 * (window[2] - window[0])
    at_edge = (xyxy[:, :2] < np.add(window[:2], margin)) | (xyxy[:, 2:] > np.subtract(window[2:], margin))
    quality = np.minimum(np.sqrt(area), USEFUL_SIDE) * found.confidence**0.5 * (1 - hidden.clip(max=0.8))
    return np.asarray(quality * np.where(at_edge.any(axis=1), CUT_OFF, 1) * (SMEARED if damaged else 1))


def heading(boxes: Sequence[Observation]) -> float | None:
    """Where the vehicle is going in the picture at its last box, in radians. That fixes the side that is seen."""
    last = boxes[-1]
    for earlier in boxes[-2 : -HEADING_BOXES - 1 : -1]:
        across = last.x - earlier.x + (last.width - earlier.width) / 2
        down = last.y - earlier.y + (last.height - earlier.height) / 2
        if math.hypot(across, down) >= HEADING_SIZES * math.sqrt(last.width * last.height):
            return math.atan2(down, across)
    return None


def offer(
    crops: list[Crop],
    seen: Observation,
    promised: float,
    pixels: Callable[[], Image],
    in_colour: Callable[[], bool],
    going: float | None = None,
) -> list[Crop]:
    """`crops`, best first, with this box's crop if it earns a place. The frame is converted only if it might.

    `going` is the vehicle's `heading`.
    """
    rivals, to_beat = _rivals(crops, seen, going)
    if promised <= to_beat:
        return crops
    image = pixels()[int(seen.y) : math.ceil(seen.y + seen.height), int(seen.x) : math.ceil(seen.x + seen.width)]
    if (shrink := MAX_SIDE / max(image.shape)) < 1:
        size = [math.ceil(side * shrink - 1e-6) for side in image.shape[1::-1]]
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    contrast = float(cv2.meanStdDev(cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.CV_16S))[1][0, 0])
    quality = promised * math.sqrt((contrast + 1) / (contrast + SHARP_CONTRAST))
    if quality <= to_beat:
        return crops
    light = road_colour(pixels(), seen) if in_colour() else None
    kept = [crop for crop in crops if crop not in rivals] + [Crop(seen, quality, encode(image), light, going)]
    return sorted(kept, key=lambda crop: -crop.quality)


def worth_embedding(crops: list[Crop]) -> tuple[Crop, ...]:
    """Those of `crops` that are not far worse than the best, or that make up for it with a side of their own."""
    return tuple(
        crop
        for rank, crop in enumerate(crops)
        if crop.quality / crops[0].quality
        >= (NEW_SIDE_WORTH_EMBEDDING if _is_new_side(crop.heading, crops[:rank]) else WORTH_EMBEDDING)
    )


def encode(image: Image) -> bytes:
    """As JPEG, with colour at full resolution: a distant car is only a few pixels of it."""
    options = [cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _rivals(crops: list[Crop], seen: Observation, going: float | None) -> tuple[list[Crop], float]:
    """The crops that a new one would replace, and the quality that it needs to."""
    if on_the_spot := [crop for crop in crops if _iou(crop.seen, seen) > SAME_VIEW_IOU]:
        return on_the_spot, IMPROVEMENT * on_the_spot[0].quality
    if len(crops) < MAX_CROPS:
        return [], 0.0
    if not _is_new_side(going, crops):
        poorest = [crop for crop in crops if not _is_new_side(going, [crop])][-1]  # so that no side is lost
        return [poorest], IMPROVEMENT * poorest.quality
    worths = [
        crop.quality * (1 if rank == 0 or _is_new_side(crop.heading, crops[:rank]) else REPEATED_SIDE)
        for rank, crop in enumerate(crops)
    ]
    return [crops[worths.index(min(worths))]], IMPROVEMENT * min(worths)


def _is_new_side(going: float | None, crops: list[Crop]) -> bool:
    """Only if that is known: a vehicle that is standing, or has only just appeared, has no heading."""
    known = [crop.heading for crop in crops if crop.heading is not None]
    if going is None or not known:
        return False
    return all(math.cos(going - other) < math.cos(SAME_SIDE_RADIANS) for other in known)


def _iou(a: Observation, b: Observation) -> float:
    across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    shared = max(across, 0) * max(down, 0)
    return shared / (a.width * a.height + b.width * b.height - shared)
