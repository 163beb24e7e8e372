"""Reading one connection to a live camera, on our own clock."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import av
from av.container import InputContainer

from pipeline.config import Camera
from pipeline.video import opening
from pipeline.video.clock import Clock
from pipeline.video.decoding import Tally, decode_packets
from pipeline.video.frame import Frame
from reid.errors import InputError

TICK = 1e-6  # seconds: packets are stamped again, with Unix time
BACKLOG_SECONDS = 8.0  # of packets waiting, beyond which we jump to the next keyframe instead of decoding them all
MAX_WAITING_BYTES = 100_000_000  # for streams that have no keyframes
POLL_SECONDS = 0.25
UNDECODED_SECONDS = 75.0  # of packets without a frame: longer than cameras go between keyframes


@dataclass(frozen=True)
class Arrival:
    """A frame that is due to be examined. Its `seconds` are Unix time."""

    frame: Frame
    delay: float = 0.0
    """The longest that this stream's frames have lately taken to reach us."""
    skipped: int = 0
    """Frames that were due before it, but were thrown away undecoded."""
    damaged: int = 0
    """Packets since the last arrival."""


def read_stream(camera: Camera, stop: threading.Event) -> Generator[Arrival]:
    """Frames until `stop` is set, or until the stream ends with an `InputError` that says why."""
    try:
        container = opening.open_address(camera)
    except (av.FFmpegError, OSError) as error:
        raise InputError(opening.failure_cause(error, camera)) from None
    if opening.is_finite(container):
        container.close()
        raise InputError("this is a finished recording, not a live stream. Start the run again to examine it")
    tally, skipped, damaged = Tally(), 0, 0
    decoded = time.monotonic()

    def while_decoding(packets: Iterator[tuple[av.Packet[Any], int]]) -> Iterator[tuple[av.Packet[Any], int]]:
        for packet in packets:
            if time.monotonic() > decoded + UNDECODED_SECONDS:
                raise InputError(f"video came for {UNDECODED_SECONDS:.0f} s, but none of it could be decoded")
            yield packet

    with closing(_Receiver(container, camera)) as receiver:
        packets = while_decoding(receiver.packets(stop))
        for frame in decode_packets(receiver.stream, packets, TICK, camera.examine_fps, tally):
            frame.seconds = (frame.picture.pts or 0) * TICK
            if frame.seconds >= receiver.clock.steady_since:
                lost = round(receiver.skipped_seconds * camera.examine_fps)
                yield Arrival(frame, receiver.clock.delay, lost - skipped, tally.damaged - damaged)
                skipped, damaged = lost, tally.damaged
            decoded = time.monotonic()


class _Receiver:
    """Takes packets off the network on a thread of its own, so that they are timed right however far behind we are."""

    def __init__(self, container: InputContainer, camera: Camera) -> None:
        self.stream, self.clock, self.skipped_seconds = opening.video_stream(container), Clock(), 0.0
        self._container, self._camera = container, camera
        self._patience = opening.SEGMENTED_STALL_SECONDS if opening.is_segmented(container) else opening.STALL_SECONDS
        self._waiting: deque[tuple[av.Packet[Any], float]] = deque()
        self._waiting_bytes = 0
        self._heard = time.monotonic()
        self._ending: str | None = None
        self._changed, self._closed = threading.Condition(), threading.Event()
        threading.Thread(target=self._receive, name=f"receive {camera.id}", daemon=True).start()

    def packets(self, stop: threading.Event) -> Iterator[tuple[av.Packet[Any], int]]:
        """Each packet with its time in ticks."""
        while not stop.is_set():
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting or self._ending, POLL_SECONDS):
                    if time.monotonic() > self._heard + self._patience:
                        raise InputError(f"the stream stalled: no video came for {self._patience:.0f} s")
                    continue
                if not self._waiting:
                    raise InputError(self._ending)
                packet, taken = self._waiting.popleft()
                self._waiting_bytes -= packet.size
            packet.pts = packet.dts = stamp = round(taken / TICK)
            yield packet, stamp

    def close(self) -> None:
        """The connection closes at its next packet or time-out."""
        self._closed.set()

    def _receive(self) -> None:
        ending, timed = "the stream ended", opening.has_timestamps(self._container)
        try:
            for packet in opening.packets(self._container):  # of every stream, or sound would keep us here for ever
                if self._closed.is_set():
                    break
                if packet.stream_index == self.stream.index:
                    self._take(packet, timed)
        except Exception as error:
            ending = opening.failure_cause(error, self._camera)
        finally:
            with self._changed:
                self._ending = ending
                self._changed.notify()
            self._closed.wait()  # the decoder may still be at work
            self._container.close()

    def _take(self, packet: av.Packet[Any], timed: bool) -> None:
        now = time.time()
        stamp = float(packet.pts * packet.time_base) if timed and packet.pts is not None else now
        taken = self.clock.time_of(stamp, now)
        with self._changed:
            behind = taken - self._waiting[0][1] if self._waiting else 0.0
            too_late = packet.is_keyframe and behind > BACKLOG_SECONDS + self.clock.delay
            if too_late or self._waiting_bytes > MAX_WAITING_BYTES:
                self.skipped_seconds += behind
                self._waiting.clear()
                self._waiting_bytes = 0
            self._waiting.append((packet, taken))
            self._waiting_bytes += packet.size
            self._heard = time.monotonic()
            self._changed.notify()
