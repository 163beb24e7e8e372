"""What is stored of a camera's clips, and forgetting it so that they are examined afresh."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from pipeline.config.settings import Point
from pipeline.config.sources import as_text
from pipeline.store import schema as s
from pipeline.store.assembly import assemble_vehicles
from pipeline.store.erasure import drop_tracklets
from pipeline.store.rows import delete_with, rows_with, update_all
from pipeline.values.updates import Clip, Coverage


def clip_details(clip: Clip) -> dict[str, Any]:
    """The columns by which the next run tells what has become of a clip."""
    first, last = (as_text(clip.files[end]) for end in (0, -1)) if clip.files[1:] else (None, None)
    return {
        "name": clip.name,
        "declared_seconds": clip.seconds or None,
        "opening": clip.opening or None,
        "first_picture": first,
        "last_picture": last,
        "settings": clip.settings or None,
    }


def load_coverage(connection: sa.Connection, camera: str) -> list[Coverage]:
    """How far each of a camera's clips has been examined, in order of time. Of pictures, `files` has the two ends."""
    rows = connection.execute(sa.select(s.clips).where(s.clips.c.camera_id == camera).order_by(s.clips.c.started_at))
    return [Coverage(_clip(row), row.seconds, row.frames, row.finished) for row in rows]


def _clip(row: sa.Row[*tuple[Any, ...]]) -> Clip:
    files = (Path(row.first_picture), Path(row.last_picture)) if row.first_picture else (Path(row.name),)
    start, seconds = row.started_at.timestamp(), row.declared_seconds or row.seconds
    opening, settings = row.opening or "", row.settings or ""
    return Clip(row.key, row.name, start, row.start_origin, files, seconds, opening=opening, settings=settings)


def stored_regions(connection: sa.Connection) -> dict[str, tuple[Point, ...] | None]:
    """As the last run had them, by camera."""
    rows = connection.execute(sa.select(*s.cameras.c["id", "region"]))
    return {id: region and tuple(map(tuple, region)) for id, region in rows}


def assume_settings(connection: sa.Connection, camera: str, settings: str) -> None:
    """For the recordings that were stored in schema 0001, which kept none."""
    unknown = s.clips.c.camera_id == camera, s.clips.c.settings.is_(None), s.clips.c.start_origin != "clock"
    connection.execute(sa.update(s.clips).where(*unknown).values(settings=settings))


def edited_clips(connection: sa.Connection, camera: str) -> set[str]:
    """The keys of clips in which something was erased or corrected. Examining them afresh would undo that."""
    c = s.clips.c
    columns = s.corrections.c.tracklet_id, s.corrections.c.other_id, s.class_corrections.c.tracklet_id
    corrected = sa.select(s.tracklets.c.clip_id).where(s.tracklets.c.id.in_(sa.union(*map(sa.select, columns))))
    edited = c.has_erasures | (c.erased_seconds > 0) | c.id.in_(corrected)
    return set(connection.scalars(sa.select(c.key).where(c.camera_id == camera, edited)))


def forget_clips(connection: sa.Connection, camera: str, keys: Collection[str]) -> None:
    """Delete them with all that was found in them."""
    clips = rows_with(connection, sa.select(s.clips).where(s.clips.c.camera_id == camera), s.clips.c.key, keys)
    ids = [clip.id for clip in clips]
    begun = rows_with(connection, sa.select(s.tracklets.c.id), s.tracklets.c.clip_id, ids)
    drop_tracklets(connection, [row.id for row in begun])
    _cut_off_tracklets(connection, camera, ids)
    for clip in clips:
        during = s.outages.c.started_at.between(clip.started_at, clip.started_at + timedelta(seconds=clip.seconds))
        connection.execute(sa.delete(s.outages).where(s.outages.c.camera_id == camera, during))
    delete_with(connection, s.cursors.c.camera_id, [camera])
    delete_with(connection, s.clips.c.id, ids)


def _cut_off_tracklets(connection: sa.Connection, camera: str, clips: Sequence[int]) -> None:
    """Those that began in an earlier clip end where these begin."""
    t, b = s.tracklets.c, s.boxes.c
    inside = sa.select(t.id, t.entered_at, sa.func.min(b.seconds)).join(s.boxes).where(t.camera_id == camera)
    cut = rows_with(connection, inside.group_by(t.id, t.entered_at), b.clip_id, clips)
    for id, entered, seconds in cut:
        for table in (s.boxes, s.crossings):
            connection.execute(sa.delete(table).where(table.c.tracklet_id == id, table.c.seconds >= seconds))
        last = connection.scalars(sa.select(sa.func.max(b.seconds)).where(b.tracklet_id == id)).one()
        update_all(connection, s.tracklets, {id: {"left_at": entered + timedelta(seconds=last), "settled": False}})
    assemble_vehicles(connection, [row.id for row in cut])
