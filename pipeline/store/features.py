"""Reading tracklets back for matching. Only vectors of one model are ever read together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import sqlalchemy as sa

from pipeline.matching.arrays import Floats
from pipeline.matching.overlap.paths import road_path
from pipeline.matching.values import Decision, Fusion, TrackletFeatures
from pipeline.store import schema as s
from pipeline.store.journeys import Row
from pipeline.store.rows import rows_with, unindexed
from pipeline.values.times import utc
from pipeline.values.updates import Pose


def load_features(connection: sa.Connection, model: str, ids: Iterable[int]) -> list[TrackletFeatures]:
    """Those of these tracklets that `model` has embedded, in order of start."""
    rows = rows_with(connection, _embedded(model), s.tracklets.c.id, ids)
    return sorted(_features(connection, rows), key=lambda tracklet: tracklet.start)


def load_history(
    connection: sa.Connection, model: str, cameras: Iterable[str], before: float | None, per_camera: int
) -> list[tuple[TrackletFeatures, Decision]]:
    """Each camera's last tracklets that entered before a time, with what was decided about them."""
    query = (
        _embedded(model)
        .add_columns(*s.candidates.c["predecessor_id", "probability", "accepted", "evidence"])
        .outerjoin(s.candidates, s.candidates.c.tracklet_id == s.tracklets.c.id)
        .where(sa.true() if before is None else s.tracklets.c.entered_at < utc(before))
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


def list_tracklets(
    connection: sa.Connection, model: str, *conditions: sa.ColumnElement[bool]
) -> list[tuple[float, float, int]]:
    """The report time, entry time and id of the tracklets that meet `conditions`, in that order."""
    query = sa.select(*s.tracklets.c["reported_at", "entered_at", "id"]).join(s.embeddings)
    rows = connection.execute(query.where(_by(model), *conditions))
    return sorted((reported.timestamp(), entered.timestamp(), id) for reported, entered, id in rows)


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
    found = rows_with(connection, query, s.boxes.c.tracklet_id, [row.id for row in rows])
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
        quality=row.quality,
        entry=Pose(*entry),
        exit=Pose(*exit),
        embedding=np.frombuffer(row.vector, "<f2"),
        path=path,
    )
