"""Following the log of changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeAlias, Unpack, get_args

import sqlalchemy as sa

from pipeline.query.epoch import Epoch
from pipeline.query.scope import Filters, read_names, read_scope
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.events import latest_event
from pipeline.store.rows import unindexed
from pipeline.values.vocabulary import EventKind
from reid.errors import InputError

Names: TypeAlias = str | Iterable[str] | None
Condition: TypeAlias = sa.ColumnElement[bool]

_e, _t, _v, _c = s.events.c, s.tracklets.c, s.vehicles.c, s.crossing_events.c
# The log holds only ids, so nothing of an erased vehicle lives on in it. A retired vehicle's id is a tracklet's too.
_LOG = (
    s.events.outerjoin(s.tracklets, _t.id == sa.func.coalesce(_e.tracklet_id, _e.other_id))
    .outerjoin(s.vehicles, _v.id == _t.vehicle_id)
    .outerjoin(s.crossing_events, _c.event_id == _e.id)
)
_EVENTS = sa.select(
    *_e["id", "kind", "at", "vehicle_id", "tracklet_id", "other_id"],
    *(_t.camera_id, _v.vehicle_class, _v.colour, _c.line, _c.direction, _t.entered_at, _c.seconds),
).select_from(_LOG)
_FOR_EVERYONE = "erasure", "rematch"  # they have no details to filter by, and whoever keeps a copy must hear of them


class LostEventsError(InputError):
    """The events that follow an id cannot all be given."""


@dataclass(frozen=True)
class Event:
    """One committed change. From `camera` on, the fields are as they are now, and None once the tracklet is erased."""

    id: int
    kind: EventKind
    at: datetime
    """When it was stored."""
    vehicle_id: int | None
    tracklet_id: int | None
    other_id: int | None
    """In a match, the tracklet's new predecessor, or None if it lost it. In a merge, the id that was retired."""
    camera: str | None
    vehicle_class: str | None
    colour: str | None
    line: str | None
    """Of a crossing, as is `direction`."""
    direction: str | None
    seen_at: datetime | None
    """The footage's time: when the vehicle crossed the line, or else when it came into the camera's view."""


def read_events(
    store: Store,
    after: int = 0,
    limit: int = 1000,
    *,
    kinds: Names = None,
    lines: Names = None,
    **filters: Unpack[Filters],
) -> list[Event]:
    """The next events in order of commit. Resuming from the last one's id misses none and repeats none.

    Where that cannot be promised, it raises `InputError`. 0 always works, and starts at the oldest event kept.
    Erasures and rematches pass every filter but `kinds`.
    """
    with store.reading() as connection:
        return next_events(connection, after, event_condition(connection, kinds, lines, filters), limit)[0]


def last_event_id(store: Store) -> int:
    """Where to start in order to hear only of what happens from now on."""
    with store.reading() as connection:
        return latest_event(connection)


def event_condition(connection: sa.Connection, kinds: Names, lines: Names, filters: Filters) -> Condition:
    """What `next_events` takes. A name that the site does not have is an error."""
    scope, seen = read_scope(connection, filters), Epoch(_t.entered_at) + sa.func.coalesce(_c.seconds, 0)
    wanted = scope.appearance_conditions()
    if scope.cameras:
        wanted.append(_t.camera_id.in_(scope.cameras))
    if scope.since:
        wanted.append(seen >= scope.since.timestamp())
    if scope.until:
        wanted.append(seen < scope.until.timestamp())
    if lines:
        wanted.append(
            _c.line.in_(read_names(lines, set(connection.scalars(sa.select(s.lines.c.name))), "there is no line"))
        )
    conditions: list[Condition] = [_e.kind.in_(_FOR_EVERYONE) | sa.and_(_t.id.is_not(None), *wanted)] if wanted else []
    if kinds:
        conditions.append(_e.kind.in_(read_names(kinds, get_args(EventKind), "there is no event of kind")))
    return unindexed(*conditions)


def next_events(connection: sa.Connection, after: int, wanted: Condition, limit: int = 1000) -> tuple[list[Event], int]:
    """The wanted events after an id, and the id to go on from, which lies beyond any that were passed over."""
    if after:
        first = connection.scalar(sa.select(sa.func.min(_e.id)).where(_e.id >= after))
        if first is None or first > after + 1:
            raise LostEventsError(f"event {after} has been pruned, or is from another database. Start again from 0")
    events = []
    for *fields, entered_at, seconds in connection.execute(
        _EVENTS.where(_e.id > after, wanted).order_by(_e.id).limit(limit)
    ):
        fields.append(entered_at and entered_at + timedelta(seconds=seconds or 0))
        events.append(Event(*fields))
    return events, events[-1].id if 0 < limit == len(events) else latest_event(connection)
