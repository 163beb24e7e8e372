"""The times that recorders put in file names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import groupby, pairwise
from pathlib import Path

from pipeline.values.times import readings
from pipeline.values.updates import Clip
from reid.errors import InputError

STAMP_SECONDS = 900  # a file's own stamp this close to one reading of its name settles it; the other is an hour away
_AM_OR_PM = r"[\s_-]?[AaPp]\.?[Mm](?![A-Za-z\d])"
_NAMED_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./\\]?(\d\d)[-_./\\]?(\d\d)(?:[T_ ./\\-]| at )?"
    rf"(\d\d|\d(?=[-_.:]\d\d[-_.:]\d\d{_AM_OR_PM}))[-_.:h/\\]?(\d\d)[-_.:m]?(\d\d)(?:[.,_-]?(\d{{3}})(?!\d))?"
    rf"({_AM_OR_PM})?"
    r"(Z|\+\d\d:?\d\d|(?<=T\d\d.\d\d.\d\d)-[01]\d:?[03]0(?!\d)|(?<=T\d{6})-[01]\d[03]0(?!\d))?"
)


def time_by_name(clips: Sequence[Clip], zone: tzinfo) -> list[Clip]:
    """Give the time in its name to each clip that has one. `clips` are in the order of their names."""
    options = [_moments(clip.files[0], zone) if clip.files else [] for clip in clips]
    named = []
    for repeated, group in groupby(zip(clips, options, strict=True), lambda pair: len(pair[1]) > 1):
        some, moments = zip(*group, strict=True)
        starts = _settle(some, moments, zone) if repeated else [each[0] if each else None for each in moments]
        for clip, start in zip(some, starts, strict=True):
            named.append(clip if start is None else replace(clip, start=start, origin="name"))
    return named


def _settle(clips: Sequence[Clip], moments: Sequence[list[float]], zone: tzinfo) -> list[float]:
    """The hour that repeats when clocks go back: by the files' stamps, or by where numbered clips step back."""
    stamped = [
        [moment for moment in both if abs(moment - clip.start) < STAMP_SECONDS]
        for clip, both in zip(clips, moments, strict=True)
    ]
    if all(stamped):
        return [near[0] for near in stamped]
    steps_back = [index + 1 for index, (before, after) in enumerate(pairwise(moments)) if after[0] < before[0]]
    if len(steps_back) == 1:
        return [both[index >= steps_back[0]] for index, both in enumerate(moments)]
    raise InputError(
        f"{clips[stamped.index([])].name} is named for a time that happened twice in {zone}. "
        "Add its offset to the name, as in 2026-10-25T01-30-00+0100."
    )


def _moments(path: Path, zone: tzinfo) -> list[float]:
    """Recorders put the date in the name, or in the folders above it."""
    found = _NAMED_TIME.search(path.name) or _NAMED_TIME.search(str(Path(*path.parts[-5:])))
    if not found:
        return []
    year, month, day, hour, minute, second, milliseconds, half, offset = found.groups()
    if half and 1 <= int(hour) <= 12:
        hour = f"{int(hour) % 12 + 12 * ('p' in half.lower()):02}"
    try:
        moment = datetime.fromisoformat(
            f"{year}-{month}-{day}T{hour}:{minute}:{second}.{milliseconds or 0}{offset or ''}"
        )
    except ValueError:  # digits that only look like a date
        return []
    moments = [moment] if offset else readings(moment, zone)
    if not moments:
        raise InputError(f"{path} is named for a time that never happened in {zone}. Is `timezone:` right?")
    return [moment.timestamp() for moment in moments]
