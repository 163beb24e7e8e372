"""What is left for a camera to do, given what the database already has."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from pathlib import Path

from pipeline.config import Camera
from pipeline.values.updates import Clip, Coverage, Cursor
from pipeline.video.clips import SEAMLESS_SECONDS
from pipeline.video.names import time_by_name
from reid.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stretch:
    """The part of a clip that has not been examined."""

    clip: Clip
    skip_seconds: float = 0.0
    covered: tuple[tuple[float, float], ...] = ()
    """Spans, in seconds into the clip, that other clips of this camera account for."""


@dataclass(frozen=True)
class Workload:
    """All that a worker needs in order to follow one camera."""

    camera: Camera
    stretches: tuple[Stretch, ...] | None
    """None for a live camera."""
    cursor: Cursor | None = None

    @property
    def seconds(self) -> float | None:
        """Of video to go through; None for a live camera."""
        if self.stretches is None:
            return None
        return sum(max(stretch.clip.seconds - stretch.skip_seconds, 0) for stretch in self.stretches)


def keep_stored_starts(clips: Sequence[Clip], stored: Sequence[Coverage], zone: tzinfo | None) -> list[Clip]:
    """Known clips stay where the database has them, unless the settings or their names now say otherwise."""
    known = {coverage.clip.key: coverage.clip for coverage in stored}
    if (shift := _stored_shift(clips, known, zone)) is not None:
        placed = []
        for clip in clips:
            old = known.get(clip.key)
            shift = old.start - clip.start if old and not clip.problem else shift
            placed.append(replace(clip, start=old.start if old else clip.start + shift))
        return placed
    placed, head, moved, shift = [], "", 0.0, 0.0
    for clip in clips:
        old = known.get(clip.key)
        if clip.origin != "previous clip":
            start = old.start if old and not _restated(clip, old) else clip.start
            head, moved = clip.origin, start - old.start if old else 0.0
        elif not old or head == "settings":
            start = clip.start + shift
        else:  # a part goes where the first part goes, and makes room for one that came late or grew
            start = max(old.start + moved, clip.start + shift) if head == "name" else old.start + moved
        shift = start - clip.start
        placed.append(replace(clip, start=start))
    return placed


def _restated(clip: Clip, old: Clip) -> bool:
    if clip.origin == "name" and old.origin == "previous clip" and clip.name == old.name:
        return False  # the parts before it have been deleted
    differs = abs(old.start - clip.start) >= SEAMLESS_SECONDS
    return clip.origin == "settings" or (clip.origin in ("name", "metadata") and differs)


def _stored_shift(clips: Sequence[Clip], known: Mapping[str, Clip], zone: tzinfo | None) -> float | None:
    """The seconds to add if an unchanged `start` was given for another clip than the one that is first today."""
    first = next((clip for clip in clips if clip.origin == "settings"), None)
    if first is None:
        return None
    anchors = [old for old in known.values() if old.origin == "settings" and abs(old.start - first.start) < 1e-3]
    if not anchors or any(old.key == first.key or old.name == first.name for old in anchors):
        return None
    for clip in clips:
        if clip.key in known and not clip.problem:
            return known[clip.key].start - clip.start
    with suppress(InputError):  # every stored clip is gone, so only the names can tell
        then, now = time_by_name([replace(anchors[0], files=(Path(anchors[0].name),)), first], zone or UTC)
        if then.origin == now.origin == "name":
            return now.start - then.start
    return None


def remaining(clips: Sequence[Clip], stored: Sequence[Coverage]) -> tuple[Stretch, ...]:
    """The stretches to examine. A camera shows one thing at a time, so no moment is examined twice."""
    known = {coverage.clip.key: coverage for coverage in stored}
    spans = {key: (known[key].clip.start, known[key].clip.start + known[key].seconds) for key in known}
    stretches = []
    for clip in clips:
        if clip.key in known and known[clip.key].finished:
            continue
        end = clip.start + clip.seconds
        covered = sorted(
            (first - clip.start, last - clip.start)
            for key, (first, last) in spans.items()
            if key != clip.key and min(last, end) - max(first, clip.start) >= SEAMLESS_SECONDS
        )
        skip = known[clip.key].seconds if clip.key in known else 0.0
        for first, last in covered:
            skip = max(skip, last) if first <= skip + 1e-3 else skip
        if covered:
            log.warning("%s overlaps other video of the same camera; the overlap is examined only once", clip.name)
        if not covered or skip < clip.seconds - 1e-3:
            stretches.append(Stretch(clip, skip, tuple(covered)))
        if not clip.problem:
            spans[clip.key] = clip.start, end
    return tuple(stretches)
