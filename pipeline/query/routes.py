"""The routes that traffic takes, and how much of each was watched."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TypeAlias

import sqlalchemy as sa

from pipeline.query.observed import Spans, observed_shares, overlap
from pipeline.query.trips import read_trips
from pipeline.store import schema as s
from pipeline.store.rows import chunks
from pipeline.values.times import utc

Lags: TypeAlias = dict[tuple[str, str], list[float]]
"""By origin and destination, seconds from entering the one's view to entering the other's."""

_SAMPLE = 200  # tracklets on each side of a period: enough to show a route that 1 in 50 of a camera's vehicles take
_QUANTILES = 0.1, 0.3, 0.5, 0.7, 0.9  # stand for a route's lags, a fifth each


def usual_routes(connection: sa.Connection, cameras: Collection[str], start: float, end: float, hops: bool) -> Lags:
    """The routes from or to `cameras` that are declared, or that their vehicles took just outside a period."""
    t, vehicles = s.tracklets.c, set[int]()
    for camera in cameras:
        seen = sa.select(t.vehicle_id).where(t.camera_id == camera).limit(_SAMPLE)
        vehicles.update(connection.scalars(seen.where(t.entered_at < utc(start)).order_by(t.entered_at.desc())))
        vehicles.update(connection.scalars(seen.where(t.entered_at >= utc(end)).order_by(t.entered_at)))
    lags: Lags = defaultdict(list)
    for some in chunks(sorted(vehicles)):
        for _, _, first, last in read_trips(connection, hops, s.vehicles.c.id.in_(some)):
            if last:
                lags[first.camera, last.camera].append(last.start - first.start)
    for link in connection.execute(sa.select(s.links)):
        lags.setdefault((link.from_camera, link.to_camera), [link.min_seconds, link.max_seconds])
    return {route: seconds for route, seconds in lags.items() if route[0] in cameras or route[1] in cameras}


def route_shares(origin: Spans, destination: Spans, lags: Sequence[float], edges: Sequence[float]) -> list[float]:
    """For each interval, the share in which a vehicle would be seen to set out and, a lag later, to arrive."""
    ordered, watched = sorted(lags), []
    for quantile in _QUANTILES:
        lag = ordered[int(quantile * len(ordered))]
        watched += overlap(origin, [(start - lag, end - lag) for start, end in destination])
    return [round(share / len(_QUANTILES), 6) for share in observed_shares(watched, edges)]
