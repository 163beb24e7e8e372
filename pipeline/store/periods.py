"""Times as people type them, read in the stored site's zone."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.values.times import is_time_of_day, parse_bound, parse_zone
from reid.errors import InputError


def site_zone(connection: sa.Connection, chosen: str | ZoneInfo | None = None) -> ZoneInfo:
    """The chosen zone, or else the one in the latest cameras file that had one, or else UTC."""
    latest = sa.select(s.runs.c.timezone).where(s.runs.c.timezone.is_not(None)).order_by(s.runs.c.id.desc()).limit(1)
    return parse_zone(chosen or connection.scalar(latest) or "UTC")


def read_period(
    connection: sa.Connection, start: str | date | None, end: str | date | None, zone: ZoneInfo
) -> tuple[datetime | None, datetime | None]:
    """A period as people type it. A time with no day is on the day of the latest tracklet.

    One that runs over midnight, such as 23:00 to 01:00, is the last such night to have begun by then.
    """
    if not start and not end:
        return None, None
    now = datetime.now(UTC)
    latest = connection.scalar(sa.select(sa.func.max(s.tracklets.c.entered_at))) or now

    def bound(given: str | date | None, usual: datetime, *, is_end: bool, days: int = 0) -> datetime | None:
        day = usual.astimezone(zone).date() + timedelta(days=days)
        return parse_bound(given, zone, end=is_end, now=now, usual_day=day) if given else None

    since = bound(start, latest, is_end=False)
    until = bound(end, since or latest, is_end=True)  # "yesterday 08:00" until "09:00"
    if since and until and until < since and is_time_of_day(end):
        if is_time_of_day(start) and since > latest:
            since = bound(start, latest, is_end=False, days=-1)
        else:
            until = bound(end, since, is_end=True, days=1)
    if since and until and until <= since:
        first, last = (f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}" for moment in (since, until))
        raise InputError(f"the period must end after it starts, but runs from {first} until {last}")
    return since, until
