"""Each vehicle's crossings, counted once however many cameras or tracklets saw them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from operator import itemgetter
from typing import TypeAlias

import sqlalchemy as sa

from pipeline.query.scope import Scope
from pipeline.query.survey.doubles import find_doubles
from pipeline.query.survey.hidden import hidden_sightings
from pipeline.query.survey.sightings import Crossing, Sighting, draft_sightings, select_tracklets, with_crossings
from pipeline.query.survey.ways import TOGETHER_SECONDS, SharedLines, compare_lines
from pipeline.store import schema as s
from pipeline.store.rows import rows_with
from pipeline.values.defaults import REJOIN_SECONDS
from pipeline.values.lines import Line

BATCH = 10_000  # vehicles held at once, which bounds memory however long the period
_BREADTH = itemgetter(9)
_MARGIN = timedelta(seconds=REJOIN_SECONDS)  # around a period, to take in the doubles of the vehicles within it

Crosser: TypeAlias = tuple[int, str, list[Crossing]]
"""A vehicle's id, its class, and its crossings in order."""


def crossing_vehicles(connection: sa.Connection, scope: Scope, lines: Mapping[Line, int]) -> Iterator[Crosser]:
    """The vehicles that were on the road during or just around the period and crossed a line, with all their crossings.

    `lines` has each line's id. A negative one marks a draft, whose crossings are worked out from the boxes now.
    """
    # Class and colour are applied last, or a double would be counted under each of its two classes.
    since, until = scope.since and scope.since - _MARGIN, scope.until and scope.until + _MARGIN
    on_the_road = replace(scope, since=since, until=until, classes=(), colours=()).vehicle_conditions()
    tracklets = select_tracklets(*scope.appearance_conditions())

    drafts = {line: id for line, id in lines.items() if id < 0}
    drafted = draft_sightings(connection, tracklets.where(*on_the_road), drafts)
    shared = compare_lines(connection, lines, drafted)
    drafted_by_vehicle = _by_vehicle(drafted)
    held: list[list[Crossing]] = []
    for batch, frontier in _batches(connection, on_the_road):
        found = _by_vehicle(connection.execute(with_crossings(tracklets).where(*batch)).all())
        for sighting in hidden_sightings(connection, tracklets.where(*batch), lines):
            found[sighting[0]].append(sighting)
        for id in connection.scalars(sa.select(s.vehicles.c.id).where(*batch)) if drafted else ():
            found[id] += drafted_by_vehicle.pop(id, ())
        vehicles = held + [crossings for own in found.values() if (crossings := _merge(own, shared))]
        held = []
        for crossings in _without_doubles(connection, vehicles, shared):
            if crossings[-1].time > frontier - TOGETHER_SECONDS:  # its double may be in the next batch
                held.append(crossings)
                continue
            whole = max(crossings[0].sightings, key=_BREADTH)  # of two boxes, the smaller is a cab or a load
            id, vehicle_class = whole[0], whole[1]
            if vehicle_class:
                yield id, vehicle_class, crossings


def _batches(
    connection: sa.Connection, conditions: Sequence[sa.ColumnElement[bool]]
) -> Iterator[tuple[list[sa.ColumnElement[bool]], float]]:
    """Conditions that take the vehicles in order of arrival, each with the Unix time before which all have come."""
    first_seen = s.vehicles.c.first_seen
    rest = list(conditions)
    while last := connection.scalar(sa.select(first_seen).where(*rest).order_by(first_seen).offset(BATCH).limit(1)):
        yield [first_seen <= last, *rest], last.timestamp()
        rest = [first_seen > last, *conditions]
    yield rest, math.inf


def _by_vehicle(sightings: Iterable[Sighting]) -> defaultdict[int, list[Sighting]]:
    grouped = defaultdict(list)
    for sighting in sightings:
        grouped[sighting[0]].append(sighting)
    return grouped


def _merge(sightings: Iterable[Sighting], shared: SharedLines) -> list[Crossing]:
    """One vehicle's sightings as crossings. Those of lines that were not asked about are passed over."""
    seen = [
        Crossing(sighting[3] + sighting[5], *way, [sighting])
        for sighting in sightings
        if (way := shared.ways.get((sighting[6], sighting[7])))
    ]
    if len(seen) < 2:
        return seen
    crossings: list[Crossing] = []
    latest: dict[str, Crossing] = {}
    for crossing in sorted(seen, key=_order):
        known = latest.get(crossing.line)
        if known and _repeats(known, crossing, nothing_between=known is crossings[-1]):
            known.sightings += crossing.sightings
        else:
            latest[crossing.line] = crossing
            crossings.append(crossing)
    return crossings


def _order(crossing: Crossing) -> tuple[float, str]:
    return crossing.time, crossing.line


def _repeats(known: Crossing, later: Crossing, nothing_between: bool) -> bool:
    """Whether `later` is another tracklet's sight of the crossing that is `known`."""
    _, _, tracklet, entered, *_ = later.sightings[0]
    if later.direction != known.direction or tracklet in known.tracklets:
        return False
    if later.time - known.time <= TOGETHER_SECONDS:
        return True
    # One that waits on the line can be past it for one camera minutes before it is for the other.
    followed_until = max(sighting[4] for sighting in known.sightings)
    return nothing_between and entered <= followed_until + REJOIN_SECONDS


def _without_doubles(
    connection: sa.Connection, vehicles: list[list[Crossing]], shared: SharedLines
) -> Iterable[list[Crossing]]:
    """Two that are one vehicle get the crossings of both, unless a person has ruled that they differ."""
    if not (doubles := list(find_doubles(vehicles, shared))):
        return vehicles
    ruled_apart = _ruled_apart(connection)
    groups: dict[int, frozenset[int]] = {}
    for first, second in doubles:
        group = groups.get(first, frozenset([first])) | groups.get(second, frozenset([second]))
        ids = {sighting[0] for index in group for crossing in vehicles[index] for sighting in crossing.sightings}
        if not any(pair <= ids for pair in ruled_apart):
            groups |= dict.fromkeys(group, group)
    joined = [
        _merge((sighting for index in sorted(group) for each in vehicles[index] for sighting in each.sightings), shared)
        for group in dict.fromkeys(groups.values())
    ]
    return [crossings for index, crossings in enumerate(vehicles) if index not in groups] + joined


def _ruled_apart(connection: sa.Connection) -> list[set[int]]:
    """Pairs of vehicles."""
    c, t = s.corrections.c, s.tracklets.c
    pairs = connection.execute(sa.select(c.tracklet_id, c.other_id).where(~c.same)).all()
    rows = rows_with(connection, sa.select(t.id, t.vehicle_id), t.id, {id for pair in pairs for id in pair})
    owners = {row.id: row.vehicle_id for row in rows}
    return [{owners[first], owners[second]} for first, second in pairs]
