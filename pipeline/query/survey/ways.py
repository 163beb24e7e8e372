"""Lines that several cameras show: which way in one is which in another, and whether they see the same traffic."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import sqlalchemy as sa

from pipeline.query.survey.sightings import LINE, Select, Sighting, with_crossings
from pipeline.store import schema as s
from pipeline.store.rows import plain_rows
from pipeline.values.lines import Line, Way

TOGETHER_SECONDS = 5.0  # two cameras that see a moving vehicle go over one line agree on the moment to within this
SAMPLE = 500  # latest crossings of each line that are compared
SAME_TRAFFIC = 0.5  # of one camera's vehicles that the other saw too; with fewer, they may each watch their own lanes


@dataclass(frozen=True)
class SharedLines:
    """What the vehicles that two cameras saw cross tell of their lines."""

    ways: dict[tuple[int, Way], tuple[str, Way]]
    """From a line's id and a direction in its camera, to its name and that direction in the first camera to have it."""
    same_traffic: set[frozenset[int]]
    """Pairs of line ids."""


def compare_lines(
    connection: sa.Connection, tracklets: Select, lines: Mapping[Line, int], drafted: Iterable[Sighting]
) -> SharedLines:
    """Until two cameras share a vehicle, their line's ends are taken to be listed in the same order."""
    by_name = defaultdict(list)
    for line in sorted(lines):
        by_name[line.name].append(line)
    c, sample = s.crossings.c, list(drafted)
    for line in (line for same in by_name.values() if same[1:] for line in same):
        latest = with_crossings(tracklets).where(c.line_id == lines[line]).order_by(c.tracklet_id.desc())
        sample += plain_rows(connection, latest.limit(SAMPLE))
    alike, opposed = _votes(sample, {id: line for line, id in lines.items()})

    ways = {}
    for name, same in by_name.items():
        for line, sign in _signs(same, alike, opposed).items():
            for own, shown in zip(line.ways, same[0].ways[::sign], strict=True):
                ways[lines[line], own] = name, shown
    seen = Counter(sighting[LINE] for sighting in sample)
    together = {frozenset((lines[a], lines[b])): number for (a, b), number in (alike + opposed).items()}
    same_traffic = {ids for ids, number in together.items() if number >= SAME_TRAFFIC * min(seen[id] for id in ids)}
    return SharedLines(ways, same_traffic)


_Votes = Counter[tuple[Line, Line]]


def _votes(sample: Iterable[Sighting], lines: Mapping[int, Line]) -> tuple[_Votes, _Votes]:
    """For two cameras' lines, the vehicles that went to the same hand of both, and those that did not."""
    seen = defaultdict(list)
    for vehicle, _, _, entered, _, seconds, id, direction, _, _ in sample:
        seen[vehicle, lines[id].name].append((entered + seconds, lines[id], lines[id].ways.index(direction)))
    alike, opposed = _Votes(), _Votes()
    for crossings in seen.values():
        for (time, line, hand), (other_time, other, other_hand) in permutations(crossings, 2):
            if line != other and abs(time - other_time) <= TOGETHER_SECONDS:
                (alike if hand == other_hand else opposed)[line, other] += 1
    return alike, opposed


def _signs(same: Sequence[Line], alike: _Votes, opposed: _Votes) -> dict[Line, int]:
    """-1 for each line whose ends are in the other order than the first's.

    The best supported is settled first, since a camera may share vehicles only with the second or the third.
    """
    signs, rest = {same[0]: 1}, list(same[1:])
    while rest:
        support = {
            line: sum(sign * (alike[known, line] - opposed[known, line]) for known, sign in signs.items())
            for line in rest
        }
        rest.remove(best := max(rest, key=lambda line: abs(support[line])))
        signs[best] = -1 if support[best] < 0 else 1
    return signs
