"""Run on four RTSP cameras for half an hour, with a fault every minute, and watch memory, lag and the outages table.

    python -m benchmarks.soak SCENE --detector yolo11n.pt

SCENE is a folder of at least four MP4 files, which are looped at 640x360. MediaMTX must be on PATH.
"""

import itertools
import json
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
import psutil
import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.health import camera_health
from reid.console import main, new_app
from tests.footage import FPS, encode, write_site
from tests.servers import MediaMtx, wait_for

app = new_app()

FAULT_SECONDS = {"stall": 15, "restart": 15, "silence": 15, "freeze": 95, "locked database": 20}
WINDOW_SECONDS = 300


class Camera:
    """Each has a server of its own, so that a fault strikes one at a time."""

    def __init__(self, video: Path, folder: Path) -> None:
        folder.mkdir()
        self.id, self.moving, self.still = folder.name, folder / "moving.mp4", folder / "still.mp4"
        encode(self.moving, _small_frames(video), preset="veryfast")
        _, first = next(_small_frames(video))
        encode(self.still, ((index / FPS, first) for index in range(FPS)), qp="10")
        self.server = MediaMtx(folder)
        self.publisher = self.server.publish("open", self.moving)

    @contextmanager
    def fault(self, kind: str, db: Path) -> Iterator[None]:
        with ExitStack() as undo:
            if kind == "stall":
                self.server.pause()
                undo.callback(self.server.resume)
            elif kind == "restart":
                self.server.stop()
                undo.callback(self.server.start)
            elif kind == "silence":
                self.publisher.silent = True
                undo.callback(setattr, self.publisher, "silent", False)
            elif kind == "freeze":
                self.publisher.clip = self.still
                undo.callback(setattr, self.publisher, "clip", self.moving)
            else:
                undo.enter_context(closing(sqlite3.connect(db, timeout=60))).execute("BEGIN IMMEDIATE")
            yield


@app.command()
def soak(scene: Path, detector: str = "yolo11n", minutes: int = 30, examine_fps: float = 2) -> None:
    """Prints its findings as JSON."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, db = Path(scratch), Path(scratch, "site.db")
        cameras = [Camera(video, folder / video.stem) for video in sorted(scene.glob("*.mp4"))[:4]]
        for camera in cameras:
            stack.callback(camera.server.close)
        lines = [f"id: {each.id}, source: '{each.server.url('open')}', examine_fps: {examine_fps}" for each in cameras]
        store = stack.enter_context(Store(db, create=True))
        command = [
            sys.executable,
            "-m",
            "pipeline.run",
            "--cameras",
            write_site(folder, *lines),
            "--detector",
            detector,
        ]
        run = psutil.Popen(command, stdout=subprocess.DEVNULL)
        stack.callback(lambda: run.kill() if run.poll() is None else None)
        wait_for(lambda: [health.state for health in camera_health(store)].count("running") == len(cameras), 600)

        faults: list[tuple[str, str, float, float]] = []

        def strike(minute: int, camera: Camera, kind: str) -> None:
            time.sleep(60 * minute + 5)
            with camera.fault(kind, db):
                start = time.time()
                time.sleep(FAULT_SECONDS[kind])
                faults.append((camera.id, kind, start, time.time()))

        for plan in zip(range(minutes), itertools.cycle(cameras), itertools.cycle(FAULT_SECONDS), strict=False):
            threading.Thread(target=strike, args=plan, daemon=True).start()
        began, samples = time.time(), []
        while time.time() < began + 60 * minutes:
            lags = [health.lag_seconds for health in camera_health(store) if health.lag_seconds is not None]
            samples.append((time.time() - began, run.memory_info().rss / 1e6, run.num_threads(), run.num_fds(), lags))
            time.sleep(5)
        cpu_seconds, signalled = sum(run.cpu_times()[:2]), time.time()
        run.send_signal(signal.SIGTERM)
        ending = {"exit_code": run.wait(), "stop_seconds": round(time.time() - signalled, 1)}
        ending |= {"cpu_seconds": round(cpu_seconds), "load_average": round(psutil.getloadavg()[2], 1)}
        print(json.dumps({"windows": _windows(samples)} | _findings(store, faults) | ending, indent=2))


def _small_frames(video: Path) -> Iterator[tuple[float, Any]]:
    with av.open(str(video)) as container:
        for tenth, frames in itertools.groupby(container.decode(video=0), lambda frame: int(frame.time * FPS + 1e-6)):
            yield tenth / FPS, next(frames).to_ndarray(width=640, height=360, format="rgb24")


def _windows(samples: list[tuple[float, float, int, int, list[float]]]) -> list[dict[str, Any]]:
    windows = []
    for index, group in itertools.groupby(samples, lambda sample: int(sample[0] // WINDOW_SECONDS)):
        _, memory, threads, files, lags = zip(*group, strict=True)
        windows.append(
            {
                "from_minute": index * WINDOW_SECONDS // 60,
                "median_memory_mb": round(float(np.median(memory))),
                "median_threads": float(np.median(threads)),
                "median_open_files": float(np.median(files)),
                "lag_seconds_50_95": np.percentile(np.concatenate(lags), [50, 95]).round(2).tolist(),
            }
        )
    return windows


def _shared(a: tuple[str, str, float, float], b: tuple[str, str, float, float]) -> float:
    """The seconds that two spans of (camera, kind, start, end) have in common."""
    return max(min(a[3], b[3]) - max(a[2], b[2]), 0) if a[0] == b[0] else 0


def _findings(store: Store, faults: list[tuple[str, str, float, float]]) -> dict[str, Any]:
    stored = sa.select(s.tracklets.c.left_at, sa.func.max(s.events.c.at)).group_by(s.tracklets.c.id)
    stored = stored.join(s.events, sa.and_(s.events.c.tracklet_id == s.tracklets.c.id, s.events.c.kind == "sighting"))
    with store.reading() as connection:
        outages = [
            (row.camera_id, row.kind, row.started_at.timestamp(), row.ended_at.timestamp())
            for row in connection.execute(sa.select(s.outages))
        ]
        times = [(left.timestamp(), at.timestamp()) for left, at in connection.execute(stored)]
        dropped = connection.scalar(sa.select(sa.func.sum(s.clips.c.dropped_frames)))

    locks = [fault for fault in faults if fault[1] == "locked database"]
    struck = [fault for fault in faults if fault not in locks]
    held = [(left, at) for left, at in times if any(start < at and left < end for *_, start, end in locks)]
    delays = [at - left for left, at in times if (left, at) not in held]
    return {
        "camera_faults": len(struck),
        "recorded": sum(
            sum(_shared(outage, fault) for outage in outages) > 0.8 * (fault[3] - fault[2]) for fault in struck
        ),
        "other_outages": Counter(outage[1] for outage in outages if not any(_shared(outage, each) for each in struck)),
        "database_locks": len(locks),
        "tracklets": len(times),
        "tracklets_held_by_a_lock": len(held),
        "seconds_from_last_box_to_database_50_95_99": np.percentile(delays, [50, 95, 99]).round(1).tolist(),
        "dropped_frames": dropped,
    }


if __name__ == "__main__":
    main(app)
