"""Reading one recorded clip."""

from collections.abc import Generator, Iterator

import av

from pipeline.config import Camera
from pipeline.values.updates import Clip
from pipeline.video.decoding import Tally, decode_file, slot
from pipeline.video.frame import Frame, pixel_aspect
from pipeline.video.opening import failure_cause, open_address, open_file
from pipeline.video.pictures import is_pictures, picture_seconds
from reid.errors import InputError
from reid.images import read_image

SHORTFALL_SECONDS = 1.0  # declared lengths are often off by a few frames


def read_clip(clip: Clip, camera: Camera, tally: Tally, skip_seconds: float = 0.0) -> Generator[Frame]:
    """The frames to examine. Raises `InputError` after the last good one if the file is cut short or unreadable."""
    if clip.problem:
        raise InputError(clip.problem)
    if is_pictures(clip):
        yield from _read_pictures(clip, camera, tally, skip_seconds)
        return
    try:
        with open_file(clip.files[0]) if clip.files else open_address(camera) as container:
            yield from decode_file(container, camera.examine_fps, tally, camera.fps, skip_seconds)
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"reading failed after {tally.seconds:.1f} s ({failure_cause(error, camera)})") from None
    if not tally.frames:
        raise InputError("no frame of it can be decoded")
    if tally.seconds < clip.seconds - SHORTFALL_SECONDS:
        raise InputError(f"it is cut short: {tally.seconds:.1f} s of {clip.seconds:.1f} s could be read")


def _read_pictures(clip: Clip, camera: Camera, tally: Tally, skip_seconds: float) -> Iterator[Frame]:
    last_slot = slot(skip_seconds, camera.examine_fps) - 1
    for index, path in enumerate(clip.files):
        seconds = picture_seconds(clip, index, camera.fps)
        tally.frames, tally.seconds = index + 1, picture_seconds(clip, index + 1, camera.fps)
        if slot(seconds, camera.examine_fps) > last_slot:
            try:
                picture = av.VideoFrame.from_ndarray(read_image(path), format="rgb24")
            except InputError:
                tally.damaged += 1
                continue
            last_slot = slot(seconds, camera.examine_fps)
            yield Frame(picture, index + 1, seconds, pixel_aspect=pixel_aspect(None, (picture.width, picture.height)))
