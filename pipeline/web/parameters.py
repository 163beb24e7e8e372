"""What the HTTP API takes. The names are those of the command line's options."""

import re
from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator

from pipeline.query.formats import DataFormat
from pipeline.query.scope import Filters
from pipeline.store.engine import Store

MAX_ID = 2**63 - 1
MAX_PAGE = 10_000  # vehicles


def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


Db = Annotated[Store, Depends(_store)]


class Zoned(BaseModel):
    """A misspelt filter is an error. Ignored, it would give an unfiltered answer that looks right."""

    model_config = ConfigDict(extra="forbid", str_max_length=1000, use_attribute_docstrings=True)

    timezone: str | None = None
    """Such as Europe/London. By default the site's, or else UTC."""

    @field_validator("*")
    @classmethod
    def _refuse_nul(cls, value: object) -> object:
        if isinstance(value, str) and "\0" in value:
            raise ValueError("text cannot hold a NUL character")
        return value


class Formatted(Zoned):
    format: DataFormat = "json"


class Filtered(Formatted):
    since: str | None = None
    """Such as 2026-03-02T08:00Z, 08:00, yesterday or 2h ago."""
    until: str | None = None
    """Not included, except that a day with no time means all of that day."""
    camera: list[str] = []
    vehicle_class: list[str] = Field([], alias="class")
    colour: list[str] = []

    @field_validator("since", "until")
    @classmethod
    def _restore_plus(cls, time: str | None) -> str | None:
        """In a URL, the + of an offset that was not escaped arrives as a space."""
        return time and re.sub(r"(\d:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$", r"\1+\2", time)

    def filters(self) -> Filters:
        return Filters(
            since=self.since,
            until=self.until,
            cameras=self.camera,
            classes=self.vehicle_class,
            colours=self.colour,
            timezone=self.timezone,
        )


class VehicleQuery(Filtered):
    route: list[str] = []
    """Cameras that were passed in this order."""
    min_cameras: int = Field(1, ge=1)
    limit: int | None = Field(None, ge=1, le=MAX_PAGE)
    """By default, the whole list. With a limit, a `Link` header leads to the next page."""
    after: str | None = Field(None, pattern=r"^\d{1,17}-\d{1,18}$")
    """From a `Link` header."""


class CountQuery(Filtered):
    interval: str | None = None
    """Such as 15m, 1h or 1d. By default, the whole period is one."""
    by_class: bool = False


class FlowQuery(CountQuery):
    hops: bool = False
    """From each camera to the next, rather than from the first to the last."""


class TripQuery(Filtered):
    origin: str
    destination: str | None = None
    """Without one, the vehicles that were not seen again."""
    hops: bool = False
    limit: int | None = Field(None, ge=1)


class SimilarQuery(Filtered):
    limit: int = 10


class PhotographQuery(SimilarQuery):
    crop: bool = False
    """The picture is one vehicle already."""
    box: str | None = None
    """The part to search for: left,top,right,bottom in pixels."""
