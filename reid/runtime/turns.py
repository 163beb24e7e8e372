"""Letting only about as many threads work at once as there are cores.

With more, each of NumPy's and FFmpeg's brief releases of the interpreter hands it to another thread, which evicts the
first one's pictures from the cache. Turns only order the work, so no result depends on them.
"""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from reid.runtime.environment import core_count

SPARE_TURNS = 1  # fills a core while a thread waits for the interpreter
PATIENCE_SECONDS = 0.25  # ten times a usual turn. A thread that has waited so long goes ahead, with a turn or without

_free: queue.SimpleQueue[None] = queue.SimpleQueue()  # a semaphore that runs no Python
for _ in range(core_count() + SPARE_TURNS):
    _free.put(None)
_held_since: dict[int, float] = {}  # by thread. Whoever removes an entry has its turn to pass on


class _Own(threading.local):
    is_working = False


_own = _Own()


def working() -> AbstractContextManager[None]:
    """Hold a turn. It can be nested."""
    return _as(is_working=True)


def waiting() -> AbstractContextManager[None]:
    """Lend this thread's turn, if it has one."""
    return _as(is_working=False)


@contextmanager
def _as(is_working: bool) -> Iterator[None]:
    before = _own.is_working
    _become(is_working)
    try:
        yield
    finally:
        _become(before)


def _become(is_working: bool) -> None:
    if is_working and not _own.is_working:
        if _take_free() or _take_stuck():
            _held_since[threading.get_ident()] = time.monotonic()
    elif not is_working and _held_since.pop(threading.get_ident(), None) is not None:
        _free.put(None)
    _own.is_working = is_working


def _take_free() -> bool:
    try:
        _free.get(timeout=PATIENCE_SECONDS)
    except queue.Empty:
        return False
    return True


def _take_stuck() -> bool:
    """From a thread that has had it for too long, as when a disk does not answer. That one carries on without."""
    overdue = time.monotonic() - PATIENCE_SECONDS
    stuck = [thread for thread, since in _held_since.copy().items() if since < overdue]
    return any(_held_since.pop(thread, None) is not None for thread in stuck)
