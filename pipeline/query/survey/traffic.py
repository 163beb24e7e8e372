"""Each vehicle's crossings, counted once however many cameras or tracklets saw them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from operator import itemgetter
from typing import TypeAlias

import sqlalchemy as sa

from pipeline.query.scope import Scope
from pipeline.query.survey.doubles import join_doubles
from pipeline.query.survey.hidden import hidden_sightings
from pipeline.query.survey.merging import merge_sightings
from pipeline.query.survey.sightings import (
    BREADTH,
    CLASS,
    VEHICLE,
    Crossing,
    Sighting,
    draft_sightings,
    select_tracklets,
    with_crossings,
)
from pipeline.query.survey.ways import TOGETHER_SECONDS, compare_lines
from pipeline.store import schema as s
from pipeline.store.rows import plain_rows, unindexed
from pipeline.values.defaults import REJOIN_SECONDS
from pipeline.values.lines import Line

BATCH = 250  # vehicles read at once: it bounds memory, and larger ones only keep the garbage collector busy

Crosser: TypeAlias = tuple[int, str, list[Crossing]]
"""A vehicle's id, its class, and its crossings in order."""


def crossing_vehicles(connection: sa.Connection, scope: Scope, lines: Mapping[Line, int]) -> Iterator[Crosser]:
    """The vehicles that were on the road during or just around the period and crossed a line, with all their crossings.

    `lines` has each line's id. A negative one marks a draft, whose crossings are worked out from the boxes now.
    """
    margin = timedelta(seconds=REJOIN_SECONDS + scope.clock_error)  # it takes in the doubles of those in the period
    since, until = scope.since and scope.since - margin, scope.until and scope.until + margin
    # Class and colour are applied last, or a double would be counted under each of its two classes.
    on_the_road = replace(scope, since=since, until=until, classes=(), colours=()).vehicle_conditions()
    tracklets = select_tracklets(scope)

    drafts = {line: id for line, id in lines.items() if id < 0}
    drafted = draft_sightings(connection, tracklets.where(*on_the_road), drafts)
    shared = compare_lines(connection, tracklets, lines, drafted)
    unstored = _by_vehicle([*drafted, *hidden_sightings(connection, tracklets.where(*on_the_road), lines)])

    first_seen = s.vehicles.c.first_seen
    extent = sa.select(sa.func.min(first_seen), sa.func.max(first_seen)).where(*on_the_road)
    start, last = connection.execute(extent).one()
    in_scope = unindexed(*on_the_road)
    held: list[list[Crossing]] = []
    while start:
        # Those held back are gone through again with each batch, so it grows with them.
        later = sa.select(first_seen).where(first_seen > start, first_seen <= last, in_scope).order_by(first_seen)
        end = connection.scalar(later.offset(BATCH - 1 + 4 * len(held)).limit(1))
        batch = [first_seen >= start, first_seen < end if end else first_seen <= last, in_scope]
        found = _by_vehicle(plain_rows(connection, with_crossings(tracklets).where(*batch)))
        for id in connection.scalars(sa.select(s.vehicles.c.id).where(*batch)).all() if unstored else ():
            if id in unstored:
                found[id] += unstored.pop(id)
        vehicles = held + [crossings for own in found.values() if (crossings := merge_sightings(own, shared))]
        held, start = [], end
        complete_until = end.timestamp() - TOGETHER_SECONDS - scope.clock_error if end else math.inf
        for crossings in join_doubles(connection, vehicles, shared):
            if crossings[-1].time > complete_until:  # its double may be in the next batch
                held.append(crossings)
                continue
            whole = max(crossings[0].sightings, key=itemgetter(BREADTH))  # a smaller box is its cab or its load
            if whole[CLASS]:
                yield whole[VEHICLE], whole[CLASS], crossings


def _by_vehicle(sightings: Iterable[Sighting]) -> defaultdict[int, list[Sighting]]:
    grouped = defaultdict(list)
    for sighting in sightings:
        grouped[sighting[VEHICLE]].append(sighting)
    return grouped
