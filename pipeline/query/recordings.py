"""Which passes can still be watched."""

import os
from typing import Any

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.vehicles import current_vehicle
from pipeline.values.address import is_address


def recorded_tracklets(store: Store, vehicle: int) -> list[int]:
    """A vehicle's tracklets whose recordings are where the run found them, in order of entry. No file is opened."""
    t = s.tracklets.c
    query = sa.select(t.id, s.clips.c.name, s.clips.c.start_origin).join(s.clips).order_by(t.entered_at, t.id)
    with store.reading() as connection:
        rows = connection.execute(query.where(t.vehicle_id == current_vehicle(connection, vehicle))).all()
    return [row.id for row in rows if was_a_file(row) and os.access(row.name, os.R_OK)]


def was_a_file(clip: sa.Row[*tuple[Any, ...]]) -> bool:
    """Whether a row of `clips` came from a disk, and not from a live camera or a web server."""
    return bool(clip.start_origin != "clock" and not is_address(clip.name))
