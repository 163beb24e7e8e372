"""The demo from start to end."""

import logging
from dataclasses import dataclass
from pathlib import Path

from detectors import DEFAULT_DETECTOR, HUB_DETECTOR, DownloadError, load_detector
from pipeline.config import load_site
from pipeline.demo.folder import cleared
from pipeline.demo.recording import CAMERAS, DB, FILES, TRUTH, record, write_cameras
from pipeline.evaluate.scores import Evaluation, evaluate_tracking
from pipeline.job.loop import track
from pipeline.job.progress import progress_display
from pipeline.job.report import Report
from pipeline.store.engine import Store
from reid.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demo:
    folder: Path
    report: Report
    scores: Evaluation

    @property
    def db(self) -> Path:
        return self.folder / DB


def run_demo(folder: str | Path, detector: str | None = None, device: str = "auto") -> Demo:
    """Draw the scene into `folder`, follow its vehicles with the main job, and score that against the truth."""
    folder = Path(folder).expanduser()
    detector = choose_detector(detector, device)
    with cleared(folder, FILES):
        log.info("drawing a street with three cameras into %s", folder)
        record(folder)
        write_cameras(folder, detector)
        log.info("following its vehicles, as `python -m pipeline.run --cameras %s` does", folder / CAMERAS)
        with progress_display() as show:
            report = track(load_site(folder / CAMERAS, db=folder.absolute() / DB, device=device), on_progress=show)
        with Store(folder / DB) as store:
            return Demo(folder, report, evaluate_tracking(store, folder / TRUTH))


def choose_detector(asked: str | None, device: str) -> str:
    """A detector that loads, as the cameras file should name it. Only the default is ever replaced by another."""
    try:
        load_detector(asked or DEFAULT_DETECTOR, device)
    except DownloadError as error:
        if asked:
            raise
        log.warning("%s, so the demo uses %s instead, which is much slower", error.problem, HUB_DETECTOR)
        try:
            return choose_detector(HUB_DETECTOR, device)
        except DownloadError as second:
            raise InputError(f"{second.problem}, and {error}") from None
    if asked and (path := Path(asked).expanduser()).exists():
        return str(path.absolute())
    return asked or DEFAULT_DETECTOR
