"""How each camera is doing, as the latest run recorded it."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeAlias

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.lock import is_free
from pipeline.store.rows import delete_with, insert_all

State: TypeAlias = Literal["connecting", "running", "overloaded", "frozen", "down", "finished", "failed", "stopped"]
"""`finished` and `failed` are for recordings. `stopped` means that no run is following the camera."""

_ENDED = "finished", "failed", "stopped"
OVERDUE = timedelta(seconds=6)  # a run writes every 2 s. Silent this long and without its lock, it has died
STALE = timedelta(seconds=60)  # a lock can outlast its run: a hung process, or a machine that PostgreSQL has lost


@dataclass(frozen=True)
class CameraHealth:
    """The counts are those of the latest run."""

    camera: str
    state: State
    fps: float | None = None
    """Frames examined a second, lately."""
    lag_seconds: float | None = None
    """How long ago the frame now being stored was taken. None for recordings."""
    dropped_frames: int = 0
    outages: int = 0
    last_seen: datetime | None = None
    """The time of the last frame examined."""
    problem: str | None = None
    run_died: bool = False
    """Whether the run that was following it fell silent without having stopped."""


def camera_health(store: Store) -> list[CameraHealth]:
    """Every stored camera, in order of id."""
    query = sa.select(s.cameras.c.id, s.health).outerjoin(s.health)
    with store.reading() as connection:
        rows = sorted(connection.execute(query), key=lambda row: row.id)
    now = datetime.now(UTC)
    silences = {row.id: now - row.updated_at for row in rows if row.state and row.state not in _ENDED}
    in_doubt = any(OVERDUE < silence <= STALE for silence in silences.values())
    allowed = OVERDUE if in_doubt and is_free(store) else STALE
    cameras = []
    for row in rows:
        if row.state is None:
            cameras.append(CameraHealth(row.id, "stopped"))
            continue
        camera = CameraHealth(
            row.id, row.state, row.fps, row.lag_seconds, row.dropped_frames, row.outages, row.last_seen, row.problem
        )
        if row.id in silences and silences[row.id] > allowed:
            problem = "the run has died, or cannot reach the database"
            camera = replace(camera, state="stopped", fps=None, lag_seconds=None, problem=problem, run_died=True)
        cameras.append(camera)
    return cameras


def save_health(connection: sa.Connection, cameras: list[CameraHealth]) -> None:
    """Replace what is stored for these cameras."""
    rows = [vars(camera) | {"camera_id": camera.camera, "updated_at": datetime.now(UTC)} for camera in cameras]
    delete_with(connection, s.health.c.camera_id, [camera.camera for camera in cameras])
    insert_all(connection, s.health, [{column.name: row[column.name] for column in s.health.c} for row in rows])
