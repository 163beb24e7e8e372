"""What a run does to its database now and then: keep its lock, record health, and erase what has expired."""

import logging
import math
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pipeline.job.report import Report
from pipeline.job.retention import TRACKLETS_AT_ONCE, erase_before
from pipeline.query.search.index import discard_index
from pipeline.store.engine import Store
from pipeline.store.health import save_health
from pipeline.store.lock import RunLock
from pipeline.values.wording import count
from reid.errors import InputError

log = logging.getLogger(__name__)

HEALTH_SECONDS = 2.0
RETENTION_SECONDS = 600.0


class Upkeep:
    """Call `tick` as often as you like."""

    def __init__(self, store: Store, lock: RunLock, run: int, report: Report, retention_days: float | None) -> None:
        self._store, self._lock, self._run, self._report = store, lock, run, report
        self._retention = timedelta(days=retention_days) if retention_days else None
        self._health_due = self._retention_due = -math.inf
        self._index_behind = False

    def tick(self) -> None:
        """Do whatever is due."""
        if time.monotonic() < self._health_due:
            return
        self._lock.renew(self._run)
        with self._store.writing() as connection:
            save_health(connection, self._report.health())
        if time.monotonic() >= self._retention_due and self.expire(TRACKLETS_AT_ONCE) < TRACKLETS_AT_ONCE:
            self._retention_due = time.monotonic() + RETENTION_SECONDS
        self._health_due = time.monotonic() + HEALTH_SECONDS

    def expire(self, limit: int | None = None) -> int:
        """Apply the retention. Returns the number of tracklets erased."""
        if not self._retention:
            return 0
        erased, before = 0, datetime.now(UTC) - self._retention
        try:
            erased = erase_before(self._store, before, limit=limit, routine=True).tracklets
        except InputError as error:
            self._index_behind = True
            log.warning("erased tracklets stay in the search index until it can be deleted: %s", error)
        if self._index_behind:  # which entries it should have lost is no longer known
            with suppress(InputError):
                discard_index(self._store)
                self._index_behind = False
        if erased:
            log.info("erased %s older than `retention_days`", count(erased, "tracklet"))
        return erased
