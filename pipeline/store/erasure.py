"""Deleting tracklets so that they are gone, and stay gone."""

import os
from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.assembly import assemble_vehicles
from pipeline.store.engine import Store
from pipeline.store.events import add_events
from pipeline.store.room import empty_log
from pipeline.store.rows import delete_with, insert_all, rows_with, update_all

CLIP_GRACE_SECONDS = 3600.0  # a vehicle that is not yet stored may have boxes in clips this much older


def delete_tracklets(connection: sa.Connection, ids: Sequence[int], by_hand: bool) -> int:
    """Delete them with their boxes, crops, vectors and matches. Returns how many vehicles that leaves nothing of.

    Their keys are remembered, so that a camera cannot send them again: for good if the vehicle is still in view, or
    if it was picked `by_hand` from a recording, and otherwise for as long as their clip is.
    """
    query = sa.select(*s.tracklets.c["key", "clip_id", "final"], s.clips.c.start_origin)
    rows = rows_with(connection, query.join(s.clips), s.tracklets.c.id, ids)
    keys = {}
    for row in rows:
        live = row.start_origin == "clock"
        if by_hand or not (row.final and live):  # a live camera repeats an ended tracklet only from a spool
            keys[row.key] = row.clip_id if row.final and (live or not by_hand) else None
    insert_all(connection, s.erased, [{"key": key, "clip_id": clip} for key, clip in keys.items()])
    delete_with(connection, s.cursors.c.key, keys)
    if by_hand:  # examined with other settings, their clips would give them again under other keys
        seen_in = rows_with(connection, sa.select(s.boxes.c.clip_id).distinct(), s.boxes.c.tracklet_id, ids)
        update_all(connection, s.clips, {row.clip_id: {"has_erasures": True} for row in seen_in})
    return drop_tracklets(connection, ids)


def drop_tracklets(connection: sa.Connection, ids: Sequence[int]) -> int:
    """As `delete_tracklets`, but a camera may send them again."""
    rows = rows_with(connection, sa.select(*s.tracklets.c["id", "vehicle_id"]), s.tracklets.c.id, ids)
    delete_with(connection, s.tracklets.c.id, ids)
    vehicles = {row.vehicle_id for row in rows}
    survivors = rows_with(connection, sa.select(*s.tracklets.c["id", "vehicle_id"]), s.tracklets.c.vehicle_id, vehicles)
    gone = vehicles - {row.vehicle_id for row in survivors}
    delete_with(connection, s.vehicles.c.id, gone)
    add_events(connection, "erasure", [(row.vehicle_id, row.id, None) for row in rows])
    assemble_vehicles(connection, [row.id for row in survivors])
    return len(gone)


def mark_unobserved(connection: sa.Connection, size: int, before: datetime) -> int:
    """Let the time before a moment no longer count as observed, in up to `size` clips. Returns how many."""
    c = s.clips.c
    clips = connection.execute(sa.select(s.clips).where(c.started_at < before, c.erased_seconds < c.seconds))
    due = ((clip, min((before - clip.started_at).total_seconds(), clip.seconds)) for clip in clips.all())
    changed = [(clip.id, {"erased_seconds": seconds}) for clip, seconds in due if seconds > clip.erased_seconds]
    update_all(connection, s.clips, dict(changed[:size]))
    return len(changed[:size])


def delete_events(connection: sa.Connection, size: int, before: datetime) -> int:
    """Up to `size` of those before a moment. Returns how many."""
    old = sa.select(s.events.c.id).where(s.events.c.at < before).order_by(s.events.c.id).limit(size)
    return connection.execute(sa.delete(s.events).where(s.events.c.id.in_(old))).rowcount


def delete_traces(connection: sa.Connection, before: datetime) -> int:
    """The cursors, backgrounds and outages from before a moment. Returns how many rows with pictures went."""
    unfinished = sa.select(s.clips.c.camera_id).where(~s.clips.c.finished)
    needed = sa.and_(s.cursors.c.key == "", s.cursors.c.camera_id.in_(unfinished))  # it has no pictures
    cursors = connection.execute(sa.delete(s.cursors).where(s.cursors.c.at < before, ~needed)).rowcount
    backgrounds = connection.execute(sa.delete(s.backgrounds).where(s.backgrounds.c.at < before)).rowcount
    connection.execute(sa.delete(s.outages).where(s.outages.c.ended_at < before))
    return cursors + backgrounds


def spent_clips(connection: sa.Connection, before: datetime) -> list[int]:
    """The clips from before a moment that nothing refers to, and that no run could come upon again."""
    c, spent = s.clips.c, []
    for camera in connection.scalars(sa.select(s.cameras.c.id)).all():
        clips = sa.select(s.clips).where(c.camera_id == camera)
        if (latest := connection.execute(clips.order_by(c.started_at.desc()).limit(1)).first()) is None:
            continue
        first_tracklet = sa.select(sa.func.min(s.tracklets.c.entered_at)).where(s.tracklets.c.camera_id == camera)
        cursor = sa.select(sa.func.min(s.cursors.c.at)).where(s.cursors.c.camera_id == camera)
        needed = min(filter(None, (before, connection.scalar(first_tracklet), connection.scalar(cursor))))
        mounted = os.path.lexists(latest.name)  # or a disk that is away would look like deleted recordings
        anchors = c.start_origin == "settings"  # without its clip, `start` would pass to the one that is now first
        for clip in connection.execute(clips.where(c.started_at < needed, c.id != latest.id, ~anchors)):
            over = (needed - clip.started_at).total_seconds() > clip.seconds + CLIP_GRACE_SECONDS
            if over and (clip.start_origin == "clock" or (mounted and not os.path.lexists(clip.name))):
                spent.append(clip.id)
    return spent


def delete_clips(connection: sa.Connection, ids: Sequence[int]) -> None:
    """Delete them, with the keys of the tracklets that were erased from them."""
    delete_with(connection, s.erased.c.clip_id, ids)
    delete_with(connection, s.clips.c.id, ids)


def scrub(store: Store) -> bool:
    """Clear deleted rows out of the database's files. Returns False if a long read stood in the way."""
    if store.path:  # freed pages are overwritten with zeros as they are freed, but the log has the old ones
        return empty_log(store)
    with store.engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        tables = "crops, backgrounds, embeddings, cursors, boxes, crossings, crossing_events, tracklets, vehicles"
        connection.exec_driver_sql(f"VACUUM (SKIP_LOCKED) {tables}")
        return True
