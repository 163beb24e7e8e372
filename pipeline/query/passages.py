"""A passage is one pass through one view, however many tracklets the tracker broke it into."""

from collections.abc import Iterable
from dataclasses import dataclass

from pipeline.query.epoch import Epoch
from pipeline.store import schema as s
from pipeline.values.defaults import REJOIN_SECONDS
from pipeline.values.vocabulary import DIRECTIONS

TURN_SECONDS = 5.0  # the least that it takes to leave a view, turn round and come back

SPAN = s.tracklets.c.camera_id, Epoch(s.tracklets.c.entered_at), Epoch(s.tracklets.c.left_at), s.tracklets.c.direction
"""The columns that `join_passages` takes."""


@dataclass(slots=True)
class Passage:
    """Times are Unix seconds."""

    camera: str
    start: float
    end: float
    direction: str | None
    """That of its longest tracklet that moved; None for a vehicle that stood still throughout."""
    moving_seconds: float

    def seconds_to(self, later: "Passage") -> float:
        """The travel time between the two views, which is none if they overlap."""
        return max(later.start - self.end, 0.0)


def join_passages(spans: Iterable[tuple[str, float, float, str | None]]) -> list[Passage]:
    """One vehicle's passages, from its tracklets in order of entry."""
    passages: list[Passage] = []
    latest: dict[str, Passage] = {}
    for camera, start, end, direction in spans:
        moving_seconds = end - start if direction else -1.0
        passage = latest.get(camera)
        if passage is None or _came_back(passage, start, direction, passages[-1]):
            latest[camera] = Passage(camera, start, end, direction, moving_seconds)
            passages.append(latest[camera])
            continue
        passage.end = max(passage.end, end)
        if moving_seconds > passage.moving_seconds:
            passage.direction, passage.moving_seconds = direction, moving_seconds
    return passages


def _came_back(passage: Passage, start: float, direction: str | None, newest: Passage) -> bool:
    """Whether the vehicle had really left. Where views overlap, being seen elsewhere too does not show that."""
    gap = start - passage.end
    if gap > REJOIN_SECONDS or (passage.end < newest.start and newest.end < start):
        return True
    if gap < TURN_SECONDS or not direction or not passage.direction:
        return False
    return abs(DIRECTIONS.index(direction) - DIRECTIONS.index(passage.direction)) in (3, 4, 5)  # eighths of a turn
