"""Ways to run the main job on test footage: here, in the background, or in a process of its own."""

import functools
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from pipeline.config import load_site
from pipeline.job import loop
from reid.embedder import Embedder
from tests.footage import BrightBoxes, box_detector

ROOT = Path(__file__).parents[1]
shared_embedder = functools.cache(Embedder.load)


@pytest.fixture
def run(monkeypatch, tmp_path):
    """`run(cameras_file)` is the main job, in this process, with the box detector and the real Re-ID model."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(loop, "load_detector", box_detector)
    monkeypatch.setattr(Embedder, "load", shared_embedder)
    shared_embedder("mcf-light", "auto", None)
    return lambda path, stop=None, on_progress=None, **overrides: loop.track(
        load_site(path, **overrides), stop=stop, on_progress=on_progress
    )


class Live:
    """A run in the background. `report` is None until its cameras have started."""

    def __init__(self):
        self.stop, self.report, self.future = threading.Event(), None, None

    def camera(self, id):
        """Its health."""
        if self.future.done():
            self.future.result()
        return next((health for health in self.report.health() if health.camera == id), None) if self.report else None

    def state(self, id):
        return (health := self.camera(id)) and health.state


@contextmanager
def in_background(run, path, **overrides):
    live = Live()
    with ThreadPoolExecutor(1) as pool:
        live.future = pool.submit(run, path, live.stop, lambda report: setattr(live, "report", report), **overrides)
        try:
            yield live
        finally:
            live.stop.set()
    live.future.result()


@contextmanager
def run_process(path, *options, slowly=False):
    """The run command with the box detector, in a process of its own."""
    command = [sys.executable, "-m", "tests.running", "--cameras", path, *options]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "SLOWLY": "1" if slowly else ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(path).parent, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


class SlowBoxes(BrightBoxes):
    def submit(self, image):
        time.sleep(0.02)
        return super().submit(image)


if __name__ == "__main__":
    from pipeline import run as command
    from pipeline.camera import worker

    worker.CURSOR_SECONDS = 0.2
    loop.load_detector = lambda *_: box_detector(runner=SlowBoxes() if os.environ["SLOWLY"] else None)
    command.main(command.app)
