"""How well matching is going between each two cameras."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import sqlalchemy as sa

from pipeline.identity.advice import clock_advice
from pipeline.identity.learned_links import latest_pairs
from pipeline.matching.links import LEAST_TRIPS
from pipeline.matching.values import CameraPair, camera_pair
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.values.wording import count

ALL_PAIRS_UP_TO = 30  # cameras; on a larger site, the pairs that share nothing are too many to list


@dataclass(frozen=True)
class PairOfCameras:
    """In order of name. The figures are over their latest matches, both ways, and None if there are none."""

    first: str
    second: str
    relation: Literal["overlap", "linked", "none"]
    """`none` is no sign of sharing traffic."""
    vehicles: int
    appearance_odds: float | None
    """By how much appearance typically multiplied a match's odds. At 1 it is worth nothing."""
    expected_right: float | None
    """The share of the matches, from their probabilities."""
    clock: str | None
    """What is wrong with one of the two clocks, and the setting that mends it."""


def camera_pairs(store: Store) -> list[PairOfCameras]:
    """Every two cameras; on a site of over 30, only those with something to say."""
    sums: dict[CameraPair, list[float]] = defaultdict(lambda: [0, 0, 0, 0])
    with store.reading() as connection:
        cameras, clocks = sorted(connection.scalars(sa.select(s.cameras.c.id))), clock_advice(connection)
        overlapping = {(row[0], row[1]) for row in connection.execute(sa.select(*s.overlaps.primary_key))}
        for pairs in map(latest_pairs, (s.candidates.c.predecessor_id, s.fusions.c.other_id)):
            totals = (
                sa.func.count(pairs.c.vehicle_id.distinct()),
                sa.func.count(),
                sa.func.sum(pairs.c.probability),
                sa.func.sum(pairs.c.appearance),
            )
            query = sa.select(pairs.c.origin, pairs.c.destination, *totals).group_by(
                pairs.c.origin, pairs.c.destination
            )
            for origin, destination, *values in connection.execute(query):
                pair = camera_pair(origin, destination)
                sums[pair] = [before + (value or 0) for before, value in zip(sums[pair], values, strict=True)]
    faults = {camera_pair(error.camera, witness): advice for error, advice in clocks for witness in error.witnesses}
    listed = combinations(cameras, 2) if len(cameras) <= ALL_PAIRS_UP_TO else sorted({*sums, *overlapping, *faults})
    answer = []
    for pair in listed:
        vehicles, matches, probability, appearance = sums[pair]
        answer.append(
            PairOfCameras(
                *pair,
                relation="overlap" if pair in overlapping else "linked" if vehicles >= LEAST_TRIPS else "none",
                vehicles=int(vehicles),
                appearance_odds=round(math.exp(appearance / matches), 1) if matches else None,
                expected_right=round(probability / matches, 3) if matches else None,
                clock=faults.get(pair),
            )
        )
    return answer


def as_comments(pairs: list[PairOfCameras]) -> str:
    """Lines that a cameras file passes over."""
    relations = {"overlap": "the views overlap", "linked": "linked", "none": "no sign of sharing traffic"}
    lines = []
    for pair in pairs:
        relation = "too few matches to call a link" if pair.vehicles and pair.relation == "none" else None
        line = f"{pair.first} and {pair.second}: {relation or relations[pair.relation]}"
        if pair.vehicles:
            line += f"; {count(pair.vehicles, 'vehicle')}, {pair.expected_right:.0%} expected right"
            line += f", appearance worth {pair.appearance_odds:,.1f} to 1"
        lines.append(line)
    return "".join(f"# {line}\n" for line in [*lines, *dict.fromkeys(pair.clock for pair in pairs if pair.clock)])
