"""Which vehicles were seen."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, Unpack

import sqlalchemy as sa

from pipeline.query.passages import SPAN, join_passages
from pipeline.query.scope import Filters, Scope, camera_names, read_scope
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import rows_with, unindexed
from pipeline.store.vehicles import camera_mask
from reid.errors import InputError

MAX_ROUTE = 20  # cameras; each is a join
_BATCH = 1000  # vehicles described at once, which bounds memory however long the list


@dataclass(frozen=True)
class Vehicle:
    """One vehicle's journey in brief."""

    id: int
    vehicle_class: str
    colour: str | None
    first_seen: datetime
    last_seen: datetime
    route: tuple[str, ...]
    """The cameras that it passed, in order."""
    in_view: bool
    best_tracklet_id: int
    """The tracklet with the clearest picture."""


def find_vehicles(
    store: Store,
    *,
    route: str | Iterable[str] | None = None,
    min_cameras: int = 1,
    moved: bool | None = None,
    limit: int | None = None,
    after: tuple[datetime, int] | None = None,
    **filters: Unpack[Filters],
) -> list[Vehicle]:
    """The vehicles that were in view during the period, latest arrival first.

    `route` names cameras that they passed in that order, with or without others between. `moved` keeps those that any
    camera saw move or, if false, those that none did. For the next page, give the last vehicle's `first_seen` and `id`
    as `after`.
    """
    found = stream_vehicles(
        store, route=route, min_cameras=min_cameras, moved=moved, limit=limit, after=after, **filters
    )
    return list(found)


def stream_vehicles(
    store: Store,
    *,
    route: str | Iterable[str] | None = None,
    min_cameras: int = 1,
    moved: bool | None = None,
    limit: int | None = None,
    after: tuple[datetime, int] | None = None,
    **filters: Unpack[Filters],
) -> Generator[Vehicle, None, None]:
    """`find_vehicles` for a list too long to hold. It is one consistent view, even while a run writes.

    Close it if you stop early: until then it holds that view open.
    """
    if limit is not None and not 1 <= limit < 2**31:
        raise InputError(f"the limit must be from 1 to two billion, not {limit}")
    v = s.vehicles.c
    with store.reading() as connection:
        scope = read_scope(connection, filters)
        query = sa.select(s.vehicles).where(*scope.vehicle_conditions())
        if scope.cameras:
            query = query.where(v.camera_mask.bitwise_and(camera_mask(scope.cameras)) != 0)
        if scope.cameras or scope.since or scope.until:
            query = query.where(sa.exists().where(*_seen(s.tracklets, scope.cameras, scope)))
        if passed := camera_names(connection, route):
            query = query.where(v.camera_mask.bitwise_and(mask := camera_mask(passed)) == mask, _took(passed, scope))
        if (least := max(min_cameras, len(set(passed)))) > 1:
            query = query.where(v.cameras >= min(least, 2**31 - 1))
        if moved is not None:
            seen_moving = sa.exists().where(s.tracklets.c.vehicle_id == v.id, s.tracklets.c.direction.is_not(None))
            query = query.where(seen_moving if moved else ~seen_moving)
        listed = _in_batches(connection, query, after, min(limit or _BATCH, _BATCH))
        # SQL compares tracklets, so it takes the second half of a broken one for a return.
        yield from islice((vehicle for vehicle in listed if _in_order(passed, vehicle.route)), limit)


def describe_vehicles(connection: sa.Connection, rows: Sequence[sa.Row[*tuple[Any, ...]]]) -> Iterator[Vehicle]:
    """Rows of `vehicles`, with what only their tracklets can tell."""
    t = s.tracklets.c
    query = sa.select(t.vehicle_id, t.quality, t.id, t.final, *SPAN).order_by(t.vehicle_id, t.entered_at, t.id)
    members = defaultdict(list)
    for tracklet in rows_with(connection, query, t.vehicle_id, [row.id for row in rows]):
        members[tracklet[0]].append(tracklet)
    for row in rows:
        own = members[row.id]
        route = tuple(passage.camera for passage in join_passages(tracklet[4:] for tracklet in own))
        in_view, best = not all(tracklet.final for tracklet in own), max(tracklet[1:3] for tracklet in own)[1]
        yield Vehicle(row.id, row.vehicle_class, row.colour, row.first_seen, row.last_seen, route, in_view, best)


def _in_batches(
    connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], after: tuple[datetime, int] | None, size: int
) -> Iterator[Vehicle]:
    v = s.vehicles.c
    query = query.order_by(v.first_seen.desc(), v.id.desc())
    while True:
        rest = [v.first_seen <= after[0], (v.first_seen < after[0]) | (v.id < after[1])] if after else []
        rows = connection.execute(query.where(*rest).limit(size)).all()
        yield from describe_vehicles(connection, rows)
        if len(rows) < size:
            return
        after, size = (rows[-1].first_seen, rows[-1].id), min(4 * size, _BATCH)


def _in_order(wanted: Sequence[str], route: Sequence[str]) -> bool:
    rest = iter(route)
    return all(camera in rest for camera in wanted)


def _seen(tracklets: sa.FromClause, cameras: Sequence[str], scope: Scope) -> list[sa.ColumnElement[bool]]:
    return [tracklets.c.vehicle_id == s.vehicles.c.id, unindexed(*scope.tracklet_conditions(tracklets, cameras))]


def _took(route: Sequence[str], scope: Scope) -> sa.ColumnElement[bool]:
    if len(route) > MAX_ROUTE:
        raise InputError(f"a route can name at most {MAX_ROUTE} cameras, not {len(route)}")
    steps = [s.tracklets.alias() for _ in route]
    conditions = []
    for index, (camera, step) in enumerate(zip(route, steps, strict=True)):
        conditions += _seen(step, [camera], scope)
        if index:
            conditions.append(step.c.entered_at > steps[index - 1].c.entered_at)
    return sa.exists().where(*conditions)
