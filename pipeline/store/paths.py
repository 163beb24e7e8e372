"""Stored boxes, read back as paths over the picture."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from pipeline.counting.paths import Paths, road_points
from pipeline.store import schema as s
from pipeline.store.rows import plain_rows


def load_paths(connection: sa.Connection, tracklets: Sequence[int]) -> Paths:
    """The paths of up to a few thousand tracklets, in order of id."""
    t, b = s.tracklets.c, s.boxes.c
    owners = connection.execute(sa.select(t.id, t.final, t.poses).where(t.id.in_(tracklets)).order_by(t.id)).all()
    query = sa.select(b.tracklet_id, b.seconds, b.x, b.y, b.width, b.height).where(b.tracklet_id.in_(tracklets))
    rows = plain_rows(connection, query.order_by(b.tracklet_id, b.position))
    boxes = np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, 6)

    tracklet, seconds, pixels = boxes[:, 0].astype(np.int64), boxes[:, 1], boxes[:, 2:]
    owner = np.searchsorted([row.id for row in owners], tracklet)  # (N,) into `owners`
    first = np.searchsorted(tracklet, tracklet)  # (N,) the row of each one's first box
    frame = frame_sizes(pixels[first, 2:], read_poses([row.poses for row in owners])[owner])
    final = np.array([row.final for row in owners], bool)[owner]
    corner, size = pixels[:, :2] / frame, pixels[:, 2:] / frame
    return Paths(tracklet, seconds, road_points(corner + size / 2, size), size, final)


def read_poses(stored: Sequence[bytes]) -> NDArray[np.float32]:
    """Values of `tracklets.poses` as (N, 2, 6): entry then exit, each with the fields of a `Pose`."""
    return np.frombuffer(b"".join(stored), "<f4").reshape(-1, 2, 6)


def frame_sizes(first_boxes: NDArray[np.float64], poses: NDArray[np.float32]) -> NDArray[np.float64]:
    """(N, 2) pixels. A tracklet's first box is stored both in pixels and, as its entry pose, in fractions."""
    return np.round(first_boxes / poses[:, 0, 2:4])
