"""Logging one event for each crossing, however many cameras or tracklets saw it."""

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import sqlalchemy as sa

from pipeline.query.scope import read_scope
from pipeline.query.survey.sightings import Crossing
from pipeline.query.survey.traffic import crossing_vehicles
from pipeline.store import schema as s
from pipeline.store.crossing_events import CrossingEvent, add_crossing_events, settled_in_queue
from pipeline.store.engine import Store
from pipeline.store.lines import load_lines
from pipeline.store.rows import chunks, delete_with, rows_with

QUEUE_SECONDS = 1.0  # between looks for tracklets that have been settled
TRACKLETS_AT_ONCE = 500  # in a transaction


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
        members = rows_with(connection, sa.select(t.id, t.entered_at, t.settled), t.vehicle_id, vehicles)
        tracklets = {row.id: row for row in members}
        told = Counter(map(tuple, rows_with(connection, sa.select(c.tracklet_id, c.line), c.tracklet_id, tracklets)))
        lines = load_lines(connection)
        witnesses = Counter(line.name for line in lines)
        prompt = {line.name for line in lines if witnesses[line.name] == 1 and line.camera in self._live_cameras}

        new: list[tuple[float, CrossingEvent]] = []
        scope = replace(read_scope(connection, {}), vehicles=tuple(sorted(vehicles)))
        for vehicle, _, crossings in crossing_vehicles(connection, scope, lines):
            for crossing in crossings:
                ready = crossing.line in prompt or any(tracklets[id].settled for id in crossing.tracklets)
                if not _tick_off(crossing, told) and ready:
                    first = tracklets[crossing.tracklets[0]]
                    seconds = round(crossing.time - first.entered_at.timestamp(), 3)
                    new.append(
                        (crossing.time, CrossingEvent(vehicle, first.id, crossing.line, crossing.direction, seconds))
                    )
        return [event for _, event in sorted(new)]


def _tick_off(crossing: Crossing, told: Counter[tuple[int, str]]) -> bool:
    """Whether it has an event, which is then used up. They go by number, since a moment shifts as a tracklet grows."""
    for tracklet in crossing.tracklets:
        if told[tracklet, crossing.line] > 0:
            told[tracklet, crossing.line] -= 1
            return True
    return False
