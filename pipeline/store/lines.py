"""The stored counting lines, and the crossings that are derived from them and the boxes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.rows import chunks, delete_with, insert_all, rows_with
from pipeline.values.lines import Line
from reid.errors import InputError, did_you_mean

if TYPE_CHECKING:  # queries come through here, and start sooner without NumPy
    from pipeline.config import Site
    from pipeline.counting.crossings import TrackletCrossing

MOVED = s.tracklets.c.direction.is_not(None)
"""The box of a parked vehicle can jump over a line as traffic hides it, so only these tracklets cross."""


def load_lines(connection: sa.Connection) -> dict[Line, int]:
    """Every line with its id, in order of camera and name."""
    rows = connection.execute(sa.select(*s.lines.c["camera_id", "name", "x1", "y1", "x2", "y2", "id"]))
    return dict(sorted((Line(*row[:-1]), row.id) for row in rows))


def apply_lines(store: Store, site: "Site") -> tuple[list[Line], list[Line]]:
    """Give the site's cameras its lines, with no video. Returns the lines that are new or moved, and those removed."""
    with store.writing() as connection:
        known = set(connection.scalars(sa.select(s.cameras.c.id)))
        if unknown := sorted({line.camera for line in site.lines} - known):
            raise InputError(f"{store.name} has no footage of camera {unknown[0]!r}. {did_you_mean(unknown[0], known)}")
        return save_lines(connection, [camera.id for camera in site.cameras], site.lines)


def save_lines(
    connection: sa.Connection, cameras: Collection[str], lines: Iterable[Line]
) -> tuple[list[Line], list[Line]]:
    """Make these the only lines of `cameras`, and store their crossings. Returns as `apply_lines` does."""
    stored, wanted = load_lines(connection), set(lines)
    gone = [line for line in stored if line.camera in cameras and line not in wanted]
    delete_with(connection, s.lines.c.id, [stored[line] for line in gone])
    added = sorted(wanted - stored.keys())
    columns = "camera_id", *Line._fields[1:]
    insert_all(connection, s.lines, [dict(zip(columns, line, strict=True)) for line in added])
    ids = load_lines(connection)
    for camera in sorted({line.camera for line in added}):
        tracklets = connection.scalars(sa.select(s.tracklets.c.id).where(s.tracklets.c.camera_id == camera, MOVED))
        new = [line for line in added if line.camera == camera]
        _insert(connection, crossings_of(connection, sorted(tracklets), new), ids)
    moved = {(line.camera, line.name) for line in added}
    return added, [line for line in gone if (line.camera, line.name) not in moved]


def save_crossings(connection: sa.Connection, tracklets: Collection[int]) -> None:
    """Find the crossings of these tracklets again, after their boxes have changed."""
    if not (ids := load_lines(connection)):
        return
    delete_with(connection, s.crossings.c.tracklet_id, tracklets)
    t, by_camera = s.tracklets.c, defaultdict(list)
    for id, camera in rows_with(connection, sa.select(t.id, t.camera_id).where(MOVED), t.id, tracklets):
        by_camera[camera].append(id)
    for camera, own in by_camera.items():
        _insert(connection, crossings_of(connection, own, [line for line in ids if line.camera == camera]), ids)


def crossings_of(
    connection: sa.Connection, tracklets: Sequence[int], lines: Sequence[Line]
) -> list["TrackletCrossing"]:
    """Where the stored boxes of one camera's tracklets cross lines, which need not be stored. By tracklet and time."""
    from pipeline.counting.crossings import find_crossings
    from pipeline.store.paths import load_paths

    found = []
    for some in chunks(tracklets) if lines else ():
        paths = load_paths(connection, some)
        for line in lines:
            found += find_crossings(paths, line)
    return sorted(found, key=lambda crossing: (crossing.tracklet, crossing.seconds))


def _insert(connection: sa.Connection, found: Sequence["TrackletCrossing"], ids: dict[Line, int]) -> None:
    columns = s.crossings.c.keys()
    rows = [dict(zip(columns, (tracklet, ids[line], *how), strict=True)) for tracklet, line, *how in found]
    insert_all(connection, s.crossings, rows)
