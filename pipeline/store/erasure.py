"""Deleting tracklets so that they are gone, and stay gone."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.events import add_events
from pipeline.store.journeys import assemble_vehicles
from pipeline.store.rows import delete_with, insert_all, rows_with, update_all


def delete_tracklets(connection: sa.Connection, ids: Sequence[int], remember_all: bool) -> int:
    """Delete them with their boxes, crops, vectors and matches. Returns how many vehicles that leaves nothing of.

    Their keys are remembered, so that a camera cannot send them again. A live camera never repeats a tracklet that
    has ended, so unless `remember_all` those are left out, and a database with a retention stops growing.
    """
    query = sa.select(*s.tracklets.c["id", "key", "vehicle_id", "final"], s.clips.c.start_origin).join(s.clips)
    rows = rows_with(connection, query, s.tracklets.c.id, ids)
    keys = [row.key for row in rows if remember_all or not (row.final and row.start_origin == "clock")]
    insert_all(connection, s.erased, [{"key": key} for key in keys])
    delete_with(connection, s.cursors.c.key, keys)
    delete_with(connection, s.tracklets.c.id, ids)
    vehicles = {row.vehicle_id for row in rows}
    survivors = rows_with(connection, sa.select(*s.tracklets.c["id", "vehicle_id"]), s.tracklets.c.vehicle_id, vehicles)
    gone = vehicles - {row.vehicle_id for row in survivors}
    delete_with(connection, s.vehicles.c.id, gone)
    add_events(connection, "erasure", [(row.vehicle_id, row.id, None) for row in rows])
    assemble_vehicles(connection, [row.id for row in survivors])
    return len(gone)


def delete_traces(connection: sa.Connection, before: datetime) -> int:
    """What else is kept of the time before a moment. Its clips no longer count as observed.

    Returns how many backgrounds and parts of cursors went, since those hold pictures.
    """
    unfinished = sa.select(s.clips.c.camera_id).where(~s.clips.c.finished)
    needed = sa.and_(s.cursors.c.key == "", s.cursors.c.camera_id.in_(unfinished))  # it has no pictures
    cursors = connection.execute(sa.delete(s.cursors).where(s.cursors.c.at < before, ~needed)).rowcount
    backgrounds = connection.execute(sa.delete(s.backgrounds).where(s.backgrounds.c.at < before)).rowcount
    connection.execute(sa.delete(s.events).where(s.events.c.at < before))
    clips = sa.select(s.clips).where(s.clips.c.started_at < before, s.clips.c.erased_seconds < s.clips.c.seconds)
    erased = {
        clip.id: max(min((before - clip.started_at).total_seconds(), clip.seconds), clip.erased_seconds)
        for clip in connection.execute(clips)
    }
    update_all(connection, s.clips, {id: {"erased_seconds": seconds} for id, seconds in erased.items()})
    return cursors + backgrounds


def scrub(store: Store) -> bool:
    """Clear deleted rows out of the database's files. Returns False if a long read stood in the way."""
    with store.engine.connect() as connection:
        if store.path:  # freed pages are overwritten with zeros as they are freed, but the log has the old ones
            connection.execution_options(begin="SELECT 1", patience=round(1000 * store.patience_seconds))
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        connection.execution_options(isolation_level="AUTOCOMMIT")
        tables = "crops, backgrounds, embeddings, cursors, boxes, crossings, crossing_events, tracklets, vehicles"
        connection.exec_driver_sql(f"VACUUM (SKIP_LOCKED) {tables}")
        return True
