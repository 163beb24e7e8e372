"""Remembering what probing found. At 5 ms each, a week of segments would hold up every run for five minutes."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipeline.config import Camera
from pipeline.config.sources import as_text
from pipeline.values.updates import Clip
from pipeline.video.probing import probe_files
from reid.errors import InputError
from reid.runtime import cache_dir
from reid.runtime.files import replacing

MIN_FILES = 100  # fewer are probed in under a second
_FIELDS = "key", "start", "origin", "seconds", "missing", "size", "opening"  # of a clip: those that probing finds


def probe_videos(files: Sequence[Path], camera: Camera) -> list[Clip]:
    """A clip for each file. One that the file system says is untouched since the last run is not opened."""
    if len(files) < MIN_FILES:
        return [probe_files((file,), camera.fps) for file in files]
    known: dict[str, dict[str, Any]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(_cache_file(camera).read_bytes())
    clips, found = [], {}
    for file in files:
        state = _state(file)
        if state in known:
            clip = Clip(name=as_text(file), files=(file,), **known[state])
            clip = replace(clip, size=clip.size and (clip.size[0], clip.size[1]))  # JSON has only lists
        else:
            clip = probe_files((file,), camera.fps)
        if state and not clip.problem:
            found[state] = {field: getattr(clip, field) for field in _FIELDS}
        clips.append(clip)
    if found.keys() != known.keys():
        with suppress(OSError, InputError), replacing(_cache_file(camera)) as scratch:
            scratch.write_text(json.dumps(found))
    return clips


def _cache_file(camera: Camera) -> Path:
    identity = f"{version('crosscam')} {_FIELDS} {camera.fps} {camera.source}"
    name = hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
    return cache_dir("probes") / f"{name}.json"


def _state(file: Path) -> str | None:
    """The time of the last change cannot be set, so this differs even after a copy that keeps dates."""
    with suppress(OSError):
        status = file.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {file}"
    return None
