"""Timing one run of crosscam, or of the peer, in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.marks import score_marks
from pipeline.config import load_site
from pipeline.evaluate.scores import score_rows
from pipeline.evaluate.truth import read_truth
from pipeline.export.frames import Rows, camera_ids, camera_rows
from pipeline.store.engine import Store


@dataclass(frozen=True)
class Run:
    seconds: float
    """Of processing, without start-up."""
    start_up_seconds: float
    peak_gb: float
    scores: str
    """In words."""
    video_seconds: float = 0.0
    rows: dict[str, Rows] = field(default_factory=dict)
    """Each camera's boxes, frame by frame."""


def run_crosscam(cameras: Path, weights: Path, device: str = "auto", checkout: Path | None = None) -> Run:
    """Scored if there are labels beside the cameras file. `checkout` has another version to run."""
    with tempfile.TemporaryDirectory() as folder:
        db, report = Path(folder, "run.db"), Path(folder, "run.json")
        cameras, weights = cameras.absolute(), weights.absolute()
        options = "--cameras", cameras, "--detector", weights, "--device", device, "--db", db, "--report", report
        _, wall, peak = _measure("-m", "pipeline.run", *options, folder=checkout)
        done = json.loads(report.read_text())
        with Store(db, create=True) as store, store.reading() as connection:
            rows = {camera: camera_rows(connection, camera) for camera in camera_ids(connection)}
    seconds = done["processing_seconds"]
    return Run(seconds, wall - seconds, peak, _scores(cameras.parent, rows), done["video_seconds"], rows)


def run_peer(peer: Sequence[str | Path], scene: Path, options: Sequence[str]) -> Run:
    """`peer` is what follows `python` in its command."""
    cameras = [camera.id for camera in load_site(scene / "cams.yaml").cameras]
    with tempfile.TemporaryDirectory() as folder:
        printed, wall, peak = _measure(*peer, scene, out := Path(folder, "peer.txt"), *options)
        found = dict.fromkeys(cameras, np.empty((0, 6))) | read_truth(out, cameras)
    seconds = json.loads(printed.splitlines()[-1])["seconds"]
    return Run(seconds, wall - seconds, peak, _scores(scene, found))


def _scores(scene: Path, rows: Mapping[str, Rows]) -> str:
    if (marks := scene / "marks.txt").exists():
        return "covered {:.1f}, identity {:.1f}".format(*score_marks(marks, rows))
    if not (truth := scene / "truth.txt").exists():
        return "no labels"
    scores = score_rows(read_truth(truth, list(rows)), rows)
    return f"IDF1 {scores.within_cameras.idf1:.1f} within and {scores.across_cameras.idf1:.1f} across cameras"


def _measure(*arguments: str | Path, folder: Path | None = None) -> tuple[str, float, float]:
    """What it printed, its wall-clock seconds, and its peak memory in GB."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            [sys.executable, *arguments], stdout=subprocess.PIPE, stderr=errors, text=True, cwd=folder
        )
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(errors.read())
    return printed, time.perf_counter() - began, usage.ru_maxrss / 1e6
