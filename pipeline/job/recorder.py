"""What a run does with the cameras' updates."""

import functools
import threading
import time
from collections.abc import Sequence

from pipeline.camera.stopwatch import Stopwatch
from pipeline.config import Site
from pipeline.identity.advice import matching_advice
from pipeline.identity.online import OnlineMatching
from pipeline.job.crossing_events import CrossingAnnouncer
from pipeline.job.planning import Plan
from pipeline.job.upkeep import Upkeep
from pipeline.store.engine import Store
from pipeline.store.health import save_health
from pipeline.store.lock import RunLock
from pipeline.store.runs import count_stored, finish_run
from pipeline.store.updates import save_updates
from pipeline.values.updates import Update
from reid.embedder import Embedder

LOCKED_SECONDS = 1.5  # that a run waits for another writer, before it turns to its spool


class Recorder:
    """The site's side of the seam: store, match, then announce crossings."""

    def __init__(
        self, store: Store, lock: RunLock, site: Site, plan: Plan, embedder: Embedder, stop: threading.Event
    ) -> None:
        self._store, self._plan, self._embedder, self._stop = store, plan, embedder, stop
        self._upkeep = Upkeep(store, lock, plan.run, plan.report, site.retention_days)
        live = {id for id, camera in plan.report.cameras.items() if camera.live}
        behind = -min(0, *(camera.clock_offset * camera.live for camera in plan.report.cameras.values()))
        self._new_matching = functools.partial(
            OnlineMatching, store, embedder, site.min_probability, behind, bool(live)
        )
        self._matching = self._new_matching()
        self._announcer = CrossingAnnouncer(store, live)
        store.patience_seconds = LOCKED_SECONDS
        self._stopwatch, self._began = Stopwatch(), time.perf_counter()

    def record(self, updates: Sequence[Update], watermark: float) -> None:
        with self._stopwatch("store"):
            self._upkeep.tick()
            with self._store.writing() as connection:
                saved = save_updates(connection, updates, self._plan.run, self._embedder.fingerprint)
        with self._stopwatch("match"):
            self._matching.advance(saved, watermark)
        with self._stopwatch("store"):
            self._announcer.advance(saved)

    def recover(self) -> None:
        """A commit that seemed to fail may have gone through, so matching starts again from the database."""
        self._upkeep.tick()
        self._matching = self._new_matching()

    def finish(self) -> None:
        report = self._plan.report
        with self._store.writing() as connection:  # hindsight can take so long that the run would be taken for dead
            save_health(connection, report.health())
        with self._stopwatch("match"):
            self._matching.finish(self._stop.is_set)
        report.stopped = self._stop.is_set()
        with self._stopwatch("store"):
            self._announcer.finish(everything=not report.stopped)
        if not report.stopped:
            self._upkeep.expire()
        report.advice = matching_advice(self._store, self._plan.report.cameras.keys())
        self.stop_clock()
        with self._store.writing() as connection:
            report.tracklets, report.vehicles, report.vehicles_in_several_cameras = count_stored(connection)
            finish_run(connection, self._plan.run, report.as_dict())
            save_health(connection, report.health())

    def stop_clock(self) -> None:
        report = self._plan.report
        for stage, seconds in self._stopwatch.take().items():
            report.stage_seconds[stage] += seconds
        report.processing_seconds = time.perf_counter() - self._began
