"""Getting every update into the database, in order, through its outages."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence

from pipeline.store import spool as spooling
from pipeline.store.engine import UNAVAILABLE
from pipeline.store.spool import Spool
from pipeline.values.updates import Update

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
DRAIN_SECONDS = 1.0  # spent on the spool at a time, so that the cameras' queue keeps moving


class SpoolingWriter:
    """Hands updates to `record`, which must take the same ones twice without harm.

    While that fails they go to the spool. When the spool is full too, the courier waits: recordings then pause, and
    live cameras drop frames and record the gap. `recover` is called before each new try.
    """

    def __init__(
        self,
        record: Callable[[Sequence[Update], float], object],
        recover: Callable[[], object],
        spool: Spool,
        stop: threading.Event,
    ) -> None:
        self._record, self._recover, self._spool, self._stop = record, recover, spool, stop
        self._retry_at: float | None = None
        self.lost = False
        """It was stopped with nowhere to put some updates. No later one is stored, so a recording resumes rightly."""

    def deliver(self, updates: Sequence[Update], watermark: float) -> None:
        """`record` is given the watermark only once all that it speaks for has been stored."""
        warned = False
        while not self.lost:
            if self._drain() and self._attempt(lambda: self._record(updates, watermark)):
                return
            if not (obstacle := self._keep(updates)):
                return
            if not warned:
                log.error("%s. The cameras must wait for the database", obstacle)
            warned, self.lost = True, self._stop.wait(0.1)

    def finish(self, action: Callable[[], object]) -> bool:
        """Empty the spool and then do `action`, however long that takes unless stopped. Returns whether it was done."""
        while True:
            if last_try := self._stop.is_set():
                self._retry_at = self._retry_at and -math.inf
            if self._drain() and self._attempt(action):
                return True
            if last_try:
                return False
            self._stop.wait(0.1)

    def _keep(self, updates: Sequence[Update]) -> str | None:
        if self._spool.size > spooling.MAX_BYTES and not self._stop.is_set():
            return f"the spool {self._spool.folder} is full"
        try:
            if worth := [u for u in updates if u.tracklets or u.coverage or u.outage or u.background]:
                self._spool.append(worth)
        except OSError as error:
            return f"cannot write to the spool {self._spool.folder}: {error.strerror}"
        return None

    def _drain(self) -> bool:
        until = time.monotonic() + DRAIN_SECONDS
        while self._spool and time.monotonic() < until:
            if not self._attempt(lambda: self._record(self._spool.oldest(), -math.inf)):
                break
            self._spool.remove_oldest()
        return not self._spool

    def _attempt(self, action: Callable[[], object]) -> bool:
        try:
            if self._retry_at is not None:
                if time.monotonic() < self._retry_at:
                    return False
                self._recover()
            action()
        except UNAVAILABLE as error:
            if self._retry_at is None:
                cause = str(error.orig).partition("\n")[0]
                log.warning("the database is not available (%s). Results wait in %s", cause, self._spool.folder)
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return False
        if self._retry_at is not None:
            log.info("the database is back")
        self._retry_at = None
        return True
