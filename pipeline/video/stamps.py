"""A recording's packets on a timeline that neither steps back nor follows a stray timestamp."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import median_low
from typing import Any

import av
from av.container import InputContainer

from pipeline.video.opening import has_timestamps, packets, video_stream

DEFAULT_FPS = 25.0  # for video that does not say
REORDER_FRAMES = 16  # the most that H.264 and H.265 decode ahead of what is shown
LEAP_SECONDS = 1.0  # a smaller step forward costs at most that much video if it is wrong
LOOK_AHEAD_FRAMES = 128  # after a leap, for the stamps to come back. If they do not, the leap was real


def tick_seconds(stream: av.VideoStream) -> float:
    """The unit of the stream's stamps."""
    return float(stream.time_base or 1 / 90_000)


def frame_seconds(stream: av.VideoStream, fps: float | None) -> float:
    """From one frame to the next."""
    return 1 / float(fps or stream.guessed_rate or DEFAULT_FPS)


def is_stamped(container: InputContainer) -> bool:
    """AVI and bare streams stamp packets in decoding order at best, so their frames are timed by counting."""
    return container.format.name != "avi" and has_timestamps(container)


class Timeline:
    """Iterates over a file's video packets, each with the stamp at which it is shown.

    Stamps that leap and stay there are a hole in the recording, or if backwards a clock that was reset, and the
    timeline carries on from where it was. Stamps that leap and come back are strays, and take the places left free.
    """

    def __init__(self, container: InputContainer, fps: float | None) -> None:
        stream = video_stream(container)
        self.mended = 0
        """Strays and resets so far."""
        self._packets = _with_given_stamps(container)
        self._step = max(round(frame_seconds(stream, fps) / tick_seconds(stream)), 1)
        self._leap = LEAP_SECONDS / tick_seconds(stream)
        self._ahead: deque[tuple[av.Packet[Any], int | None]] = deque()
        self._recent: deque[int] = deque(maxlen=REORDER_FRAMES + 1)
        self._shift = 0

    def __iter__(self) -> Iterator[tuple[av.Packet[Any], int]]:
        while item := self._ahead.popleft() if self._ahead else next(self._packets, None):
            packet, given = item
            packet.pts, packet.dts = (stamp := self._place(given)), None
            self._recent.append(stamp)
            yield packet, stamp

    def _place(self, given: int | None) -> int:
        if not self._recent:
            return given or 0
        latest = max(self._recent)
        if given is None:
            return latest + self._step
        stamp = given + self._shift
        is_behind = stamp < latest - REORDER_FRAMES * self._step and stamp < min(self._recent)
        if not is_behind and stamp <= latest + self._leap:
            return stamp
        later = self._later_stamps()
        if _comes_back_up(stamp, latest, later) if is_behind else self._comes_back_down(stamp, latest, later):
            self.mended += 1
            return self._free_place(later)
        if is_behind:
            self.mended += 1
            self._shift = latest + self._recent_step() - given
        return given + self._shift

    def _later_stamps(self) -> list[int]:
        self._ahead.extend(islice(self._packets, LOOK_AHEAD_FRAMES - len(self._ahead)))
        return [given + self._shift for _, given in self._ahead if given is not None]

    def _comes_back_down(self, stamp: int, latest: int, later: Sequence[int]) -> bool:
        if sum(latest < each < stamp for each in later) > REORDER_FRAMES:
            return True
        # At the end of a file there are too few to count. A last frame that stands far from all others is a stray.
        usual = max(latest - min(self._recent), REORDER_FRAMES * self._step, self._leap)
        is_end = len(self._ahead) < LOOK_AHEAD_FRAMES and len(self._recent) > REORDER_FRAMES
        return is_end and stamp - max([latest, *later]) > usual

    def _free_place(self, later: Sequence[int]) -> int:
        """The first gap among the neighbouring stamps. With B-frames it need not follow the latest one."""
        step, latest, reach = self._recent_step(), max(self._recent), REORDER_FRAMES // 2
        earliest = min(list(self._recent)[-reach:])
        near = sorted(each for each in (*self._recent, *later) if each >= earliest)
        gaps = (before for before, after in pairwise(near) if after - before > 1.5 * step)
        return min(next(gaps, latest), latest + reach * step) + step

    def _recent_step(self) -> int:
        """Between frames. The declared rate is no guide, since FFmpeg guesses it from the same bad stamps."""
        return median_low([after - before for before, after in pairwise(sorted(self._recent))] or [0]) or self._step


def _comes_back_up(stamp: int, latest: int, later: Sequence[int]) -> bool:
    """Whether one step takes the stamps back past the latest, where a reset clock would have to creep there."""
    return any(after > latest and after - before > (latest - stamp) / 2 for before, after in pairwise([stamp, *later]))


def _with_given_stamps(container: InputContainer) -> Iterator[tuple[av.Packet[Any], int | None]]:
    stamped, timed = is_stamped(container), has_timestamps(container)
    for packet in packets(container, video_stream(container)):
        yield packet, packet.pts if stamped and packet.pts is not None else packet.dts if timed else None
