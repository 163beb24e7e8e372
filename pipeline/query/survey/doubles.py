"""Finding one vehicle that the database has as two: a lorry that got two boxes, or two views that were not matched."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from operator import itemgetter

import sqlalchemy as sa

from pipeline.query.survey.merging import merge_sightings
from pipeline.query.survey.sightings import (
    BREADTH,
    ENTERED,
    LINE,
    POSITION,
    SECONDS,
    VEHICLE,
    Crossing,
    Sighting,
)
from pipeline.query.survey.ways import TOGETHER_SECONDS, SharedLines
from pipeline.store import schema as s
from pipeline.store.rows import rows_with

HEADWAY_SECONDS = 0.5  # no vehicle follows another over one spot sooner: it is 7 m between their middles at 50 km/h
SAME_SPOT = 0.25  # of the narrower box's breadth: vehicles side by side are further apart than this
CLOCK_SECONDS = 0.5  # by which two cameras can differ on the moment of a crossing


def join_doubles(
    connection: sa.Connection, vehicles: list[list[Crossing]], shared: SharedLines
) -> Iterable[list[Crossing]]:
    """Two that are one vehicle get the crossings of both, unless a person has ruled that they differ."""
    if not (doubles := list(_find_doubles(vehicles, shared))):
        return vehicles
    ruled_apart = _ruled_apart(connection)
    groups: dict[int, frozenset[int]] = {}
    for first, second in doubles:
        group = groups.get(first, frozenset([first])) | groups.get(second, frozenset([second]))
        ids = {sighting[VEHICLE] for index in group for crossing in vehicles[index] for sighting in crossing.sightings}
        if not any(pair <= ids for pair in ruled_apart):
            groups |= dict.fromkeys(group, group)
    joined = [
        merge_sightings(
            (sighting for index in sorted(group) for each in vehicles[index] for sighting in each.sightings), shared
        )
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


def _find_doubles(vehicles: Sequence[Sequence[Crossing]], shared: SharedLines) -> Iterator[tuple[int, int]]:
    """Pairs of indices of vehicles that crossed one spot at one moment, and that nothing tells apart. Closest first."""
    streams = defaultdict(list)
    for index, crossings in enumerate(vehicles):
        for crossing in crossings:
            streams[crossing.line, crossing.direction].append((crossing.time, index, crossing))
    close = []
    for stream in streams.values():
        stream.sort(key=itemgetter(0))
        for place, (time, index, crossing) in enumerate(stream):
            while (place := place - 1) >= 0 and time - stream[place][0] < HEADWAY_SECONDS + CLOCK_SECONDS:
                earlier, other, rival = stream[place]
                if other != index and _coincide(crossing, rival, shared):
                    close.append((time - earlier, time, other, index, rival, crossing))
    for _, _, first, second, one, another in sorted(close, key=itemgetter(0, 1)):
        if not _told_apart(vehicles[first], vehicles[second], one, another):
            yield first, second


def _coincide(one: Crossing, other: Crossing, shared: SharedLines) -> bool:
    """Every camera that saw both must have them on one spot. If none did, their cameras must see the same traffic."""
    if both := _seen_by_one_camera(one, other):
        return all(_same_spot(*pair) for pair in both)
    return any(frozenset((a[LINE], b[LINE])) in shared.same_traffic for a, b in product(one.sightings, other.sightings))


def _told_apart(first: Sequence[Crossing], second: Sequence[Crossing], one: Crossing, other: Crossing) -> bool:
    """Whether, before or after these two crossings of theirs, they went different ways or were seen to be two."""
    i, j = first.index(one), second.index(other)
    before = zip(reversed(first[:i]), reversed(second[:j]), strict=False)
    after = zip(first[i + 1 :], second[j + 1 :], strict=False)
    return any(
        (a.line, a.direction) != (b.line, b.direction)
        or abs(a.time - b.time) > TOGETHER_SECONDS
        or not all(_same_spot(*pair) for pair in _seen_by_one_camera(a, b))
        for a, b in (*before, *after)
    )


def _seen_by_one_camera(one: Crossing, other: Crossing) -> Collection[tuple[Sighting, Sighting]]:
    return [(a, b) for a in one.sightings for b in other.sightings if a[LINE] == b[LINE]]


def _same_spot(one: Sighting, other: Sighting) -> bool:
    delay = abs(one[ENTERED] + one[SECONDS] - other[ENTERED] - other[SECONDS])
    distance = abs(one[POSITION] - other[POSITION])
    return delay < HEADWAY_SECONDS and distance < SAME_SPOT * min(one[BREADTH], other[BREADTH])
