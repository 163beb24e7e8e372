"""Running a group of cameras side by side in this process."""

import math
import queue
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace

from detectors import Detector
from pipeline.camera.queues import put_unless
from pipeline.camera.view import View
from pipeline.camera.worker import follow_camera
from pipeline.camera.workload import Workload
from pipeline.values.updates import Update
from reid.embedder import Embedder
from reid.runtime import core_count
from reid.runtime.environment import release_freed_memory

QUEUED_UPDATES = 1024
LIKELY_SIZE = 1920, 1080  # of a live camera: only its shape matters
IDLE_SECONDS = 0.25
RELEASE_SECONDS = 30.0  # between returns of freed memory to the system
CLOSING_SECONDS = 5.0  # for cameras to close their tracks; a stuck one is left behind, so a stop takes under 10 s


class Threads:
    """Cameras in this process. `Cluster` is its counterpart, and runs one of these on each node."""

    def __init__(self, detector: Detector, embedder: Embedder) -> None:
        self._detector, self._embedder = detector, embedder
        self._workloads: Sequence[Workload] = ()
        self.precisions = {
            "backend": detector.runner.backend,
            "detector_precision": detector.runner.precision,
            "reid_precision": embedder.runner.precision,
        }

    def prepare(self, workloads: Sequence[Workload]) -> None:
        """Compile the detector for the sizes that are known, so that no camera waits for that with frames piling up."""
        self._workloads = workloads
        sizes = {(a.camera, stretch.clip.size) for a in workloads for stretch in a.stretches or () if stretch.clip.size}
        sizes |= {(a.camera, LIKELY_SIZE) for a in workloads if a.stretches is None}
        views = [View(camera, self._detector, size) for camera, size in sizes]
        inputs = {size for view in views for size in (view.input_size, *view.tile_sizes)}
        with ThreadPoolExecutor(core_count()) as pool:
            list(pool.map(lambda size: self._detector.runner.warm_up(*size[::-1]), inputs))

    def follow(self, stop: threading.Event) -> Generator[list[Update]]:
        """Whatever updates are waiting, perhaps none, until every camera has ended. A slow reader slows them."""
        counted, released = self._busy_seconds(), time.monotonic()
        with closing(_follow_cameras(self._workloads, self._detector, self._embedder, stop)) as batches:
            for updates in batches:
                if updates:  # the networks serve all cameras, so their time rides on whichever update is next
                    before, counted = counted, self._busy_seconds()
                    spent = {stage: counted[stage] - before[stage] for stage in counted}
                    updates[0] = replace(updates[0], stage_seconds={**updates[0].stage_seconds, **spent})
                if time.monotonic() > released + RELEASE_SECONDS:
                    release_freed_memory()
                    released = time.monotonic()
                yield updates

    def _busy_seconds(self) -> dict[str, float]:
        return {"detect": self._detector.runner.busy_seconds, "reid": self._embedder.runner.busy_seconds}


def _follow_cameras(
    workloads: Sequence[Workload], detector: Detector, embedder: Embedder, stop: threading.Event
) -> Generator[list[Update]]:
    updates: queue.Queue[Update | BaseException | None] = queue.Queue(QUEUED_UPDATES)
    ahead = max(3, min(2 * core_count() // len(workloads), 32))  # enough frames in flight to fill every core

    ending, abandoned = threading.Event(), threading.Event()

    def work(workload: Workload) -> None:
        try:
            for update in follow_camera(workload, detector, embedder, ending, ahead):
                put_unless(abandoned, updates, update)
        except BaseException as error:
            put_unless(abandoned, updates, error)
        put_unless(abandoned, updates, None)

    threads = [
        threading.Thread(target=work, args=[each], name=f"track {each.camera.id}", daemon=True) for each in workloads
    ]
    for thread in threads:
        thread.start()
    running, deadline = len(workloads), math.inf
    failures: list[BaseException] = []
    try:
        while running and time.monotonic() < deadline:
            items: list[Update | BaseException | None] = []
            due = time.monotonic() + IDLE_SECONDS  # each batch costs a transaction, so they are gathered
            with suppress(queue.Empty):
                while running and len(items) < QUEUED_UPDATES:
                    items.append(updates.get(timeout=max(due - time.monotonic(), 0)))
                    running -= items[-1] is None
            failures += [item for item in items if isinstance(item, BaseException)]
            if failures or stop.is_set():  # the other cameras still hand in their open tracklets
                ending.set()
                deadline = min(deadline, time.monotonic() + CLOSING_SECONDS)
            yield [item for item in items if isinstance(item, Update)]
    finally:
        ending.set()
        abandoned.set()
        for thread in threads:
            deadline = min(deadline, time.monotonic() + CLOSING_SECONDS)
            thread.join(max(deadline - time.monotonic(), 0))
    if failures:
        raise failures[0]
