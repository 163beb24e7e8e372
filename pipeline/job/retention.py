"""Erasing vehicles, or all that is older than a moment."""

import logging
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa

from pipeline.query.search.index import discard_index, forget_erased
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.erasure import (
    delete_clips,
    delete_events,
    delete_traces,
    delete_tracklets,
    mark_unobserved,
    scrub,
    spent_clips,
)
from pipeline.store.lock import AnotherRunError, RunLock
from pipeline.store.room import in_steps, release_reserve, shrink
from pipeline.store.rows import chunks, rows_with
from pipeline.store.spool import left_spools, store_left_spools
from pipeline.store.vehicles import current_vehicle
from pipeline.values.times import parse_time

log = logging.getLogger(__name__)

TRACKLETS_AT_ONCE = 2000  # in a transaction, which then holds up a run for well under a second
ROWS_AT_ONCE = 50_000  # the same, for events and clips


@dataclass(frozen=True)
class Erased:
    """What was erased, or in a dry run would be."""

    tracklets: int
    vehicles: int
    """Of which nothing is left."""


def erase_vehicles(store: Store, ids: Iterable[int], dry_run: bool = False) -> Erased:
    """Erase every tracklet of these vehicles. An unknown id is an error, and then nothing is erased."""
    ids, counts = list(ids), []

    def step(connection: sa.Connection, size: int) -> int:
        _, tracklets = _members(connection, ids)
        counts.append(Erased(len(tracklets), delete_tracklets(connection, tracklets, by_hand=True)))
        return 0

    if dry_run:
        with store.reading() as connection:
            vehicles, tracklets = _members(connection, ids)
        return Erased(len(tracklets), len(vehicles))
    try:
        _in_steps(store, step, 1)
        _empty_spools(store)
    finally:  # also for an unknown id: it may be that of an erasure that was killed before this point
        _clear_files(store)
    return counts[-1]


def erase_before(
    store: Store, moment: datetime | str, dry_run: bool = False, limit: int | None = None, *, routine: bool = False
) -> Erased:
    """Erase the tracklets that had ended by `moment`, oldest first. `limit` stops it after about so many.

    If `routine`, the database's files are scrubbed only when something was erased, and keep their size.
    """
    moment = parse_time(moment, None)
    if dry_run:
        with store.reading() as connection:
            count = sa.select(sa.func.count())
            vehicles = connection.scalar(count.where(s.vehicles.c.last_seen < moment))
            return Erased(connection.scalar(count.select_from(_ended_by(moment).subquery())) or 0, vehicles or 0)
    must_clear, began = True, datetime.now(UTC)
    try:
        erased = _erase_tracklets(store, moment, limit)
        if _empty_spools(store):  # only now, since on a full disk they need the room
            more = _erase_tracklets(store, moment, limit)
            erased = Erased(erased.tracklets + more.tracklets, erased.vehicles + more.vehicles)
        # Followers are still told of these erasures if `moment` lies ahead.
        _in_steps(store, partial(delete_events, before=min(moment, began)), ROWS_AT_ONCE)
        pictures = _erase_records(store, moment)
        if not routine:
            shrink(store)
        must_clear = bool(erased.tracklets or pictures or not routine)
    finally:
        if must_clear:
            _clear_files(store)
    return erased


def _ended_by(moment: datetime) -> sa.Select[int]:
    return sa.select(s.tracklets.c.id).where(s.tracklets.c.entered_at < moment, s.tracklets.c.left_at < moment)


def _erase_tracklets(store: Store, moment: datetime, limit: int | None) -> Erased:
    vehicles = {}  # by each step's first tracklet, so that a step that is tried again counts once

    def step(connection: sa.Connection, size: int) -> int:
        oldest = _ended_by(moment).order_by(s.tracklets.c.entered_at, s.tracklets.c.id).limit(size)
        if some := connection.scalars(oldest).all():
            vehicles[some[0]] = delete_tracklets(connection, some, by_hand=False)
        return len(some)

    # This comes first, so that a kill cannot leave time that looks observed and empty.
    _in_steps(store, partial(mark_unobserved, before=moment), ROWS_AT_ONCE)
    tracklets = _in_steps(store, step, TRACKLETS_AT_ONCE, limit)
    return Erased(tracklets, sum(vehicles.values()))


def _erase_records(store: Store, moment: datetime) -> int:
    """Delete the rest of what is kept of that time. Returns how many rows with pictures went."""
    with store.writing() as connection:
        pictures = delete_traces(connection, moment)
    with store.reading() as connection:
        spent = spent_clips(connection, moment)
    for clips in chunks(spent):
        with store.writing() as connection:
            delete_clips(connection, clips)
    return pictures


def _in_steps(store: Store, step: Callable[[sa.Connection, int], int], size: int, limit: int | None = None) -> int:
    def make_room() -> None:
        if store.path:
            release_reserve(store.path)
            discard_index(store)

    return in_steps(store, step, size, make_room, math.inf if limit is None else limit)


def _members(connection: sa.Connection, ids: list[int]) -> tuple[set[int], list[int]]:
    vehicles = {current_vehicle(connection, id) for id in ids}
    rows = rows_with(connection, sa.select(s.tracklets.c.id), s.tracklets.c.vehicle_id, vehicles)
    return vehicles, [row.id for row in rows]


def _empty_spools(store: Store) -> bool:
    """A spool holds crops too. A run that is going empties its own within seconds. Returns whether any was stored."""
    with store.reading() as connection:
        waiting = left_spools(connection)
    if waiting:
        with suppress(AnotherRunError), RunLock(store):
            store_left_spools(store)
            return True
    return False


def _clear_files(store: Store) -> None:
    try:
        forget_erased(store)
    finally:
        if not scrub(store):
            log.warning(
                "a long read keeps erased rows in %s-wal. When it has ended, prune by age to clear them", store.name
            )
