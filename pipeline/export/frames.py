"""Stored boxes as one row per vehicle per frame."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from pipeline.store import schema as s

Rows = NDArray[np.float64]
"""(N, 7): frame, vehicle, x, y, width, height, confidence."""

TRACKLETS_AT_ONCE = 256


def camera_ids(connection: sa.Connection) -> list[str]:
    """Every stored camera, in order of name."""
    return sorted(connection.scalars(sa.select(s.cameras.c.id)))


def frame_offsets(connection: sa.Connection, camera: str) -> dict[int, int]:
    """For each of a camera's clips, the number of frames before it: numbering runs on from clip to clip."""
    offsets, total, end = {}, 0, -np.inf
    for clip in connection.execute(
        sa.select(s.clips).where(s.clips.c.camera_id == camera).order_by(s.clips.c.started_at)
    ):
        start = clip.started_at.timestamp()
        shared = round(max(end - start, 0) * clip.frames / clip.seconds) if clip.seconds else 0  # with earlier clips
        offsets[clip.id] = max(total - shared, 0)
        total, end = max(total, offsets[clip.id] + clip.frames), max(end, start + clip.seconds)
    return offsets


def tracklet_rows(connection: sa.Connection, camera: str) -> Iterator[Rows]:
    """Each tracklet of a camera in order of entry, with the frames between those examined filled in."""
    offsets = frame_offsets(connection, camera)
    query = (
        sa.select(
            *s.tracklets.c["id", "vehicle_id"],
            *s.boxes.c["clip_id", "frame", "x", "y", "width", "height", "confidence"],
        )
        .join(s.boxes)
        .where(s.tracklets.c.camera_id == camera)
        .order_by(s.tracklets.c.entered_at, s.tracklets.c.id, s.boxes.c.position)
        .execution_options(yield_per=10_000)
    )
    for (_, vehicle), rows in groupby(connection.execute(query), itemgetter(0, 1)):
        examined, *values = np.array([(offsets[row[2]] + row[3], *row[4:]) for row in rows]).T
        frames = np.arange(examined[0], examined[-1] + 1)
        filled = [np.interp(frames, examined, column) for column in values]
        yield np.column_stack([frames, np.full(len(frames), vehicle), *filled])


def camera_rows(connection: sa.Connection, camera: str) -> Rows:
    """All of a camera's rows at once, in order of frame. There may be none."""
    return np.vstack([np.empty((0, 7)), *rows_by_frame(connection, camera)])


def rows_by_frame(connection: sa.Connection, camera: str) -> Iterator[Rows]:
    """The same rows in order of frame, a batch at a time, so that memory does not grow with the recording."""
    held: list[Rows] = []
    most = TRACKLETS_AT_ONCE
    for rows in tracklet_rows(connection, camera):
        held.append(rows)
        if len(held) >= most:  # no later tracklet has a frame before this one's first
            cuts = [int(np.searchsorted(part[:, 0], rows[0, 0])) for part in held]
            yield _sorted([part[:cut] for part, cut in zip(held, cuts, strict=True)])
            held = [part[cut:] for part, cut in zip(held, cuts, strict=True) if cut < len(part)]
            most = TRACKLETS_AT_ONCE + 2 * len(held)  # or a full car park would be gone through for every passer-by
    if held:
        yield _sorted(held)


def _sorted(parts: list[Rows]) -> Rows:
    """Where one tracklet hands a vehicle over to the next, the surer of its two boxes is kept."""
    rows = np.vstack(parts)
    rows = rows[np.lexsort((-rows[:, 6], rows[:, 1], rows[:, 0]))]
    return rows[np.diff(rows[:, :2], axis=0, prepend=-1).any(axis=1)]
