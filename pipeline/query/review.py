"""The matches that a person's eye would settle best, and the rulings that people have made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import rows_with
from pipeline.store.vehicles import current_vehicle

DOUBTFUL = 0.15, 0.85  # outside these probabilities, the matcher is right too often to be worth a look


@dataclass(frozen=True)
class ReviewedTracklet:
    """A tracklet, as a person needs it to judge a match."""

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


@dataclass(frozen=True)
class Correction:
    """A ruling on whether two tracklets are one vehicle, or on the class of one's vehicle."""

    made_at: datetime
    first: ReviewedTracklet
    second: ReviewedTracklet | None = None
    same: bool | None = None
    vehicle_class: str | None = None

    def as_command(self) -> str:
        """The words that `pipeline.correct` takes for it."""
        if self.second is None:
            return f"class {self.first.tracklet_id} {self.vehicle_class}"
        return f"{'same' if self.same else 'different'} {self.first.tracklet_id} {self.second.tracklet_id}"


def doubtful_matches(store: Store, limit: int = 100) -> list[DoubtfulMatch]:
    """Latest first, both accepted and refused. Pairs that are still open or have been ruled on are left out."""
    c, f, surer = s.candidates.c, s.fusions.c, s.fusions.alias().c
    held_by_others = [
        sa.or_(
            *(
                sa.exists().where(column == end, surer.probability > DOUBTFUL[1])
                for column in surer["tracklet_id", "other_id"]
            )
        )
        for end in (f.tracklet_id, f.other_id)
    ]
    # With three views or more, most doubtful pairs join tracklets that surer pairs have joined already.
    queries = _doubts(c.predecessor_id), _doubts(f.other_id).where(~(f.accepted & sa.and_(*held_by_others)))
    with store.reading() as connection:
        found = {row[:2]: row for query in queries for row in connection.execute(query.limit(limit))}
        pairs = [found[ids] for ids in sorted(found, reverse=True)[:limit]]
        suspects = _describe(connection, {id for pair in pairs for id in pair[:2]})
    doubts = []
    for pair in pairs:
        first, second = suspects[pair.predecessor_id], suspects[pair.tracklet_id]
        seconds = round((second.entered_at - first.left_at).total_seconds(), 3)
        doubts.append(DoubtfulMatch(first, second, pair.probability, seconds, pair.evidence))
    return doubts


def list_corrections(store: Store, vehicle: int | None = None, limit: int | None = None) -> list[Correction]:
    """The rulings in force, latest first: all of them, or those on any of a vehicle's tracklets."""
    k, c = s.corrections.c, s.class_corrections.c
    pairs = sa.select(s.corrections).order_by(k.made_at.desc()).limit(limit)
    classes = sa.select(s.class_corrections).order_by(c.made_at.desc()).limit(limit)
    with store.reading() as connection:
        if vehicle is not None:
            own = sa.select(s.tracklets.c.id).where(s.tracklets.c.vehicle_id == current_vehicle(connection, vehicle))
            pairs = pairs.where(k.tracklet_id.in_(own) | k.other_id.in_(own))
            classes = classes.where(c.tracklet_id.in_(own))
        on_pairs, on_classes = connection.execute(pairs).all(), connection.execute(classes).all()
        ids = {row.tracklet_id for row in (*on_pairs, *on_classes)} | {row.other_id for row in on_pairs}
        named = _describe(connection, ids)
    rulings = [Correction(row.made_at, named[row.tracklet_id], named[row.other_id], row.same) for row in on_pairs]
    rulings += [Correction(row.made_at, named[row.tracklet_id], vehicle_class=row.vehicle_class) for row in on_classes]
    return sorted(rulings, key=lambda ruling: ruling.made_at, reverse=True)[:limit]


def describe_tracklets(store: Store, ids: Iterable[int]) -> list[ReviewedTracklet]:
    """Those of them that are stored, each with the vehicle that it is in now."""
    with store.reading() as connection:
        return list(_describe(connection, set(ids)).values())


def _doubts(earlier_id: sa.Column[int]) -> sa.Select[*tuple[Any, ...]]:
    """The doubtful rows of a table of proposals, given its column for the earlier tracklet. Latest first."""
    c, k = earlier_id.table.c, s.corrections.c
    earlier, later = s.tracklets.alias(), s.tracklets.alias()
    ends = earlier_id, c.tracklet_id
    ruled = [sa.exists().where(k.tracklet_id == low, k.other_id == high) for low, high in (ends, ends[::-1])]
    return (
        sa.select(c.tracklet_id, earlier_id.label("predecessor_id"), c.probability, c.evidence)
        .join(earlier, earlier.c.id == earlier_id)
        .join(later, later.c.id == c.tracklet_id)
        .where(c.probability.between(*DOUBTFUL), later.c.settled, ~ruled[0], ~ruled[1])
        .where(c.accepted | (earlier.c.vehicle_id != later.c.vehicle_id))  # else they are one by another way
        .order_by(c.tracklet_id.desc(), earlier_id.desc())
    )


def _describe(connection: sa.Connection, ids: set[int]) -> dict[int, ReviewedTracklet]:
    t = s.tracklets.c
    crops = sa.select(sa.func.count()).where(s.crops.c.tracklet_id == t.id).scalar_subquery()
    details = sa.select(*t["id", "vehicle_id", "camera_id", "entered_at", "left_at", "vehicle_class", "colour"], crops)
    return {row.id: ReviewedTracklet(*row) for row in rows_with(connection, details, t.id, ids)}
