"""One camera from end to end: the whole camera side, as a stream of updates."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

from detectors import Detector
from pipeline.camera.background import BackgroundSampler, likely_vehicles
from pipeline.camera.reader import Reader
from pipeline.camera.scanner import PendingDetections, Scene
from pipeline.camera.stopwatch import Stopwatch
from pipeline.camera.stream_monitor import STALE_SECONDS, Reading
from pipeline.camera.tracklet_builder import TrackletBuilder
from pipeline.camera.video_pixels import VideoPixels
from pipeline.camera.workload import Workload
from pipeline.crops.naming import is_refined
from pipeline.values.updates import Coverage, Cursor, Outage, Tracklet, Update
from reid.embedder import Embedder
from reid.runtime.turns import working

log = logging.getLogger(__name__)

UPDATE_SECONDS = 1.0  # of video between updates, when no tracklet prompts one
CURSOR_SECONDS = 3.0  # of our time between cursors: the most work that a crash repeats
RECOVERY_SECONDS = 5.0  # before a live camera is tried again after an unforeseen error


def follow_camera(
    workload: Workload, detector: Detector, embedder: Embedder, stop: threading.Event, ahead: int = 4
) -> Iterator[Update]:
    """Updates until the recordings end or `stop` is set. `ahead` is how many frames may be in the detector at once.

    Whatever goes wrong costs only the rest of one clip, or a few seconds of a live camera.
    """
    stopwatch = Stopwatch()
    worker = _Worker(workload, is_refined(detector), embedder, stopwatch)
    while True:
        try:
            if (remaining := worker.remaining()) and not stop.is_set():
                with closing(Reader(remaining, detector, stopwatch, ahead)) as reader:
                    yield from _feed(worker, reader, stop)
            yield worker.close()
            return
        except Exception as error:
            yield from worker.recover(error, stop)


def _feed(worker: "_Worker", reader: Reader, stop: threading.Event) -> Iterator[Update]:
    while not stop.is_set():
        try:
            item = reader.next()
        except StopIteration:
            return
        with working():
            yield from worker.take(*item) if item else worker.idle()


class _Worker:
    """Decides what to send, and when."""

    def __init__(self, workload: Workload, refined: bool, embedder: Embedder, stopwatch: Stopwatch) -> None:
        self._refined = refined
        self._camera, self._live = workload.camera, workload.stretches is None
        self._workload, self._embedder, self._stopwatch = workload, embedder, stopwatch
        self._pixels, self._has_failed = VideoPixels(), False
        self._scene = Scene()
        self._ended = 0  # stretches
        self._now = self._sent = -math.inf
        self._saved = time.monotonic()
        self._coverage: Coverage | None = None
        self._outage: Outage | None = None
        self._delay = 0.0
        self._examined: list[float] = []
        self._start_afresh()

    def remaining(self) -> Workload | None:
        if self._workload.stretches is None:
            return self._workload
        stretches = self._workload.stretches[self._ended :]
        return replace(self._workload, stretches=stretches) if stretches else None

    def take(self, reading: Reading, pending: PendingDetections | None, scene: Scene) -> Iterator[Update]:
        if reading.outage:
            self._outage = reading.outage
            yield self._update(outage=reading.outage)
        if not (coverage := reading.coverage):
            return
        is_new = not self._coverage or coverage.clip is not self._coverage.clip
        self._coverage, self._scene = coverage, scene
        now = coverage.clip.start + pending.frame.seconds if pending else None
        if pending and (between := pending.second_look()):
            self._examined.append(coverage.clip.start + between.frame.seconds)
            if tracklets := self._builder.see(between, between.vehicles(), coverage.clip):
                yield self._update(tracklets)
        # A recording's coverage is where it will resume, so it is only ever sent with the state that goes with it.
        if pending is None or is_new or (pending.refreshed and time.monotonic() > self._saved + CURSOR_SECONDS):
            self._saved = time.monotonic()
            self._ended += pending is None
            cursor = None if self._live else self._builder.cursor(scene, now)
            yield self._update(self._due_with(coverage), coverage, cursor)
        if pending and now is not None:
            self._pixels.see(pending.frame, now)
            found = pending.vehicles()
            tracklets = self._builder.see(pending, found, coverage.clip)
            self._sampler.see(pending.frame, now, likely_vehicles(found, pending.frame))
            self._now, self._delay = max(self._now, now), reading.delay
            self._examined.append(now)
            if (moved := self._builder.moved()) or tracklets or self._now >= self._sent + UPDATE_SECONDS:
                self._sent = self._now
                yield replace(self._update(tracklets, coverage if self._live else None), moved=moved)

    def idle(self) -> Iterator[Update]:
        """Time passes for a live camera that is silent, so its tracks end and it holds no other camera up."""
        silent = self._clock() - STALE_SECONDS - 2 * self._delay
        if self._live and silent > self._now + UPDATE_SECONDS:
            self._now = silent
            yield self._update(self._builder.wait(silent), self._coverage)

    def close(self) -> Update:
        tracklets, self._now = self._builder.close(), math.inf
        coverage = replace(self._coverage, finished=True) if self._live and self._coverage else None
        return self._update(tracklets, coverage, outage=self._ended_outage())

    def recover(self, error: Exception, stop: threading.Event) -> Iterator[Update]:
        """Hand in what can be saved, and put the error down to the clip that was being read."""
        if not self._has_failed:
            log.error("camera %s met an unforeseen error. Please report it", self._camera.id, exc_info=error)
        self._has_failed, problem = True, f"examining it failed ({error!r})"
        cursor, tracklets = None, []
        with suppress(Exception):
            cursor = None if self._live else self._builder.cursor(self._scene)
            tracklets = self._builder.close()
        self._start_afresh()
        coverage, self._coverage = self._coverage, None
        if self._live:
            ended = coverage and replace(coverage, finished=True, problem=coverage.problem or problem)
            yield self._update(tracklets, ended, outage=self._ended_outage())
            since = coverage.clip.start + coverage.seconds if coverage and not coverage.finished else self._clock()
            self._outage = Outage(since, None, "down", problem)
            yield self._update(outage=self._outage)
            stop.wait(RECOVERY_SECONDS)
            yield self._update(outage=self._ended_outage())
            self._outage = None
            return
        stretches = self._workload.stretches or ()
        if stretches:
            stretch, self._ended = stretches[min(self._ended, len(stretches) - 1)], self._ended + 1
            if not coverage or coverage.clip is not stretch.clip:
                coverage = Coverage(stretch.clip, stretch.skip_seconds, 0)
            yield self._update(tracklets, replace(coverage, problem=problem), cursor)

    def _due_with(self, coverage: Coverage) -> list[Tracklet]:
        """The vehicles in view that a kill would lose for good once `coverage` is stored."""
        if self._live:
            return self._builder.flush(self._now) if coverage.finished else []
        return [] if self.remaining() else self._builder.close()

    def _start_afresh(self) -> None:
        cursor = self._workload.cursor
        ahead = cursor if cursor and cursor.time > self._now else None
        key_id = self._workload.first_id or self._camera.id
        self._builder = TrackletBuilder(key_id, self._embedder, self._stopwatch, ahead, self._refined)
        self._sampler = BackgroundSampler(self._camera.region)

    def _ended_outage(self) -> Outage | None:
        if self._outage and self._outage.end is None:
            return replace(self._outage, end=max(self._clock(), self._outage.start))
        return None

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
        stored = tuple(map(self._pixels.convert, tracklets))
        return Update(self._camera.id, self._now, stored, coverage, cursor, seconds, outage, examined, background)
