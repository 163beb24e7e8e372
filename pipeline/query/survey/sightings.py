"""Crossings as single cameras saw them. One vehicle's crossing can be seen several times, or fall between tracklets."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import sqlalchemy as sa

from pipeline.query.epoch import Epoch
from pipeline.query.scope import Scope
from pipeline.store import schema as s
from pipeline.store.lines import MOVED, crossings_of
from pipeline.store.rows import unindexed
from pipeline.values.lines import Line, Way

Sighting: TypeAlias = tuple[int, str, int, float, float, float, int, Way]
"""The vehicle and its class; the tracklet, with the Unix times at which it entered and left; and the crossing's
seconds since that entry, line id and direction. A plain tuple, since a day can have hundreds of thousands."""

_v, _t, _c = s.vehicles.c, s.tracklets.c, s.crossings.c
TRACKLETS = sa.select(_v.id, _v.vehicle_class, _t.id, Epoch(_t.entered_at), Epoch(_t.left_at)).join_from(
    s.vehicles, s.tracklets
)
"""The first five fields of a `Sighting`."""
STORED = TRACKLETS.add_columns(_c.seconds, _c.line_id, _c.direction).join_from(s.tracklets, s.crossings)


def stored_sightings(connection: sa.Connection, scope: Scope) -> sa.Result[*tuple[Any, ...]]:
    """Those of the vehicles that were on the road during the period, with each vehicle's together."""
    query = STORED.where(*scope.vehicle_conditions()).order_by(_v.first_seen, _v.id)
    return connection.execute(query, execution_options={"yield_per": 5000})


def draft_sightings(connection: sa.Connection, scope: Scope, drafts: Mapping[Line, int]) -> Sequence[Sighting]:
    """Those that lines would give, if they were stored under these ids."""
    found: list[Sighting] = []
    for camera in sorted({line.camera for line in drafts}):
        query = TRACKLETS.where(*scope.vehicle_conditions(), unindexed(_t.camera_id == camera), MOVED)
        tracklets = {row[2]: row for row in connection.execute(query)}
        own = [line for line in drafts if line.camera == camera]
        for tracklet, line, seconds, direction in crossings_of(connection, sorted(tracklets), own):
            found.append((*tracklets[tracklet], seconds, drafts[line], direction))
    return found
