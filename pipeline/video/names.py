"""The times that recorders put in the names of files and folders."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import groupby, pairwise
from pathlib import Path

from pipeline.values.times import readings
from reid.errors import InputError

STAMP_SECONDS = 900  # a file's own stamp this close to one reading of its name settles it; the other is an hour away
PATH_PARTS = 8  # the deepest layout has six folders from the year on

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./Y年]?(0[1-9]|1[0-2])[-_./M月]?([0-3]\d)[D日]?")
_UNIX = re.compile(r"(?<!\d)(?<!\d[a-f])(1[2-9]\d{8})(?:_?(\d{3}|\d{6}|\d{9})|\.(\d{1,9}))?(?![\da-zA-Z])")  # from 2008
_AM_OR_PM = r"[\s_-]?[AaPp]\.?[Mm](?![A-Za-z\d])"
_HOUR = rf"(?P<hour>\d\d|\d(?=(?:[-_.:]\d\d){{1,2}}{_AM_OR_PM}))"
_MINUTE, _SECOND = r"(?P<minute>\d\d)", r"(?P<second>\d\d)(?:(?:[.,]|[_-]?(?=\d{3}(?!\d)))(?P<fraction>\d{3,9}))?"
_ZONE = (
    rf"(?P<half>{_AM_OR_PM})?"
    r"(?P<offset>Z|\+\d\d:?\d\d|(?<=T\d\d.\d\d.\d\d)-[01]\d:?[03]0(?!\d)|(?<=T\d{6})-[01]\d[03]0(?!\d))?"
)
_NEXT = r"(?=(?:[^/]*/){0,4}[^/]*$)(?: at |[T_ ./-]{0,3})"  # the time follows the date, in the name or not far above
_FOLDERS, _IN_NAME = r"(?:[^/]*/){0,5}", r"(?=[^/]*$)"
_FRIGATE = re.compile(rf"(?P<utc>)/{_HOUR}/[^/]*/{_MINUTE}\.{_SECOND}\.mp4$")
# What may follow a date. The first that fits counts.
_TIMES = [
    re.compile(pattern)
    for pattern in (
        rf"{_FOLDERS}{_IN_NAME}.*?(?<!\d){_HOUR}(?P<mark>[-_.:]){_MINUTE}(?P=mark){_SECOND}{_ZONE}",  # 001/dav/08.00.00
        rf"{_FOLDERS}?(?<=/){_HOUR}/(?:[^/]+/)??{_MINUTE}[-_./]{_SECOND}(?!\d){_IN_NAME}",  # 001/jpg/08/00/00
        rf"[^/\d]*/{_FOLDERS}(?=(?P<run>\d{{6}})){_HOUR}{_MINUTE}{_SECOND}{_ZONE}{_IN_NAME}",  # gate/080000
        rf"{_NEXT}{_HOUR}[hH时]?[-_.:/]?{_MINUTE}[mM分]?[-_.:]?{_SECOND}{_ZONE}",  # _080000, 08H/00M00S
        rf"{_NEXT}(?<=\D)(?=(?P<run>\d{{4}})){_HOUR}{_MINUTE}{_ZONE}(?![\dxp])",  # _0800, but not _1920x1080
        rf"{_NEXT}{_HOUR}[hH时]?[-_.:/]?{_MINUTE}{_ZONE}(?![\dxp])",  # _08-00
        rf"[^/\d]*/{_FOLDERS}{_HOUR}[-.:h]{_MINUTE}{_ZONE}(?!\d){_IN_NAME}",  # gate/08-00
    )
]


@dataclass(frozen=True)
class WrittenTime:
    """A time as a name gives it."""

    moment: datetime
    """Without a zone if it is in the site's."""
    precision: float = 1.0
    """Seconds: 60 if it has none."""
    number: int | None = None
    """Its digits, if they stand alone and so might only count the files."""


def written_time(path: Path) -> WrittenTime | None:
    """The time in a file's name, or else in the nearest folders."""
    text = "/".join(path.parts[-PATH_PARTS:])
    dates, name_start = list(_DATE.finditer(text)), len(text) - len(path.name)
    for time in _times_after([date for date in dates if date.start() >= name_start]):
        return time
    if unix := _UNIX.search(path.name):
        return WrittenTime(datetime.fromtimestamp(float(f"{unix[1]}.{unix[2] or unix[3] or 0}"), UTC))
    return next(_times_after([date for date in reversed(dates) if date.start() < name_start]), None)


def named_times(
    paths: Sequence[Path], zone: tzinfo, stamp: Callable[[int], float], seconds: float = 0.0
) -> list[float | None]:
    """The Unix time that each file is named for. `paths` are in the order of their names.

    `stamp(index)` is what the file itself says of its time, and `seconds` is the length of the first.
    """
    written = [written_time(path) for path in paths]
    if _are_counted([time for time in written if time and time.number is not None], seconds):
        written = [time if time and time.number is None else None for time in written]
    options = [_readings(time, path, zone) if time else [] for time, path in zip(written, paths, strict=True)]
    times: list[float | None] = []
    for repeated, group in groupby(range(len(paths)), lambda index: len(options[index]) > 1):
        if repeated:
            times += _settle([(paths[index], stamp(index), options[index]) for index in group], zone)
        else:
            times += [options[index][0] if options[index] else None for index in group]
    return times


def _times_after(dates: Sequence[re.Match[str]]) -> Iterator[WrittenTime]:
    for date in dates:
        rest, day = date.string[date.end() :], "-".join(date.groups())
        patterns = [_FRIGATE, *_TIMES] if date[0] == day else _TIMES
        if found := next(filter(None, (pattern.match(rest) for pattern in patterns)), None):
            with suppress(ValueError):  # digits that only look like a time
                yield _written(day, found.groupdict())


def _written(day: str, fields: dict[str, str | None]) -> WrittenTime:
    hour, half, second, run = int(fields["hour"] or 0), fields.get("half"), fields.get("second"), fields.get("run")
    if half and 1 <= hour <= 12:
        hour = hour % 12 + 12 * ("p" in half.lower())
    offset = "Z" if "utc" in fields else fields.get("offset") or ""
    text = f"{day}T{hour:02}:{fields['minute']}:{second or '00'}.{fields.get('fraction') or 0}{offset}"
    return WrittenTime(datetime.fromisoformat(text), 1 if second else 60, int(run) if run else None)


def _are_counted(times: Sequence[WrittenTime], seconds: float) -> bool:
    """Whether names such as 2026-03-02_0001 number the files: they go up by one, and the files are not that long."""
    if not times or abs(seconds - times[0].precision) < 1:
        return False
    numbers = [time.number or 0 for time in times]
    if len(times) == 1:
        return numbers == [1]
    first_few = numbers[:30]  # later ones, such as 0060, are no time at all
    is_rising = all(later - number in (1, 41) for number, later in pairwise(first_few))
    return is_rising and (numbers[0] <= 1 or seconds > 2 * times[0].precision)


def _readings(time: WrittenTime, path: Path, zone: tzinfo) -> list[float]:
    moments = [time.moment] if time.moment.tzinfo else readings(time.moment, zone)
    if not moments:
        raise InputError(f"{path} is named for a time that never happened in {zone}. Is `timezone:` right?")
    return [moment.timestamp() for moment in moments]


def _settle(files: Sequence[tuple[Path, float, list[float]]], zone: tzinfo) -> list[float]:
    """The hour that repeats when clocks go back: by the files' stamps, or by where numbered files step back."""
    paths, _, moments = zip(*files, strict=True)
    stamped = [[moment for moment in both if abs(moment - stamp) < STAMP_SECONDS] for _, stamp, both in files]
    if all(stamped):
        return [near[0] for near in stamped]
    steps_back = [index + 1 for index, (before, after) in enumerate(pairwise(moments)) if after[0] < before[0]]
    if len(steps_back) == 1:
        return [both[index >= steps_back[0]] for index, both in enumerate(moments)]
    raise InputError(
        f"{paths[stamped.index([])]} is named for a time that happened twice in {zone}. "
        "Add its offset to the name, as in 2026-10-25T01-30-00+0100."
    )
