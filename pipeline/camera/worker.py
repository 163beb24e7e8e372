"""One camera from end to end: the whole camera side, as a stream of updates."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from detectors import Detector
from pipeline.camera.background import BackgroundSampler
from pipeline.camera.motion_gate import PendingDetections
from pipeline.camera.reader import Reader
from pipeline.camera.stopwatch import Stopwatch
from pipeline.camera.stream_monitor import STALE_SECONDS, Reading
from pipeline.camera.tracklet_builder import TrackletBuilder
from pipeline.camera.workload import Workload
from pipeline.values.updates import Coverage, Cursor, Outage, Tracklet, Update
from reid.embedder import Embedder

UPDATE_SECONDS = 1.0  # of video between updates, when no tracklet prompts one
CURSOR_SECONDS = 3.0  # of our time between cursors: the most work that a crash repeats


def follow_camera(
    workload: Workload, detector: Detector, embedder: Embedder, stop: threading.Event, ahead: int = 4
) -> Iterator[Update]:
    """Updates until the recordings end or `stop` is set. `ahead` is how many frames may be in the detector at once."""
    stopwatch = Stopwatch()
    worker = _Worker(workload, detector, embedder, stopwatch)
    with closing(Reader(workload, detector, stopwatch, ahead)) as reader:
        while not stop.is_set():
            try:
                item = reader.next()
            except StopIteration:
                break
            yield from worker.take(*item) if item else worker.idle()
        yield worker.close()


class _Worker:
    """Decides what to send, and when."""

    def __init__(self, workload: Workload, detector: Detector, embedder: Embedder, stopwatch: Stopwatch) -> None:
        self._camera, self._live = workload.camera, workload.stretches is None
        self._detector, self._stopwatch = detector, stopwatch
        self._builder = TrackletBuilder(self._camera.id, embedder, stopwatch, workload.cursor)
        self._sampler = BackgroundSampler(self._camera.region)
        self._now = self._sent = -math.inf
        self._saved = time.monotonic()
        self._coverage: Coverage | None = None
        self._outage: Outage | None = None
        self._delay = 0.0
        self._examined: list[float] = []

    def take(self, reading: Reading, pending: PendingDetections | None) -> Iterator[Update]:
        if reading.outage:
            self._outage = reading.outage
            yield self._update(outage=reading.outage)
        if not (coverage := reading.coverage):
            return
        is_new = not self._coverage or coverage.clip is not self._coverage.clip
        self._coverage = coverage
        now = coverage.clip.start + pending.frame.seconds if pending else None
        # A recording's coverage is where it will resume, so it is only ever sent with the state that goes with it.
        if pending is None or is_new or (pending.refreshed and time.monotonic() > self._saved + CURSOR_SECONDS):
            self._saved = time.monotonic()
            flushed = self._builder.flush(self._now) if self._live and coverage.finished else ()
            yield self._update(flushed, coverage, None if self._live else self._builder.cursor(now))
        if pending and now is not None:
            found = pending.vehicles(self._detector)
            tracklets = self._builder.see(pending, found, coverage.clip)
            self._sampler.see(pending.frame, now, found.xyxy)
            self._now, self._delay = max(self._now, now), reading.delay
            self._examined.append(now)
            if tracklets or self._now >= self._sent + UPDATE_SECONDS:
                self._sent = self._now
                yield self._update(tracklets, coverage if self._live else None)

    def idle(self) -> Iterator[Update]:
        """Time passes for a live camera that is silent, so its tracks end and it holds no other camera up."""
        silent = self._clock() - STALE_SECONDS - 2 * self._delay
        if self._live and silent > self._now + UPDATE_SECONDS:
            self._now = silent
            yield self._update(self._builder.wait(silent), self._coverage)

    def close(self) -> Update:
        self._now, coverage, outage = math.inf, None, None
        if self._live and self._coverage:
            coverage = replace(self._coverage, finished=True)
        if self._outage and self._outage.end is None:
            outage = replace(self._outage, end=max(self._clock(), self._outage.start))
        return self._update(self._builder.close(), coverage, outage=outage)

    def _clock(self) -> float:
        return time.time() + self._camera.clock_offset

    def _update(
        self,
        tracklets: Sequence[Tracklet] = (),
        coverage: Coverage | None = None,
        cursor: Cursor | None = None,
        outage: Outage | None = None,
    ) -> Update:
        if self._live and coverage and not coverage.finished:
            reported = max(self._builder.unreported_since() - coverage.clip.start, 0)
            coverage = replace(coverage, unreported=max(coverage.seconds - reported, 0))
        examined, self._examined = tuple(self._examined), []
        seconds = self._stopwatch.take()
        self._sampler.note(tracklets)
        background = self._sampler.take() if self._sampler.is_due or self._now == math.inf else None
        return Update(
            self._camera.id, self._now, tuple(tracklets), coverage, cursor, seconds, outage, examined, background
        )
