"""What there is to ask about."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Unpack

import sqlalchemy as sa

from pipeline.query.locations import camera_locations
from pipeline.query.observed import footage_period
from pipeline.query.scope import UNKNOWN_COLOUR, Filters, read_scope
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.lines import load_lines
from pipeline.store.periods import site_zone
from pipeline.store.runs import known_classes
from pipeline.values.lines import Way
from pipeline.values.vocabulary import COLOURS

_RECENT_MATCHES = 5000  # enough to show every road in regular use


@dataclass(frozen=True)
class Place:
    """A camera, without its source: addresses of streams are not for everyone who may see the page."""

    id: str
    latitude: float | None = None
    longitude: float | None = None


@dataclass(frozen=True)
class NamedLine:
    """A counting line, in all the cameras that have it."""

    name: str
    cameras: list[str]
    ways: tuple[Way, Way]


@dataclass(frozen=True)
class Overview:
    """A site's names and extent."""

    name: str
    timezone: str
    cameras: list[Place]
    links: list[tuple[str, str]]
    """Declared, or driven lately."""
    overlaps: list[tuple[str, str]]
    """Cameras that see some of the same road."""
    lines: list[NamedLine]
    classes: list[str]
    colours: list[str]
    footage_start: datetime | None
    footage_end: datetime | None


@dataclass(frozen=True)
class Period:
    """What a period as people type it means now."""

    since: datetime | None
    until: datetime | None
    timezone: str


def resolve_period(store: Store, **filters: Unpack[Filters]) -> Period:
    """The moments that every question would take `since` and `until` for."""
    with store.reading() as connection:
        scope = read_scope(connection, filters)
    return Period(scope.since, scope.until, scope.zone.key)


def describe_site(store: Store) -> Overview:
    """The cameras, the roads between them, the values that filters take and the period observed."""
    recent = sa.select(s.matches).order_by(s.matches.c.tracklet_id.desc()).limit(_RECENT_MATCHES).subquery()
    ends = [
        sa.select(s.tracklets.c.camera_id).where(s.tracklets.c.id == id).scalar_subquery()
        for id in (recent.c.predecessor_id, recent.c.tracklet_id)
    ]
    driven = sa.select(*ends).select_from(recent)
    with store.reading() as connection:
        links = connection.execute(sa.union(driven, sa.select(s.links.c.from_camera, s.links.c.to_camera)))
        start, end = footage_period(connection) or (None, None)
        return Overview(
            PurePath(store.name).name,
            site_zone(connection).key,
            [Place(id, *location or ()) for id, location in camera_locations(connection).items()],
            sorted((a, b) for a, b in links if a != b),
            sorted((a, b) for a, b in connection.execute(sa.select(*s.overlaps.c["camera_id", "other_camera_id"]))),
            _named_lines(connection),
            known_classes(connection),
            [*COLOURS, UNKNOWN_COLOUR],
            start,
            end,
        )


def _named_lines(connection: sa.Connection) -> list[NamedLine]:
    named: dict[str, NamedLine] = {}
    for line in load_lines(connection):
        named.setdefault(line.name, NamedLine(line.name, [], line.ways)).cameras.append(line.camera)
    return [named[name] for name in sorted(named)]


def read_crop(store: Store, tracklet: int, position: int = 0) -> bytes | None:
    """A stored JPEG of a tracklet. Position 0 is its best."""
    query = sa.select(s.crops.c.jpeg).where(s.crops.c.tracklet_id == tracklet, s.crops.c.position == position)
    with store.reading() as connection:
        jpeg: bytes | None = connection.scalar(query)
    return jpeg
