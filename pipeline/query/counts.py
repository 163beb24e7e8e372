"""How many vehicles passed each camera."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Unpack

from pipeline.query.intervals import check_rows, interval_edges
from pipeline.query.locations import camera_locations
from pipeline.query.observed import observed_shares, observed_spans
from pipeline.query.scope import Filters, read_scope
from pipeline.query.traffic import moving_vehicles
from pipeline.store.engine import Store
from pipeline.values.times import utc


@dataclass(frozen=True)
class Count:
    """The vehicles that entered one view during one interval, going one way."""

    start: datetime
    end: datetime
    camera: str
    direction: str | None
    """Across the picture; None for a camera that nothing passed in the whole period."""
    vehicle_class: str | None
    """None for all classes together. Without `by_class`, the classes that were asked for."""
    vehicles: int | None
    """None if the camera observed none of the interval."""
    observed: float
    """The share of the interval that the camera observed. `vehicles` is not scaled up by it."""


def count_vehicles(
    store: Store, *, interval: str | timedelta | None = None, by_class: bool = False, **filters: Unpack[Filters]
) -> list[Count]:
    """Passages by interval, camera and direction. Without an `interval`, the whole period is one."""
    with store.reading() as connection:
        scope = read_scope(connection, filters)
        if not (edges := interval_edges(connection, scope, interval)):
            return []
        spans = observed_spans(connection, edges[0], edges[-1])
        shares = {id: observed_shares(spans[id], edges) for id in scope.cameras or camera_locations(connection)}
        label = scope.class_label
        tally: Counter[tuple[int, tuple[str, str | None, str | None]]] = Counter(
            (bisect_right(edges, passage.start) - 1, (passage.camera, passage.direction, kind if by_class else label))
            for _, kind, passages in moving_vehicles(connection, *scope.vehicle_conditions())
            for passage in passages
            if passage.camera in shares and edges[0] <= passage.start < edges[-1]
        )
    series = {key for _, key in tally}
    series |= {(camera, None, label) for camera in shares.keys() - {key[0] for key in series}}
    check_rows(edges, len(series))
    ordered = sorted(series)
    return [
        Count(start, end, *key, tally[index, key] or (0 if shares[key[0]][index] else None), shares[key[0]][index])
        for index, (start, end) in enumerate(pairwise(map(utc, edges)))
        for key in ordered
    ]
