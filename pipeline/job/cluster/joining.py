"""Joining the user's Ray cluster. One is never started."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from reid.errors import InputError

CONNECT_SECONDS = 5.0


@contextmanager
def joined(address: str) -> Iterator[None]:
    """Be a driver of the cluster whose head is at `HOST:PORT`; `auto` finds the one that this machine is part of."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray. Install it with: pip install --editable '.[ray]'") from None
    if ray.is_initialized():  # a program that calls us has joined by itself
        yield
        return
    if address != "auto":
        _check_reachable(address)
    stopping = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, log_to_driver=True, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, stopping)  # Ray's own handler exits at once, with tracklets still open
    try:
        yield
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray would start a cluster for `local`, and try a wrong address for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path:
            raise ValueError(address)
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except ValueError:
        raise InputError(f"--ray takes the HOST:PORT of a running cluster's head, or auto, not {address!r}") from None
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error.strerror or 'timed out'}") from None
