"""Times as people write them. Inside the product, a time is UTC."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from dateutil import parser

from reid.errors import InputError, did_you_mean

_AMOUNT = r"(\d{1,6}(?:\.\d+)?)?\s*+([a-z]++)\s*+"
_UNIT_SECONDS = {
    unit: seconds
    for units, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours hourly", 3600),
        ("d day days daily", 86400),
        ("w week weeks weekly", 7 * 86400),
    )
    for unit in units.split()
}


def utc(seconds: float) -> datetime:
    """The moment that Unix time `seconds` stands for."""
    return datetime.fromtimestamp(seconds, UTC)


def parse_zone(name: str | ZoneInfo) -> ZoneInfo:
    """A zone by its IANA name."""
    try:
        return ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"unknown time zone {name!r}. {did_you_mean(str(name), available_timezones())}") from None


def readings(local: datetime, zone: tzinfo) -> list[datetime]:
    """The moments at which clocks in `zone` showed `local`: none in the hour skipped, two in the hour repeated."""
    moments = {local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
    return sorted(moment for moment in moments if moment.astimezone(zone).replace(tzinfo=None) == local)


def parse_time(given: str | datetime, zone: tzinfo | None) -> datetime:
    """A date and time in any unambiguous spelling. One written without a zone is in `zone`."""
    moment = _parse_text(given) if isinstance(given, str) else given
    if not 1970 <= moment.year < 3000:
        raise InputError(f"{given} is not between the years 1970 and 3000")
    if moment.tzinfo:
        return moment.astimezone(UTC)
    if zone is None:
        raise InputError(
            f"{given} has no time zone. End it with Z or +01:00, or set `timezone:` at the top of the file"
        )
    moments = readings(moment, zone)
    if len(moments) != 1:
        happened = "happened twice" if moments else "never happened"
        raise InputError(f"{given} {happened} in {zone}, because the clocks changed. Add its offset, such as +01:00")
    return moments[0]


def _parse_text(text: str, hour: int = 0) -> datetime:
    def named_zone(name: str | None, offset: int | None) -> int | None:
        if offset is None and name:  # "IST" and "CST" each mean three things
            raise ValueError(name)
        if offset and abs(offset) >= 86400:
            raise ValueError(offset)
        return offset

    # dateutil reads "UTC+1" the POSIX way, as an hour behind.
    plain = re.sub(r"(?i)\b(UTC|GMT)\s*(?=[+-])", "", text)
    year_first = bool(re.match(r"\s*\d{4}", plain))
    if len(re.findall(r"(?<![\d:+-])\d\d?:\d\d", plain)) > 1:  # dateutil would keep the last
        raise InputError(f"{text!r} has two times of day. An offset needs its sign, as in 08:00+01:00")
    try:  # what is missing or could be read both ways shows up as a difference between these two readings
        first, second = (
            parser.parse(plain, default=default, dayfirst=day_first and not year_first, tzinfos=named_zone)
            for default, day_first in ((datetime(2000, 1, 1, hour), False), (datetime(2004, 3, 3, hour), True))  # noqa: DTZ001
        )
    except (ValueError, OverflowError):
        raise InputError(f"cannot read {text!r} as a time. Write it like 2026-03-02 08:00:00+01:00") from None
    if first != second:
        raise InputError(f"the date in {text!r} is incomplete or can be read two ways. Write it like 2026-03-02 08:00")
    return first


def parse_duration(given: str | timedelta) -> timedelta:
    """A length of time such as "15m", "1h30m", "2 days" or "hour"."""
    if isinstance(given, timedelta):
        return given
    text = given.strip().lower()
    parts = re.findall(_AMOUNT, text) if re.fullmatch(rf"(?:{_AMOUNT})+", text) else []
    if not parts or any(unit not in _UNIT_SECONDS for _, unit in parts):
        raise InputError(f"cannot read {given!r} as a length of time. Write it like 30s, 15m, 1h or 1d")
    return timedelta(seconds=sum(float(number or 1) * _UNIT_SECONDS[unit] for number, unit in parts))


def is_time_of_day(given: str | date | None) -> bool:
    """Whether it names no day, as "08:30" and "5pm" do."""
    pattern = r"(?i)\d\d?((:\d\d){1,2}(\.\d+)?\s*([ap]m)?|\s*[ap]m)\s*(Z|UTC|[+-][\d:]+)?"
    return isinstance(given, str) and bool(re.fullmatch(pattern, given.strip()))


def parse_bound(given: str | date, zone: tzinfo, *, end: bool, now: datetime, usual_day: date) -> datetime:
    """One end of a period, as `parse_time` reads it or as "now", "2h ago", "yesterday 17:00" or "08:30".

    A time of day alone is on `usual_day`. A day alone includes all of that day, so as an `end` it is the next midnight.
    """
    if isinstance(given, datetime):
        return parse_time(given, zone)
    text = str(given).strip()
    if text.lower() == "now":
        return now
    if ago := re.fullmatch(r"(?i)(?:an? )?(.+?)\s*ago", text):
        return now - min(parse_duration(ago[1]), now - utc(0))
    today = now.astimezone(zone).date()
    if named := re.fullmatch(r"(?i)(today|yesterday)\b(.*)", text):
        text = f"{today - timedelta(days=named[1].lower() == 'yesterday')}{named[2]}"
    elif is_time_of_day(text):
        text = f"{usual_day} {text}"
    moment = _parse_text(text)
    if moment.tzinfo or _parse_text(text, hour=1) == moment or not 1970 <= moment.year < 3000:
        return parse_time(text, zone)
    return (moment + timedelta(days=end)).replace(tzinfo=zone).astimezone(UTC)  # where 00:00 is skipped, this is 01:00
