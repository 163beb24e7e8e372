"""A site's lines over a period: what every question about lines starts from."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from pipeline.query.intervals import interval_edges
from pipeline.query.observed import Spans, observed_spans, union
from pipeline.query.scope import Filters, Scope, read_names
from pipeline.query.survey.clocks import read_survey_scope
from pipeline.query.survey.traffic import Crosser, crossing_vehicles
from pipeline.store.lines import load_lines
from pipeline.values.lines import Line, Way
from reid.errors import InputError


@dataclass(frozen=True)
class Survey:
    """It reads from `connection`, so it lasts only as long as that does."""

    connection: sa.Connection
    scope: Scope
    edges: list[float]
    """Unix times between the intervals, with both ends; none if there is no footage to speak of."""
    lines: Mapping[Line, int]
    """All of the site's, as `crossing_vehicles` takes them."""
    wanted: set[str]
    """The names of the lines that the filters keep."""

    def vehicles(self) -> Iterator[Crosser]:
        return crossing_vehicles(self.connection, self.scope, self.lines)

    def ways(self, name: str) -> list[Way]:
        return sorted(min(line for line in self.lines if line.name == name).ways)

    def watched(self, overrun_seconds: float = 0) -> dict[str, Spans]:
        """For each line, when any camera that has it was observing: during the period, and so long after."""
        spans = observed_spans(self.connection, self.edges[0], self.edges[-1] + overrun_seconds, self.scope.ahead)
        by_name: dict[str, Spans] = {line.name: [] for line in self.lines}
        for line in self.lines:
            by_name[line.name] += spans[line.camera]
        return {name: union(own) for name, own in by_name.items()}


def read_survey(
    connection: sa.Connection,
    filters: Filters,
    interval: str | timedelta | None = None,
    names: str | Iterable[str] | None = None,
) -> Survey:
    """Of the stored lines. `names` and the filter on cameras choose among them."""
    scope, lines = read_survey_scope(connection, filters), load_lines(connection)
    if not lines:
        raise InputError(
            "the site has no lines. Add `lines:` to the cameras file, then: python -m pipeline.lines --cameras FILE"
        )
    wanted = {line.name for line in lines if not scope.cameras or line.camera in scope.cameras}
    if not wanted:
        raise InputError(f"no line is drawn in {' or '.join(map(repr, scope.cameras))}")
    if names:
        wanted &= set(read_names(names, {line.name for line in lines}, "there is no line"))
    return Survey(connection, scope, interval_edges(connection, scope, interval), lines, wanted)
