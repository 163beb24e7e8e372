"""What the driver remembers of a camera, so that another node can take it over."""

import math
import time
from dataclasses import replace

from pipeline.camera.workload import Workload
from pipeline.values.updates import Outage, Tracklet, Update


class Handover:
    """Every update passes through here on its way to the store, so `assignment` never runs ahead of what is kept."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        """What is left to do."""
        self._open: dict[str, Tracklet] = {}
        self._last: Update | None = None
        self._outage: Outage | None = None
        self._observed, self._heard = math.inf, 0.0  # until when in the camera's time, and when last in ours

    def note(self, update: Update) -> Update:
        """Returns the update to pass on."""
        self._last, self._heard = update, time.time()
        stretches, coverage = self.workload.stretches, update.coverage
        if stretches is None:
            self._open = {
                key: t for key, t in (self._open | {t.key: t for t in update.tracklets}).items() if not t.final
            }
            if coverage:
                self._observed = coverage.clip.start + coverage.seconds - coverage.unreported
            if update.outage:
                self._outage = update.outage if update.outage.end is None else None
        elif coverage and update.cursor:
            index = next(index for index, each in enumerate(stretches) if each.clip.key == coverage.clip.key)
            ended = coverage.finished or coverage.problem
            rest = () if ended else (replace(stretches[index], skip_seconds=coverage.seconds),)
            self.workload = replace(self.workload, stretches=rest + stretches[index + 1 :], cursor=update.cursor)
        return update

    def lost(self, host: str) -> list[Update]:
        """What a live camera's dead worker would have sent last. A recording needs nothing: it is replayed."""
        if self.workload.stretches is not None or self._last is None:
            return []
        camera, last = self.workload.camera, self._last
        now = time.time() + camera.clock_offset
        closed = tuple(replace(t, final=True, sequence=t.sequence + 1, reported=now) for t in self._open.values())
        outages = []
        if self._outage:  # it explains the time up to the worker's last sign of life
            since = max(self._outage.start, self._heard + camera.clock_offset)
            outages.append(replace(self._outage, end=since))
        else:
            since = min(self._observed, now)
        outages.append(Outage(since, now, "down", f"its worker on {host} died"))
        self._open, self._outage, self._last, self._observed = {}, None, None, math.inf
        return [
            Update(camera.id, last.watermark, closed),
            *(Update(camera.id, last.watermark, outage=o) for o in outages),
        ]
