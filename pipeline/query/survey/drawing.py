"""What someone who draws lines needs: each camera's lines and tracks, and the counts that a draft would give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeAlias, Unpack

import sqlalchemy as sa

from pipeline.query.intervals import interval_edges
from pipeline.query.scope import Filters, camera_names
from pipeline.query.survey.clocks import read_survey_scope
from pipeline.query.survey.crossings import LineCount, tally_crossings
from pipeline.query.survey.movements import Movement, tally_movements
from pipeline.query.survey.survey import Survey
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.lines import MOVED, load_lines
from pipeline.values.lines import Line
from reid.errors import InputError

MAX_TRACKS = 2000
TRACK_POINTS = 40  # at most, in a track that is drawn: enough for a smooth curve
PREVIEW_TRACKLETS = 2000  # of each camera whose lines have changed, unless a period is given: a fraction of a second

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Track:
    """The way that one tracklet's point took: the point that crosses lines."""

    tracklet_id: int
    vehicle_id: int
    vehicle_class: str
    points: list[Point]


@dataclass(frozen=True)
class CameraLines:
    """What is drawn on one camera's picture. Points are fractions of the frame's width and height."""

    camera: str
    lines: dict[str, tuple[Point, Point]]
    region: list[Point] | None
    """As in the camera's latest run."""
    size: tuple[int, int] | None
    """The frame's width and height in pixels, once a vehicle has been seen."""
    tracks: list[Track]
    """Of the latest tracklets that moved, latest first."""


@dataclass(frozen=True)
class Preview:
    """The counts that lines would give, if they were stored."""

    start: datetime | None
    end: datetime | None
    crossings: list[LineCount]
    movements: list[Movement]


def describe_lines(store: Store, *, cameras: str | Sequence[str] | None = None, tracks: int = 0) -> list[CameraLines]:
    """Each camera's lines and region, with up to `tracks` recent tracks."""
    if not 0 <= tracks <= MAX_TRACKS:
        raise InputError(f"ask for 0 to {MAX_TRACKS:,} tracks, not {tracks}")
    with store.reading() as connection:
        regions = {row.id: row.region for row in connection.execute(sa.select(s.cameras.c.id, s.cameras.c.region))}
        lines = load_lines(connection)
        return [
            CameraLines(
                camera,
                {line.name: ((line.x1, line.y1), (line.x2, line.y2)) for line in lines if line.camera == camera},
                regions[camera] and [(x, y) for x, y in regions[camera]],
                _frame_size(connection, camera),
                _recent_tracks(connection, camera, tracks) if tracks else [],
            )
            for camera in camera_names(connection, cameras) or sorted(regions)
        ]


def preview_lines(
    store: Store,
    drafts: Mapping[str, Mapping[str, tuple[Point, Point]]],
    *,
    by_class: bool = False,
    **filters: Unpack[Filters],
) -> Preview:
    """Count as if each camera in `drafts` had those lines in place of its own. Nothing is stored.

    Without `since`, the period reaches back only over the latest tracklets, so that the answer comes at once.
    """
    with store.reading() as connection:
        scope, stored = read_survey_scope(connection, filters), load_lines(connection)
        ids = {typed: camera_names(connection, [typed])[0] for typed in drafts}
        drawn = [Line(ids[typed], name, *a, *b) for typed, own in drafts.items() for name, (a, b) in own.items()]
        lines = {line: id for line, id in stored.items() if line.camera not in ids.values()}
        lines |= {line: stored.get(line, -number) for number, line in enumerate(drawn, 1)}
        if not scope.since:
            starts = (_recent_start(connection, camera, scope.until) for camera in ids.values())
            scope = replace(scope, since=max(filter(None, starts), default=None))
        wanted = {line.name for line in lines if not scope.cameras or line.camera in scope.cameras}
        survey = Survey(connection, scope, interval_edges(connection, scope, None), lines, wanted)
        vehicles = list(survey.vehicles())
        crossings, movements = tally_crossings(survey, vehicles, by_class), tally_movements(survey, vehicles, by_class)
    start, end = (crossings[0].start, crossings[0].end) if crossings else (None, None)
    return Preview(start, end, crossings, movements)


def _recent_start(connection: sa.Connection, camera: str, until: datetime | None) -> datetime | None:
    t = s.tracklets.c
    query = sa.select(t.entered_at).where(t.camera_id == camera, *([t.entered_at < until] if until else []))
    start: datetime | None = connection.scalar(query.order_by(t.entered_at.desc()).offset(PREVIEW_TRACKLETS).limit(1))
    return start


def _frame_size(connection: sa.Connection, camera: str) -> tuple[int, int] | None:
    import numpy as np

    from pipeline.store.paths import frame_sizes, read_poses

    t, b = s.tracklets.c, s.boxes.c
    latest = sa.select(t.id).where(t.camera_id == camera).order_by(t.entered_at.desc()).limit(1).scalar_subquery()
    query = (
        sa.select(b.width, b.height, t.poses)
        .join_from(s.boxes, s.tracklets)
        .where(b.tracklet_id == latest, b.position == 0)
    )
    if not (row := connection.execute(query).first()):
        return None
    width, height = frame_sizes(np.array([row[:2]]), read_poses([row.poses]))[0]
    return int(width), int(height)


def _recent_tracks(connection: sa.Connection, camera: str, limit: int) -> list[Track]:
    import numpy as np

    from pipeline.store.paths import load_paths

    t = s.tracklets.c
    query = sa.select(t.id, t.vehicle_id, s.vehicles.c.vehicle_class).join_from(s.tracklets, s.vehicles)
    rows = connection.execute(
        query.where(t.camera_id == camera, MOVED).order_by(t.entered_at.desc()).limit(limit)
    ).all()
    paths, tracks = load_paths(connection, [row.id for row in rows]), []
    for id, vehicle, vehicle_class in rows:
        first, end = np.searchsorted(paths.tracklet, [id, id + 1])
        kept = np.linspace(first, end - 1, min(end - first, TRACK_POINTS)).round().astype(int)
        tracks.append(Track(id, vehicle, vehicle_class, [(x, y) for x, y in paths.point[kept].round(4).tolist()]))
    return tracks
