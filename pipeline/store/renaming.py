"""Following a camera whose id has been changed in the cameras file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.assembly import assemble_vehicles
from pipeline.store.rows import delete_with, insert_all, rows_with
from pipeline.values.updates import Clip

SAME_START_SECONDS = 1.0


def find_renamed(
    connection: sa.Connection, listed: Collection[str], recordings: Mapping[str, Sequence[Clip]]
) -> dict[str, str]:
    """The new id of each stored camera whose recordings are now listed under another id, and not under its own."""
    c = s.clips.c
    stored = set(connection.scalars(sa.select(s.cameras.c.id)))
    totals = dict(connection.execute(sa.select(c.camera_id, sa.func.count()).group_by(c.camera_id)).all())
    shared = _shared_clips(connection, recordings)
    unchanged = {old for old, new in shared if old == new}
    renamed: dict[str, str] = {}
    for (old, new), clips in shared.most_common():
        has_moved = old not in listed or clips > totals[old] / 2  # or a few files were only misfiled
        if has_moved and unchanged.isdisjoint((old, new)) and old not in renamed and new not in renamed.values():
            renamed[old] = new
    while taken := [old for old, new in renamed.items() if new in stored and new not in renamed]:
        del renamed[taken[0]]
    return renamed


def rename_cameras(connection: sa.Connection, renamed: Mapping[str, str]) -> None:
    """In every table. They may take one another's ids."""
    if not renamed:
        return
    # No camera's id has a tab, so these are free.
    aside = {old: f"\t{old}" for old in renamed.values() if old in renamed}
    for old, new in [*aside.items(), *((aside.get(old, old), new) for old, new in renamed.items())]:
        _change_id(connection, old, new)
    for pair in connection.execute(sa.select(*s.overlaps.c["camera_id", "other_camera_id"])).all():
        if pair.camera_id > pair.other_camera_id:  # they are kept in order of name, and this one is learned again
            connection.execute(sa.delete(s.overlaps).filter_by(**pair._asdict()))
    for error in connection.execute(sa.select(s.clock_errors)).all():
        witnesses = sorted(renamed.get(camera, camera) for camera in error.witnesses)
        connection.execute(sa.update(s.clock_errors).filter_by(camera_id=error.camera_id).values(witnesses=witnesses))
    tracklets = rows_with(connection, sa.select(s.tracklets.c.id), s.tracklets.c.camera_id, renamed.values())
    assemble_vehicles(connection, [row.id for row in tracklets])


def first_ids(connection: sa.Connection) -> dict[str, str]:
    """Of the cameras that have been renamed, by their present ids."""
    rows = connection.execute(sa.select(*s.cameras.c["id", "first_id"]).where(s.cameras.c.first_id.is_not(None)))
    return {row.id: row.first_id for row in rows}


def _shared_clips(connection: sa.Connection, recordings: Mapping[str, Sequence[Clip]]) -> Counter[tuple[str, str]]:
    """How many clips each stored camera has in common with each listed one."""
    columns = s.clips.c["camera_id", "key", "name", "opening", "started_at"]
    by_key, by_name = defaultdict(list), defaultdict(list)
    for row in connection.execute(sa.select(*columns).where(s.clips.c.start_origin != "clock")):
        by_key[row.key].append(row)
        by_name[row.name].append(row)
    shared: Counter[tuple[str, str]] = Counter()
    for camera, clips in recordings.items():
        for clip in clips:
            in_place = [row for row in by_name[clip.name] if row.key == clip.key or row.opening == clip.opening]
            is_untimed = clip.origin == "modification time"
            moved = [
                row
                for row in by_key[clip.key]
                if is_untimed or abs(row.started_at.timestamp() - clip.start) < SAME_START_SECONDS
            ]
            shared.update((row.camera_id, camera) for row in dict.fromkeys(in_place + moved))
    return shared


def _change_id(connection: sa.Connection, old: str, new: str) -> None:
    """Tracklets' keys go on being made from its first id, so that none comes twice."""
    row = connection.execute(sa.select(s.cameras).where(s.cameras.c.id == old)).one()
    insert_all(connection, s.cameras, [row._asdict() | {"id": new, "first_id": row.first_id or old}])
    for table in s.metadata.tables.values():
        for column in table.columns:
            if column.references(s.cameras.c.id):
                connection.execute(sa.update(table).where(column == old).values({column: new}))
    delete_with(connection, s.cameras.c.id, [old])
