"""The log of changes that other programs can follow."""

from collections.abc import Iterable
from datetime import UTC, datetime

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.rows import insert_all
from pipeline.values.vocabulary import EventKind


def add_events(
    connection: sa.Connection, kind: EventKind, subjects: Iterable[tuple[int | None, int | None, int | None]]
) -> None:
    """Log one event for each (vehicle, tracklet, other). Camera, class and the like are looked up when it is read.

    A sighting is a tracklet that is new or has grown. In a match, `other` is the tracklet's new predecessor, or None
    if it has lost it. In a merge, `other` is the vehicle id that was retired. In a ruling, it is the second tracklet
    of a pair. A rematch has no subject.
    """
    now = datetime.now(UTC)
    rows = [{"kind": kind, "at": now, "vehicle_id": v, "tracklet_id": t, "other_id": o} for v, t, o in subjects]
    insert_all(connection, s.events, rows)


def latest_event(connection: sa.Connection) -> int:
    """Its id, or 0."""
    return connection.scalar(sa.select(sa.func.max(s.events.c.id))) or 0
