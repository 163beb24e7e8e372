"""Finding that a new track is a lost vehicle, come out from behind another or found again by the detector.

One box says little after a gap, and the boxes on either side of it show only part of the vehicle. So the question waits
until the new track has a speed and a look of its own.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from pipeline.tracking import appearance
from pipeline.tracking.motion import Array
from pipeline.tracking.track import CONFIRMING_CONFIDENCE, CONFIRMING_SIGHTINGS, Track, differences
from pipeline.values.updates import Observation

LOST_SECONDS = 0.5  # unseen for this long, a track has not just missed a frame
YOUNG_SECONDS = 2.5  # an older track is no longer asked where it came from
UNCOVERING_SECONDS = 10.0  # but one that stands is asked for longer: a bus may draw away slowly
LONG_GAP_SECONDS = 1.1  # after which a single box no longer settles which vehicle it is
RIVAL_SHARE = 0.85  # of the difference from the next most alike
TWIN_OVERLAP = 0.6  # of the smaller of two boxes on one vehicle
HANDOVER_SECONDS = 1.0  # for which a vehicle can have two boxes, such as its cab and all of it, before one takes over
END_SECONDS, END_BOXES = 1.5, 30  # of a track, at most, over which its speed and size are taken
# Standard deviations of the place and speed in vehicle sizes, and of the size as a ratio.
NOISE = 0.3, 0.5, 0.25
DRIFT = 0.2, 0.3, 0.08  # is added for each second of the gap
PACE_DRIFT = 0.2, 0.2, 0.0  # and this for each vehicle size covered in it
# However well their courses meet, the way from the last box to the first must have been driven in the gap: at most
# this many times as fast as either, give or take this many vehicle sizes for boxes that show only a part.
HASTE, LEAP_SIZES = 1.2, 1.0
STRANGER_DENSITY = -7.0  # log density of the place, speed and size with which another vehicle would turn up


class _End(NamedTuple):
    time: float
    centre: complex
    """Across is real, and down imaginary."""
    speed: complex
    size: tuple[float, float]


def reunions(tracks: Sequence[Track], time: float) -> list[tuple[Track, Track]]:
    """Pairs of a lost track and the young one, seen at `time`, that continues it."""
    lost = [track for track in tracks if track.confirmed and time - track.last_seen >= LOST_SECONDS]
    present = [track for track in tracks if track.last_seen == time and track.sightings >= CONFIRMING_SIGHTINGS]
    young = [track for track in present if _is_young(track)]
    if not lost or not young:
        return []
    levels = _levels(lost, young)
    scored = [
        (_log_odds(old, new, levels[row, column]), old, new)
        for row, old in enumerate(lost)
        for column, new in enumerate(young)
        if _could_follow(old, new)
    ]
    pairs, taken = [], set[int]()
    for odds, old, new in sorted(scored, key=lambda each: -each[0]):
        if odds > 0 and taken.isdisjoint((old.number, new.number)) and _is_unrivalled(old, new, lost, present):
            taken |= {old.number, new.number}
            pairs.append((old, new))
    return pairs


def _is_young(track: Track) -> bool:
    age = track.last_seen - track.observations[0].time
    return not track.reported and age <= (YOUNG_SECONDS if track.moved else UNCOVERING_SECONDS)


def _could_follow(old: Track, new: Track) -> bool:
    """It began after the other ended, or as a second box on the same vehicle."""
    first, last = new.observations[0], old.observations[-1]
    if first.time > last.time:
        return True
    if old.number > new.number or last.time - first.time > HANDOVER_SECONDS:
        return False
    twin = min(new.observations, key=lambda box: abs(box.time - last.time))
    across = min(last.x + last.width, twin.x + twin.width) - max(last.x, twin.x)
    down = min(last.y + last.height, twin.y + twin.height) - max(last.y, twin.y)
    return across > 0 and across * down > TWIN_OVERLAP * min(last.width * last.height, twin.width * twin.height)


def _is_unrivalled(old: Track, new: Track, lost: Sequence[Track], present: Sequence[Track]) -> bool:
    """After a long gap, the two must look more like each other than either does like any other vehicle.

    A track that had faded away is not taken up again: its vehicle has driven out of sight, and this is the next.
    """
    born = new.observations[0].time
    if born - old.last_seen <= LONG_GAP_SECONDS or (old.parked and not new.moved):
        return True
    if max(box.confidence for box in old.observations[-CONFIRMING_SIGHTINGS:]) < CONFIRMING_CONFIDENCE:
        return False
    others = [track for track in present if track is not new]
    earlier = [track for track in lost if track is not old and track.last_seen < born]
    rivals = np.append(_levels([old], others), _levels(earlier, [new]))
    return bool((_levels([old], [new]) <= RIVAL_SHARE * rivals).all())


def _levels(olds: Sequence[Track], news: Sequence[Track]) -> Array:
    """(olds, news): the least difference between their swatches."""
    levels = [differences(olds, new.swatches).min(axis=1) for new in news]
    return np.reshape(levels, (len(news), len(olds))).T


def _log_odds(old: Track, new: Track, levels: float) -> float:
    gap, standing = max(new.observations[0].time - old.last_seen, 0), old.parked and not new.moved
    if levels > appearance.unlike_levels(standing, gap):
        return -np.inf
    before, after = _end(old.observations), _end(new.observations)
    if standing:  # it is expected where it stood, however long ago that was
        gap, before, after = 0, before._replace(speed=0), after._replace(speed=0)
    size, speed = math.prod(before.size + after.size) ** (1 / 4), (before.speed + after.speed) / 2
    leap = abs(_centre(new.observations[0]) - _centre(old.observations[-1]))
    if not standing and leap > LEAP_SIZES * size + HASTE * max(abs(before.speed), abs(after.speed)) * gap:
        return -np.inf
    errors = (
        abs(after.centre - before.centre - speed * (after.time - before.time)) / size,
        abs(after.speed - before.speed) / size,
        math.hypot(math.log(after.size[0] / before.size[0]), math.log(after.size[1] / before.size[1])),
    )
    density = 0.0
    for error, noise, drift, pace_drift in zip(errors, NOISE, DRIFT, PACE_DRIFT, strict=True):
        spread = noise + (drift + pace_drift * abs(speed) / size) * gap
        density -= 0.5 * (error / spread) ** 2 + math.log(2 * math.pi * spread**2)  # a normal in two dimensions
    return density - STRANGER_DENSITY + float(appearance.log_odds(levels, gap + END_SECONDS))


def _end(observations: Sequence[Observation]) -> _End:
    """Of the latest boxes. Medians, which a box or two that show half a vehicle do not move."""
    boxes = [box for box in observations[-END_BOXES:] if box.time >= observations[-1].time - END_SECONDS]
    time = fmean(box.time for box in boxes)
    times, centres = [box.time - time for box in boxes], [_centre(box) for box in boxes]
    x, x_speed = _line(times, [centre.real for centre in centres])
    y, y_speed = _line(times, [centre.imag for centre in centres])
    size = median(box.width for box in boxes), median(box.height for box in boxes)
    return _End(time, complex(x, y), complex(x_speed, y_speed), size)


def _centre(box: Observation) -> complex:
    return complex(box.x + box.width / 2, box.y + box.height / 2)


def _line(times: Sequence[float], places: Sequence[float]) -> tuple[float, float]:
    """The place at time 0, and the speed."""
    points = list(zip(times, places, strict=True))
    speed = median([(end - start) / (until - since) for (since, start), (until, end) in pairwise(points)] or [0])
    return median(place - speed * time for time, place in points), speed
