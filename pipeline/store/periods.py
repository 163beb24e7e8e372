"""Times as people type them, read in the stored site's zone."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from pipeline.store import schema as s
from pipeline.values.times import parse_bound, parse_zone
from reid.errors import InputError


def site_zone(connection: sa.Connection, chosen: str | ZoneInfo | None = None) -> ZoneInfo:
    """The chosen zone, or else the one in the latest cameras file that had one, or else UTC."""
    latest = sa.select(s.runs.c.timezone).where(s.runs.c.timezone.is_not(None)).order_by(s.runs.c.id.desc()).limit(1)
    return parse_zone(chosen or connection.scalar(latest) or "UTC")


def read_period(
    connection: sa.Connection, start: str | date | None, end: str | date | None, zone: ZoneInfo
) -> tuple[datetime | None, datetime | None]:
    """A period as people type it. A time with no day is on the day of the latest tracklet."""
    if not start and not end:
        return None, None
    now = datetime.now(UTC)
    day = (connection.scalar(sa.select(sa.func.max(s.tracklets.c.entered_at))) or now).astimezone(zone).date()
    since = parse_bound(start, zone, end=False, now=now, usual_day=day) if start else None
    day = since.astimezone(zone).date() if since else day  # "yesterday 08:00" until "09:00"
    until = parse_bound(end, zone, end=True, now=now, usual_day=day) if end else None
    if since and until and until <= since:
        first, last = (f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}" for moment in (since, until))
        raise InputError(f"the period must end after it starts, but runs from {first} until {last}")
    return since, until
