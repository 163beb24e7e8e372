"""Runs a network fast, on whatever the machine has. Detectors and Re-ID share it."""

from reid.errors import InputError
from reid.runtime.devices import open_runner, resolve_device
from reid.runtime.environment import cache_dir, core_count, silence_dependencies
from reid.runtime.network import Cut, Floats, Image, Network, Runner, Window, file_digest

silence_dependencies()

__all__ = [
    "Cut",
    "Floats",
    "Image",
    "InputError",
    "Network",
    "Runner",
    "Window",
    "cache_dir",
    "core_count",
    "file_digest",
    "open_runner",
    "resolve_device",
]
