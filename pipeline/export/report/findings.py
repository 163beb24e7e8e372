"""What the report says, before any of it is laid out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pipeline.export.report.coverage import CameraCoverage, camera_coverage
from pipeline.export.report.peaks import QUARTER, PeakHour, Quarter, peak_hours
from pipeline.query.flows import Flow, tally_flows
from pipeline.query.intervals import interval_edges
from pipeline.query.scope import Filters, Scope, read_scope
from pipeline.query.survey.accuracy import CountError, count_errors
from pipeline.query.survey.clocks import read_survey_scope
from pipeline.query.survey.crossings import LineCount, tally_crossings
from pipeline.query.survey.movements import Movement, tally_movements
from pipeline.query.survey.sightings import Crossing
from pipeline.query.survey.survey import Survey, read_survey
from pipeline.store.lines import load_lines
from pipeline.values.times import utc
from reid.errors import InputError


@dataclass(frozen=True)
class Traffic:
    """Between lines or, at a site that has none, between cameras."""

    has_lines: bool
    totals: list[Movement]
    """For the whole period, all classes together."""
    quarters: list[Movement]
    quarters_by_class: list[Movement]
    crossings: list[LineCount]
    """By quarter hour and class."""
    trips: Counter[tuple[str, str]]
    """From each vehicle's first line to its last."""

    @property
    def is_link_count(self) -> bool:
        """Whether vehicles crossed lines and none went on to another, as on a plain road with one line across it."""
        return not any(row.vehicles for row in self.totals) and any(row.vehicles for row in self.crossings)

    @property
    def noun(self) -> str:
        """What the totals and the peak hour count."""
        return "Crossings" if self.is_link_count else "Movements"

    @property
    def counted(self) -> Sequence[Movement | LineCount]:
        """Those, by quarter hour and class."""
        return self.crossings if self.is_link_count else self.quarters_by_class


@dataclass(frozen=True)
class Findings:
    """One consistent view of the database."""

    scope: Scope
    start: datetime
    end: datetime
    traffic: Traffic
    profile: list[Quarter]
    peaks: list[PeakHour]
    coverage: list[CameraCoverage]
    errors: list[CountError]

    @property
    def zone(self) -> ZoneInfo:
        return self.scope.zone

    @property
    def busiest(self) -> PeakHour | None:
        return max(self.peaks, key=lambda peak: peak.vehicles, default=None)


def gather_findings(connection: sa.Connection, filters: Filters, counts: Path | None) -> Findings:
    """`counts` is a CSV of someone's own."""
    has_lines = bool(load_lines(connection))
    scope = (read_survey_scope if has_lines else read_scope)(connection, filters)
    if not (period := interval_edges(connection, scope, None)):
        raise InputError("there is no footage in that period")
    errors = count_errors(connection, counts, scope.zone) if counts else []
    if has_lines:
        traffic = _over_lines(read_survey(connection, filters, QUARTER), period)
    else:
        traffic = _between_cameras(connection, scope)
    start, end = utc(period[0]), utc(period[-1])
    profile = _profile(traffic)
    coverage = camera_coverage(connection, scope, start, end)
    if not any(camera.observed for camera in coverage):
        raise InputError("there is no footage in that period")
    return Findings(scope, start, end, traffic, profile, peak_hours(profile, scope.zone), coverage, errors)


def by_series(rows: Iterable[Movement | LineCount]) -> dict[tuple[str, str], list[Movement | LineCount]]:
    """By origin and destination, or by line and direction."""
    series: defaultdict[tuple[str, str], list[Movement | LineCount]] = defaultdict(list)
    for row in rows:
        if isinstance(row, LineCount):
            series[row.line, str(row.direction)].append(row)
        elif row.destination:
            series[row.origin, row.destination].append(row)
    return dict(sorted(series.items()))


def add_up(traffic: Traffic, since: datetime, until: datetime) -> dict[tuple[str, str], Counter[str]]:
    """The vehicles of each series by class, in the quarter hours that touch a period."""
    sums = {}
    for key, rows in by_series(row for row in traffic.counted if row.start < until and since < row.end).items():
        sums[key] = Counter[str]()
        for row in rows:
            sums[key][row.vehicle_class or ""] += row.vehicles or 0
    return sums


def _over_lines(survey: Survey, period: list[float]) -> Traffic:
    vehicles = [  # kept for several tallies, without the sightings that make up most of their size
        (id, kind, [Crossing(each.time, each.line, each.direction, ()) for each in crossings])
        for id, kind, crossings in survey.vehicles()
    ]
    trips = Counter(
        (crossings[0].line, crossings[-1].line)
        for _, _, crossings in vehicles
        if crossings[1:] and period[0] <= crossings[0].time < period[-1]
        if not survey.wanted.isdisjoint((crossings[0].line, crossings[-1].line))
    )
    return Traffic(
        has_lines=True,
        totals=tally_movements(replace(survey, edges=period), vehicles, by_class=False),
        quarters=tally_movements(survey, vehicles, by_class=False),
        quarters_by_class=tally_movements(survey, vehicles, by_class=True),
        crossings=tally_crossings(survey, vehicles, by_class=True),
        trips=trips,
    )


def _between_cameras(connection: sa.Connection, scope: Scope) -> Traffic:
    def as_movement(flow: Flow) -> Movement:
        shared = {name: value for name, value in vars(flow).items() if not name.startswith("unmatched")}
        return Movement(**shared, never_out=None, never_in=None)

    totals, quarters, by_class = (
        list(map(as_movement, tally_flows(connection, scope, interval, by_class, hops=True)))
        for interval, by_class in ((None, False), (QUARTER, False), (QUARTER, True))
    )
    whole_trips = tally_flows(connection, scope, None, by_class=False, hops=False)
    trips = Counter(
        {(row.origin, row.destination): row.vehicles for row in whole_trips if row.destination and row.vehicles}
    )
    return Traffic(False, totals, quarters, by_class, [], trips)


def _profile(traffic: Traffic) -> list[Quarter]:
    """A quarter is as well observed as its worst line, and as its movements are on average.

    The worst movement would not do: one vehicle that took half an hour would put the last two quarters in doubt.
    """
    sizes = {(row.origin, row.destination): row.vehicles or 0 for row in traffic.totals}
    shares: defaultdict[datetime, list[float]] = defaultdict(list)
    for start, group in groupby(traffic.quarters, key=lambda row: row.start):
        weighted = sum(row.observed * sizes.get((row.origin, row.destination), 0) for row in group)
        shares[start] += [round(weighted / total, 6)] if (total := sum(sizes.values())) else []
    for each in traffic.crossings or traffic.quarters:
        shares[each.start].append(each.observed)
    profile = []
    for (start, end), rows in groupby(traffic.counted, key=lambda row: (row.start, row.end)):
        counted = [row.vehicles for row in rows if row.vehicles is not None]
        profile.append(Quarter(start, end, sum(counted) if counted else None, min(shares[start])))
    return profile
