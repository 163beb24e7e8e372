"""A camera's frames, clip after clip, with news of how each clip ended and of what was missed."""

import threading
import time
from collections.abc import Generator, Iterator

from pipeline.camera.stream_monitor import GAP_SECONDS, Reading, StreamMonitor
from pipeline.camera.workload import Stretch, Workload
from pipeline.config import Camera
from pipeline.values.updates import Coverage, Outage
from pipeline.video.decoding import Tally
from pipeline.video.live import read_stream
from pipeline.video.recording import read_clip
from reid.errors import InputError

RETRY_SECONDS = 0.5, 15.0  # the first wait and the longest


def read_camera(workload: Workload, stop: threading.Event) -> Generator[Reading]:
    """Until the recordings end, or for a live camera until `stop` is set."""
    if workload.stretches is None:
        yield from _read_live(workload.camera, stop)
    for stretch in workload.stretches or ():
        yield from _read_stretch(stretch, workload.camera)


def _read_stretch(stretch: Stretch, camera: Camera) -> Iterator[Reading]:
    clip, tally, problem, last = stretch.clip, Tally(), None, stretch.skip_seconds
    try:
        for frame in read_clip(clip, camera, tally, stretch.skip_seconds):
            if not camera.fps and frame.seconds - last > GAP_SECONDS:
                span = clip.start + last, clip.start + frame.seconds
                yield Reading(outage=Outage(*span, "gap", f"{clip.name} has no frames here"))
            last = frame.seconds
            if not any(first <= frame.seconds < end for first, end in stretch.covered):
                yield Reading(frame, Coverage(clip, frame.seconds, frame.number - 1, damaged=tally.damaged))
    except InputError as error:
        problem = str(error)
    seconds = max(tally.seconds, stretch.skip_seconds)
    yield Reading(coverage=Coverage(clip, seconds, tally.frames, problem is None, tally.damaged, problem=problem))


def _read_live(camera: Camera, stop: threading.Event) -> Iterator[Reading]:
    monitor, wait = StreamMonitor(camera, time.time()), 0.0
    while not stop.wait(wait):
        first = None
        try:
            for arrival in read_stream(camera, stop):
                first = first or time.monotonic()
                yield from monitor.arrive(arrival, time.time())
        except InputError as error:
            yield from monitor.disconnect(str(error))
        lasted = time.monotonic() - first if first else 0.0
        wait = min(max(RETRY_SECONDS[0], 2 * wait - lasted), RETRY_SECONDS[1])
