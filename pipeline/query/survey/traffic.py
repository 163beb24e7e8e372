"""Each vehicle's crossings, counted once however many cameras or tracklets saw them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from operator import itemgetter
from typing import TypeAlias

import sqlalchemy as sa

from pipeline.query.scope import Scope
from pipeline.query.survey.hidden import hidden_sightings
from pipeline.query.survey.sightings import Sighting, draft_sightings, stored_sightings
from pipeline.query.survey.ways import TOGETHER_SECONDS, Ways, agree_on_ways
from pipeline.values.defaults import REJOIN_SECONDS
from pipeline.values.lines import Line, Way


@dataclass(slots=True)
class Crossing:
    """One vehicle going over one line."""

    time: float
    """In Unix seconds, as the first camera to see it had it."""
    line: str
    direction: Way
    """In the picture of the first camera, by id, that has the line."""
    tracklets: list[int]
    """Those that showed it."""
    followed_until: float
    """When the last of those ended."""


Crosser: TypeAlias = tuple[int, str, list[Crossing]]
"""A vehicle's id, its class, and its crossings in order."""


def crossing_vehicles(connection: sa.Connection, scope: Scope, lines: Mapping[Line, int]) -> Iterator[Crosser]:
    """The vehicles that were on the road during the period and crossed a line, with all their crossings.

    `lines` has each line's id. A negative one marks a draft, whose crossings are worked out from the boxes now.
    """
    drafted = draft_sightings(connection, scope, {line: id for line, id in lines.items() if id < 0})
    ways = agree_on_ways(connection, lines, drafted)
    unstored: defaultdict[tuple[int, str], list[Sighting]] = defaultdict(list)
    for sighting in chain(drafted, hidden_sightings(connection, scope, lines)):
        unstored[sighting[:2]].append(sighting)
    stored = chain.from_iterable(stored_sightings(connection, scope).partitions())
    for vehicle, sightings in groupby(stored, itemgetter(0, 1)):
        if crossings := _merge([*sightings, *unstored.pop(vehicle, ())], ways):
            yield vehicle[0], vehicle[1], crossings
    for vehicle, rest in unstored.items():
        yield *vehicle, _merge(rest, ways)


def _merge(sightings: Sequence[Sighting], ways: Ways) -> list[Crossing]:
    """Sightings of lines that are not among `ways` are passed over."""
    timed = [
        (entered + seconds, way, tracklet, entered, left)
        for _, _, tracklet, entered, left, seconds, line, direction in sightings
        if (way := ways.get((line, direction)))
    ]
    timed.sort()
    crossings: list[Crossing] = []
    latest: dict[str, Crossing] = {}
    for time, (line, direction), tracklet, entered, left in timed:
        known = latest.get(line)
        if known and known.direction == direction and tracklet not in known.tracklets:
            # One that waits on the line can be past it for one camera minutes before it is for the other.
            still_there = known is crossings[-1] and entered <= known.followed_until + REJOIN_SECONDS
            if still_there or time - known.time <= TOGETHER_SECONDS:
                known.tracklets.append(tracklet)
                known.followed_until = max(known.followed_until, left)
                continue
        latest[line] = Crossing(time, line, direction, [tracklet], left)
        crossings.append(latest[line])
    return crossings
