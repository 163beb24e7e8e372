"""What is stored of crossing events: the tracklets that have yet to be looked at, and what has been said."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.rows import chunks, insert_all, unindexed


class CrossingEvent(NamedTuple):
    vehicle_id: int
    tracklet_id: int
    line: str
    direction: str
    seconds: float
    """Since the tracklet entered."""


def queue_for_crossings(connection: sa.Connection, tracklets: Collection[int]) -> None:
    """Note those of these new or grown tracklets whose cameras have lines."""
    t = s.tracklets.c
    has_lines = sa.exists().where(s.lines.c.camera_id == t.camera_id)
    waiting = sa.exists().where(s.unannounced.c.tracklet_id == t.id)
    for some in chunks(sorted(tracklets)):
        new = sa.select(t.id).where(t.id.in_(some), unindexed(has_lines, ~waiting))
        connection.execute(sa.insert(s.unannounced).from_select(["tracklet_id"], new))


def settled_in_queue(connection: sa.Connection) -> list[int]:
    """The waiting tracklets whose matches are final, in order of entry."""
    t = s.tracklets.c
    query = sa.select(t.entered_at, t.id).where(t.id.in_(sa.select(s.unannounced.c.tracklet_id)), unindexed(t.settled))
    return [id for _, id in sorted(connection.execute(query))]


def add_crossing_events(connection: sa.Connection, events: Sequence[CrossingEvent]) -> None:
    """In the order given."""
    if not events:
        return
    now = datetime.now(UTC)
    rows = [{"kind": "crossing", "at": now, "vehicle_id": e.vehicle_id, "tracklet_id": e.tracklet_id} for e in events]
    ids = connection.scalars(sa.insert(s.events).returning(s.events.c.id, sort_by_parameter_order=True), rows)
    details = [
        dict(zip(s.crossing_events.c.keys(), (id, *e[1:]), strict=True)) for id, e in zip(ids, events, strict=True)
    ]
    insert_all(connection, s.crossing_events, details)
