"""Someone's own counts, read against the site's lines, classes and clock."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pipeline.query.scope import read_names
from pipeline.query.survey.count_sheet import EXAMPLE, read_sheet
from pipeline.query.survey.survey import Survey
from pipeline.values.times import parse_bound
from reid.errors import InputError, did_you_mean

_TOTALS = "total", "totals", "grand total", "subtotal", "sum", "all", "all classes", "all vehicles"
_SURVEY_CLASSES = {  # as on the usual count forms
    "van": ("lgv",),
    "truck": ("hgv", "ogv", "ogv1", "ogv2", "lorry", "lorries"),
    "bus": ("buses", "psv", "coach"),
    "motorcycle": ("mc", "mcl", "motorbike"),
}
_CLOCK = r"\d\d?(?::\d\d){1,2}(?:\s*[ap]m)?"


class Subject(NamedTuple):
    """What was counted: a movement, or with no destination a line, in one direction or both."""

    origin: str
    destination: str | None
    direction: str | None


@dataclass(frozen=True)
class OwnCount:
    """One number in the file."""

    where: str
    start: datetime
    end: datetime
    subject: Subject
    vehicle_class: str | None
    """None for all classes together."""
    vehicles: int


def read_own_counts(path: Path, survey: Survey, classes: Collection[str], days: Collection[date]) -> list[OwnCount]:
    """`days` are the first and the last of the footage. If they are the same, a time of day needs no date."""
    spellings = {name.casefold() + ending: name for name in classes for ending in ("", "s")}
    for name, others in _SURVEY_CLASSES.items():
        spellings |= {other + ending: name for other in others for ending in ("", "s") if name in classes}
    period = cache(lambda day, start, end: _period(day, start, end, survey.scope.zone, days))
    counts = []
    for where, row in read_sheet(path, spellings):
        if _is_total(row):
            continue
        try:
            start, end = period(row.get("date", ""), row["start"], row.get("end", ""))
            subject = _subject(row, survey)
            counts += [OwnCount(where, start, end, subject, *number) for number in _numbers(row, spellings)]
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    if not counts:
        raise InputError(f"{path} has no counts. Expected rows of `{EXAMPLE}`")
    _refuse_overlaps(counts)
    return counts


def _is_total(row: Mapping[str, str]) -> bool:
    """A row that adds up others has a word such as Total where its time or its lines would be."""
    return any(row.get(column, "").casefold().rstrip(":") in _TOTALS for column in ("date", "start")) or (
        row.get("origin", "").casefold().rstrip(":") in _TOTALS and not row.get("destination")
    )


def _period(day: str, start: str, end: str, zone: ZoneInfo, days: Collection[date]) -> tuple[datetime, datetime]:
    if not end and (both := re.fullmatch(rf"(?i)({_CLOCK})\s*(?:-|\N{{EN DASH}}|to)\s*({_CLOCK})", start)):
        start, end = both.groups()
    if not start or not end:
        raise InputError("an interval needs a start and an end: in two columns, or as in 08:00-08:15")
    if not (":" in start and ":" in end):
        raise InputError(f"cannot read {end if ':' in start else start!r} as a time. Write it like 2026-03-02 08:00")
    if re.fullmatch(_CLOCK, start, re.IGNORECASE):
        if not day and len(days) != 1:
            raise InputError(f"the footage is of several days, so {start} needs a date. Add a column `date`")
        start = f"{day or min(days)} {start}"
    now, start, end = datetime.now(UTC), _settle_date(start, days), _settle_date(end, days)
    first = parse_bound(start, zone, end=False, now=now, usual_day=min(days))
    its_day, end = first.astimezone(zone).date(), re.sub("^24:00", "00:00", end)
    last = parse_bound(end, zone, end=False, now=now, usual_day=its_day)
    if re.fullmatch(r"(?i)0?0:00(:00)?|12:00(:00)?\s*am", end):
        last = parse_bound(end, zone, end=False, now=now, usual_day=its_day + timedelta(days=1))
    if last <= first:
        raise InputError(f"the interval must end after it starts, but runs from {start} until {end}")
    return first, last


def _settle_date(text: str, days: Collection[date]) -> str:
    """Spreadsheets save 2 March as 02/03 or as 3/2. If only one of its readings has footage, it is that one."""
    if not (written := re.match(r"(\d\d?)[./-](\d\d?)[./-](?:20)?(\d\d)\b", text)):
        return text
    first, second, year = map(int, written.groups())
    readings = {f"{2000 + year}-{month:02}-{day:02}" for month, day in ((first, second), (second, first))}
    fitting = [reading for reading in readings if str(min(days)) <= reading <= str(max(days) + timedelta(days=1))]
    return fitting[0] + text[written.end() :] if len(fitting) == 1 else text


def _subject(row: Mapping[str, str], survey: Survey) -> Subject:
    def line(column: str) -> str:
        known = {line.name for line in survey.lines}
        typed = row.get(column, "")
        names = read_names([typed if typed in known else typed.removeprefix("'")], known, "there is no line")
        if len(names) != 1:
            raise InputError(f"the {column} must be one line, not {typed!r}")
        return names[0]

    if row.get("line"):
        ways = survey.ways(name := line("line"))
        if (direction := row.get("direction", "").casefold()) not in ("", "both", *ways):
            raise InputError(f"the line {name!r} is crossed going {' or '.join(ways)}, not {row['direction']!r}")
        return Subject(name, None, direction if direction in ways else None)
    if not (row.get("origin") and row.get("destination")):
        raise InputError("the row needs an origin and a destination, or a line. Fill in every row")
    if (origin := line("origin")) == (destination := line("destination")):
        raise InputError(f"a movement is between two lines, but both are {origin!r}. U-turns need a line for each way")
    return Subject(origin, destination, None)


def _numbers(row: Mapping[str, str], spellings: Mapping[str, str]) -> Iterator[tuple[str | None, int]]:
    """From a column for each class, and from the column of vehicles."""
    by_class: Counter[str] = Counter()
    for column, cell in row.items():
        if column.startswith("="):
            by_class[spellings[column[1:]]] += _number(cell)
    yield from by_class.items()
    if "vehicles" in row:
        typed = row.get("class", "").casefold()
        if typed and typed not in _TOTALS and typed not in spellings:
            raise InputError(
                f"the detector has no class {row['class']!r}. {did_you_mean(typed, {*spellings.values()})}"
            )
        yield spellings.get(typed), _number(row["vehicles"])
    elif not by_class:
        raise InputError("there is no column of numbers. Head it `vehicles`, or give each class a column")


def _number(text: str) -> int:
    if whole := re.fullmatch(r"\+?(\d{1,9})(?:[.,]00?)?", text, re.ASCII):
        return int(whole[1])
    if re.fullmatch(r"\d(\.\d+)?[eE]\+0?\d", text) and float(text).is_integer():
        return int(float(text))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", text):
        raise InputError(f"{text} can be read two ways. Write it with no separator")
    if re.fullmatch(r"[1-9]\d{0,2}[.,'\s]\d{3}", text):
        return int(re.sub(r"\D", "", text))
    problem = f"{text!r} is not a whole number of vehicles" if text else "a count is empty"
    raise InputError(f"{problem}. Write 0 if there were none, or remove the row if it was not counted")


def _refuse_overlaps(counts: Collection[OwnCount]) -> None:
    series = defaultdict(list)
    for count in counts:
        series[count.subject, count.vehicle_class].append(count)
    for own in series.values():
        for earlier, later in pairwise(sorted(own, key=lambda count: count.start)):
            if later.start < earlier.end:
                line = earlier.where.rpartition(":")[2]
                raise InputError(f"{later.where}: line {line} counts the same vehicles. Keep one, or add them up")
