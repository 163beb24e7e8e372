"""From packets to the frames worth examining. Files and streams both come through here."""

from __future__ import annotations

import heapq
import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

from pipeline.video.frame import MAX_PIXELS, Frame
from pipeline.video.opening import has_timestamps, video_stream
from reid.runtime import core_count

DEFAULT_FPS = 25.0  # for video that does not say
MAX_HELD_PACKETS = 10_000  # while skipping to a resume point; keyframes are never that far apart in practice

# More decoders than cores would evict each other's pictures from the cache. No turn is held while waiting for input.
_turns = threading.Semaphore(core_count())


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


def decode_file(
    container: InputContainer, rate: float, tally: Tally, fps: float | None = None, skip_seconds: float = 0.0
) -> Iterator[Frame]:
    """About `rate` frames a second, from `skip_seconds` on. `fps` replaces the timestamps with an even pace."""
    stream, packets = video_stream(container), _stamped_packets(container, fps)
    return decode_packets(stream, packets, _tick(stream), rate, tally, fps, skip_seconds, _is_stamped(container))


def measure_seconds(container: InputContainer, fps: float | None) -> float:
    """The length of a file that declares none, from its packets."""
    stream = video_stream(container)
    stamps = [stamp for _, stamp in _stamped_packets(container, fps)]
    if fps or not stamps:
        return len(stamps) * _interval(stream, fps)
    return (max(stamps) - min(stamps)) * _tick(stream) + _interval(stream, fps)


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
    decoder, interval = stream.codec_context, _interval(stream, fps)
    decoder.thread_count = 1  # cameras run side by side, and frame threads would only add delay
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    waiting: list[int] = []  # the stamps of packets whose frames are still to come
    origin: int | None = None
    last_slot, damaged = slot(skip_seconds, rate) - 1, False

    def seconds_at(stamp: int) -> float:
        return tally.frames * interval if fps else (stamp - (stamp if origin is None else origin)) * tick

    def frames_in(packet: av.Packet[Any] | None) -> Iterator[Frame]:
        nonlocal origin, last_slot, damaged
        try:
            with _turns:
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
                yield Frame(picture, tally.frames, seconds, damaged)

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


def _tick(stream: av.VideoStream) -> float:
    return float(stream.time_base or 1 / 90_000)


def _interval(stream: av.VideoStream, fps: float | None) -> float:
    return 1 / float(fps or stream.guessed_rate or DEFAULT_FPS)


def _is_stamped(container: InputContainer) -> bool:
    """AVI and bare streams stamp packets in decoding order at best, so their frames are timed by counting."""
    return container.format.name != "avi" and has_timestamps(container)


def _stamped_packets(container: InputContainer, fps: float | None) -> Iterator[tuple[av.Packet[Any], int]]:
    """Packets with the time at which each is shown, on a timeline that never steps back."""
    stream, stamped, timed = video_stream(container), _is_stamped(container), has_timestamps(container)
    ticks_per_frame = round(_interval(stream, fps) / _tick(stream))
    shift, last_decoded, last_shown = 0, None, -ticks_per_frame
    for packet in container.demux(stream):
        if not packet.size:
            continue
        if timed and packet.dts is not None:
            if last_decoded is not None and packet.dts + shift < last_decoded - 16 * ticks_per_frame:
                shift = last_shown + ticks_per_frame - (packet.dts if packet.pts is None else packet.pts)
            last_decoded = packet.dts = packet.dts + shift
        given = packet.pts + shift if stamped and packet.pts is not None else packet.dts if timed else None
        packet.pts = stamp = last_shown + ticks_per_frame if given is None else given
        last_shown = max(last_shown, stamp)
        yield packet, stamp
