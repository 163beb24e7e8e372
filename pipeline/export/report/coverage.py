"""How much of a period each camera observed, and why it missed the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from pipeline.query.observed import observed_shares, observed_spans
from pipeline.query.scope import Scope
from pipeline.store import schema as s
from pipeline.store.lines import load_lines
from pipeline.values.times import utc

SHORTEST_GAP_SECONDS = 1.0  # that is listed: cameras never start on the same frame

_CAUSES = {
    "down": "The camera could not be reached",
    "frozen": "The picture was frozen",
    "overloaded": "The computer could not keep up",
    "gap": "The recording has a hole",
}


@dataclass(frozen=True)
class Gap:
    """A time that a camera did not observe."""

    start: datetime
    end: datetime
    cause: str
    """In general words: an outage's own message can name an address."""


@dataclass(frozen=True)
class CameraCoverage:
    """One camera over the whole period."""

    camera: str
    lines: list[str]
    observed: float
    gaps: list[Gap]


def camera_coverage(connection: sa.Connection, scope: Scope, start: datetime, end: datetime) -> list[CameraCoverage]:
    """Of the scope's cameras."""
    first, last = start.timestamp(), end.timestamp()
    spans, lines, o = observed_spans(connection, first, last, scope.ahead), load_lines(connection), s.outages.c
    coverage = []
    for camera in sorted(scope.cameras or connection.scalars(sa.select(s.cameras.c.id))):
        ahead = timedelta(seconds=scope.ahead.get(camera, 0))
        query = sa.select(o.started_at, o.ended_at, o.kind).where(o.camera_id == camera, o.started_at < end + ahead)
        outages = connection.execute(query.where(o.ended_at.is_(None) | (o.ended_at > start + ahead))).all()
        turns = [first, *(min(max(moment, first), last) for span in spans[camera] for moment in span), last]
        missed = [
            (utc(a), utc(b)) for a, b in zip(turns[::2], turns[1::2], strict=True) if b - a >= SHORTEST_GAP_SECONDS
        ]
        gaps = [Gap(since, until, _cause(outages, since + ahead, until + ahead)) for since, until in missed]
        own = [line.name for line in lines if line.camera == camera]
        coverage.append(CameraCoverage(camera, own, observed_shares(spans[camera], [first, last])[0], gaps))
    return coverage


def _cause(outages: Sequence[Sequence[Any]], since: datetime, until: datetime) -> str:
    kinds = (kind for began, ended, kind in outages if began < until and (ended is None or ended > since))
    return _CAUSES.get(next(kinds, ""), "No footage")
