"""The stored picture of a site: its cameras, declared links and clips."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from operator import itemgetter

import sqlalchemy as sa

from pipeline.config import Site
from pipeline.matching.values import Layout
from pipeline.store import schema as s
from pipeline.store.assembly import assemble_vehicles
from pipeline.store.clips import clip_details
from pipeline.store.lines import save_lines
from pipeline.store.overlaps import forget_overlaps, shift_overlaps
from pipeline.store.rows import chunks, insert_all, rows_with, update_all
from pipeline.values.address import display_name
from pipeline.values.times import utc
from pipeline.values.updates import Clip, Cursor


def save_site(connection: sa.Connection, site: Site) -> None:
    """Record the cameras, lines and links. A changed clock offset moves all that is stored for its camera."""
    offsets = {
        row.id: row.clock_offset for row in connection.execute(sa.select(s.cameras.c.id, s.cameras.c.clock_offset))
    }
    for camera in site.cameras:
        latitude, longitude = camera.location or (None, None)
        values: dict[str, object] = {
            "source": display_name(camera.source),
            "latitude": latitude,
            "longitude": longitude,
        }
        values |= {"clock_offset": camera.clock_offset, "region": camera.region}
        if camera.id not in offsets:
            insert_all(connection, s.cameras, [values | {"id": camera.id}])
            continue
        update_all(connection, s.cameras, {camera.id: values})
        if change := camera.clock_offset - offsets[camera.id]:
            _shift(connection, camera.id, change, sa.true())
            _shift_outages(connection, camera.id, [(-math.inf, math.inf, change)])
            shift_overlaps(connection, camera.id, change)
    ids = [camera.id for camera in site.cameras]
    save_lines(connection, ids, site.lines)
    connection.execute(sa.delete(s.links).where(s.links.c.from_camera.in_(ids), s.links.c.to_camera.in_(ids)))
    for link in site.links:
        connection.execute(sa.insert(s.links).values((link.origin, link.destination, *link.seconds)))


def unsettle_clips(connection: sa.Connection, camera: str, clips: Sequence[Clip]) -> None:
    """Have the tracklets of these clips matched again."""
    for keys in chunks([clip.key for clip in clips]):
        ids = sa.select(s.clips.c.id).where(s.clips.c.camera_id == camera, s.clips.c.key.in_(keys))
        connection.execute(sa.update(s.tracklets).where(s.tracklets.c.clip_id.in_(ids)).values(settled=False))


def load_layout(connection: sa.Connection) -> Layout:
    """What matching needs to know of the site."""
    places = connection.execute(sa.select(s.cameras.c.id, s.cameras.c.latitude, s.cameras.c.longitude))
    apart = sa.select(s.corrections.c.tracklet_id, s.corrections.c.other_id).where(~s.corrections.c.same)
    return Layout(
        {id: None if latitude is None else (latitude, longitude) for id, latitude, longitude in places},
        {(a, b): (least, most) for a, b, least, most in connection.execute(sa.select(s.links))},
        frozenset(frozenset(pair) for pair in connection.execute(apart)),
    )


def load_cursor(connection: sa.Connection, camera: str) -> Cursor | None:
    """The state in which a camera's recordings were left."""
    parts = {row.key: row for row in connection.execute(sa.select(s.cursors).where(s.cursors.c.camera_id == camera))}
    if (tracker := parts.pop("", None)) is None:
        return None
    return Cursor(tracker.at.timestamp(), tracker.state, {key: row.state for key, row in parts.items()})


def move_clips(connection: sa.Connection, camera: str, versions: Sequence[tuple[Clip, Clip]]) -> None:
    """Give stored clips, each paired with the clip that it is now, their present starts and names.

    Their tracklets go along.
    """
    moves: dict[float, list[Clip]] = defaultdict(list)
    changes = []
    for old, clip in versions:
        if moved := abs(clip.start - old.start) > 1e-4:
            moves[round(clip.start - old.start, 6)].append(old)
        origin = clip.origin if moved or clip.origin == "settings" else old.origin
        details = clip_details(clip if clip.key == old.key else replace(old, name=clip.name))
        details["settings"] = old.settings or clip.settings  # those that it was examined with, if they are known
        if (details, origin) != (clip_details(old), old.origin):
            changes.append(details | {"start_origin": origin, "old_key": old.key})
    if changes:
        this = sa.update(s.clips).where(s.clips.c.camera_id == camera, s.clips.c.key == sa.bindparam("old_key"))
        connection.execute(this, changes)
    for seconds, clips in moves.items():
        for some in chunks(clips):
            _shift(connection, camera, seconds, s.clips.c.key.in_([clip.key for clip in some]))
    if moves:
        spans = [(old.start, old.start + old.seconds, by) for by, clips in moves.items() for old in clips]
        _shift_outages(connection, camera, sorted(spans))
        forget_overlaps(connection, camera)  # they hold how its clock stood against the others'


def _shift_outages(connection: sa.Connection, camera: str, moves: Sequence[tuple[float, float, float]]) -> None:
    """Each move, in order, is a span of time and the seconds to add to the outages that began in it."""
    rows = []
    for row in connection.execute(sa.delete(s.outages).where(s.outages.c.camera_id == camera).returning(s.outages)):
        start = row.started_at.timestamp()
        first, last, seconds = moves[bisect_right(moves, start, key=itemgetter(0)) - 1]
        by = timedelta(seconds=seconds if first <= start < last else 0)
        rows.append(row._asdict() | {"started_at": row.started_at + by, "ended_at": row.ended_at and row.ended_at + by})
    insert_all(connection, s.outages, rows)


def _shift(connection: sa.Connection, camera: str, seconds: float, which: sa.ColumnElement[bool]) -> None:
    """Unsettled, the moved tracklets and their successors are matched again by the run that moved them."""
    by, chosen = timedelta(seconds=seconds), sa.and_(s.clips.c.camera_id == camera, which)
    clips = connection.execute(sa.select(s.clips.c.id, s.clips.c.started_at).where(chosen))
    update_all(connection, s.clips, {id: {"started_at": utc(start.timestamp() + seconds)} for id, start in clips})
    times = s.tracklets.c.entered_at, s.tracklets.c.left_at, s.tracklets.c.reported_at
    moved = {
        id: {column.name: time + by for column, time in zip(times, old, strict=True)} | {"settled": False}
        for id, *old in connection.execute(sa.select(s.tracklets.c.id, *times).join(s.clips).where(chosen))
    }
    update_all(connection, s.tracklets, moved)
    followers = rows_with(connection, sa.select(s.candidates.c.tracklet_id), s.candidates.c.predecessor_id, moved)
    update_all(connection, s.tracklets, {row.tracklet_id: {"settled": False} for row in followers})
    connection.execute(sa.delete(s.cursors).where(s.cursors.c.camera_id == camera))  # it holds the old times
    assemble_vehicles(connection, moved)
