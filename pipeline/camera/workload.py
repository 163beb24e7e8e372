"""What is left for a camera to do, given what the database already has."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.config import Camera
from pipeline.values.updates import Clip, Coverage, Cursor
from pipeline.video.clips import SEAMLESS_SECONDS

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
    first_id: str | None = None
    """Of a camera that has been renamed. Its tracklets' keys are still made from that."""

    @property
    def seconds(self) -> float | None:
        """Of video to go through; None for a live camera."""
        if self.stretches is None:
            return None
        return sum(max(stretch.clip.seconds - stretch.skip_seconds, 0) for stretch in self.stretches)


def remaining(clips: Sequence[Clip], stored: Sequence[Coverage]) -> tuple[Stretch, ...]:
    """The stretches to examine, in order of time. A camera shows one thing at a time, so none is examined twice."""
    known = {coverage.clip.key: coverage for coverage in stored}
    coming = deque(sorted(stored, key=lambda coverage: coverage.clip.start))
    spans: dict[str, tuple[float, float]] = {}  # of the stored and earlier clips that reach the present one
    stretches = [Stretch(clip) for clip in clips if clip.problem and not _is_finished(known.get(clip.key))]
    for clip in sorted((clip for clip in clips if not clip.problem), key=lambda clip: (clip.start, clip.missing)):
        if _is_finished(known.get(clip.key)):
            continue
        end = clip.start + clip.seconds
        while coming and coming[0].clip.start < end:
            each = coming.popleft()
            spans.setdefault(each.clip.key, (each.clip.start, each.clip.start + each.seconds))
        spans = {key: span for key, span in spans.items() if span[1] > clip.start and key != clip.key}
        overlapping = {
            key: (first - clip.start, last - clip.start)
            for key, (first, last) in spans.items()
            if min(last, end) - max(first, clip.start) >= SEAMLESS_SECONDS
        }
        covered = sorted(overlapping.values())
        skip = known[clip.key].seconds if clip.key in known else 0.0
        for first, last in covered:
            skip = max(skip, last) if first <= skip + 1e-3 else skip
        if any(key not in known or known[key].clip.name != clip.name for key in overlapping):  # or it has only grown
            log.warning("%s overlaps other video of the same camera; the overlap is examined only once", clip.name)
        if not covered or skip < clip.seconds - 1e-3:
            stretches.append(Stretch(clip, skip, tuple(covered)))
        spans[clip.key] = clip.start, end - clip.missing
    return tuple(stretches)


def _is_finished(coverage: Coverage | None) -> bool:
    return coverage is not None and coverage.finished
