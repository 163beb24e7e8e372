"""Following a camera whose id has been changed in the cameras file."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.journeys import assemble_vehicles
from pipeline.store.rows import delete_with, insert_all, rows_with
from pipeline.values.updates import Clip

SAME_START_SECONDS = 1.0


def find_renamed(
    connection: sa.Connection, listed: Collection[str], recordings: Mapping[str, Sequence[Clip]]
) -> dict[str, str]:
    """The new id of each stored camera that is no longer `listed`, and whose recordings a new camera has."""
    stored = set(connection.scalars(sa.select(s.cameras.c.id)))
    new = [(camera, clip) for camera, clips in recordings.items() if camera not in stored for clip in clips]
    rows = rows_with(connection, sa.select(s.clips), s.clips.c.camera_id, stored - set(listed)) if new else []
    by_key, by_name = ({getattr(row, column): row for row in rows} for column in ("key", "name"))
    shared: Counter[tuple[str, str]] = Counter()
    for camera, clip in new:
        if (row := by_name.get(clip.name)) and (row.key == clip.key or row.opening == clip.opening):
            shared[row.camera_id, camera] += 1
        elif (row := by_key.get(clip.key)) and (
            clip.origin == "modification time" or abs(row.started_at.timestamp() - clip.start) < SAME_START_SECONDS
        ):
            shared[row.camera_id, camera] += 1  # the files have been moved as well
    renamed: dict[str, str] = {}
    for (old, camera), _ in shared.most_common():
        if old not in renamed and camera not in renamed.values():
            renamed[old] = camera
    return renamed


def rename_camera(connection: sa.Connection, old: str, new: str) -> None:
    """In every table. Tracklets' keys go on being made from its first id, so that none comes twice."""
    row = connection.execute(sa.select(s.cameras).where(s.cameras.c.id == old)).one()
    insert_all(connection, s.cameras, [row._asdict() | {"id": new, "first_id": row.first_id or old}])
    for table in s.metadata.tables.values():
        for column in table.columns:
            if column.references(s.cameras.c.id):
                connection.execute(sa.update(table).where(column == old).values({column: new}))
    delete_with(connection, s.cameras.c.id, [old])
    for pair in connection.execute(sa.select(*s.overlaps.c["camera_id", "other_camera_id"])).all():
        if pair.camera_id > pair.other_camera_id:  # they are kept in order of name, and this one is learned again
            connection.execute(sa.delete(s.overlaps).filter_by(**pair._asdict()))
    assemble_vehicles(connection, connection.scalars(sa.select(s.tracklets.c.id).filter_by(camera_id=new)).all())


def first_ids(connection: sa.Connection) -> dict[str, str]:
    """Of the cameras that have been renamed, by their present ids."""
    rows = connection.execute(sa.select(*s.cameras.c["id", "first_id"]).where(s.cameras.c.first_id.is_not(None)))
    return {row.id: row.first_id for row in rows}
