"""Handing items to another thread, which may stop taking them."""

import queue
import threading
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

POLL_SECONDS = 0.25


def put_unless(closed: threading.Event, items: queue.Queue[T], item: T) -> None:
    """Wait for room in `items`, or until `closed` is set."""
    while not closed.is_set():
        with suppress(queue.Full):
            items.put(item, timeout=POLL_SECONDS)
            return
