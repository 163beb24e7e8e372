"""Writing video that browsers play: H.264 in 4:2:0, with the index at the front of the file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from reid.runtime import Image
from reid.runtime.files import replacing

TICK = Fraction(1, 90_000)  # seconds; it divides the frame intervals of all common rates
KEYFRAME_SECONDS = 2  # how finely a player can seek
_BT709 = 1  # in H.264's tables of primaries, transfer curves and matrices alike


@contextmanager
def video_file(
    path: Path, size: tuple[int, int], fps: float, comment: str = ""
) -> Iterator[Callable[[Image, float], None]]:
    """Yields a function that takes an RGB picture of `size` (width, height), and the second at which to show it."""
    width, height = size
    with replacing(path) as scratch, av.open(str(scratch.absolute()), "w", "mp4", {"movflags": "faststart"}) as file:
        file.metadata["comment"] = comment
        # Without B-frames, the file's declared length is right even when the pace is uneven.
        options = {"preset": "veryfast", "crf": "21", "bf": "0", "g": str(max(round(KEYFRAME_SECONDS * fps), 1))}
        stream = file.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2  # 4:2:0 has no odd sizes
        codec.pix_fmt, codec.time_base = "yuv420p", TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        converter, last_stamp = VideoReformatter(), -1

        def write(picture: Image, seconds: float) -> None:
            nonlocal last_stamp
            if width % 2 or height % 2:
                picture = np.asarray(cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE))
            frame = converter.reformat(
                av.VideoFrame.from_numpy_buffer(picture, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts = last_stamp = max(round(seconds / TICK), last_stamp + 1)
            frame.time_base = TICK
            file.mux(stream.encode(frame))

        yield write
        file.mux(stream.encode(None))
