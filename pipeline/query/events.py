"""Following the log of changes."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.values.vocabulary import EventKind
from reid.errors import InputError


@dataclass(frozen=True)
class Event:
    """One committed change. It holds only ids, so nothing of an erased vehicle lives on in the log."""

    id: int
    kind: EventKind
    at: datetime
    vehicle_id: int | None
    tracklet_id: int | None
    other_id: int | None
    """In a match, the tracklet's new predecessor, or None if it lost it. In a merge, the id that was retired."""


def read_events(store: Store, after: int = 0, limit: int = 1000) -> list[Event]:
    """The next events in order of commit. Resuming from the last one's id misses none and repeats none.

    Where that cannot be promised, it raises `InputError`. 0 always works, and starts at the oldest event kept.
    """
    e = s.events.c
    query = sa.select(*e["id", "kind", "at", "vehicle_id", "tracklet_id", "other_id"]).where(e.id >= after)
    with store.reading() as connection:
        events = [Event(*row) for row in connection.execute(query.order_by(e.id).limit(limit + 1))]
    if after and not (events and events[0].id <= after + 1):
        raise InputError(f"event {after} has been pruned, or is from another database. Start again from 0")
    return [event for event in events if event.id > after][:limit]


def last_event_id(store: Store) -> int:
    """Where to start in order to hear only of what happens from now on."""
    with store.reading() as connection:
        return connection.scalar(sa.select(sa.func.max(s.events.c.id))) or 0
