"""How many vehicles went from one camera to another, and how long they took."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise, zip_longest
from typing import TypeAlias, Unpack

from pipeline.query.intervals import check_rows, interval_edges
from pipeline.query.locations import camera_locations
from pipeline.query.observed import observed_shares, observed_spans, overlap
from pipeline.query.passages import Passage
from pipeline.query.scope import Filters, read_scope
from pipeline.query.traffic import moving_vehicles
from pipeline.store.engine import Store
from pipeline.values.times import utc

_Series: TypeAlias = tuple[str, str | None, str | None]  # origin, destination, class


@dataclass(frozen=True)
class Flow:
    """The vehicles that entered the origin's view during one interval and went on to the destination."""

    start: datetime
    end: datetime
    origin: str
    destination: str | None
    """None for an origin from which no vehicle was followed anywhere in the whole period."""
    vehicle_class: str | None
    """None for all classes together."""
    vehicles: int | None
    """None if the two cameras never observed together during the interval."""
    p15_seconds: float | None
    median_seconds: float | None
    """From leaving the origin's view to entering the destination's."""
    p85_seconds: float | None
    p95_seconds: float | None
    unmatched: int | None
    """Vehicles that set out from this origin in this interval and were not seen again. Any may belong to this flow."""
    unmatched_share: float | None
    """`unmatched`, as a share of all that set out from this origin."""
    observed: float
    """The share of the interval in which both cameras were observing."""


def measure_flows(
    store: Store,
    *,
    interval: str | timedelta | None = None,
    by_class: bool = False,
    hops: bool = False,
    **filters: Unpack[Filters],
) -> list[Flow]:
    """Trips from each vehicle's first camera to its last, or with `hops` from each camera to the next.

    `cameras` keeps the flows that start or end at one of them. Without an `interval`, the whole period is one.
    """
    travel: defaultdict[tuple[int, _Series], list[float]] = defaultdict(list)
    departures: Counter[tuple[int, str, str | None]] = Counter()
    with store.reading() as connection:
        scope = read_scope(connection, filters)
        if not (edges := interval_edges(connection, scope, interval)):
            return []
        spans = observed_spans(connection, edges[0], edges[-1])
        wanted = set(scope.cameras or camera_locations(connection))
        for vehicle_class, passages in moving_vehicles(connection, scope):
            kind = vehicle_class if by_class else None
            for first, last in _trips(passages, hops):
                if edges[0] <= first.start < edges[-1]:
                    index = bisect_right(edges, first.start) - 1
                    departures[index, first.camera, kind] += 1
                    key = first.camera, last.camera if last else None, kind
                    travel[index, key].append(last.start - first.end if last else 0)

    series = [key for key in _series({key for _, key in travel}, wanted) if wanted.intersection(key[:2])]
    check_rows(edges, len(series))
    pairs = {(origin, to) for origin, destination, _ in series for to in (origin, destination or origin)}
    shares = {(a, b): observed_shares(overlap(spans[a], spans[b]), edges) for a, b in pairs}
    flows = []
    for index, (start, end) in enumerate(pairwise(map(utc, edges))):
        for key in series:
            origin, destination, kind = key
            seconds = sorted(travel.get((index, key), ())) if destination else []
            lost, all_out = len(travel.get((index, (origin, None, kind)), ())), departures[index, origin, kind]
            observed = shares[origin, destination or origin][index]
            flows.append(
                Flow(
                    start,
                    end,
                    *key,
                    vehicles=len(seconds) if seconds or observed else None,
                    p15_seconds=_percentile(seconds, 15),
                    median_seconds=_percentile(seconds, 50),
                    p85_seconds=_percentile(seconds, 85),
                    p95_seconds=_percentile(seconds, 95),
                    unmatched=lost if all_out or shares[origin, origin][index] else None,
                    unmatched_share=round(lost / all_out, 4) if all_out else None,
                    observed=observed,
                )
            )
    return flows


def _trips(passages: Sequence[Passage], hops: bool) -> list[tuple[Passage, Passage | None]]:
    if hops:
        return list(zip_longest(passages, passages[1:]))
    return [(passages[0], passages[-1] if len(passages) > 1 else None)]


def _series(seen: set[_Series], cameras: set[str]) -> list[_Series]:
    """Every camera gets a row, so that one that was down is not simply missing."""
    matched = {key for key in seen if key[1]}
    followed = {(origin, kind) for origin, _, kind in matched}
    series = matched | {key for key in seen if (key[0], key[2]) not in followed}
    series |= {(camera, None, None) for camera in cameras - {camera for key in series for camera in key[:2]}}
    return sorted(series, key=lambda key: [part or "" for part in key])


def _percentile(ordered: Sequence[float], percent: int) -> float | None:
    """Linear between neighbours, as in NumPy and in SQL's percentile_cont."""
    if not ordered:
        return None
    index, part = divmod((len(ordered) - 1) * percent, 100)
    below, above = ordered[index], ordered[index + bool(part)]
    return round(below + (above - below) * part / 100, 2)
