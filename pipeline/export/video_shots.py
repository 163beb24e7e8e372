"""A recording's frames, each with the stored vehicles that are in it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from pipeline.export.video_footage import Footage, Reel, read_reel
from pipeline.export.video_spans import TIME_SLACK, Span
from pipeline.store import schema as s
from pipeline.store.rows import unindexed
from pipeline.values.times import utc
from pipeline.video.frame import Frame
from reid.errors import InputError

BOX_GAP_SECONDS = 60.0  # boxes are read this far beyond a span, so that there is one on each side to interpolate


@dataclass(frozen=True)
class Trail:
    """Where one tracklet was."""

    vehicle: int
    vehicle_class: str
    times: NDArray[np.float64]
    """(N,), as Unix times."""
    xyxy: NDArray[np.float64]
    """(4, N), in pixels."""

    def box_at(self, time: float) -> list[float]:
        return [float(np.interp(time, self.times, side)) for side in self.xyxy]


@dataclass(frozen=True)
class Shot:
    """A frame and its vehicles."""

    camera: str
    reel: Reel
    frame: Frame
    trails: list[Trail]

    @property
    def time(self) -> float:
        return self.reel.clip.start + self.frame.seconds

    @property
    def xyxy(self) -> NDArray[np.float64]:
        """(N, 4): a box for each trail, in the frame's square pixels."""
        boxes = np.array([trail.box_at(self.time) for trail in self.trails], np.float64).reshape(-1, 4)
        boxes *= np.tile(self.frame.stretch, 2)
        return boxes


def read_shots(connection: sa.Connection, footage: Footage, problems: list[str]) -> Iterator[Shot]:
    """Every frame that can be decoded, in order. A recording that fails on the way is added to `problems`."""
    trails = _trails(connection, footage.span)
    upcoming = next(trails, None)
    in_view: list[Trail] = []
    for reel in footage.reels:
        try:
            for frame in read_reel(reel):
                now = reel.clip.start + frame.seconds
                while upcoming and upcoming.times[0] <= now + TIME_SLACK:
                    in_view, upcoming = [*in_view, upcoming], next(trails, None)
                in_view = [trail for trail in in_view if trail.times[-1] >= now - TIME_SLACK]
                yield Shot(footage.span.camera, reel, frame, in_view)
        except InputError as error:
            problems.append(f"camera {footage.span.camera}: {reel.clip.name}: {error}")


def _trails(connection: sa.Connection, span: Span) -> Iterator[Trail]:
    """In order of entry. Boxes are read only as they are needed."""
    b = s.boxes.c
    columns = sa.select(b.seconds, b.x, b.y, b.x + b.width, b.y + b.height).order_by(b.position)
    for id, entered_at, vehicle, vehicle_class in _tracklets(connection, span):
        entered = entered_at.timestamp()
        near = b.seconds.between(span.start - entered - BOX_GAP_SECONDS, span.end - entered + BOX_GAP_SECONDS)
        if rows := connection.execute(columns.where(b.tracklet_id == id, near)).all():
            boxes = np.array(rows).T.copy()
            yield Trail(vehicle, vehicle_class, entered + boxes[0], boxes[1:])


def _tracklets(connection: sa.Connection, span: Span) -> Iterator[sa.Row[*tuple[Any, ...]]]:
    t, v = s.tracklets.c, s.vehicles.c
    query = sa.select(t.id, t.entered_at, t.vehicle_id, v.vehicle_class).join(s.vehicles).order_by(t.entered_at, t.id)
    here = t.camera_id == span.camera
    if span.vehicle is not None:
        yield from connection.execute(query.where(t.vehicle_id == span.vehicle, unindexed(here))).all()
        return
    if span.start > -math.inf:
        # Those already in view are found in the vehicles' index, which has both ends of a journey, without any row.
        start = utc(span.start)
        under_way = sa.select(v.id).where(v.first_seen < start, unindexed(v.last_seen >= start)).correlate(None)
        in_view = unindexed(here, t.entered_at < start, t.left_at >= start)
        yield from connection.execute(query.where(t.vehicle_id.in_(under_way), in_view)).all()
        query = query.where(t.entered_at >= start)
    if span.end < math.inf:
        query = query.where(t.entered_at < utc(span.end))
    with connection.execute(query.where(here).execution_options(yield_per=1000)) as rows:
        yield from rows
