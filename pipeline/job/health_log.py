"""Telling the log how the cameras are doing."""

import logging
import time
from collections.abc import Sequence

from pipeline.job.report import Report
from pipeline.store.health import CameraHealth
from pipeline.values.updates import Update
from pipeline.values.wording import count

log = logging.getLogger(__name__)

ROUND_SECONDS = 60.0  # between lines on each live camera's health


class HealthLog:
    """Each fault as it begins and ends, and a regular line for each live camera."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._due = time.monotonic() + ROUND_SECONDS
        self._all_down = False

    def note(self, updates: Sequence[Update]) -> None:
        """Call it after the report has noted the same updates."""
        for update in updates:
            outage, coverage = update.outage, update.coverage
            if outage and outage.end is None:
                log.warning("camera %s is %s: %s", update.camera, outage.kind, outage.cause)
            elif outage and outage.end:
                seconds = outage.end - outage.start
                log.info("camera %s was not observed for %.0f s: %s", update.camera, seconds, outage.cause)
            elif coverage and coverage.problem and not self._report.cameras[update.camera].live:
                log.warning("camera %s: %s: %s", update.camera, coverage.clip.name, coverage.problem)
        is_round = time.monotonic() > self._due
        if not (is_round or any(update.outage for update in updates)):
            return
        live = [health for health in self._report.health() if self._report.cameras[health.camera].live]
        all_down = {health.state for health in live} == {"down"}
        if all_down and (is_round or not self._all_down):
            log.error("no live camera can be reached. Still trying")
        self._all_down = all_down
        if is_round:
            self._due = time.monotonic() + ROUND_SECONDS
            for health in live:
                log.log(logging.WARNING if health.problem else logging.INFO, "%s", _line(health))


def _line(health: CameraHealth) -> str:
    parts: list[str] = [health.state]
    if health.lag_seconds is not None:
        parts += [f"{health.fps or 0:.1f} frames a second", f"{health.lag_seconds:.1f} s behind"]
    parts += [count(health.dropped_frames, "dropped frame"), count(health.outages, "outage")]
    return f"camera {health.camera}: {', '.join(parts)}" + (f" ({health.problem})" if health.problem else "")
