"""A decoded frame, whose pixels are converted only when someone looks."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from reid.runtime import Image

MAX_PIXEL_ASPECT = 4.0  # or its inverse. No camera goes further, so a file that says so is wrong
# Sizes that recorders make by leaving out every other column (720N to 4K-N) or row (2CIF), often without saying so.
_HALF_WIDTH = {(640, 720), (944, 1080), (960, 1080), (960, 1088), (1280, 1440), (1296, 1944), (1920, 2160)}
_HALF_HEIGHT = {(704, 240), (704, 288), (720, 240), (720, 288)}
# Colour matrices, as H.273 numbers them.
_BT709, _BT601 = 1, 6
_KNOWN_MATRICES = {_BT709, 4, 5, _BT601, 7, 9}  # to the scaler


def pixel_aspect(declared: Fraction | None, size: tuple[int, int]) -> float:
    """A pixel's width over its height, in a picture that is coded at `size`."""
    if declared and 1 / MAX_PIXEL_ASPECT <= declared <= MAX_PIXEL_ASPECT:
        return float(declared)
    return 2.0 if size in _HALF_WIDTH else 0.5 if size in _HALF_HEIGHT else 1.0


def shown_size(size: tuple[int, int], aspect: float) -> tuple[int, int]:
    """The size in square pixels. One side is stretched, so no detail is lost."""
    width, height = size
    return (round(width * aspect), height) if aspect >= 1 else (width, round(height / aspect))


class Skipped(NamedTuple):
    """A picture, and how long before a frame it came."""

    picture: av.VideoFrame
    frames: int
    seconds: float


@dataclass
class Frame:
    """All sizes and positions are those of the picture as a player shows it: upright, and in square pixels."""

    picture: av.VideoFrame
    number: int
    """Counted from 1 within its clip, including the frames that were not examined."""
    seconds: float
    """Since the clip began."""
    damaged: bool = False
    """A packet was lost since the last keyframe, so it may be smeared."""
    pixel_aspect: float = 1.0
    halfway: "Skipped | None" = None
    """A picture about halfway from the frame before, if one had to be decoded anyway."""

    def __post_init__(self) -> None:
        picture = self.picture
        if picture.colorspace not in _KNOWN_MATRICES and not picture.format.is_rgb:  # players go by the size
            picture.colorspace = _BT709 if picture.width >= 1280 or picture.height > 576 else _BT601

    def skipped(self) -> "Frame | None":
        """The frame of `halfway`."""
        if not self.halfway:
            return None
        picture, frames, seconds = self.halfway
        return Frame(picture, self.number - frames, self.seconds - seconds, self.damaged, self.pixel_aspect)

    @cached_property
    def _quarter_turns(self) -> int:
        return round(self.picture.rotation / 90) % 4

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self._upright(shown_size((self.picture.width, self.picture.height), self.pixel_aspect))

    @property
    def stretch(self) -> tuple[float, float]:
        """Square pixels for each of the video's own, across and down. Stored boxes are in the video's own."""
        width, height = self._upright((self.picture.width, self.picture.height))
        return self.size[0] / width, self.size[1] / height

    def _upright(self, size: tuple[int, int]) -> tuple[int, int]:
        return size[::-1] if self._quarter_turns % 2 else size


class Converter:
    """Turns frames into RGB. It keeps the scaler's tables between frames, so each thread needs its own."""

    def __init__(self) -> None:
        self._scaler, self._converter = VideoReformatter(), VideoReformatter()

    def rgb(self, frame: Frame, size: tuple[int, int] | None = None) -> Image:
        """The whole frame, scaled to `size` (width, height)."""
        turns = frame._quarter_turns
        width, height = (size or frame.size)[:: -1 if turns % 2 else 1]
        picture = frame.picture
        if picture.format.name in ("yuv420p", "yuvj420p"):  # FFmpeg does these two steps four times faster apart
            while picture.width >= 2 * width and picture.height >= 2 * height and _can_be_halved(picture):
                picture = _halved(picture)
            picture = self._scaler.reformat(picture, width, height, threads=1)
        converted = self._converter.reformat(picture, width, height, "rgb24", threads=1)
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), turns), dtype=np.uint8)


def _can_be_halved(picture: av.VideoFrame) -> bool:
    """Its colour planes are at half size already."""
    return not picture.width % 4 and not picture.height % 4


def _halved(picture: av.VideoFrame) -> av.VideoFrame:
    """OpenCV does this in a third of the time that FFmpeg's scaler takes."""
    half = av.VideoFrame(picture.width // 2, picture.height // 2, picture.format.name)
    half.colorspace, half.color_range = picture.colorspace, picture.color_range
    for source, target in zip(map(_samples, picture.planes), map(_samples, half.planes), strict=True):
        cv2.resize(source, target.shape[::-1], target, interpolation=cv2.INTER_AREA)
    return half


def _samples(plane: VideoPlane) -> NDArray[np.uint8]:
    """A view, (height, width)."""
    return np.asarray(plane, np.uint8).reshape(plane.height, plane.line_size)[:, : plane.width]
