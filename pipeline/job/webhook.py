"""Sending the log of events to a webhook: in order, at least once, and beside the run.

The database is the queue, so an outage costs no memory and a restart loses nothing.
"""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pipeline.config.webhook import Webhook
from pipeline.job.receiver import THREAD_NAME, NotAcceptedError, Receiver
from pipeline.query.events import Event, LostEventsError, event_condition, next_events
from pipeline.query.scope import Filters
from pipeline.store.engine import UNAVAILABLE, Store
from pipeline.store.webhook import move_webhook, webhook_position
from reid.errors import InputError

log = logging.getLogger(__name__)

EVENTS_AT_ONCE = 100  # about 30 kB, well within what servers take by default
POLL_SECONDS = 0.25
RETRY_SECONDS = 0.5, 30.0  # the first wait and the longest
ENDING_SECONDS = 10.0  # for which a run that has finished waits for a receiver that accepts nothing
STOPPING_SECONDS = 2.0  # for which a run that is stopped waits for its last events to go, within its own 10 s


@contextmanager
def posting_events(store: Store, webhook: Webhook | None, stop: threading.Event) -> Iterator[None]:
    """Post for as long as the block lasts, and then what is left. What cannot be posted waits for the next run."""
    if webhook is None:
        yield
        return
    poster = _Poster(store, webhook)
    try:
        yield
        poster.finish(stop)
    finally:
        poster.close()


class _Poster:
    def __init__(self, store: Store, webhook: Webhook) -> None:
        self._store, self._receiver = store, Receiver(webhook)
        filters = Filters(cameras=webhook.cameras, classes=webhook.classes, colours=webhook.colours)
        with store.writing() as connection:
            try:
                self._wanted = event_condition(connection, webhook.kinds, webhook.lines, filters)
            except InputError as error:
                raise InputError(f"webhook: {error}") from None
            self._position = self._stored = webhook_position(connection)
        self._accepted_at, self._failing = -math.inf, False
        self._ending, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name=THREAD_NAME, daemon=True)
        self._thread.start()

    def finish(self, stop: threading.Event) -> None:
        """Wait until all is posted, for as long as the receiver keeps accepting."""
        began = time.monotonic()
        self._ending.set()
        while self._thread.is_alive() and time.monotonic() < max(began, self._accepted_at) + ENDING_SECONDS:
            if stop.is_set():
                self._thread.join(STOPPING_SECONDS)
                break
            self._thread.join(0.1)
        if self._thread.is_alive():
            log.warning("the webhook %s has not accepted all events. The next run posts the rest", self._receiver.name)

    def close(self) -> None:
        """A post that is under way is left to time out."""
        self._closed = True
        self._ending.set()

    def _run(self) -> None:
        wait = 0.0
        while not self._closed:
            ending = self._ending.is_set()  # read first, so that a look that then finds nothing is the last needed
            try:
                more = self._post_next()
            except (NotAcceptedError, *UNAVAILABLE) as error:
                if isinstance(error, NotAcceptedError) and not self._failing:
                    self._failing = True
                    log.warning("cannot post to the webhook %s: %s. Its events wait", self._receiver.name, error)
                wait = min(max(2 * wait, RETRY_SECONDS[0]), RETRY_SECONDS[1])
                if ending:
                    time.sleep(RETRY_SECONDS[0])
                else:
                    self._ending.wait(wait)
                continue
            wait = 0.0
            if not more:
                if ending:
                    return
                self._ending.wait(POLL_SECONDS)

    def _post_next(self) -> bool:
        """Returns whether more may be waiting. Each try reads afresh, so it tells nothing of a vehicle since erased."""
        events, reached = self._read()
        if events:
            self._receiver.post(events)
            self._accepted_at = time.monotonic()
            if self._failing:
                self._failing = False
                log.info("the webhook %s accepts events again", self._receiver.name)
        self._position = reached
        if reached != self._stored and not self._closed:
            with suppress(*UNAVAILABLE):  # at worst, these are posted again
                with self._store.writing() as connection:
                    move_webhook(connection, reached)
                self._stored = reached
        return len(events) == EVENTS_AT_ONCE

    def _read(self) -> tuple[list[Event], int]:
        with self._store.reading() as connection:
            try:
                return next_events(connection, self._position, self._wanted, EVENTS_AT_ONCE)
            except LostEventsError:
                events, reached = next_events(connection, 0, self._wanted, EVENTS_AT_ONCE)
        if not reached:  # the whole log is pruned, so only the next event will show whether any was missed
            return [], self._position
        log.warning("some events were pruned before the webhook %s could be sent them", self._receiver.name)
        self._position = 0
        return events, reached
