"""The one picture that is kept of each camera's view."""

from collections.abc import Sequence

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.rows import delete_with, insert_all
from pipeline.values.times import utc
from pipeline.values.updates import Update


def save_backgrounds(connection: sa.Connection, updates: Sequence[Update]) -> None:
    """Each replaces its camera's last."""
    latest = {update.camera: update.background for update in updates if update.background}
    delete_with(connection, s.backgrounds.c.camera_id, latest)
    rows = [{"camera_id": camera, "at": utc(each.time), "jpeg": each.jpeg} for camera, each in latest.items()]
    insert_all(connection, s.backgrounds, rows)


def load_background(connection: sa.Connection, camera: str) -> bytes | None:
    """As a JPEG."""
    jpeg: bytes | None = connection.scalar(sa.select(s.backgrounds.c.jpeg).where(s.backgrounds.c.camera_id == camera))
    return jpeg
