"""The trips that flows count, one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from typing import Unpack

import sqlalchemy as sa

from pipeline.query.intervals import interval_edges
from pipeline.query.passages import Passage
from pipeline.query.scope import Filters, camera_names, read_scope
from pipeline.query.traffic import moving_vehicles
from pipeline.query.vehicles import Vehicle, describe_vehicles
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import rows_with
from pipeline.store.vehicles import camera_mask
from pipeline.values.times import utc
from reid.errors import InputError


@dataclass(frozen=True)
class Trip(Vehicle):
    """A vehicle, on one of its trips."""

    origin: str
    destination: str | None
    """None if it was not seen again."""
    departed_at: datetime
    """When it entered the origin's view."""
    travel_seconds: float | None
    """From leaving the origin's view to entering the destination's; 0 if it was in both at once."""


def find_trips(
    store: Store,
    origin: str,
    destination: str | None = None,
    *,
    hops: bool = False,
    limit: int | None = None,
    **filters: Unpack[Filters],
) -> list[Trip]:
    """The trips behind one row of `measure_flows`, latest first. With no `destination`, the origin's unmatched."""
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    with store.reading() as connection:
        scope = read_scope(connection, filters)
        origin, destination = _camera(connection, origin), _camera(connection, destination) if destination else None
        edges = interval_edges(connection, scope, None)
        if not edges or (scope.cameras and {origin, destination}.isdisjoint(scope.cameras)):
            return []
        mask = camera_mask({origin, destination or origin})
        passed_both = s.vehicles.c.camera_mask.bitwise_and(mask) == mask
        found = [
            (first.start, id, round(first.seconds_to(last), 3) if last else None)
            for id, _, first, last in read_trips(connection, hops, passed_both, *scope.vehicle_conditions())
            if (first.camera, last and last.camera) == (origin, destination) and edges[0] <= first.start < edges[-1]
        ]
        found = sorted(found, key=lambda trip: trip[:2], reverse=True)[:limit]
        rows = rows_with(connection, sa.select(s.vehicles), s.vehicles.c.id, {id for _, id, _ in found})
        vehicles = {vehicle.id: vars(vehicle) for vehicle in describe_vehicles(connection, rows)}
    return [
        Trip(**vehicles[id], origin=origin, destination=destination, departed_at=utc(start), travel_seconds=seconds)
        for start, id, seconds in found
    ]


def read_trips(
    connection: sa.Connection, hops: bool, *conditions: sa.ColumnElement[bool]
) -> Iterator[tuple[int, str, Passage, Passage | None]]:
    """The vehicle, class and two ends of each trip by a vehicle that meets `conditions`. It may have no end."""
    for id, vehicle_class, passages in moving_vehicles(connection, *conditions):
        for first, last in _ends(passages, hops):
            yield id, vehicle_class, first, last


def _ends(passages: Sequence[Passage], hops: bool) -> list[tuple[Passage, Passage | None]]:
    """Where views overlap, a vehicle goes on to the one that keeps it in sight for longer."""
    if not hops:
        return [(passages[0], max(passages[1:], key=lambda passage: passage.end, default=None))]
    stops = [passages[0]]
    for passage in passages[1:]:
        if passage.end > stops[-1].end:
            stops.append(passage)
    return list(zip_longest(stops, stops[1:]))


def _camera(connection: sa.Connection, typed: str) -> str:
    names = camera_names(connection, typed)
    if len(names) != 1:
        raise InputError(f"a trip has one camera at each end, not {typed!r}")
    return names[0]
