"""A quick look at a recording: what identifies it, how long it is, and when it says that it was made."""

import hashlib
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, tzinfo
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer

from pipeline.config import Camera
from pipeline.config.sources import as_text
from pipeline.values.address import display_name
from pipeline.values.times import parse_time
from pipeline.values.updates import Clip
from pipeline.video import opening
from pipeline.video.frame import pixel_aspect, shown_size
from pipeline.video.pictures import is_pictures, time_pictures
from pipeline.video.stamps import LEAP_SECONDS, Timeline, frame_seconds, is_stamped, tick_seconds
from reid.errors import InputError
from reid.images import read_image

_SAMPLE_BYTES = 1 << 18
_SAMPLE_PACKETS = 25


def probe_files(files: tuple[Path, ...], fps: float | None, zone: tzinfo = UTC) -> Clip:
    """One video, or the pictures that make one. If it cannot be read, the clip says why."""
    clip = Clip("", as_text(files[0] if len(files) == 1 else files[0].parent), 0, "modification time", files)
    try:
        if is_pictures(clip):
            clip = time_pictures(clip, fps, zone)
            clip = replace(clip, key=fingerprint(clip.files), opening=fingerprint(clip.files[:1]))
            return replace(clip, size=_picture_size(clip.files))
        clip = replace(clip, key=fingerprint(files))
        with opening.open_file(files[0]) as container:
            clip = replace(clip, opening=_opening(container))
            seconds, missing = _length(container, fps, lambda: opening.open_file(files[0]))
            return _described(replace(clip, missing=missing), container, seconds, files[0].stat().st_mtime)
    except (av.FFmpegError, OSError) as error:
        return replace(clip, problem=f"it is not a video that can be read ({error.strerror})")
    except InputError as error:
        return replace(clip, problem=str(error))
    except Exception as error:
        return replace(clip, problem=f"it is not a video that can be read ({error!r})")


def probe_address(camera: Camera) -> Clip | None:
    """The recording on a web server, or None for a live camera. One that is down is live unless it has a start."""
    if not camera.stream_url().startswith("http"):
        return None
    clip = Clip("", display_name(camera.source), 0, "modification time")
    try:
        with opening.open_address(camera) as container:
            if not opening.is_finite(container):
                return None
            if opening.is_snapshot(container):
                return replace(clip, problem="it is a single picture. Give the address of the camera's stream")
            clip = replace(clip, key=_opening(container, str(container.duration)))
            seconds, _ = _length(container, camera.fps, lambda: opening.open_address(camera))
            return _described(clip, container, seconds, time.time())
    except Exception as error:
        return replace(clip, problem=opening.failure_cause(error, camera)) if camera.start else None


def _described(clip: Clip, container: InputContainer, seconds: float, modified: float) -> Clip:
    stream = opening.video_stream(container)
    coded = stream.width, stream.height
    size = shown_size(coded, pixel_aspect(stream.sample_aspect_ratio, coded)) if stream.width else None
    clip = replace(clip, start=modified - seconds, seconds=seconds, size=size)
    with suppress(InputError, KeyError):
        created = parse_time(container.metadata["creation_time"], UTC)
        if created.year >= 1980:  # recorders without a clock write 1904 or 1970
            return replace(clip, start=created.timestamp(), origin="metadata")
    return clip


def _opening(container: InputContainer, salt: str = "") -> str:
    """A digest of the first packets."""
    digest = hashlib.sha256(salt.encode())
    with suppress(av.FFmpegError):  # the run reports that when it comes to it
        for packet in islice(opening.packets(container, opening.video_stream(container)), _SAMPLE_PACKETS):
            digest.update(bytes(packet))
    return digest.hexdigest()[:24]


def _length(container: InputContainer, fps: float | None, reopen: Callable[[], InputContainer]) -> tuple[float, float]:
    """As declared, unless a stray timestamp has stretched that; and how much of it a file that is cut short lacks."""
    stream, stamped = opening.video_stream(container), _declared_seconds(container)
    declared = stamped if stamped and not fps else stream.frames * frame_seconds(stream, fps)
    can_check = opening.has_timestamps(container) and not opening.is_segmented(container)
    if declared and (not stamped or not can_check or _ends_at(container, stamped)):
        return declared, 0.0
    with reopen() as again:
        measured, mended = _measure(again, fps)
    return (declared, max(declared - measured, 0.0)) if declared and not mended else (measured, 0.0)


def _declared_seconds(container: InputContainer) -> float | None:
    stream = opening.video_stream(container)
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1:
        return (container.duration - max(container.start_time or 0, 0)) / av.time_base
    return None


def _ends_at(container: InputContainer, seconds: float) -> bool:
    """Whether the file's last packets bear that length out. It reads only from the last keyframe on."""
    stream = opening.video_stream(container)
    tick = tick_seconds(stream)
    end = (stream.start_time or 0) + round(seconds / tick)
    with suppress(av.FFmpegError):
        container.seek(end, stream=stream)
        packets = opening.packets(container, stream)
        last = deque((packet.pts if is_stamped(container) else packet.dts for packet in packets), maxlen=2)
        return len(last) == 2 and all(pts is not None and abs(end - pts) * tick < LEAP_SECONDS for pts in last)
    return False


def _measure(container: InputContainer, fps: float | None) -> tuple[float, int]:
    """The length by the packets, and how many of their stamps had to be mended."""
    stream, timeline = opening.video_stream(container), Timeline(container, fps)
    stamps, interval = list[int](), frame_seconds(stream, fps)
    with suppress(av.FFmpegError):
        stamps.extend(stamp for _, stamp in timeline)
    if fps or not stamps:
        return len(stamps) * interval, timeline.mended
    return (max(stamps) - min(stamps)) * tick_seconds(stream) + interval, timeline.mended


def _picture_size(files: tuple[Path, ...]) -> tuple[int, int]:
    for path in files[:-1]:
        with suppress(InputError):
            return read_image(path).shape[1::-1]
    return read_image(files[-1]).shape[1::-1]


def fingerprint(files: tuple[Path, ...]) -> str:
    """A digest of the size and of the start, middle and end, which is quick on any length of recording."""
    digest = hashlib.sha256(str(len(files)).encode())
    for path in dict.fromkeys((files[0], files[len(files) // 2], files[-1])):
        size = path.stat().st_size
        digest.update(str(size).encode())
        with path.open("rb") as file:
            for position in (0, size // 2, max(size - _SAMPLE_BYTES, 0)):
                file.seek(position)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:24]
