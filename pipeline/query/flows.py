"""How many vehicles went from one camera to another, and how long they took."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, pairwise
from typing import TypeAlias, Unpack

import sqlalchemy as sa

from pipeline.query.intervals import check_rows, interval_edges
from pipeline.query.locations import camera_locations
from pipeline.query.observed import Spans, observed_shares, observed_spans, overlap, union
from pipeline.query.percentiles import percentile
from pipeline.query.routes import Lags, route_shares, usual_routes
from pipeline.query.scope import Filters, Scope, read_scope
from pipeline.query.trips import read_trips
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
    """None for all classes together. Without `by_class`, the classes that were asked for."""
    vehicles: int | None
    """None if no trip that began in the interval could have been seen at both ends."""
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
    """The share of the interval in which the origin was observing, and the destination one trip later."""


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
    with store.reading() as connection:
        return tally_flows(connection, read_scope(connection, filters), interval, by_class, hops)


def tally_flows(
    connection: sa.Connection, scope: Scope, interval: str | timedelta | None, by_class: bool, hops: bool
) -> list[Flow]:
    """`measure_flows`, within a read that is already open."""
    travel: defaultdict[tuple[int, _Series], list[float]] = defaultdict(list)
    departures: Counter[tuple[int, str, str | None]] = Counter()
    lags: Lags = defaultdict(list)
    if not (edges := interval_edges(connection, scope, interval)):
        return []
    start, end, label = edges[0], edges[-1], scope.class_label
    for _, vehicle_class, first, last in read_trips(connection, hops, *scope.vehicle_conditions()):
        if start <= first.start < end:
            index, kind = bisect_right(edges, first.start) - 1, vehicle_class if by_class else label
            departures[index, first.camera, kind] += 1
            key = first.camera, last.camera if last else None, kind
            travel[index, key].append(first.seconds_to(last) if last else 0)
            if last:
                lags[first.camera, last.camera].append(last.start - first.start)
    cameras, spans = set(camera_locations(connection)), observed_spans(connection, start, end)
    # A route that nobody was seen to take is left out, unless a camera's absence could be why.
    absent = {camera for camera in cameras if observed_shares(spans[camera], [start, end])[0] < 1}
    lags = usual_routes(connection, absent, start, end, hops) | lags
    spans = observed_spans(connection, start, end + max(chain([0], *lags.values())))

    wanted = set(scope.cameras or cameras)
    series = [key for key in _series({key for _, key in travel}, lags, wanted, label) if wanted.intersection(key[:2])]
    check_rows(edges, len(series))
    watched = {origin: observed_shares(spans[origin], edges) for origin in {key[0] for key in series}}
    exits = {destination for _, destination in lags}
    shares: dict[tuple[str, str | None], list[float]] = {}
    for a, b in {key[:2] for key in series}:
        if b:
            shares[a, b] = route_shares(spans[a], spans[b], lags[a, b], edges)
        else:
            shares[a, b] = watched[a] if a in exits else _with_others(a, cameras, spans, edges)
    flows = []
    for index, (since, until) in enumerate(pairwise(map(utc, edges))):
        for key in series:
            origin, destination, kind = key
            seconds = sorted(travel.get((index, key), ())) if destination else []
            lost, all_out = len(travel.get((index, (origin, None, kind)), ())), departures[index, origin, kind]
            observed = shares[origin, destination][index]
            flows.append(
                Flow(
                    since,
                    until,
                    *key,
                    vehicles=len(seconds) if seconds or observed else None,
                    p15_seconds=percentile(seconds, 15),
                    median_seconds=percentile(seconds, 50),
                    p85_seconds=percentile(seconds, 85),
                    p95_seconds=percentile(seconds, 95),
                    unmatched=lost if all_out or watched[origin][index] else None,
                    unmatched_share=round(lost / all_out, 4) if all_out else None,
                    observed=observed,
                )
            )
    return flows


def _series(seen: set[_Series], routes: Lags, cameras: set[str], label: str | None) -> list[_Series]:
    """Every route and every camera gets a row, so that one that was down is not simply missing."""
    matched, kinds = {key for key in seen if key[1]}, defaultdict(set)
    for origin, _, kind in seen:
        kinds[origin].add(kind)
    for origin, destination in routes.keys() - {key[:2] for key in matched}:
        matched |= {(origin, destination, kind) for kind in kinds[origin] or [label]}
    followed = {(origin, kind) for origin, _, kind in matched}
    series = matched | {key for key in seen if (key[0], key[2]) not in followed}
    series |= {(camera, None, label) for camera in cameras - {camera for key in series for camera in key[:2]}}
    return sorted(series, key=lambda key: [part or "" for part in key])


def _with_others(origin: str, cameras: set[str], spans: dict[str, Spans], edges: Sequence[float]) -> list[float]:
    """The shares observed of a camera on no known route. While it watched alone, nothing could be followed."""
    others = union(span for camera in cameras - {origin} or cameras for span in spans[camera])
    return observed_shares(overlap(spans[origin], others), edges)
