"""Where and when tracklets were, and which of them cannot be one vehicle."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

HANDOVER_SECONDS = 1.0  # for which a tracker that is losing a vehicle may already have begun a new track on it


class TrackletSpan(NamedTuple):
    """Spans sort by time."""

    start: float
    end: float
    camera: str
    id: int

    def meets(self, other: "TrackletSpan") -> bool:
        """Whether the two share a moment."""
        return self.start <= other.end and other.start <= self.end


def clash(spans: Iterable[TrackletSpan]) -> tuple[TrackletSpan, TrackletSpan] | None:
    """Two tracklets that are in one camera together, which one vehicle cannot be."""
    for first, second in pairwise(sorted(spans, key=lambda span: (span.camera, span))):
        if first.camera == second.camera and (first.end - second.start > HANDOVER_SECONDS or second.end <= first.end):
            return first, second
    return None
