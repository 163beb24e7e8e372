"""Small pieces of the recordings, for the page: one tracklet's pass, and a camera's empty view."""

import tempfile
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from pipeline.camera.background import BackgroundSampler
from pipeline.export.video import draw_video
from pipeline.export.video_counts import RunningCounts
from pipeline.export.video_drawing import Overlay
from pipeline.export.video_errors import MissingFootageError
from pipeline.export.video_footage import find_footage
from pipeline.export.video_shots import read_shots
from pipeline.export.video_spans import MARGIN_SECONDS, Span
from pipeline.query.scope import read_scope
from pipeline.store import schema as s

PASS_SIDE = 960  # pixels at most
PASS_SECONDS = 30.0  # at most: of a longer stay, half is its arrival and half its departure
BACKGROUND_SECONDS = 8.0  # of the latest recording, which are decoded for each request


def pass_video(connection: sa.Connection, tracklet: int) -> bytes | None:
    """An MP4 of a tracklet, with only its own vehicle marked. None if there is no such tracklet.

    Raises `MissingFootageError` if none of its recording can be read.
    """
    t = s.tracklets.c
    query = sa.select(t.camera_id, t.entered_at, t.left_at, t.vehicle_id).where(t.id == tracklet)
    if not (row := connection.execute(query).first()):
        return None
    start, end = row.entered_at.timestamp() - MARGIN_SECONDS, row.left_at.timestamp() + MARGIN_SECONDS
    spans = [Span(row.camera_id, start, end, row.vehicle_id)]
    if end - start > PASS_SECONDS:
        spans = [replace(spans[0], end=start + PASS_SECONDS / 2), replace(spans[0], start=end - PASS_SECONDS / 2)]
    footage = [find_footage(connection, span) for span in spans]
    scope = replace(read_scope(connection, {}), vehicles=(row.vehicle_id,))
    overlay = Overlay(scope.zone, RunningCounts(connection, scope))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pass.mp4")
        if draw_video(connection, path, footage, overlay, [], max_side=PASS_SIDE):
            return path.read_bytes()
    raise MissingFootageError(f"the recording of tracklet {tracklet} was not kept, or has been moved or changed")


def recorded_background(connection: sa.Connection, camera: str) -> bytes | None:
    """A JPEG of a camera's view without its vehicles, made from its latest recording and the stored boxes.

    None once anything has been erased: an erased vehicle has no boxes left to be painted out by.
    """
    c = s.clips.c
    latest = sa.select(c.started_at, c.seconds).where(c.camera_id == camera, c.frames > 0).order_by(c.started_at.desc())
    clip = connection.execute(latest.limit(1)).first()
    if not clip or connection.execute(sa.select(s.erased).limit(1)).first():
        return None
    end = clip.started_at.timestamp() + clip.seconds
    sampler = BackgroundSampler(connection.scalar(sa.select(s.cameras.c.region).where(s.cameras.c.id == camera)))
    for shot in read_shots(connection, find_footage(connection, Span(camera, end - BACKGROUND_SECONDS, end)), []):
        sampler.see(shot.frame, shot.time, shot.xyxy)
    return background.jpeg if (background := sampler.take()) else None
