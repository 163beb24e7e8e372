"""Erasing vehicles, or all that is older than a moment."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from pipeline.query.search.index import forget
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.erasure import delete_traces, delete_tracklets, scrub
from pipeline.store.journeys import current_vehicle
from pipeline.store.lock import AnotherRunError, RunLock
from pipeline.store.rows import rows_with
from pipeline.store.spool import left_spools, store_left_spools
from pipeline.values.times import parse_time

log = logging.getLogger(__name__)

TRACKLETS_AT_ONCE = 2000  # in a transaction, which then holds up a run for well under a second


@dataclass(frozen=True)
class Erased:
    """What was erased, or in a dry run would be."""

    tracklets: int
    vehicles: int
    """Of which nothing is left."""


def erase_vehicles(store: Store, ids: Iterable[int], dry_run: bool = False) -> Erased:
    """Erase every tracklet of these vehicles. An unknown id is an error, and then nothing is erased."""
    ids = list(ids)
    with store.reading() as connection:
        vehicles, tracklets = _members(connection, ids)
    if dry_run:
        return Erased(len(tracklets), len(vehicles))
    _empty_spools(store)
    with store.writing() as connection:
        _, tracklets = _members(connection, ids)
        erased = Erased(len(tracklets), delete_tracklets(connection, tracklets, remember_all=True))
    _clear_files(store, tracklets)
    return erased


def erase_before(
    store: Store, moment: datetime | str, dry_run: bool = False, limit: int | None = None, *, routine: bool = False
) -> Erased:
    """Erase the tracklets that had ended by `moment`, oldest first. `limit` stops it after about so many.

    If `routine`, the database's files are scrubbed only when something was erased.
    """
    moment = parse_time(moment, None)
    old = sa.select(s.tracklets.c.id).where(s.tracklets.c.entered_at < moment, s.tracklets.c.left_at < moment)
    if dry_run:
        with store.reading() as connection:
            count = sa.select(sa.func.count())
            vehicles = connection.scalar(count.where(s.vehicles.c.last_seen < moment))
            return Erased(connection.scalar(count.select_from(old.subquery())) or 0, vehicles or 0)
    _empty_spools(store)
    with store.writing() as connection:
        cursors = delete_traces(connection, moment)
    ids: list[int] = []
    vehicles = 0
    try:
        while limit is None or len(ids) < limit:
            with store.writing() as connection:
                some = connection.scalars(old.order_by(s.tracklets.c.entered_at).limit(TRACKLETS_AT_ONCE)).all()
                vehicles += delete_tracklets(connection, some, remember_all=False)
            ids += some
            if len(some) < TRACKLETS_AT_ONCE:
                break
    finally:
        if ids or cursors or not routine:
            _clear_files(store, ids)
    return Erased(len(ids), vehicles)


def _members(connection: sa.Connection, ids: list[int]) -> tuple[set[int], list[int]]:
    vehicles = {current_vehicle(connection, id) for id in ids}
    rows = rows_with(connection, sa.select(s.tracklets.c.id), s.tracklets.c.vehicle_id, vehicles)
    return vehicles, [row.id for row in rows]


def _empty_spools(store: Store) -> None:
    """A spool holds crops too. A run that is going empties its own within seconds."""
    with store.reading() as connection:
        waiting = left_spools(connection)
    if waiting:
        with suppress(AnotherRunError), RunLock(store):
            store_left_spools(store)


def _clear_files(store: Store, tracklets: list[int]) -> None:
    try:
        if tracklets:
            forget(store, tracklets)
    finally:
        if not scrub(store):
            log.warning(
                "a long read keeps erased rows in %s-wal. When it has ended, prune by age to clear them", store.name
            )
