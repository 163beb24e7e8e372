"""How far our counts are from someone's own."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pipeline.query.observed import footage_period, observed_shares
from pipeline.query.survey.crossings import tally_crossings
from pipeline.query.survey.movements import tally_movements
from pipeline.query.survey.own_counts import OwnCount, Subject, read_own_counts
from pipeline.query.survey.survey import Survey, read_survey
from pipeline.store.engine import Store
from pipeline.store.runs import known_classes
from reid.errors import InputError

MAX_PERIODS = 3000  # a month of quarter hours
GOOD_GEH = 5.0  # the usual test of an hourly flow against a count


@dataclass(frozen=True)
class CountError:
    """One movement or line, and one class, over all the intervals in which it was counted."""

    origin: str | None
    """None for all movements and lines together."""
    destination: str | None
    """None for a count at one line, which is then the origin."""
    direction: str | None
    vehicle_class: str | None
    """None for all classes together."""
    counted: int
    """In the file."""
    found: int
    """By crosscam."""
    error_percent: float | None
    """Positive if we found too many. None if `counted` is 0."""
    absolute_error: int
    """Summed over its intervals and movements, so that too many in one do not make up for too few in another."""
    geh: float
    """Of the two as hourly flows."""
    observed: float
    """The share of the time counted in which its lines were observed."""


class _Cell(NamedTuple):
    subject: Subject
    start: datetime
    end: datetime
    counted: int
    found: int
    observed: float

    @property
    def hours(self) -> float:
        return (self.end - self.start) / timedelta(hours=1)


def compare_counts(store: Store, counts: str | Path, *, timezone: str | ZoneInfo | None = None) -> list[CountError]:
    """Our error against a CSV of counts: for each movement and class, and last for all movements together."""
    with store.reading() as connection:
        return count_errors(connection, Path(counts).expanduser(), timezone)


def count_errors(connection: sa.Connection, path: Path, timezone: str | ZoneInfo | None) -> list[CountError]:
    """`compare_counts`, within a read that is already open."""
    survey = read_survey(connection, {"timezone": timezone})
    if not (footage := footage_period(connection, survey.scope.ahead)):
        raise InputError("the database has no footage to compare with")
    first, last = (moment.astimezone(survey.scope.zone) for moment in footage)
    days = {first.date(), max(last - timedelta(minutes=1), first).date()}  # a recording may run a little past midnight
    by_period = defaultdict(list)
    for count in (counts := read_own_counts(path, survey, known_classes(connection), days)):
        by_period[count.start, count.end].append(count)
    if len(by_period) > MAX_PERIODS:
        raise InputError(f"{path} has {len(by_period):,} intervals, and the limit is {MAX_PERIODS:,}")

    classes = sorted({count.vehicle_class for count in counts if count.vehicle_class})
    cells: defaultdict[tuple[Subject | None, str | None], list[_Cell]] = defaultdict(list)
    for (start, end), own in sorted(by_period.items()):
        scope = replace(survey.scope, since=start, until=end)
        interval = replace(survey, scope=scope, edges=[start.timestamp(), end.timestamp()])
        for vehicle_class, cell in _compare(interval, own, classes):
            if not cell.observed:
                where = next(count.where for count in own if count.subject == cell.subject)
                raise InputError(
                    f"{where}: its lines were not observed at {start.astimezone(scope.zone):%Y-%m-%d %H:%M}. "
                    f"The footage runs from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} in {scope.zone}"
                )
            cells[cell.subject, vehicle_class].append(cell)
            cells[None, vehicle_class].append(cell)
    subjects = sorted({count.subject for count in counts}, key=lambda subject: [part or "" for part in subject])
    return [
        _error(subject, vehicle_class, cells[subject, vehicle_class])
        for subject in (*subjects, None)
        for vehicle_class in (*classes, None)
        if (subject, vehicle_class) in cells
    ]


def geh(found: float, counted: float) -> float:
    """The GEH statistic of two hourly flows: the square root of 2 (found - counted)^2 / (found + counted)."""
    return math.sqrt(2 * (found - counted) ** 2 / (found + counted)) if found + counted else 0.0


def _compare(survey: Survey, own: Sequence[OwnCount], classes: Sequence[str]) -> Iterable[tuple[str | None, _Cell]]:
    """One interval's counts. Where they are by class, one that the file has only elsewhere had no vehicles here."""
    found, watched = _our_counts(survey), survey.watched()
    theirs: defaultdict[Subject, dict[str | None, int]] = defaultdict(dict)
    for count in own:
        theirs[count.subject][count.vehicle_class] = count.vehicles
    for subject, counted in theirs.items():
        ends = subject.origin, subject.destination or subject.origin
        observed = min(observed_shares(watched[line], survey.edges)[0] for line in ends)
        pairs: dict[str | None, tuple[int, int]] = {}
        if any(counted):
            pairs = {name: (counted.get(name, 0), found[subject][name]) for name in classes}
        if None in counted:
            pairs[None] = counted[None], found[subject].total()
        else:
            pairs[None] = sum(counted.values()), sum(found[subject][name] for name in classes)
        for name, (their_count, our_count) in pairs.items():
            yield name, _Cell(subject, own[0].start, own[0].end, their_count, our_count, observed)


def _our_counts(survey: Survey) -> defaultdict[Subject, Counter[str | None]]:
    vehicles = list(survey.vehicles())
    found: defaultdict[Subject, Counter[str | None]] = defaultdict(Counter)
    for movement in tally_movements(survey, vehicles, by_class=True):
        if movement.destination:
            found[Subject(movement.origin, movement.destination, None)][movement.vehicle_class] += (
                movement.vehicles or 0
            )
    for crossed in tally_crossings(survey, vehicles, by_class=True):
        for direction in (crossed.direction, None):
            found[Subject(crossed.line, None, direction)][crossed.vehicle_class] += crossed.vehicles or 0
    return found


def _error(subject: Subject | None, vehicle_class: str | None, cells: Sequence[_Cell]) -> CountError:
    counted, found = sum(cell.counted for cell in cells), sum(cell.found for cell in cells)
    hours: defaultdict[Subject, float] = defaultdict(float)
    for cell in cells:
        hours[cell.subject] += cell.hours
    hourly_found = sum(cell.found / hours[cell.subject] for cell in cells)
    hourly_counted = sum(cell.counted / hours[cell.subject] for cell in cells)
    origin, destination, direction = subject or (None, None, None)
    return CountError(
        origin,
        destination,
        direction,
        vehicle_class,
        counted,
        found,
        error_percent=round(100 * (found - counted) / counted, 1) if counted else None,
        absolute_error=sum(abs(cell.found - cell.counted) for cell in cells),
        geh=round(geh(hourly_found, hourly_counted), 2),
        observed=round(sum(cell.observed * cell.hours for cell in cells) / sum(hours.values()), 4),
    )
