"""Keeping the process's locale while OpenVINO compiles.

It sets the locale to "C" and then puts back what it found. When two threads do so together, one finds the other's "C",
and from then on Python would read and write all text files as ASCII.
"""

import locale
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_saved: list[str] = []  # the same name, once for each thread that is inside


@contextmanager
def locale_kept() -> Iterator[None]:
    """The last thread to leave puts back the locale that the first one found."""
    with _lock:
        _saved.append(_saved[0] if _saved else locale.setlocale(locale.LC_ALL))
    try:
        yield
    finally:
        with _lock:
            name = _saved.pop()
            if not _saved:
                locale.setlocale(locale.LC_ALL, name)
