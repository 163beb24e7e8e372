"""Logging one event for each crossing, however many cameras or tracklets saw it."""

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import sqlalchemy as sa

from pipeline.query.observed import union
from pipeline.query.scope import Scope
from pipeline.query.survey.clocks import read_survey_scope, tracklet_times
from pipeline.query.survey.sightings import SECONDS, Crossing
from pipeline.query.survey.traffic import crossing_vehicles
from pipeline.query.survey.ways import TOGETHER_SECONDS
from pipeline.store import schema as s
from pipeline.store.crossing_events import CrossingEvent, add_crossing_events, settled_in_queue
from pipeline.store.engine import Store
from pipeline.store.lines import load_lines
from pipeline.store.rows import chunks, delete_with, rows_with
from pipeline.values.times import utc

QUEUE_SECONDS = 1.0  # between looks for tracklets that have been settled
TRACKLETS_AT_ONCE = 500  # in a transaction
WAIT_SECONDS = 600.0  # for which a double may have been in view before it crossed: several changes of the lights


class CrossingAnnouncer:
    """An event cannot be taken back, so it waits until its tracklet is settled, and it is known who else saw it.

    A line in a single live camera has no other witness to wait for, so its events come with the tracklet.
    """

    def __init__(self, store: Store, live_cameras: Collection[str]) -> None:
        self._store, self._live_cameras = store, live_cameras
        self._queue_due = -math.inf

    def advance(self, saved: Collection[int]) -> None:
        """Call it after matching, with the tracklets that have just been stored."""
        if not self._live_cameras:  # recordings are settled only at the end
            return
        settled: list[int] = []
        with self._store.reading() as connection:
            if time.monotonic() >= self._queue_due:
                self._queue_due = time.monotonic() + QUEUE_SECONDS
                settled = settled_in_queue(connection)[:TRACKLETS_AT_ONCE]
            crossed = rows_with(connection, sa.select(s.crossings.c.tracklet_id), s.crossings.c.tracklet_id, saved)
        if settled or crossed:
            self._announce(settled, [id for (id,) in crossed])

    def finish(self, everything: bool) -> None:
        """Unless `everything`, it is quick, and may leave some for the next run."""
        with self._store.reading() as connection:
            settled = settled_in_queue(connection)
        for some in chunks(settled if everything else settled[:TRACKLETS_AT_ONCE], TRACKLETS_AT_ONCE):
            self._announce(some)

    def _announce(self, settled: Sequence[int], fresh: Sequence[int] = ()) -> None:
        t = s.tracklets.c
        with self._store.writing() as connection:
            vehicles = {id for (id,) in rows_with(connection, sa.select(t.vehicle_id), t.id, {*settled, *fresh})}
            if vehicles:
                add_crossing_events(connection, self._new_crossings(connection, vehicles))
            delete_with(connection, s.unannounced.c.tracklet_id, settled)

    def _new_crossings(self, connection: sa.Connection, vehicles: set[int]) -> list[CrossingEvent]:
        """Those of these vehicles that are ready and have no event yet, in order of time."""
        t, c = s.tracklets.c, s.crossing_events.c
        scope = read_survey_scope(connection, {})
        nearby = vehicles | _announced_alongside(connection, scope, vehicles)
        members = rows_with(connection, sa.select(t.id, t.vehicle_id, t.settled), t.vehicle_id, nearby)
        tracklets = {row.id: row for row in members}
        said = sa.select(c.tracklet_id, c.line, c.direction)
        told = Counter(map(tuple, rows_with(connection, said, c.tracklet_id, tracklets)))
        lines = load_lines(connection)
        witnesses = Counter(line.name for line in lines)
        prompt = {line.name for line in lines if witnesses[line.name] == 1 and line.camera in self._live_cameras}

        new: list[tuple[float, CrossingEvent]] = []
        for vehicle, _, crossings in crossing_vehicles(connection, replace(scope, vehicles=tuple(nearby)), lines):
            for crossing in crossings:
                own = [tracklets[id] for id in crossing.tracklets if tracklets[id].vehicle_id in vehicles]
                ready = any(crossing.line in prompt or tracklet.settled for tracklet in own)
                if not _tick_off(crossing, told) and ready:
                    first, seconds = crossing.tracklets[0], round(crossing.sightings[0][SECONDS], 3)
                    new.append(
                        (crossing.time, CrossingEvent(vehicle, first, crossing.line, crossing.direction, seconds))
                    )
        return [event for _, event in sorted(new)]


def _announced_alongside(connection: sa.Connection, scope: Scope, vehicles: set[int]) -> set[int]:
    """The vehicles with an event for about a moment at which one of `vehicles` crossed. Any may be its double."""
    t, entered = s.tracklets.c, tracklet_times(scope)[0]
    crossed = sa.select(entered + s.crossings.c.seconds).join_from(s.tracklets, s.crossings)
    moments = [moment for (moment,) in rows_with(connection, crossed, t.vehicle_id, vehicles)]
    told = sa.select(t.vehicle_id).join_from(s.tracklets, s.crossing_events)
    found: set[int] = set()
    for start, end in union((moment - TOGETHER_SECONDS, moment + TOGETHER_SECONDS) for moment in moments):
        in_view = t.entered_at.between(utc(start - WAIT_SECONDS - scope.clock_error), utc(end + scope.clock_error))
        found.update(
            connection.scalars(told.where(in_view, (entered + s.crossing_events.c.seconds).between(start, end)))
        )
    return found


def _tick_off(crossing: Crossing, told: Counter[tuple[int, str, str]]) -> bool:
    """Whether it has an event, which is then used up. They go by number, since a moment shifts as a tracklet grows."""
    for tracklet in crossing.tracklets:
        if told[key := (tracklet, crossing.line, crossing.direction)] > 0:
            told[key] -= 1
            return True
    return False
