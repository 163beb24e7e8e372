"""Where the cameras are."""

from typing import NamedTuple

import sqlalchemy as sa

from pipeline.store import schema as s


class Location(NamedTuple):
    """In degrees."""

    latitude: float
    longitude: float


def camera_locations(connection: sa.Connection) -> dict[str, Location | None]:
    """Every camera, in order of id."""
    rows = sorted(connection.execute(sa.select(*s.cameras.c["id", "latitude", "longitude"])))
    return {id: None if latitude is None else Location(latitude, longitude) for id, latitude, longitude in rows}
