"""When each camera was watching. Outside those times, no vehicles counted does not mean no traffic."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, TypeAlias

import sqlalchemy as sa

from pipeline.query.epoch import Epoch
from pipeline.store import schema as s
from pipeline.values.times import utc

Spans: TypeAlias = list[tuple[float, float]]
"""Unix start and end times, in order and apart."""

_START = Epoch(s.clips.c.started_at) + s.clips.c.erased_seconds
_END = Epoch(s.clips.c.started_at) + s.clips.c.seconds
_KEPT = s.clips.c.erased_seconds < s.clips.c.seconds


def footage_period(connection: sa.Connection, ahead: Mapping[str, float] = {}) -> tuple[datetime, datetime] | None:
    """From the first moment that any camera observed to the last. `ahead` is as in a `Scope`."""
    shift = sa.case(dict(ahead), value=s.clips.c.camera_id, else_=0.0) if ahead else 0.0
    query = sa.select(sa.func.min(_START - shift), sa.func.max(_END - shift))
    start, end = connection.execute(query.where(_KEPT)).one()
    return None if start is None else (utc(start), utc(end))


def observed_spans(
    connection: sa.Connection, start: float, end: float, ahead: Mapping[str, float] = {}
) -> defaultdict[str, Spans]:
    """Each camera's clips around a period, less its outages and what has been pruned. `ahead` is as in a `Scope`."""
    start, end = start + min([0, *ahead.values()]), end + max([0, *ahead.values()])
    c, o = s.clips.c, s.outages.c
    clips = sa.select(c.camera_id, _START, _END).where(_KEPT, c.started_at < utc(end), start < _END)
    outages = sa.select(o.camera_id, Epoch(o.started_at), sa.func.coalesce(Epoch(o.ended_at), end))
    outages = outages.where(o.started_at < utc(end), o.ended_at.is_(None) | (o.ended_at > utc(start)))
    spans = _by_camera(connection.execute(clips))
    for camera, down in _by_camera(connection.execute(outages)).items():
        turns = [-math.inf, *(moment for span in down for moment in span), math.inf]
        spans[camera] = overlap(spans[camera], list(zip(turns[::2], turns[1::2], strict=True)))
    for camera, seconds in ahead.items():
        spans[camera] = [(first - seconds, last - seconds) for first, last in spans[camera]]
    return spans


def union(spans: Iterable[tuple[float, float]]) -> Spans:
    """The times that are in any."""
    joined: Spans = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def overlap(a: Spans, b: Spans) -> Spans:
    """The times that are in both."""
    both, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        start, end = max(a[i][0], b[j][0]), min(a[i][1], b[j][1])
        if start < end:
            both.append((start, end))
        i, j = (i + 1, j) if a[i][1] < b[j][1] else (i, j + 1)
    return both


def observed_shares(spans: Iterable[tuple[float, float]], edges: Sequence[float]) -> list[float]:
    """For each interval between `edges`, the share of it that `spans` cover."""
    seconds = [0.0] * (len(edges) - 1)
    for start, end in spans:
        index = max(bisect_right(edges, start) - 1, 0)
        while index < len(seconds) and edges[index] < end:
            seconds[index] += min(end, edges[index + 1]) - max(start, edges[index])
            index += 1
    return [round(part / (end - start), 6) for part, (start, end) in zip(seconds, pairwise(edges), strict=True)]


def _by_camera(rows: Iterable[Sequence[Any]]) -> defaultdict[str, Spans]:
    spans: defaultdict[str, Spans] = defaultdict(list)
    for camera, start, end in rows:
        spans[camera].append((start, end))
    return defaultdict(list, {camera: union(own) for camera, own in spans.items()})
