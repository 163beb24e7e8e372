"""Cutting a period into intervals that begin where the site's clocks say they should."""

import math
from datetime import datetime, time, timedelta

import sqlalchemy as sa

from pipeline.query.observed import footage_period
from pipeline.query.scope import Scope
from pipeline.values.times import parse_duration, readings
from reid.errors import InputError

MAX_INTERVALS = 40_000  # a year of quarter hours fits
MAX_ROWS = 1_000_000  # what a spreadsheet holds
_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)


def interval_edges(connection: sa.Connection, scope: Scope, interval: str | timedelta | None) -> list[float]:
    """The Unix times between intervals, with both ends; none if there is no period to speak of.

    An end that was not asked for is that of the footage, widened to a whole interval.
    """
    step = None if interval is None else _step(interval)
    footage = footage_period(connection, scope.ahead)
    start, end = scope.since or (footage and footage[0]), scope.until or (footage and footage[1])
    if not start or not end or end <= start:
        return []
    if step is None:
        return [start.timestamp(), end.timestamp()]
    if (number := math.ceil((end - start) / step)) > MAX_INTERVALS:
        raise InputError(
            f"that makes {number:,} intervals, and the limit is {MAX_INTERVALS:,}. Use longer ones or a shorter period"
        )
    marks = _clock_marks(start, end, step, scope)
    first = start if scope.since else max(mark for mark in marks if mark <= start)
    last = end if scope.until else min(mark for mark in marks if mark >= end)
    return [edge.timestamp() for edge in (first, *(mark for mark in marks if first < mark < last), last)]


def check_rows(edges: list[float], series: int) -> None:
    """Refuse an answer with `series` rows for each interval, if that is too many."""
    if (rows := (len(edges) - 1) * series) > MAX_ROWS:
        raise InputError(
            f"that makes {rows:,} rows, and the limit is {MAX_ROWS:,}. Use longer intervals or fewer cameras"
        )


def _step(interval: str | timedelta) -> timedelta:
    step = parse_duration(interval)
    if not timedelta(seconds=1) <= step <= 366 * _DAY or (_DAY % step and step % _DAY):
        raise InputError(
            f"the interval {interval} must divide a day, as 30s, 15m and 2h do, or be whole days up to a year"
        )
    return step


def _clock_marks(start: datetime, end: datetime, step: timedelta, scope: Scope) -> list[datetime]:
    """Steps by the wall clock, so the days on which it changes last 23 or 25 hours. Weeks begin on Monday."""
    first, last = (moment.astimezone(scope.zone).replace(tzinfo=None) for moment in (start, end))
    origin = datetime.combine(first.date(), time()) - (timedelta(0) if step % _WEEK else first.weekday() * _DAY)
    slack = timedelta(hours=2)  # the most that clocks change by
    marks = set()
    for index in range((first - slack - origin) // step, (last + slack - origin) // step + 2):
        local = origin + index * step
        moments = readings(local, scope.zone) or [local.replace(tzinfo=scope.zone).astimezone(start.tzinfo)]
        marks.update(moments if step <= timedelta(hours=1) else moments[:1])
    return sorted(marks)
