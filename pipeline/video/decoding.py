"""From packets to the frames worth examining. Files and streams both come through here."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

from pipeline.video.frame import Frame, Skipped, pixel_aspect
from pipeline.video.opening import video_stream
from pipeline.video.stamps import Timeline, frame_seconds, is_stamped, tick_seconds
from reid.images import MAX_PIXELS
from reid.runtime.turns import working

MAX_HELD_PACKETS = 10_000  # while skipping to a resume point; keyframes are never that far apart in practice
HALFWAY = 0.49  # of a sampling interval: just short, so that rounding never decides between two frames


@dataclass
class Tally:
    """What has been read from one clip so far."""

    frames: int = 0
    seconds: float = 0.0
    """To the end of the last frame."""
    damaged: int = 0


def slot(seconds: float, rate: float) -> int:
    """The sampling interval that a moment falls in. The first frame of each is examined."""
    return math.floor((seconds + 1e-3) * rate)  # the millisecond forgives containers that round timestamps


def _off_halfway(seconds: float, rate: float) -> float:
    return abs(seconds * rate - slot(seconds, rate) - HALFWAY)


def _as_skipped(earlier: Frame, frame: Frame) -> Skipped | None:
    fits = (earlier.picture.width, earlier.picture.height) == (frame.picture.width, frame.picture.height)
    return Skipped(earlier.picture, frame.number - earlier.number, frame.seconds - earlier.seconds) if fits else None


def decode_file(
    container: InputContainer, rate: float, tally: Tally, fps: float | None = None, skip_seconds: float = 0.0
) -> Iterator[Frame]:
    """About `rate` frames a second, from `skip_seconds` on. `fps` replaces the timestamps with an even pace."""
    stream, packets = video_stream(container), iter(Timeline(container, fps))
    return decode_packets(stream, packets, tick_seconds(stream), rate, tally, fps, skip_seconds, is_stamped(container))


def decode_packets(
    stream: av.VideoStream,
    packets: Iterator[tuple[av.Packet[Any], int]],
    tick: float,
    rate: float,
    tally: Tally,
    fps: float | None = None,
    skip_seconds: float = 0.0,
    stamped: bool = True,
) -> Iterator[Frame]:
    """Packets come with a stamp, in units of `tick` seconds. Unless `stamped`, it is not that of their own frame."""
    decoder, interval = stream.codec_context, frame_seconds(stream, fps)
    declared_size, declared_aspect = (stream.width, stream.height), stream.sample_aspect_ratio
    decoder.thread_count = 1  # cameras run side by side, and frame threads would only add delay
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    waiting: list[int] = []  # the stamps of packets whose frames are still to come
    origin: int | None = None
    last_slot, damaged = slot(skip_seconds, rate) - 1, False
    halfway: Frame | None = None

    def seconds_at(stamp: int) -> float:
        return tally.frames * interval if fps else (stamp - (stamp if origin is None else origin)) * tick

    def frames_in(packet: av.Packet[Any] | None) -> Iterator[Frame]:
        nonlocal origin, last_slot, damaged, halfway
        try:
            with working():
                pictures = decoder.decode(packet)
        except av.FFmpegError:
            tally.damaged += 1
            damaged = True
            return
        for picture in pictures:
            if not waiting:
                continue
            stamp = heapq.heappop(waiting)
            while stamped and waiting and picture.pts is not None and waiting[0] <= picture.pts:
                stamp = heapq.heappop(waiting)  # those before it were skipped or lost, but keep their numbers
                tally.frames += origin is not None
            origin = stamp if origin is None else origin
            seconds = seconds_at(stamp)
            tally.frames += 1
            tally.seconds = seconds + interval
            tally.damaged += picture.is_corrupt
            damaged = picture.is_corrupt or (damaged and not picture.key_frame)
            if slot(seconds, rate) > last_slot:
                last_slot = slot(seconds, rate)
                size = picture.width, picture.height
                aspect = declared_aspect if size == declared_size else decoder.sample_aspect_ratio
                frame = Frame(picture, tally.frames, seconds, damaged, pixel_aspect(aspect, size))
                frame.halfway, halfway = _as_skipped(halfway, frame) if halfway else None, None
                yield frame
            elif not halfway or _off_halfway(seconds, rate) < _off_halfway(halfway.seconds, rate):
                halfway = Frame(picture, tally.frames, seconds)

    held: list[av.Packet[Any]] = []
    for packet, stamp in packets:
        if not packet.is_discard:
            heapq.heappush(waiting, stamp)
        if stamped and not fps and origin is not None:
            seconds = seconds_at(stamp)
            if seconds < skip_seconds and len(held) < MAX_HELD_PACKETS:  # decoding can start at the last keyframe
                held = [packet] if packet.is_keyframe else [*held, packet]
                continue
            for earlier in held:
                yield from frames_in(earlier)
            held = []
            if decoder.codec.intra_only and slot(seconds, rate) <= last_slot:
                continue
            # The decoder may drop a frame that is late in its slot, provided that no other frame is built on it.
            late = seconds - slot(seconds, rate) / rate > interval * 0.99
            decoder.skip_frame = "NONREF" if late and slot(seconds, rate) <= last_slot + 1 else "DEFAULT"
        yield from frames_in(packet)
    yield from frames_in(None)
    if waiting and origin is not None:
        tally.frames += len(waiting)
        tally.seconds = tally.frames * interval if fps else seconds_at(max(waiting)) + interval
