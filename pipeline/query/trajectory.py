"""Where one vehicle went."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise, product
from statistics import fmean
from typing import Any

import sqlalchemy as sa

from pipeline.query.locations import Location, camera_locations
from pipeline.query.vehicles import Vehicle, describe_vehicles
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import Row
from pipeline.store.vehicles import current_vehicle
from pipeline.values.defaults import REJOIN_SECONDS
from pipeline.values.geography import metres_between


@dataclass(frozen=True)
class TrajectoryTracklet:
    """One tracklet, and the hop that led to it. In the first, all about the hop is None."""

    vehicle_id: int
    tracklet_id: int
    camera: str
    entered_at: datetime
    left_at: datetime
    dwell_seconds: float
    direction: str | None
    """Across the picture; None if it never moved."""
    in_view: bool
    settled: bool
    """Whether the matcher has had its last word on what came before."""
    previous_tracklet_id: int | None
    travel_seconds: float | None
    """From leaving the previous view to entering this one; negative where they overlap."""
    probability: float | None
    corrected: bool | None
    """Whether the hop comes from a person's correction."""
    distance_metres: float | None
    """In a straight line from the previous place, if both have a location. None within a place."""
    speed_kmh: float | None
    evidence: Mapping[str, float] | None
    """Natural-log likelihood ratios by source: above 0 speaks for the hop, below 0 against."""


@dataclass(frozen=True)
class Trajectory(Vehicle):
    """One vehicle's journey in full."""

    distance_metres: float | None
    """Over the hops that have a speed."""
    speed_kmh: float | None
    """The average over those hops. Roads are no shorter than straight lines, so the true speed is no lower."""
    visits: tuple[TrajectoryTracklet, ...]


def get_trajectory(store: Store, id: int) -> Trajectory:
    """The journey of a vehicle. An id that a merge has retired leads to the vehicle that it became part of."""
    t, m = s.tracklets.c, s.matches.c
    hop = m["predecessor_id", "travel_seconds", "probability", "corrected", "evidence"]
    with store.reading() as connection:
        id = current_vehicle(connection, id)
        summary = connection.execute(sa.select(s.vehicles).where(s.vehicles.c.id == id)).all()
        (vehicle,) = describe_vehicles(connection, summary)
        query = sa.select(s.tracklets, *hop).outerjoin(s.matches, m.tracklet_id == t.id).where(t.vehicle_id == id)
        rows = connection.execute(query.order_by(t.entered_at, t.left_at, t.id)).all()
        locations = camera_locations(connection)
    legs = {after[0].id: leg for before, after in pairwise(_by_place(rows)) if (leg := _leg(before, after, locations))}
    visits = tuple(_tracklet(row, [legs[row.id]] if row.id in legs else []) for row in rows)
    return Trajectory(**vars(vehicle), **_distance_and_speed(list(legs.values())), visits=visits)


def _by_place(rows: Sequence[Row]) -> list[list[Row]]:
    """The tracklets of each passage through a place: those in view together, and the pieces of a broken track."""
    passages: list[list[Row]] = []
    for row in rows:
        gaps = {
            one.camera_id: (row.entered_at - one.left_at).total_seconds() for one in (passages[-1] if passages else ())
        }
        together = min(gaps.values(), default=math.inf) <= 0 or "overlap" in (row.evidence or {})
        if together or gaps.get(row.camera_id, math.inf) < REJOIN_SECONDS:
            passages[-1].append(row)
        else:
            passages.append([row])
    return passages


def _leg(
    before: Sequence[Row], after: Sequence[Row], locations: Mapping[str, Location | None]
) -> tuple[float, float] | None:
    """Metres and seconds from the middle of one passage to the middle of the next.

    The travel time alone would overstate the speed, since it leaves out the road that the views cover. Within a place,
    the distance between the cameras says nothing of the distance driven.
    """
    origins, destinations = ({place for row in rows if (place := locations[row.camera_id])} for rows in (before, after))
    if not origins or not destinations or origins & destinations:
        return None
    left, came = (
        (rows[0].entered_at.timestamp() + max(row.left_at for row in rows).timestamp()) / 2 for rows in (before, after)
    )
    return fmean(metres_between(*ends) for ends in product(origins, destinations)), came - left


def _distance_and_speed(legs: Sequence[tuple[float, float]]) -> dict[str, Any]:
    if not legs:
        return {"distance_metres": None, "speed_kmh": None}
    metres, seconds = map(sum, zip(*legs, strict=True))
    return {"distance_metres": round(metres, 1), "speed_kmh": round(3.6 * metres / seconds, 1)}


def _tracklet(row: Row, legs: Sequence[tuple[float, float]]) -> TrajectoryTracklet:
    return TrajectoryTracklet(
        vehicle_id=row.vehicle_id,
        tracklet_id=row.id,
        camera=row.camera_id,
        entered_at=row.entered_at,
        left_at=row.left_at,
        dwell_seconds=round((row.left_at - row.entered_at).total_seconds(), 3),
        direction=row.direction,
        in_view=not row.final,
        settled=row.settled,
        previous_tracklet_id=row.predecessor_id,
        travel_seconds=row.travel_seconds,
        probability=row.probability,
        corrected=row.corrected,
        evidence=row.evidence,
        **_distance_and_speed(legs),
    )
