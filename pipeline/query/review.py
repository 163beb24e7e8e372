"""The matches that a person's eye would settle best. `correct_match` takes the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import rows_with

DOUBTFUL = 0.15, 0.85  # outside these probabilities, the matcher is right too often to be worth a look


@dataclass(frozen=True)
class ReviewedTracklet:
    """One of the two tracklets in a doubtful match."""

    tracklet_id: int
    vehicle_id: int
    camera: str
    entered_at: datetime
    left_at: datetime
    vehicle_class: str
    colour: str | None
    crops: int


@dataclass(frozen=True)
class DoubtfulMatch:
    """Two tracklets that may be one vehicle. They are now stored as one if they have the same `vehicle_id`."""

    earlier: ReviewedTracklet
    later: ReviewedTracklet
    probability: float
    travel_seconds: float
    evidence: Mapping[str, float]


def doubtful_matches(store: Store, limit: int = 100) -> list[DoubtfulMatch]:
    """Latest first, both accepted and refused. Pairs that are still open or have been ruled on are left out."""
    c, k, t = s.candidates.c, s.corrections.c, s.tracklets.c
    earlier, later = s.tracklets.alias(), s.tracklets.alias()
    ruled = [
        sa.exists().where(k.tracklet_id == low, k.other_id == high)
        for low, high in ((c.predecessor_id, c.tracklet_id), (c.tracklet_id, c.predecessor_id))
    ]
    query = (
        sa.select(s.candidates)
        .join(earlier, earlier.c.id == c.predecessor_id)
        .join(later, later.c.id == c.tracklet_id)
        .where(c.probability.between(*DOUBTFUL), later.c.settled, ~ruled[0], ~ruled[1])
        .where(c.accepted | (earlier.c.vehicle_id != later.c.vehicle_id))  # else they are one by another way
        .order_by(c.tracklet_id.desc())
        .limit(limit)
    )
    crops = sa.select(sa.func.count()).where(s.crops.c.tracklet_id == t.id).scalar_subquery()
    details = sa.select(*t["id", "vehicle_id", "camera_id", "entered_at", "left_at", "vehicle_class", "colour"], crops)
    with store.reading() as connection:
        pairs = connection.execute(query).all()
        ids = {id for pair in pairs for id in (pair.predecessor_id, pair.tracklet_id)}
        suspects = {row.id: ReviewedTracklet(*row) for row in rows_with(connection, details, t.id, ids)}
    doubts = []
    for pair in pairs:
        first, second = suspects[pair.predecessor_id], suspects[pair.tracklet_id]
        seconds = round((second.entered_at - first.left_at).total_seconds(), 3)
        doubts.append(DoubtfulMatch(first, second, pair.probability, seconds, pair.evidence))
    return doubts
