"""Decoding a camera on its own thread, a few frames ahead of its tracker."""

import queue
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import TypeAlias

from detectors import Detector
from pipeline.camera.queues import POLL_SECONDS, put_unless
from pipeline.camera.scanner import PendingDetections, Scanner, Scene
from pipeline.camera.source import read_camera
from pipeline.camera.stopwatch import Stopwatch
from pipeline.camera.stream_monitor import Reading
from pipeline.camera.tracklet_builder import saved_scene
from pipeline.camera.workload import Workload
from pipeline.video.frame import Frame
from reid.runtime.turns import waiting, working

_Item: TypeAlias = tuple[Reading, PendingDetections | None, Scene]


class Reader:
    """Waits while its queue is full. A live camera's frames meanwhile grow stale, and its source drops them."""

    def __init__(self, workload: Workload, detector: Detector, stopwatch: Stopwatch, ahead: int) -> None:
        self._workload, self._stopwatch = workload, stopwatch
        self._scanner = Scanner(workload.camera, detector, saved_scene(workload.cursor))
        self._queue: queue.Queue[_Item | BaseException] = queue.Queue(ahead)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._read, name=f"read {workload.camera.id}", daemon=True)
        self._thread.start()

    def next(self) -> _Item | None:
        """A reading, its detections and the scene; None if none comes soon. Raises `StopIteration` after the last."""
        try:
            item = self._queue.get(timeout=POLL_SECONDS)
        except queue.Empty:
            return None
        if isinstance(item, BaseException):
            raise item
        return item

    def close(self) -> None:
        """Stop reading. A thread that is waiting for a camera to answer is left to time out."""
        self._closed.set()
        self._thread.join(4 * POLL_SECONDS)

    def _read(self) -> None:
        try:
            with closing(read_camera(self._workload, self._closed)) as readings:
                wanted = self._wanted(readings)
                while not self._closed.is_set():
                    # A recording keeps its turn from packet to packet. A live camera must wait for each.
                    with self._stopwatch("decode"), waiting() if self._workload.stretches is None else working():
                        reading, spared = next(wanted)
                        with working():
                            pending = self._scanner.examine(reading.frame, spared) if reading.frame else None
                            if reading.coverage and not reading.frame:
                                self._scanner.pause()
                    put_unless(self._closed, self._queue, (reading, pending, self._scanner.scene))
        except BaseException as error:
            put_unless(self._closed, self._queue, error)

    def _wanted(self, readings: Iterator[Reading]) -> Iterator[tuple[Reading, Frame | None]]:
        """Each with the frame just before it, if the scanner could spare that. The last before an end is not spared."""
        spared = None
        for reading in readings:
            if reading.frame and not self._scanner.wants(reading.frame):
                spared = reading
                continue
            if spared and not reading.frame:
                yield spared, None
            yield reading, spared.frame if spared else None
            spared = None
