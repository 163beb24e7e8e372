"""A folder of still frames as one recording: when each was taken."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from itertools import groupby, pairwise
from statistics import median

from pipeline.values.updates import Clip
from pipeline.values.wording import count
from pipeline.video.names import named_times
from pipeline.video.stamps import DEFAULT_FPS
from reid.images import SUFFIXES as IMAGE_SUFFIXES

log = logging.getLogger(__name__)

NAMED_SHARE = 0.9  # if so many pictures are named by their time, the others are such as a recorder's `latest.jpg`
MAX_FPS = 120  # names that lie closer than this allows end in a number, and not in milliseconds


def is_pictures(clip: Clip) -> bool:
    """Whether the clip is a set of still frames."""
    return bool(clip.files) and clip.files[0].suffix.lower() in IMAGE_SUFFIXES


def picture_seconds(clip: Clip, index: int, fps: float | None) -> float:
    """When a picture was taken, since the clip began. One past the last is the clip's end."""
    if clip.times and not fps:
        return clip.times[index] if index < len(clip.times) else clip.seconds
    return index / (fps or DEFAULT_FPS)


def time_pictures(clip: Clip, fps: float | None, zone: tzinfo) -> Clip:
    """The clip with its start and length. Its pictures are timed by their names, unless `fps` sets an even pace."""
    files = clip.files
    moments = named_times(files, zone, lambda index: files[index].stat().st_mtime)
    named = sorted((moment, index) for index, moment in enumerate(moments) if moment is not None)
    if len(named) < NAMED_SHARE * len(files):
        seconds = len(files) / (fps or DEFAULT_FPS)
        return replace(clip, start=files[-1].stat().st_mtime - seconds, seconds=seconds)
    if unnamed := [path for path, moment in zip(files, moments, strict=True) if moment is None]:
        log.warning(
            "%s left out for having no time in the name, such as %s", count(len(unnamed), "picture"), unnamed[0]
        )
    times = [moment for moment, _ in named]
    if len(times) > 1 and 0 < _usual_step(times) < 1 / MAX_FPS:
        times = [math.floor(time) for time in times]
    clip = replace(clip, start=times[0], origin="name", files=tuple(files[index] for _, index in named))
    if fps or times[0] == times[-1]:
        return replace(clip, seconds=len(named) / (fps or DEFAULT_FPS))
    offsets = [round(time - times[0], 4) for time in _spread(times)]
    return replace(clip, times=tuple(offsets), seconds=offsets[-1] + min(_usual_step(offsets), 1))


def _usual_step(times: Sequence[float]) -> float:
    return median(later - time for time, later in pairwise(times))


def _spread(times: Sequence[float]) -> list[float]:
    """Pictures named for one moment share its second. If they are a burst, they follow one another as in a video."""
    groups = [(moment, len(list(same))) for moment, same in groupby(times)]
    sizes = [size for _, size in groups]
    usual = median(sizes[1:-1]) if sizes[2:] else max(sizes)
    every_second = _usual_step([moment for moment, _ in groups]) <= 1
    spread = []
    for (moment, size), (following, _) in pairwise([*groups, (math.inf, 0)]):
        is_edge = following - moment > 1 or moment == times[0]  # so it may hold only a part of its second's pictures
        step = 1 / (max(size, usual) if is_edge else size) if every_second else 1 / DEFAULT_FPS
        step = min(step, (following - moment) / size)
        begins_late = every_second and moment == times[0] and following - moment == 1
        first = following - size * step if begins_late else moment
        spread += [first + index * step for index in range(size)]
    return spread
