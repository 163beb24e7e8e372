"""A decoded frame, whose pixels are converted only when someone looks."""

from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from reid.runtime import Image

MAX_PIXELS = 8192 * 8192


@dataclass
class Frame:
    """All sizes and positions are those of the upright picture."""

    picture: av.VideoFrame
    number: int
    """Counted from 1 within its clip, including the frames that were not examined."""
    seconds: float
    """Since the clip began."""
    damaged: bool = False
    """A packet was lost since the last keyframe, so it may be smeared."""

    @cached_property
    def _quarter_turns(self) -> int:
        return round(self.picture.rotation / 90) % 4

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        size = self.picture.width, self.picture.height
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
            picture = self._scaler.reformat(picture, width, height, threads=1)
        converted = self._converter.reformat(picture, width, height, "rgb24", threads=1)
        return np.ascontiguousarray(np.rot90(converted.to_ndarray(), turns), dtype=np.uint8)
