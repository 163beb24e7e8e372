"""Decoding a camera on its own thread, a few frames ahead of its tracker."""

import queue
import threading
from contextlib import closing

from detectors import Detector
from pipeline.camera.motion_gate import MotionGate, PendingDetections
from pipeline.camera.queues import POLL_SECONDS, put_unless
from pipeline.camera.source import read_camera
from pipeline.camera.stopwatch import Stopwatch
from pipeline.camera.stream_monitor import Reading
from pipeline.camera.workload import Workload


class Reader:
    """Waits while its queue is full. A live camera's frames meanwhile grow stale, and its source drops them."""

    def __init__(self, workload: Workload, detector: Detector, stopwatch: Stopwatch, ahead: int) -> None:
        self._workload, self._stopwatch = workload, stopwatch
        self._gate = MotionGate(workload.camera, detector)
        self._queue: queue.Queue[tuple[Reading, PendingDetections | None] | BaseException] = queue.Queue(ahead)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._read, name=f"read {workload.camera.id}", daemon=True)
        self._thread.start()

    def next(self) -> tuple[Reading, PendingDetections | None] | None:
        """A reading, with its frame's look; None if none comes soon. Raises `StopIteration` after the last."""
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
                while not self._closed.is_set():
                    with self._stopwatch("decode"):
                        reading = next(readings)
                        pending = self._gate.examine(reading.frame) if reading.frame else None
                    put_unless(self._closed, self._queue, (reading, pending))
        except BaseException as error:
            put_unless(self._closed, self._queue, error)
