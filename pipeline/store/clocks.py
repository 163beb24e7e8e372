"""The wrong clocks that hindsight has found."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from pipeline.matching.clocks import ClockError
from pipeline.store import schema as s
from pipeline.store.rows import delete_with, insert_all


def save_clock_errors(connection: sa.Connection, cameras: Collection[str], errors: Sequence[ClockError]) -> None:
    """Replace what is known of these cameras' clocks."""
    offsets = load_clock_offsets(connection)
    delete_with(connection, s.clock_errors.c.camera_id, {*cameras, *(error.camera for error in errors)})
    rows = [(one.camera, offsets[one.camera] - one.seconds, one.basis, one.witnesses) for one in errors]
    insert_all(connection, s.clock_errors, [dict(zip(s.clock_errors.c.keys(), row, strict=True)) for row in rows])


def load_clock_errors(connection: sa.Connection) -> list[ClockError]:
    """Against the clock offsets that are set now."""
    offsets = load_clock_offsets(connection)
    return [
        ClockError(camera, offsets[camera] - needed, basis, tuple(witnesses))
        for camera, needed, basis, witnesses in connection.execute(sa.select(s.clock_errors))
    ]


def load_clock_offsets(connection: sa.Connection) -> dict[str, float]:
    """As set in the cameras file."""
    return dict(connection.execute(sa.select(*s.cameras.c["id", "clock_offset"])).all())
