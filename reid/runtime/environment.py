"""What the process may use: a cache folder, a number of cores, its memory, and no telemetry."""

import ctypes
import functools
import gc
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

CGROUPS, OWN_CGROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cache_dir(part: str) -> Path:
    """A folder of the per-user cache, created on demand. `CROSSCAM_CACHE` moves the whole cache."""
    folder = Path(os.environ.get("CROSSCAM_CACHE") or platformdirs.user_cache_dir("crosscam")).absolute() / part
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@functools.cache
def core_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_quotas()])


def _quotas() -> Iterator[int]:
    """In whole cores, from Linux's control groups: a container's at the root, and a service's along its own path."""
    with suppress(OSError, ValueError):  # version 1, where -1 is no limit
        allowed, period = (int((CGROUPS / f"cpu/cpu.cfs_{name}_us").read_text()) for name in ("quota", "period"))
        if allowed > 0:
            yield math.ceil(allowed / period)
    group = Path()
    with suppress(OSError):
        group = Path(OWN_CGROUP.read_text().partition("0::/")[2].strip())
    for folder in (group, *group.parents):
        with suppress(OSError, ValueError):  # version 2, where "max" is no limit
            allowed, period = map(int, (CGROUPS / folder / "cpu.max").read_text().split())
            yield math.ceil(allowed / period)


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, in scattered pieces, so a long run would seem to leak."""
    with suppress(OSError, AttributeError):  # another C library
        ctypes.CDLL("libc.so.6").malloc_trim(0)


@contextmanager
def libraries_uncollected() -> Iterator[None]:
    """Or the garbage collector would now and then stop every thread for 0.1 s, to go through all that was imported."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def silence_dependencies() -> None:
    """Switch off analytics and self-installation. The libraries read these when they are first imported."""
    os.environ.update(
        YOLO_OFFLINE="1",
        YOLO_AUTOINSTALL="0",
        YOLO_VERBOSE="0",
        ULTRALYTICS_SAFE_LOAD="1",
        OPENVINO_TELEMETRY_OPTOUT="1",
        NNCF_CI="1",
        ORT_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_TELEMETRY="1",
    )
