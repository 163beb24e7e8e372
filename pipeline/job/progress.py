"""Showing a run as it goes, and summing it up."""

import logging
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars

from pipeline.job.report import CameraReport, Report
from pipeline.values.wording import count
from reid.console import stderr

log = logging.getLogger(__name__)

LOG_SECONDS = 60  # between progress lines, when there is no terminal to draw on
MAX_BARS = 16


@contextmanager
def progress_display() -> Iterator[Callable[[Report], None]]:
    """Gives a function to call with the report whenever it changes."""
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[detail]}", markup=False),
        bars.TimeRemainingColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}
    logged = time.monotonic()

    def show(report: Report) -> None:
        nonlocal logged
        cameras = list(report.cameras.values())
        rows = {id: [camera] for id, camera in report.cameras.items()} if len(cameras) <= MAX_BARS else {"all": cameras}
        for name, group in rows.items():
            live = any(camera.live for camera in group)
            total = None if live else sum(camera.planned_seconds or 0 for camera in group)
            if name not in tasks:
                tasks[name] = display.add_task(name, total=total, detail="")
            display.update(tasks[name], completed=sum(map(_seconds_done, group)), detail=_detail(group))
        if display.disable and time.monotonic() > logged + LOG_SECONDS:
            logged = time.monotonic()
            log.info("%.0f s of video examined, %s", sum(map(_seconds_done, cameras)), _detail(cameras))

    with bars.Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as display:
        yield show


def summary(report: Report) -> str:
    """The closing lines of a run."""
    lines = [_work_done(report)]
    if not report.unsaved:
        lines.append(
            f"{report.database} holds {count(report.tracklets, 'tracklet')} of {count(report.vehicles, 'vehicle')}, "
            f"{report.vehicles_in_several_cameras:,} of them seen by more than one camera."
        )
    for id, camera in report.cameras.items():
        lost = {"outage": camera.outages, "dropped frame": camera.dropped_frames}
        lost["damaged packet"] = camera.damaged_packets
        if any(lost.values()):
            lines.append(f"Camera {id}: {', '.join(count(number, noun) for noun, number in lost.items() if number)}.")
    lines += [f"Failed: {failure}." for failure in report.failures]
    if report.vehicles:
        lines.append(f"Next: python -m pipeline.query vehicles --db {shlex.quote(report.database)}")
    return "\n".join(lines)


def _work_done(report: Report) -> str:
    if all(camera.planned_seconds == 0 for camera in report.cameras.values()) and not report.video_seconds:
        return "There was no new video to examine."
    return (
        f"{'Stopped after' if report.stopped else 'Examined'} {report.video_seconds:,.0f} s of video from "
        f"{count(len(report.cameras), 'camera')} in {report.processing_seconds:.1f} s "
        f"({report.video_seconds / report.processing_seconds:.1f}x real time)."
    )


def _seconds_done(camera: CameraReport) -> float:
    if not camera.coverage or camera.last_seen is None:
        return camera.video_seconds
    return camera.video_seconds + max(camera.last_seen - camera.coverage.clip.start - camera.coverage.seconds, 0)


def _detail(cameras: list[CameraReport]) -> str:
    out = Counter(camera.outage.kind for camera in cameras if camera.outage and camera.outage.end is None)
    tracklets = count(sum(camera.tracklets for camera in cameras), "tracklet")
    return ", ".join([tracklets, *(f"{number} {kind}" for kind, number in out.items())])
