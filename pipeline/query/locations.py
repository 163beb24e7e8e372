"""Where the cameras and their lines are."""

from typing import NamedTuple

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.lines import load_lines


class Location(NamedTuple):
    """In degrees."""

    latitude: float
    longitude: float


def camera_locations(connection: sa.Connection) -> dict[str, Location | None]:
    """Every camera, in order of id."""
    rows = sorted(connection.execute(sa.select(*s.cameras.c["id", "latitude", "longitude"])))
    return {id: None if latitude is None else Location(latitude, longitude) for id, latitude, longitude in rows}


class Places(NamedTuple):
    """Locations by name."""

    cameras: dict[str, Location | None]
    lines: dict[str, Location | None]
    """That of the first camera with a location that has the line."""


def place_locations(connection: sa.Connection) -> Places:
    """Of every camera and every line."""
    cameras, lines = camera_locations(connection), dict[str, Location | None]()
    for line in load_lines(connection):
        lines[line.name] = lines.get(line.name) or cameras[line.camera]
    return Places(cameras, lines)
