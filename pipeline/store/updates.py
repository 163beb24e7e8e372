"""Saving what the cameras send. Saving the same update again changes nothing."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.assembly import assemble_vehicles
from pipeline.store.backgrounds import save_backgrounds
from pipeline.store.clips import clip_details
from pipeline.store.crossing_events import queue_for_crossings
from pipeline.store.events import add_events
from pipeline.store.lines import save_crossings
from pipeline.store.rows import delete_with, insert_all, rows_with, update_all
from pipeline.values.times import utc
from pipeline.values.updates import Coverage, Tracklet, Update
from reid.runtime import Floats


def save_updates(connection: sa.Connection, updates: Sequence[Update], run: int, model: str) -> dict[int, Tracklet]:
    """Returns the tracklets that were new or had grown, by id. `model` is the Re-ID model's fingerprint."""
    _save_progress(connection, updates)
    save_backgrounds(connection, updates)
    sent = [(update.camera, tracklet) for update in updates for tracklet in update.tracklets]
    latest = {tracklet.key: (camera, tracklet) for camera, tracklet in sorted(sent, key=lambda item: item[1].sequence)}
    latest = {key: latest[key] for key in _not_erased(connection, latest)}
    known = sa.select(s.tracklets.c.key, s.tracklets.c.id, s.tracklets.c.sequence)
    stored = {row.key: row for row in rows_with(connection, known, s.tracklets.c.key, latest)}
    fresh = sorted(
        (item for key, item in latest.items() if key not in stored or item[1].sequence > stored[key].sequence),
        key=lambda item: item[1].boxes[0].time,
    )
    if not fresh:
        return {}

    clip_keys = {box.clip for _, tracklet in fresh for box in tracklet.boxes}
    named = sa.select(s.clips.c.id, s.clips.c.camera_id, s.clips.c.key)
    named = named.where(s.clips.c.camera_id.in_({camera for camera, _ in fresh}))
    clips = {(row.camera_id, row.key): row.id for row in rows_with(connection, named, s.clips.c.key, clip_keys)}
    rows = {t.key: _tracklet_row(t, camera, clips[camera, t.boxes[0].clip], run) for camera, t in fresh}
    grown = {stored[key].id: row for key, row in rows.items() if key in stored}
    update_all(connection, s.tracklets, grown)
    insert_all(connection, s.tracklets, [row for key, row in rows.items() if key not in stored])
    ids = {row.key: row.id for row in rows_with(connection, known, s.tracklets.c.key, rows)}

    boxes, crops = [], []
    for camera, tracklet in fresh:
        id, start = ids[tracklet.key], tracklet.boxes[0].time
        for position, box in enumerate(tracklet.boxes):
            values = id, position, clips[camera, box.clip], box.frame, round(box.time - start, 3), *box[3:]
            boxes.append(dict(zip(s.boxes.c.keys(), values, strict=True)))
        for position, crop in enumerate(tracklet.crops):
            details = id, position, round(crop.seen.time - start, 3), round(crop.quality, 2), crop.jpeg
            crops.append(dict(zip(s.crops.c.keys(), details, strict=True)))
    for table, parts in ((s.boxes, boxes), (s.crops, crops)):
        delete_with(connection, table.c.tracklet_id, grown)
        insert_all(connection, table, parts)
    saved = {ids[tracklet.key]: tracklet for _, tracklet in fresh}
    save_embeddings(connection, {id: tracklet.embedding for id, tracklet in saved.items()}, model)
    save_crossings(connection, saved)
    queue_for_crossings(connection, saved)
    owners = assemble_vehicles(connection, saved, saved.keys() - grown.keys())
    add_events(connection, "sighting", [(owners[id], id, None) for id in saved])
    return saved


def save_embeddings(connection: sa.Connection, vectors: dict[int, Floats], model: str) -> None:
    """Replace these tracklets' vectors."""
    delete_with(connection, s.embeddings.c.tracklet_id, vectors)
    rows = [{"tracklet_id": id, "model": model, "vector": v.astype("<f2").tobytes()} for id, v in vectors.items()]
    insert_all(connection, s.embeddings, rows)


def close_abandoned(connection: sa.Connection, cameras: Sequence[str]) -> None:
    """End what a killed run left open on these cameras. A recording that resumes reopens its own tracklets."""
    open_ones = sa.update(s.tracklets).where(~s.tracklets.c.final, s.tracklets.c.camera_id.in_(cameras))
    connection.execute(open_ones.values(final=True, settled=False))
    last_heard = sa.select(s.health.c.updated_at).where(s.health.c.camera_id == s.outages.c.camera_id).scalar_subquery()
    end = sa.case((last_heard > s.outages.c.started_at, last_heard), else_=s.outages.c.started_at)
    connection.execute(sa.update(s.outages).where(s.outages.c.ended_at.is_(None)).values(ended_at=end))


def _not_erased(connection: sa.Connection, keys: Collection[str]) -> list[str]:
    erased = {row.key for row in rows_with(connection, sa.select(s.erased), s.erased.c.key, keys)}
    return [key for key in keys if key not in erased]


def _save_progress(connection: sa.Connection, updates: Sequence[Update]) -> None:
    coverages = {(update.camera, update.coverage.clip.key): update.coverage for update in updates if update.coverage}
    for (camera, _), coverage in coverages.items():
        _save_coverage(connection, camera, coverage)
    for camera, cursor in {update.camera: update.cursor for update in updates if update.cursor}.items():
        parts = {"": cursor.tracker} | {key: cursor.crops[key] for key in _not_erased(connection, cursor.crops)}
        delete_with(connection, s.cursors.c.camera_id, [camera])
        rows = [{"camera_id": camera, "key": key, "at": utc(cursor.time), "state": parts[key]} for key in parts]
        insert_all(connection, s.cursors, rows)
    for update in updates:
        if outage := update.outage:
            this = {"camera_id": update.camera, "started_at": utc(outage.start)}
            connection.execute(sa.delete(s.outages).filter_by(**this))
            end = None if outage.end is None else utc(outage.end)
            insert_all(connection, s.outages, [this | {"ended_at": end, "kind": outage.kind, "cause": outage.cause}])


def _tracklet_row(tracklet: Tracklet, camera: str, clip: int, run: int) -> dict[str, Any]:
    return {
        "key": tracklet.key,
        "sequence": tracklet.sequence,
        "run_id": run,
        "camera_id": camera,
        "clip_id": clip,
        "entered_at": utc(tracklet.boxes[0].time),
        "left_at": utc(tracklet.boxes[-1].time),
        "reported_at": utc(tracklet.reported),
        "final": tracklet.final,
        "settled": False,
        "vehicle_class": tracklet.vehicle_class,
        "colour": tracklet.colour,
        "direction": tracklet.direction,
        "quality": round(tracklet.crops[0].quality, 2),
        "poses": np.array([tracklet.entry, tracklet.exit], "<f4").tobytes(),
    }


def _save_coverage(connection: sa.Connection, camera: str, coverage: Coverage) -> None:
    clip = coverage.clip
    values = {
        "seconds": coverage.seconds - coverage.unreported,
        "frames": coverage.frames,
        "finished": coverage.finished,
        "damaged_packets": coverage.damaged,
        "dropped_frames": coverage.dropped,
        "problem": coverage.problem,
    }
    this = sa.update(s.clips).where(s.clips.c.camera_id == camera, s.clips.c.key == clip.key)
    if not clip.problem and not connection.execute(this.values(values)).rowcount:
        place = {"started_at": utc(clip.start), "start_origin": clip.origin} | clip_details(clip)
        insert_all(connection, s.clips, [{"camera_id": camera, "key": clip.key} | place | values])
