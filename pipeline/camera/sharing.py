"""The process-wide settings under which cameras, networks and matching share the cores."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
from threadpoolctl import threadpool_limits

from reid.runtime.environment import libraries_uncollected

SWITCH_SECONDS = 0.0005  # at Python's own 5 ms, a core idles while its worker waits for the interpreter


@contextmanager
def sharing_cores() -> Iterator[None]:
    """The inference workers already fill the cores, so other libraries' own pools would only spin and compete."""
    threads, seconds = cv2.getNumThreads(), sys.getswitchinterval()
    cv2.setNumThreads(1)
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        with threadpool_limits(1, "blas"), libraries_uncollected():
            yield
    finally:
        cv2.setNumThreads(threads)
        sys.setswitchinterval(seconds)
