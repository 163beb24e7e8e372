"""Letting only about as many threads work at once as there are cores.

With more, each of NumPy's and FFmpeg's brief releases of the interpreter hands it to another thread, which evicts the
first one's pictures from the cache. Turns only order the work, so no result depends on them.
"""

import queue
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from reid.runtime.environment import core_count

SPARE_TURNS = 1  # fills a core while a thread waits for the interpreter
PATIENCE_SECONDS = 0.5  # then a thread goes ahead without one: those that have them may be stuck on a disk

_free: queue.SimpleQueue[None] = queue.SimpleQueue()  # a semaphore that runs no Python
for _ in range(core_count() + SPARE_TURNS):
    _free.put(None)


class _Own(threading.local):
    is_working = has_turn = False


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
        with suppress(queue.Empty):
            _free.get(timeout=PATIENCE_SECONDS)
            _own.has_turn = True
    elif not is_working and _own.has_turn:
        _own.has_turn = False
        _free.put(None)
    _own.is_working = is_working
