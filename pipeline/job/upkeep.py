"""What a run does to its database now and then: keep its lock, record health, and erase what has expired."""

import logging
import math
import time
from datetime import UTC, datetime, timedelta

from pipeline.job.report import Report
from pipeline.job.retention import TRACKLETS_AT_ONCE, erase_before
from pipeline.query.search.index import forget_erased
from pipeline.store.engine import Store
from pipeline.store.health import save_health
from pipeline.store.lock import RunLock
from pipeline.store.room import keep_reserve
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
        self._index_behind = True  # the last run may have been killed while it pruned

    def tick(self) -> None:
        """Do whatever is due."""
        if time.monotonic() < self._health_due:
            return
        self._lock.renew(self._run)
        # Retention comes first, since on a full disk it is what makes room for the rest.
        if time.monotonic() >= self._retention_due and self.expire(TRACKLETS_AT_ONCE) < TRACKLETS_AT_ONCE:
            self._retention_due = time.monotonic() + RETENTION_SECONDS
        with self._store.writing() as connection:
            save_health(connection, self._report.health())
        keep_reserve(self._store)
        self._health_due = time.monotonic() + HEALTH_SECONDS

    def expire(self, limit: int | None = None) -> int:
        """Apply the retention. Returns the number of tracklets erased."""
        if not self._retention:
            return 0
        erased, before = 0, datetime.now(UTC) - self._retention
        try:
            erased = erase_before(self._store, before, limit=limit, routine=True).tracklets
            if self._index_behind:
                forget_erased(self._store)
            self._index_behind = False
        except InputError as error:
            self._index_behind = True
            log.warning("erased tracklets stay in the search index until it can be changed: %s", error)
        if erased:
            log.info("erased %s older than `retention_days`", count(erased, "tracklet"))
        return erased
