"""Which of a live camera's frames to examine, and which spans were really observed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pipeline.config import Camera
from pipeline.values.address import display_name
from pipeline.values.updates import Clip, Coverage, Outage, OutageKind
from pipeline.video.frame import Frame
from pipeline.video.live import Arrival
from pipeline.video.stillness import Stillness

STALE_SECONDS = 2.0  # a frame that has waited longer is dropped, so that a vehicle is stored within 5 s of leaving
GAP_SECONDS = 3.0  # between examined frames: long enough for a vehicle to pass unseen
FROZEN_SECONDS = 75.0  # an empty scene can decode to one picture from keyframe to keyframe, which can be a minute
_FROZEN = "the picture has stopped changing"


@dataclass(frozen=True)
class Reading:
    """A frame with the coverage up to it; or the whole coverage of a clip that has ended; or news of an outage."""

    frame: Frame | None = None
    coverage: Coverage | None = None
    outage: Outage | None = None
    delay: float = 0.0
    """As in `Arrival`."""


class StreamMonitor:
    """Divides a live camera's time into clips and, between them, outages. It is given Unix times."""

    def __init__(self, camera: Camera, now: float) -> None:
        self._camera = camera
        self._coverage: Coverage | None = None
        self._outage: Outage | None = None
        self._first = 0, 0.0  # the number and the time of the clip's first frame
        self._observed = now  # until when
        self._arrived = self._changed = -math.inf
        self._stillness = Stillness()
        self._dropped = self._damaged = 0  # not yet put down to a clip
        self._unchanged: list[Coverage] = []  # the clips that have ended since the picture last changed

    def arrive(self, arrival: Arrival, now: float) -> Iterator[Reading]:
        """Take a frame that is due."""
        frame, taken = arrival.frame, arrival.frame.seconds
        is_first = self._arrived == -math.inf
        steady, self._arrived = abs(taken - self._arrived) <= GAP_SECONDS or arrival.skipped > 0, taken
        stale = now - taken > STALE_SECONDS + arrival.delay
        self._dropped += arrival.skipped + stale
        self._damaged += arrival.damaged
        if not self._stillness.is_as_before(frame):
            self._changed, self._unchanged = taken, []
        if taken - self._changed > FROZEN_SECONDS:
            yield from self._retract()
            if self._coverage:
                self._observed = max(self._changed, self._first[1])
            yield from self.fail(_FROZEN, "frozen")
            return
        if not steady and not is_first:
            yield from self.fail(f"no frames came for more than {GAP_SECONDS:.0f} s")
        elif steady and (self._coverage or stale) and taken - self._observed > GAP_SECONDS:
            yield from self.fail("this machine cannot keep up with the cameras", "overloaded")
        if steady and not stale:  # a lone frame observes nothing
            yield from self._examine(frame, arrival.delay)

    def fail(self, cause: str, kind: OutageKind = "down") -> Iterator[Reading]:
        """End the clip, and begin an outage or give it a new cause."""
        if self._coverage:
            ended, self._coverage = replace(self._advance(), finished=True, problem=cause), None
            if kind != "frozen":
                self._unchanged.append(ended)
            yield Reading(coverage=ended)
        if self._outage and self._outage.kind != kind and self._arrived > self._observed:
            self._observed = self._arrived
            yield from self._end_outage(self._observed)
        if not self._outage or (self._outage.kind, self._outage.cause) != (kind, cause):
            self._outage = Outage(self._observed + self._camera.clock_offset, None, kind, cause)
            yield Reading(outage=self._outage)

    def disconnect(self, cause: str) -> Iterator[Reading]:
        """The connection is lost. Frames on the next one are numbered afresh."""
        yield from self.fail(cause)
        self._arrived = -math.inf

    def _retract(self) -> Iterator[Reading]:
        """Other faults can end clips in the time that it takes to be sure of a freeze."""
        clips, self._unchanged = self._unchanged, []
        for coverage in clips:
            start = coverage.clip.start
            frozen, end = max(self._changed + self._camera.clock_offset, start), start + coverage.seconds
            if frozen < end - 1e-3:
                yield Reading(coverage=replace(coverage, seconds=frozen - start))
                yield Reading(outage=Outage(frozen, end, "frozen", _FROZEN))

    def _examine(self, frame: Frame, delay: float) -> Iterator[Reading]:
        if not self._coverage:
            yield from self._end_outage(frame.seconds)
            start, name = frame.seconds + self._camera.clock_offset, display_name(self._camera.source)
            self._coverage = Coverage(Clip(f"live-{frame.seconds:.6f}", name, start, "clock", size=frame.size), 0, 0)
            self._first = frame.number, frame.seconds
        self._observed = frame.seconds
        frame = replace(frame, number=frame.number - self._first[0] + 1, seconds=frame.seconds - self._first[1])
        self._coverage = replace(self._advance(), frames=frame.number)
        yield Reading(frame, self._coverage, delay=delay)

    def _advance(self) -> Coverage:
        assert self._coverage
        dropped, damaged = self._coverage.dropped + self._dropped, self._coverage.damaged + self._damaged
        self._dropped = self._damaged = 0
        return replace(self._coverage, seconds=self._observed - self._first[1], dropped=dropped, damaged=damaged)

    def _end_outage(self, time: float) -> Iterator[Reading]:
        if outage := self._outage:
            self._outage = None
            yield Reading(outage=replace(outage, end=max(time + self._camera.clock_offset, outage.start)))
