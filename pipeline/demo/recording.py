"""Writing the scene as the files that a user would bring: videos and a cameras file. And its truth."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pipeline.demo.lens import SIZE
from pipeline.demo.scene import FPS, SECONDS, VIEWPOINTS, Viewpoint, film, traffic
from pipeline.export.video_file import video_file
from reid.progress import progress_bar

CAMERAS, TRUTH, DB = "cams.yaml", "truth.txt", "demo.db"
FILES = CAMERAS, TRUTH, DB, *(f"{viewpoint.id}.mp4" for viewpoint in VIEWPOINTS)

_SITE = """\
# The demo's cameras. Copy this file, point it at your own recordings or streams, and run:
#     python -m pipeline.run --cameras cams.yaml
# No links between the cameras are declared: routes and travel times are learned from the traffic.
detector: {detector}
timezone: Europe/London  # for times written without one
cameras:  # only id and source are required; a source is a file, a folder, a glob or an rtsp:// address
"""
_CAMERA = """\
  - id: {0.id}
    source: {0.id}.mp4
    start: 2026-03-02 08:00:00
    location: [{0.location[0]}, {0.location[1]}]
    lines:  # to count over: two ends, as fractions of the frame
      {0.id}: {0.line}
"""


def write_cameras(folder: Path, detector: str) -> None:
    """The cameras file."""
    site = _SITE.format(detector=json.dumps(detector, ensure_ascii=False))
    (folder / CAMERAS).write_text(site + "".join(map(_CAMERA.format, VIEWPOINTS)), encoding="utf-8")


def record(folder: Path) -> None:
    """A video for each camera, and the truth as `camera vehicle frame x y w h -1 -1`."""
    trips, stop = traffic(), threading.Event()

    def record_one(viewpoint: Viewpoint) -> str:
        rows = []
        with video_file(folder / f"{viewpoint.id}.mp4", SIZE, FPS) as write:
            for frame, (picture, boxes) in enumerate(film(viewpoint, trips), 1):
                if stop.is_set():
                    break
                write(picture, (frame - 1) / FPS)
                advance(1)
                for vehicle, (x, y, width, height) in sorted(boxes.items()):
                    rows.append(f"{viewpoint.id} {vehicle} {frame} {x:.1f} {y:.1f} {width:.1f} {height:.1f} -1 -1\n")
        return "".join(rows)

    with progress_bar("Drawing", len(VIEWPOINTS) * SECONDS * FPS) as advance, ThreadPoolExecutor() as pool:
        try:
            (folder / TRUTH).write_text("".join(pool.map(record_one, VIEWPOINTS)), encoding="utf-8")
        finally:
            stop.set()  # or Ctrl-C would wait for the whole scene
