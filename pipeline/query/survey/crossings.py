"""How many vehicles went over each line, each way."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Unpack

from pipeline.query.intervals import check_rows
from pipeline.query.observed import observed_shares
from pipeline.query.scope import Filters
from pipeline.query.survey.survey import Survey, read_survey
from pipeline.query.survey.traffic import Crosser
from pipeline.store.engine import Store
from pipeline.values.lines import Way
from pipeline.values.times import utc


@dataclass(frozen=True)
class LineCount:
    """The vehicles that crossed one line during one interval, going one way."""

    start: datetime
    end: datetime
    line: str
    direction: Way
    """The side on which they ended up, in the picture of the first camera, by id, that has the line."""
    vehicle_class: str | None
    """None for all classes together. Without `by_class`, the classes that were asked for."""
    vehicles: int | None
    """None if no camera observed the line during the interval."""
    observed: float
    """The share of the interval in which any camera observed the line. `vehicles` is not scaled up by it."""


def count_crossings(
    store: Store,
    *,
    interval: str | timedelta | None = None,
    by_class: bool = False,
    lines: str | Iterable[str] | None = None,
    **filters: Unpack[Filters],
) -> list[LineCount]:
    """Vehicles by interval, line and direction. Without an `interval`, the whole period is one."""
    with store.reading() as connection:
        survey = read_survey(connection, filters, interval, lines)
        return tally_crossings(survey, survey.vehicles(), by_class)


def tally_crossings(survey: Survey, vehicles: Iterable[Crosser], by_class: bool) -> list[LineCount]:
    """Every wanted line has a row for each way and class, so that the rows make a full table."""
    if not (edges := survey.edges):
        return []
    label = survey.scope.class_label
    tally = Counter(
        (bisect_right(edges, crossing.time) - 1, crossing.line, crossing.direction, kind if by_class else label)
        for _, kind, crossings in vehicles
        for crossing in crossings
        if edges[0] <= crossing.time < edges[-1] and crossing.line in survey.wanted
    )
    kinds = sorted({key[3] for key in tally}, key=str) or [label]
    series = [(line, way, kind) for line in sorted(survey.wanted) for way in survey.ways(line) for kind in kinds]
    check_rows(edges, len(series))
    shares = {line: observed_shares(spans, edges) for line, spans in survey.watched().items()}
    counts = []
    for index, (start, end) in enumerate(pairwise(map(utc, edges))):
        for line, way, kind in series:
            number, observed = tally[index, line, way, kind], shares[line][index]
            counts.append(LineCount(start, end, line, way, kind, number if number or observed else None, observed))
    return counts
