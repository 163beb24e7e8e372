"""One name for each way over a line that several cameras show from different sides."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import TypeAlias

import sqlalchemy as sa

from pipeline.query.survey.sightings import STORED, Sighting
from pipeline.store import schema as s
from pipeline.values.lines import Line, Way

TOGETHER_SECONDS = 5.0  # two cameras that see a moving vehicle go over one line agree on the moment to within this
SAMPLE = 500  # latest crossings of each line that are compared

Ways: TypeAlias = dict[tuple[int, Way], tuple[str, Way]]
"""From a line's id and a direction in its own camera, to its name and that direction in the first camera to have it."""


def agree_on_ways(connection: sa.Connection, lines: Mapping[Line, int], drafted: Iterable[Sighting] = ()) -> Ways:
    """Vehicles that two cameras saw cross show which ways are the same. Without any, the ends are taken to be listed
    in the same order."""
    by_name = defaultdict(list)
    for line in sorted(lines):
        by_name[line.name].append(line)
    sample = list(drafted)
    for line in (line for shared in by_name.values() if shared[1:] for line in shared):
        latest = STORED.where(s.crossings.c.line_id == lines[line]).order_by(s.crossings.c.tracklet_id.desc())
        sample += map(tuple, connection.execute(latest.limit(SAMPLE)))
    votes = _votes(sample, {id: line for line, id in lines.items()})

    ways: Ways = {}
    for name, (first, *others) in by_name.items():
        signs = {first: 1}
        while others:  # the best supported first, since a camera may share vehicles only with the second or third
            support = {line: sum(votes[known, line] * sign for known, sign in signs.items()) for line in others}
            others.remove(best := max(others, key=lambda line: abs(support[line])))
            signs[best] = -1 if support[best] < 0 else 1
        for line, sign in signs.items():
            for own, shown in zip(line.ways, first.ways[::sign], strict=True):
                ways[lines[line], own] = name, shown
    return ways


def _votes(sample: Iterable[Sighting], lines: Mapping[int, Line]) -> Counter[tuple[Line, Line]]:
    """For two cameras' lines, the vehicles that went to the same hand of both, less those that did not."""
    seen = defaultdict(list)
    for vehicle, _, _, entered, _, seconds, id, direction in sample:
        seen[vehicle, lines[id].name].append((entered + seconds, lines[id], lines[id].ways.index(direction)))
    votes: Counter[tuple[Line, Line]] = Counter()
    for crossings in seen.values():
        for (time, line, hand), (other_time, other, other_hand) in permutations(crossings, 2):
            if abs(time - other_time) <= TOGETHER_SECONDS:
                votes[line, other] += 1 if hand == other_hand else -1
    return votes
