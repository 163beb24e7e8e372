"""The filters that every question takes, checked against what the database knows."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TypeAlias, TypedDict
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.store.periods import read_period, site_zone
from pipeline.store.runs import known_classes
from pipeline.values.vocabulary import COLOURS
from reid.errors import InputError, did_you_mean

UNKNOWN_COLOUR = "unknown"  # as under infrared; NULL in the database
_SPELLINGS = {"gray": "grey", "silver": "grey"}

Time: TypeAlias = sa.ColumnElement[datetime]


class Filters(TypedDict, total=False):
    """Several names in one filter mean any of them. Different filters must all hold."""

    since: str | date | None
    until: str | date | None
    """Not included, except that a day with no time means all of that day."""
    cameras: str | Iterable[str] | None
    classes: str | Iterable[str] | None
    colours: str | Iterable[str] | None
    timezone: str | ZoneInfo | None
    """For times written without one, and for where days and hours begin. By default the site's, or else UTC."""


@dataclass(frozen=True)
class Scope:
    """`Filters`, once read. An empty tuple leaves nothing out."""

    zone: ZoneInfo
    since: datetime | None
    until: datetime | None
    cameras: tuple[str, ...]
    classes: tuple[str, ...]
    colours: tuple[str, ...]
    vehicles: tuple[int, ...] = ()
    """Current ids."""
    ahead: Mapping[str, float] = field(default_factory=dict)
    """Seconds to take off the times of cameras whose clocks are off. Only a survey has any."""

    @property
    def clock_error(self) -> float:
        """The most seconds by which a stored time can be off."""
        return max(map(abs, self.ahead.values()), default=0.0)

    @property
    def class_label(self) -> str | None:
        """For the class column of a row that is not split by class, where None means all of them."""
        return ", ".join(sorted(set(self.classes))) or None

    def vehicle_conditions(self) -> list[sa.ColumnElement[bool]]:
        """What a row of `vehicles` must meet, as far as that row alone can tell."""
        v = s.vehicles.c
        conditions = self._during(v.first_seen, v.last_seen) + self.appearance_conditions()
        return [*conditions, v.id.in_(self.vehicles)] if self.vehicles else conditions

    def appearance_conditions(self) -> list[sa.ColumnElement[bool]]:
        """That a row of `vehicles` is of the classes and colours."""
        v = s.vehicles.c
        conditions: list[sa.ColumnElement[bool]] = []
        if self.classes:
            conditions.append(v.vehicle_class.in_(self.classes))
        if self.colours:
            known = v.colour.in_(self.colours)
            conditions.append(known | v.colour.is_(None) if UNKNOWN_COLOUR in self.colours else known)
        return conditions

    def tracklet_conditions(self, tracklets: sa.FromClause, cameras: Collection[str]) -> list[sa.ColumnElement[bool]]:
        """That a tracklet was in view during the period, and in one of `cameras` if there are any."""
        conditions = self._during(tracklets.c.entered_at, tracklets.c.left_at)
        return [*conditions, tracklets.c.camera_id.in_(cameras)] if cameras else conditions

    def _during(self, start: Time, end: Time) -> list[sa.ColumnElement[bool]]:
        return ([end >= self.since] if self.since else []) + ([start < self.until] if self.until else [])


def read_scope(connection: sa.Connection, filters: Filters) -> Scope:
    """A name that the site does not have is an error, since an empty answer would pass for "no such traffic"."""
    if unknown := sorted(filters.keys() - Filters.__annotations__.keys()):
        raise TypeError(f"there is no filter {unknown[0]!r}. {did_you_mean(unknown[0], Filters.__annotations__)}")
    zone = site_zone(connection, filters.get("timezone"))
    since, until = read_period(connection, filters.get("since"), filters.get("until"), zone)
    classes = filters.get("classes")
    return Scope(
        zone,
        since,
        until,
        camera_names(connection, filters.get("cameras")),
        read_names(classes, known_classes(connection), "the detector has no class") if classes else (),
        read_colours(filters.get("colours")),
    )


def read_colours(typed: str | Iterable[str] | None) -> tuple[str, ...]:
    """As `read_names`."""
    return read_names(typed, (*COLOURS, UNKNOWN_COLOUR), "there is no colour")


def camera_names(connection: sa.Connection, typed: str | Iterable[str] | None) -> tuple[str, ...]:
    """The ids of these cameras, in the order given."""
    return read_names(typed, connection.scalars(sa.select(s.cameras.c.id)).all(), "there is no camera") if typed else ()


def read_names(
    typed: str | Iterable[str] | None, known: Collection[str], missing: str, suggest: Collection[str] = ()
) -> tuple[str, ...]:
    """Names as people type them: in any case, and several with commas. An error begins with `missing`."""
    names = []
    for text in [typed] if isinstance(typed, str) else typed or ():
        for name in [text] if text in known else [part.strip() for part in text.split(",")]:  # an id may hold a comma
            spellings = name.casefold(), _SPELLINGS.get(name.casefold())
            alike = [name] if name in known else [other for other in known if other.casefold() in spellings]
            if len(alike) != 1:
                raise InputError(f"{missing} {name!r}. {did_you_mean(name, suggest or known)}")
            names += alike
    return tuple(names)
