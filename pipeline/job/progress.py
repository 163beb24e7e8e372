"""Showing a run as it goes, and summing it up."""

import logging
import math
import shlex
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars

from pipeline.job.report import CameraReport, Report
from pipeline.values.wording import count
from reid.console import stderr

log = logging.getLogger(__name__)

# Between progress lines, when there is no terminal to draw on. The first comes once the pace can be judged.
FIRST_LOG_SECONDS, LOG_SECONDS = 10, 60
MAX_BARS = 16
PACE_SECONDS = 2.0, 300.0  # the least and the most time over which the pace is taken: night goes faster than day


@contextmanager
def progress_display(clock: Callable[[], float] = time.monotonic) -> Iterator[Callable[[Report], None]]:
    """Gives a function to call with the report whenever it changes."""
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[detail]}", markup=False),
    )
    tasks: dict[str | None, bars.TaskID] = {}
    pace, log_due = _Pace(), math.inf

    def draw(camera: str | None, group: list[CameraReport], detail: str) -> None:
        done, total = _recorded_seconds(group)
        if camera not in tasks:
            tasks[camera] = display.add_task(
                camera or "all", total=None if all(c.live for c in group) else total, detail=""
            )
        display.update(tasks[camera], completed=done, detail=detail)

    def show(report: Report) -> None:
        nonlocal log_due
        cameras, now = list(report.cameras.values()), clock()
        done, total = _recorded_seconds(cameras)
        if log_due == math.inf:
            log_due = now + (FIRST_LOG_SECONDS if total else LOG_SECONDS)
            if total:
                log.info("%s of video to examine", _clock_time(total))
        if done < total:
            left = pace.seconds_for(total - done, done, now)
            overall = f"{_clock_time(done)} of {_clock_time(total)} of video"
            overall += "" if left is None else f", about {_clock_time(left)} left"
        else:
            overall = f"{_clock_time(sum(map(_seconds_done, cameras)))} of video examined"
        overall += f", {_detail(cameras)}"
        for id, camera in report.cameras.items() if 1 < len(cameras) <= MAX_BARS else ():
            draw(id, [camera], _detail([camera]))
        draw(None, cameras, overall)
        if display.disable and now > log_due:
            log_due = now + LOG_SECONDS
            log.info("%s", overall)

    with bars.Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as display:
        yield show


class _Pace:
    """How fast video has lately been examined."""

    def __init__(self) -> None:
        self._marks: deque[tuple[float, float]] = deque()  # our time, and the seconds of video done by then

    def seconds_for(self, remaining: float, done: float, now: float) -> float | None:
        """Our time for the `remaining` seconds of video, or None if it is too soon to say."""
        if not done:  # starting up says nothing of the pace
            return None
        self._marks.append((now, done))
        while len(self._marks) > 2 and now - self._marks[0][0] > PACE_SECONDS[1]:
            self._marks.popleft()
        then, done_then = self._marks[0]
        if now - then < PACE_SECONDS[0] or done <= done_then:
            return None
        return remaining * (now - then) / (done - done_then)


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
        if camera.last_move:
            lines.append(f"Camera {id}: {camera.last_move}.")
    lines += report.advice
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


def _clock_time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _recorded_seconds(cameras: list[CameraReport]) -> tuple[float, float]:
    """Those done and those planned, without live cameras. One that has ended has no more to do, even if it failed."""
    done = total = 0.0
    for camera in cameras:
        planned = camera.planned_seconds or 0
        done += planned if camera.watermark == math.inf else min(_seconds_done(camera), planned)
        total += planned
    return done, total


def _seconds_done(camera: CameraReport) -> float:
    if not camera.coverage or camera.last_seen is None:
        return camera.video_seconds
    return camera.video_seconds + max(camera.last_seen - camera.coverage.clip.start - camera.coverage.seconds, 0)


def _detail(cameras: list[CameraReport]) -> str:
    out = Counter(camera.outage.kind for camera in cameras if camera.outage and camera.outage.end is None)
    tracklets = count(sum(camera.tracklets for camera in cameras), "tracklet")
    return ", ".join([tracklets, *(f"{number} {kind}" for kind, number in out.items())])
