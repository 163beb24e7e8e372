"""Turning movements: how many vehicles went from each line to the next."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain, islice, pairwise
from typing import TypeAlias, Unpack

from pipeline.query.intervals import check_rows
from pipeline.query.observed import observed_shares
from pipeline.query.percentiles import percentile
from pipeline.query.routes import route_shares
from pipeline.query.scope import Filters
from pipeline.query.survey.survey import Survey, read_survey
from pipeline.query.survey.traffic import Crosser
from pipeline.store.engine import Store
from pipeline.values.lines import Way
from pipeline.values.times import utc

LAG_SAMPLE = 1000  # travel times of a route, spread over the period, from which its coverage is worked out

_Cell: TypeAlias = tuple[int, str | None]  # interval, class


@dataclass(frozen=True)
class Movement:
    """The vehicles that crossed the origin during one interval, and crossed the destination next."""

    start: datetime
    end: datetime
    origin: str
    destination: str | None
    """None for a line from which no vehicle was followed in the whole period. `vehicles` is then 0."""
    vehicle_class: str | None
    """None for all classes together. Without `by_class`, the classes that were asked for."""
    vehicles: int | None
    """None if no movement that began in the interval could have been seen at both ends."""
    p15_seconds: float | None
    median_seconds: float | None
    """From the one line to the other."""
    p85_seconds: float | None
    p95_seconds: float | None
    never_out: int | None
    """Vehicles that came in over the origin and crossed no other line. It is the same in all of the origin's rows."""
    never_in: int | None
    """Vehicles that went out over the destination and had crossed no other line. The same in all of its rows."""
    observed: float
    """The share of the interval in which the origin was observed, and the destination one movement later."""


@dataclass
class _Tally:
    seconds: defaultdict[tuple[str, str], defaultdict[_Cell, "array[float]"]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(lambda: array("d")))
    )
    """By origin and destination, the travel times."""
    outward: Counter[tuple[str, Way]] = field(default_factory=Counter)
    """For each way over a line, the movements that ended with it less those that began with it."""
    lone: Counter[tuple[str, Way, _Cell]] = field(default_factory=Counter)
    """Vehicles that crossed one line and no other, and did not go back over it."""


def count_movements(
    store: Store,
    *,
    interval: str | timedelta | None = None,
    by_class: bool = False,
    lines: str | Iterable[str] | None = None,
    **filters: Unpack[Filters],
) -> list[Movement]:
    """Vehicles from each line to the next different one that they cross, in whichever cameras.

    `lines` and `cameras` keep the movements that start or end there. Without an `interval`, the whole period is one.
    """
    with store.reading() as connection:
        survey = read_survey(connection, filters, interval, lines)
        return tally_movements(survey, survey.vehicles(), by_class)


def tally_movements(survey: Survey, vehicles: Iterable[Crosser], by_class: bool) -> list[Movement]:
    """Every movement that was made has a row for each class, so that the rows make a full table."""
    if not (edges := survey.edges):
        return []
    tally = _tally(survey, vehicles, by_class)
    lags = {route: _sample(cells.values()) for route, cells in tally.seconds.items()}
    origins, destinations = {origin for origin, _ in lags}, {destination for _, destination in lags}
    never_out: Counter[tuple[str, _Cell]] = Counter()
    never_in: Counter[tuple[str | None, _Cell]] = Counter()
    for (line, way, cell), number in tally.lone.items():
        (never_in if line in destinations and tally.outward[line, way] > 0 else never_out)[line, cell] += number

    # A line with nothing else to show gets a row, so that one that was not observed is not simply missing.
    unfollowed = ({line for line, _ in never_out} | (survey.wanted - destinations)) - origins
    routes: list[tuple[str, str | None]] = [*lags, *((line, None) for line in unfollowed)]
    routes = sorted((route for route in routes if survey.wanted.intersection(route)), key=lambda r: (r[0], r[1] or ""))
    cells = chain(*tally.seconds.values(), (cell for _, _, cell in tally.lone))
    kinds = sorted({kind for _, kind in cells}, key=str) or [survey.scope.class_label]
    check_rows(edges, len(routes) * len(kinds))

    spans = survey.watched(overrun_seconds=max(map(max, lags.values()), default=0))
    watched = {line: observed_shares(own, edges) for line, own in spans.items()}
    shares = {(a, b): route_shares(spans[a], spans[b], lags[a, b], edges) if b else watched[a] for a, b in routes}
    movements = []
    for index, (start, end) in enumerate(pairwise(map(utc, edges))):
        for origin, destination in routes:
            observed = shares[origin, destination][index]
            for kind in kinds:
                seconds = sorted(tally.seconds[origin, destination].get((index, kind), ())) if destination else []
                stayed, appeared = never_out[origin, (index, kind)], never_in[destination, (index, kind)]
                movements.append(
                    Movement(
                        start,
                        end,
                        origin,
                        destination,
                        kind,
                        vehicles=len(seconds) if seconds or observed else None,
                        p15_seconds=percentile(seconds, 15),
                        median_seconds=percentile(seconds, 50),
                        p85_seconds=percentile(seconds, 85),
                        p95_seconds=percentile(seconds, 95),
                        never_out=stayed if stayed or watched[origin][index] else None,
                        never_in=appeared if appeared or (destination and watched[destination][index]) else None,
                        observed=observed,
                    )
                )
    return movements


def _sample(cells: Collection[Sequence[float]]) -> list[float]:
    step = sum(map(len, cells)) // LAG_SAMPLE + 1
    return list(islice(chain.from_iterable(cells), 0, None, step))


def _tally(survey: Survey, vehicles: Iterable[Crosser], by_class: bool) -> _Tally:
    tally, edges, label = _Tally(), survey.edges, survey.scope.class_label
    start, end = edges[0], edges[-1]
    for _, vehicle_class, crossings in vehicles:
        kind, moved_on = vehicle_class if by_class else label, False
        for origin, destination in pairwise(crossings):
            if origin.line != destination.line:
                moved_on = True
                tally.outward[origin.line, origin.direction] -= 1
                tally.outward[destination.line, destination.direction] += 1
                if start <= origin.time < end:
                    cell = bisect_right(edges, origin.time) - 1, kind
                    tally.seconds[origin.line, destination.line][cell].append(destination.time - origin.time)
        only = crossings[0]
        if not moved_on and only.direction == crossings[-1].direction and start <= only.time < end:
            tally.lone[only.line, only.direction, (bisect_right(edges, only.time) - 1, kind)] += 1
    return tally
