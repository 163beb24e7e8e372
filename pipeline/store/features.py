"""Reading tracklets back for matching. Only vectors of one model are ever read together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from pipeline.matching.arrays import Floats
from pipeline.matching.overlap.paths import road_path
from pipeline.matching.values import Decision, Fusion, TrackletFeatures
from pipeline.store import schema as s
from pipeline.store.rows import Row, chunks, plain_rows, rows_with, unindexed
from pipeline.values.times import utc
from pipeline.values.updates import Pose

SITTING_SECONDS = 1200.0  # that a sample may span, so that it does not run on into another day's footage


def load_features(connection: sa.Connection, model: str, ids: Iterable[int]) -> list[TrackletFeatures]:
    """Those of these tracklets that `model` has embedded, in order of start."""
    rows = rows_with(connection, _embedded(model), s.tracklets.c.id, ids)
    return sorted(_features(connection, rows), key=lambda tracklet: tracklet.start)


def load_sample(
    connection: sa.Connection, model: str, camera: str, since: float | None, until: float | None, most: int
) -> list[TrackletFeatures]:
    """A camera's first moving tracklets between two times, as far as they lie within one sitting."""
    t = s.tracklets.c
    query = _embedded(model).where(t.camera_id == camera, t.direction.is_not(None))
    query = query.where(sa.true() if since is None else t.entered_at >= utc(since))
    query = query.where(sa.true() if until is None else t.entered_at < utc(until)).order_by(t.entered_at).limit(most)
    sample = [tracklet for tracklet in _features(connection, connection.execute(query).all()) if len(tracklet.path)]
    return [tracklet for tracklet in sample if tracklet.start < sample[0].start + SITTING_SECONDS]


def load_history(
    connection: sa.Connection,
    model: str,
    cameras: Iterable[str],
    before: float | None,
    per_camera: int | None,
    since: float | None = None,
) -> list[tuple[TrackletFeatures, Decision]]:
    """Each camera's last tracklets that entered before a time, with what was decided about them."""
    query = (
        _embedded(model)
        .add_columns(*s.candidates.c["predecessor_id", "probability", "accepted", "evidence"])
        .outerjoin(s.candidates, s.candidates.c.tracklet_id == s.tracklets.c.id)
        .where(sa.true() if before is None else s.tracklets.c.entered_at < utc(before))
        .where(sa.true() if since is None else s.tracklets.c.entered_at >= utc(since))
        .order_by(s.tracklets.c.entered_at.desc())
        .limit(per_camera)
    )
    rows = [row for camera in cameras for row in connection.execute(query.where(s.tracklets.c.camera_id == camera))]
    fusions = defaultdict(list)
    for id, *fusion in rows_with(connection, sa.select(s.fusions), s.fusions.c.tracklet_id, [row.id for row in rows]):
        fusions[id].append(Fusion(*fusion))
    decisions = [
        Decision(
            row.id,
            row.predecessor_id,
            row.probability or 0,
            bool(row.accepted),
            row.evidence or {},
            True,
            tuple(fusions[row.id]),
        )
        for row in rows
    ]
    return list(zip(_features(connection, rows), decisions, strict=True))


def load_travel_seconds(
    connection: sa.Connection, before: float | None, most: int
) -> dict[tuple[str, str], list[float]]:
    """By origin and destination, how long the matched ones among the last tracklets before a time had taken."""
    t, m, earlier, later = s.tracklets.c, s.matches.c, s.tracklets.alias(), s.tracklets.alias()
    last = sa.select(t.id).where(sa.true() if before is None else t.entered_at < utc(before))
    last = last.order_by(t.entered_at.desc()).limit(most)
    query = sa.select(earlier.c.camera_id, later.c.camera_id, m.travel_seconds).select_from(s.matches)
    query = query.join(earlier, earlier.c.id == m.predecessor_id).join(later, later.c.id == m.tracklet_id)
    seconds = defaultdict(list)
    for origin, destination, travel in connection.execute(query.where(m.tracklet_id.in_(last), ~m.corrected)):
        seconds[origin, destination].append(travel)
    return seconds


class Listed(NamedTuple):
    """A tracklet, in Unix times. They sort by when they were reported."""

    reported: float
    entered: float
    id: int
    camera: str
    settled: bool


def list_tracklets(connection: sa.Connection, model: str, *conditions: sa.ColumnElement[bool]) -> list[Listed]:
    """Those that meet `conditions`, in order."""
    query = sa.select(*s.tracklets.c["reported_at", "entered_at", "id", "camera_id", "settled"]).join(s.embeddings)
    rows = connection.execute(query.where(_by(model), *conditions))
    return sorted(Listed(reported.timestamp(), entered.timestamp(), *rest) for reported, entered, *rest in rows)


def embedded_otherwise(model: str) -> sa.Select[int]:
    """The tracklets whose vectors another model made. `!=` would use no index, and read every vector."""
    return sa.select(s.embeddings.c.tracklet_id).where((s.embeddings.c.model < model) | (s.embeddings.c.model > model))


def _embedded(model: str) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(s.tracklets, s.embeddings.c.vector).join(s.embeddings).where(_by(model))


def _by(model: str) -> sa.ColumnElement[bool]:
    return unindexed(s.embeddings.c.model == model)


def _features(connection: sa.Connection, rows: Sequence[Row]) -> list[TrackletFeatures]:
    query = sa.select(*s.boxes.c["tracklet_id", "seconds", "x", "y", "width", "height"])
    query = query.order_by(s.boxes.c.tracklet_id, s.boxes.c.position)
    queries = (query.where(s.boxes.c.tracklet_id.in_(some)) for some in chunks(sorted(row.id for row in rows)))
    found = chain.from_iterable(plain_rows(connection, one) for one in queries)
    boxes = np.fromiter(chain.from_iterable(found), float).reshape(-1, 6)
    points = road_path(boxes[:, 1], boxes[:, 2:])
    firsts, lasts = (boxes[:, 0].searchsorted([row.id for row in rows], side) for side in ("left", "right"))
    return [_with_path(row, points[first:last].copy()) for row, first, last in zip(rows, firsts, lasts, strict=True)]


def _with_path(row: Row, path: Floats) -> TrackletFeatures:
    entry, exit = np.frombuffer(row.poses, "<f4").reshape(2, -1).tolist()
    return TrackletFeatures(
        id=row.id,
        camera=row.camera_id,
        start=row.entered_at.timestamp(),
        end=row.left_at.timestamp(),
        reported=row.reported_at.timestamp(),
        final=row.final,
        moved=row.direction is not None,
        vehicle_class=row.vehicle_class,
        colour=row.colour,
        quality=row.quality,
        entry=Pose(*entry),
        exit=Pose(*exit),
        embedding=np.frombuffer(row.vector, "<f2"),
        path=path,
    )
