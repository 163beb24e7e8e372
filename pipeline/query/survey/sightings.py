"""Crossings as single cameras saw them. One vehicle's crossing can be seen several times, or fall between tracklets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Final, TypeAlias

import sqlalchemy as sa

from pipeline.query.scope import Scope
from pipeline.query.survey.clocks import tracklet_times
from pipeline.store import schema as s
from pipeline.store.lines import MOVED, crossings_of
from pipeline.store.rows import unindexed
from pipeline.values.lines import Line, Way

if TYPE_CHECKING:
    from pipeline.counting.crossings import TrackletCrossing

Sighting: TypeAlias = tuple[int, str | None, int, float, float, float, int, Way, float, float]
"""A plain tuple, since a day has hundreds of thousands. Its fields are these."""

VEHICLE: Final = 0
CLASS: Final = 1
TRACKLET: Final = 2
ENTERED: Final = 3  # Unix seconds, by the clock of the place
LEFT: Final = 4
SECONDS: Final = 5  # since the tracklet entered; this and the rest are as in the table `crossings`
LINE: Final = 6
DIRECTION: Final = 7
POSITION: Final = 8
BREADTH: Final = 9

Select: TypeAlias = sa.Select[*tuple[Any, ...]]


@dataclass(slots=True)
class Crossing:
    """One vehicle going over one line."""

    time: float
    """In Unix seconds, as the first camera to see it had it."""
    line: str
    direction: Way
    """In the picture of the first camera, by id, that has the line."""
    sightings: tuple[Sighting, ...]

    @property
    def tracklets(self) -> list[int]:
        """Those that showed it."""
        return [sighting[TRACKLET] for sighting in self.sightings]


def select_tracklets(scope: Scope) -> Select:
    """The first five fields of a `Sighting`. A vehicle of another class or colour than the scope's has no class."""
    v, t, wanted = s.vehicles.c, s.tracklets.c, scope.appearance_conditions()
    kind = sa.case((sa.and_(*wanted), v.vehicle_class)) if wanted else v.vehicle_class
    return sa.select(v.id, kind, t.id, *tracklet_times(scope)).join_from(s.vehicles, s.tracklets)


def with_crossings(tracklets: Select) -> Select:
    """The stored sightings of these tracklets."""
    columns = s.crossings.c["seconds", "line_id", "direction", "position", "breadth"]
    return tracklets.add_columns(*columns).join_from(s.tracklets, s.crossings)


def draft_sightings(connection: sa.Connection, tracklets: Select, drafts: Mapping[Line, int]) -> Sequence[Sighting]:
    """Those that lines would give, if they were stored under these ids."""
    found: list[Sighting] = []
    for camera in sorted({line.camera for line in drafts}):
        query = tracklets.where(unindexed(s.tracklets.c.camera_id == camera), MOVED)
        rows = {row[TRACKLET]: row for row in connection.execute(query)}
        own = [line for line in drafts if line.camera == camera]
        for crossing in crossings_of(connection, sorted(rows), own):
            found.append(sighting_of(rows[crossing.tracklet], crossing, drafts[crossing.line]))
    return found


def sighting_of(tracklet: Sequence[Any], crossing: "TrackletCrossing", line_id: int) -> Sighting:
    """`tracklet` begins with the columns of `select_tracklets`."""
    vehicle, vehicle_class, id, entered, left = tracklet[:5]
    _, _, seconds, direction, position, breadth = crossing
    return vehicle, vehicle_class, id, entered, left, seconds, line_id, direction, position, breadth
