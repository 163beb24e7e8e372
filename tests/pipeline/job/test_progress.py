import io
import logging
import math

from rich.console import Console

from pipeline.job import progress
from pipeline.job.report import CameraReport, Report


def play(seconds, **others):
    """Two cameras with an hour each, examined at 2 and 3 times real time."""
    report = Report("site.db", {}, {"west": CameraReport(3600), "east": CameraReport(3600), **others})
    now = 0
    with progress.progress_display(lambda: now) as show:
        for now in range(seconds + 1):
            report.cameras["west"].video_seconds, report.cameras["east"].video_seconds = 2 * now, 3 * now
            show(report)


def test_the_log_gives_the_total_and_the_time_left(caplog):
    caplog.set_level(logging.INFO)
    play(80)
    assert caplog.messages == [
        "2:00:00 of video to examine",
        "0:00:55 of 2:00:00 of video, about 0:23:49 left, 0 tracklets",
        "0:06:00 of 2:00:00 of video, about 0:22:48 left, 0 tracklets",
    ]


def test_live_cameras_and_failed_recordings_add_nothing_to_the_time_left(caplog):
    caplog.set_level(logging.INFO)
    play(11, live=CameraReport(None, video_seconds=500), failed=CameraReport(600, watermark=math.inf))
    assert caplog.messages[-1] == "0:10:55 of 2:10:00 of video, about 0:23:49 left, 0 tracklets"


def test_a_terminal_has_a_bar_for_each_camera_and_one_for_all(monkeypatch):
    monkeypatch.setattr(progress, "stderr", Console(file=(screen := io.StringIO()), force_terminal=True, width=120))
    monkeypatch.setenv("TERM", "xterm")
    play(80)
    assert all(
        text in screen.getvalue() for text in ("west", "east", "0:06:40 of 2:00:00 of video, about 0:22:40 left")
    )
