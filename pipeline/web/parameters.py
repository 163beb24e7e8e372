"""What the HTTP API takes. The questions' options are those of the command line."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field, create_model, field_validator

from pipeline.query.formats import DataFormat
from pipeline.query.options import FILTERS, TIMEZONE, Option
from pipeline.query.scope import Filters
from pipeline.store.engine import Store

MAX_ID = 2**63 - 1

Route = TypeVar("Route", bound=Callable[..., Any])


def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


Db = Annotated[Store, Depends(_store)]


class Zoned(BaseModel):
    """A misspelt filter is an error. Ignored, it would give an unfiltered answer that looks right."""

    model_config = ConfigDict(extra="forbid", str_max_length=1000, use_attribute_docstrings=True)

    timezone: str | None = Field(None, description=TIMEZONE.help)

    @field_validator("*")
    @classmethod
    def _refuse_nul(cls, value: object) -> object:
        if isinstance(value, str) and "\0" in value:
            raise ValueError("text cannot hold a NUL character")
        return value


class Formatted(Zoned):
    format: DataFormat = "json"


def _model(base: type[Formatted], options: Iterable[Option]) -> Any:
    fields: dict[str, Any] = {}
    for option in options:
        field = Field(option.default, alias=option.name, description=option.help, ge=option.minimum, le=option.maximum)
        fields[option.keyword] = option.kind, field
    return create_model("Options", __base__=base, **fields)


if TYPE_CHECKING:  # a type checker cannot follow a class that is made at run time
    _WithFilters = Formatted
else:
    _WithFilters = _model(Formatted, FILTERS)


class Filtered(_WithFilters):
    """The filters that every question takes."""

    @field_validator("since", "until", check_fields=False)
    @classmethod
    def _restore_plus(cls, time: str | None) -> str | None:
        """In a URL, the + of an offset that was not escaped arrives as a space."""
        return time and re.sub(r"(\d:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$", r"\1+\2", time)

    def filters(self) -> Filters:
        return cast(Filters, self.model_dump(include={option.keyword for option in FILTERS}))

    def given(self) -> dict[str, Any]:
        """The filters and the other options, by the keywords of the Python function."""
        return self.model_dump(exclude={"format"})


def taking(*options: Option) -> Callable[[Route], Route]:
    """Give a route's `query` these options beside the filters."""

    def decorate(route: Route) -> Route:
        route.__annotations__["query"] = Annotated[_model(Filtered, options), Query()]
        return route

    return decorate
