"""The main job: cameras in, journeys in the database."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from detectors import Detector, load_detector
from pipeline.camera.sharing import sharing_cores
from pipeline.camera.threads import Threads
from pipeline.config import Site
from pipeline.job.cluster.joining import joined
from pipeline.job.health_log import HealthLog
from pipeline.job.planning import begin_run, find_recordings
from pipeline.job.recorder import Recorder
from pipeline.job.report import Report
from pipeline.job.webhook import posting_events
from pipeline.store.engine import Store
from pipeline.store.lock import RunLock, check_database
from pipeline.store.spooling_writer import SpoolingWriter
from pipeline.values.updates import Clip
from reid.embedder import Embedder

if TYPE_CHECKING:
    from pipeline.job.cluster.driver import Cluster


def track(
    site: Site, *, stop: threading.Event | None = None, on_progress: Callable[[Report], object] | None = None
) -> Report:
    """Follow the site's vehicles into `site.db`, until the recordings end or `stop` is set.

    What the database already has is not done again. `on_progress` is called a few times a second.
    """
    stop = stop or threading.Event()
    check_database(site.db)
    recordings = find_recordings(site)
    device = "cpu" if site.ray else site.device  # on a cluster, the driver only checks the models
    detector = load_detector(site.detector, device, site.classes)
    embedder = Embedder.load(site.reid, device, site.reid_preprocessing)
    with (
        _workers(site, recordings, detector, embedder) as workers,
        Store(site.db, create=True) as store,
        RunLock(store) as lock,
        ExitStack() as beside,
    ):
        plan = begin_run(store, site, recordings, detector, embedder, workers.precisions)
        beside.enter_context(posting_events(store, site.webhook, stop))
        workers.prepare(plan.workloads)
        beside.enter_context(sharing_cores())
        report, health_log = plan.report, HealthLog(plan.report)
        recorder = Recorder(store, lock, site, plan, embedder, stop)
        writer = SpoolingWriter(recorder.record, recorder.recover, plan.spool, stop)

        with closing(workers.follow(stop)) as cameras:
            for updates in cameras:
                report.note(updates)
                health_log.note(updates)
                writer.deliver(updates, report.watermark)
                if on_progress:
                    on_progress(report)

        report.stopped = stop.is_set()
        if not writer.finish(recorder.finish) or writer.lost:
            left = "its last results are lost" if writer.lost else f"the next run stores what is in {plan.spool.folder}"
            report.unsaved = f"the run was stopped while the database was away: {left}"
            recorder.stop_clock()
    return report


@contextmanager
def _workers(
    site: Site, recordings: Mapping[str, Sequence[Clip]], detector: Detector, embedder: Embedder
) -> Iterator["Threads | Cluster"]:
    if not site.ray:
        yield Threads(detector, embedder)
        return
    with joined(site.ray):
        from pipeline.job.cluster.driver import Cluster

        with closing(Cluster(site, recordings)) as cluster:
            yield cluster
