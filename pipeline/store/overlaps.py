"""The overlaps that have been learned, kept so that a restart need not find them again."""

from collections.abc import Mapping
from datetime import timedelta

import numpy as np
import sqlalchemy as sa

from pipeline.matching.values import CameraPair, Overlap
from pipeline.store import schema as s
from pipeline.store.rows import insert_all
from pipeline.values.times import utc


def load_overlaps(connection: sa.Connection) -> dict[CameraPair, Overlap]:
    """All that are believed now."""
    return {
        (row.camera_id, row.other_camera_id): Overlap(
            cameras=(row.camera_id, row.other_camera_id),
            homographies=np.array(row.mapping["homographies"]),
            offset_seconds=row.offset_seconds,
            spread=row.mapping["spread"],
            landmarks=np.array(row.mapping["landmarks"]),
            vehicles=row.vehicles,
            learned_at=row.learned_at.timestamp(),
        )
        for row in connection.execute(sa.select(s.overlaps))
    }


def save_overlaps(
    connection: sa.Connection, before: Mapping[CameraPair, Overlap], after: Mapping[CameraPair, Overlap], now: float
) -> None:
    """Store how a matcher's overlaps have changed by the cameras' time `now`. What later traffic taught stays."""
    for pair in before.keys() | after.keys():
        if (overlap := after.get(pair)) is before.get(pair):
            continue
        this = s.overlaps.c.camera_id == pair[0], s.overlaps.c.other_camera_id == pair[1]
        stored_at = connection.scalar(sa.select(s.overlaps.c.learned_at).where(*this))
        if stored_at and stored_at.timestamp() > now + 1:
            continue
        connection.execute(sa.delete(s.overlaps).where(*this))
        if overlap:
            insert_all(connection, s.overlaps, [_row(overlap)])


def shift_overlaps(connection: sa.Connection, camera: str, seconds: float) -> None:
    """Follow a camera's times, all of which have been moved by so much."""
    rows = []
    for row in connection.execute(sa.delete(s.overlaps).where(_of(camera)).returning(s.overlaps)).all():
        first, second = (seconds, 0.0) if row.camera_id == camera else (0.0, seconds)
        offset, learned_at = row.offset_seconds + second - first, row.learned_at + timedelta(seconds=first)
        rows.append(row._asdict() | {"offset_seconds": offset, "learned_at": learned_at})
    insert_all(connection, s.overlaps, rows)


def forget_overlaps(connection: sa.Connection, camera: str) -> None:
    """Have a camera's overlaps learned again."""
    connection.execute(sa.delete(s.overlaps).where(_of(camera)))


def _of(camera: str) -> sa.ColumnElement[bool]:
    return sa.or_(s.overlaps.c.camera_id == camera, s.overlaps.c.other_camera_id == camera)


def _row(overlap: Overlap) -> dict[str, object]:
    return {
        "camera_id": overlap.cameras[0],
        "other_camera_id": overlap.cameras[1],
        "offset_seconds": overlap.offset_seconds,
        "vehicles": overlap.vehicles,
        "learned_at": utc(overlap.learned_at),
        "mapping": {
            "homographies": overlap.homographies.tolist(),
            "spread": overlap.spread,
            "landmarks": overlap.landmarks.round(1).tolist(),
        },
    }
