"""What all detectors share: the size of their input, and turning raw candidates into boxes."""

from concurrent.futures import Future
from dataclasses import dataclass

import cv2
import numpy as np
import supervision as sv

from reid.runtime import Cut, Floats, Image, Runner, Window

MIN_CONFIDENCE = 0.08  # far below the usual 0.25: weak boxes make no vehicle alone, but they keep a track alive
MAX_ENLARGEMENT = 1.55  # enlarging a small frame helps with small vehicles; beyond this it only costs time
DUPLICATE_IOU = 0.5  # two vehicles in a queue rarely overlap more than this
AGREEING_IOU = 0.6


def vehicle_confidence(candidates: Floats) -> Floats:
    """That each is a vehicle of any class: one that might be a car and might be a truck is surely one of them."""
    return np.asarray(1 - np.subtract(1, candidates.T[4:], order="C").prod(axis=0))  # rows are faster than columns


def likely(candidates: Floats) -> Floats:
    """A copy of those that are worth a look."""
    return np.asarray(candidates[vehicle_confidence(candidates) >= MIN_CONFIDENCE])


def stretch(image: Image, size: tuple[int, int]) -> Image:
    """Scale a picture to a detector's input (width, height), on the CPU."""
    method = cv2.INTER_AREA if image.shape[1] > size[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


@dataclass(frozen=True)
class Detector:
    """A detection network whose output is (candidates, 4 + classes): xyxy in input pixels, then a score per class."""

    name: str
    classes: tuple[str, ...]
    runner: Runner
    size: int | tuple[int, int] = 640
    """Pixels that the longer side of a picture is scaled to; or the width and height that all are stretched to."""
    stride: int = 32
    """Both sides of the input must be multiples of this."""
    tiles: bool = False
    """Whether it pays to run it on small parts of a picture: its cost falls with the size, and its results hold."""
    any_size: bool = False
    """Whether it takes a picture of another size without being converted again."""
    coco: bool = False
    """Whether it was trained on COCO, as published models are, and not on somebody's own classes."""

    def input_size(self, width: int, height: int, side: int | None = None) -> tuple[int, int]:
        """The (width, height) to scale a picture to, with `side` on the longer side if given and the network allows.

        A slight stretch is cheaper than padding.
        """
        if isinstance(self.size, tuple):
            return self.size
        longer = max(width, height)
        steps = (side / longer if side else min(self.size / longer, MAX_ENLARGEMENT)) / self.stride
        return max(round(width * steps), 2) * self.stride, max(round(height * steps), 2) * self.stride

    def submit(self, image: Image | Cut) -> Future[Floats]:
        """Start on a picture that has its `input_size`, or is to be cut to it. Pass the result to `boxes`."""
        return self.runner.submit(image)

    def boxes(self, candidates: Floats, input_size: tuple[int, int], window: Window) -> sv.Detections:
        """One box per vehicle, best first, in pixels of a frame whose `window` (xyxy) was scaled to `input_size`."""
        if not len(candidates := likely(candidates)):
            empty = np.empty(0, np.float32)
            return sv.Detections(
                empty.reshape(0, 4), None, empty, empty.astype(int), data={"class_name": empty.astype(str)}
            )
        xyxy, confidence = candidates[:, :4].clip(0, np.array(input_size * 2)), vehicle_confidence(candidates)
        # Suppression ignores the class, or a van would be both a car and a truck.
        xywh = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
        kept = np.array(cv2.dnn.NMSBoxes(xywh.tolist(), confidence.tolist(), 0, DUPLICATE_IOU), dtype=int)
        kept = kept[xywh[kept, 2:].min(axis=1) >= 2]
        # The best candidate changes from frame to frame, and the mean of those that agree with it is steadier.
        votes = (sv.box_iou_batch(xyxy[kept], xyxy) > AGREEING_IOU) * confidence**2
        merged = votes @ xyxy / votes.sum(axis=1, keepdims=True)
        left, top, right, bottom = window
        scale = (right - left) / input_size[0], (bottom - top) / input_size[1]
        class_id = candidates[kept, 4:].argmax(axis=1)
        return sv.Detections(
            xyxy=merged * (scale * 2) + (left, top) * 2,
            confidence=confidence[kept],
            class_id=class_id,
            data={"class_name": np.array(self.classes)[class_id]},
        )

    def detect(self, image: Image) -> sv.Detections:
        """The vehicles in one RGB picture of any size. `class_id` indexes `classes`."""
        height, width = image.shape[:2]
        size = self.input_size(width, height)
        scaled = Cut(image, size) if self.runner.cuts else stretch(image, size)
        return self.boxes(self.submit(scaled).result(), size, (0, 0, width, height))
