"""Finding that a new track is a lost vehicle, come out from behind another or found again by the detector.

One box says little after a gap, and the boxes on either side of it show only part of the vehicle. So the question waits
until the new track has a speed and a look of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import supervision as sv

from pipeline.tracking import appearance
from pipeline.tracking.motion import Array
from pipeline.tracking.track import CONFIRMING_CONFIDENCE, CONFIRMING_SIGHTINGS, Track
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
NOISE = np.array([0.3, 0.5, 0.25])
DRIFT = np.array([0.2, 0.3, 0.08])  # is added for each second of the gap
PACE_DRIFT = np.array([0.2, 0.2, 0.0])  # and this for each vehicle size covered in it
STRANGER_DENSITY = -7.0  # log density of the place, speed and size with which another vehicle would turn up


class _End(NamedTuple):
    time: float
    centre: Array
    speed: Array
    size: Array


def reunions(tracks: Sequence[Track], time: float) -> list[tuple[Track, Track]]:
    """Pairs of a lost track and the young one, seen at `time`, that continues it."""
    lost = [track for track in tracks if track.confirmed and time - track.last_seen >= LOST_SECONDS]
    present = [track for track in tracks if track.last_seen == time and track.sightings >= CONFIRMING_SIGHTINGS]
    young = [track for track in present if _is_young(track)]
    scored = [(_log_odds(old, new), old, new) for old in lost for new in young if _could_follow(old, new)]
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
    xyxy = sv.xywh_to_xyxy(np.array([last[3:7], twin[3:7]]))
    return bool(sv.box_iou_batch(xyxy[:1], xyxy[1:], "IOS")[0, 0] > TWIN_OVERLAP)


def _is_unrivalled(old: Track, new: Track, lost: Sequence[Track], present: Sequence[Track]) -> bool:
    """After a long gap, the two must look more like each other than either does like any other vehicle.

    A track that had faded away is not taken up again: its vehicle has driven out of sight, and this is the next.
    """
    born = new.observations[0].time
    if born - old.last_seen <= LONG_GAP_SECONDS or (old.parked and not new.moved):
        return True
    if max(box.confidence for box in old.observations[-CONFIRMING_SIGHTINGS:]) < CONFIRMING_CONFIDENCE:
        return False
    rivals = [(old, track) for track in present if track is not new]
    rivals += [(track, new) for track in lost if track is not old and track.last_seen < born]
    return all(_levels(old, new) <= RIVAL_SHARE * _levels(*pair) for pair in rivals)


def _levels(old: Track, new: Track) -> float:
    return float(old.difference(new.swatches).min())


def _log_odds(old: Track, new: Track) -> float:
    gap, standing = max(new.observations[0].time - old.last_seen, 0), old.parked and not new.moved
    if (levels := _levels(old, new)) > appearance.unlike_levels(standing, gap):
        return -np.inf
    before, after = _end(old.observations), _end(new.observations)
    if standing:  # it is expected where it stood, however long ago that was
        gap, before, after = 0, before._replace(speed=np.zeros(2)), after._replace(speed=np.zeros(2))
    size = np.sqrt(np.sqrt(before.size * after.size).prod())
    speed = (before.speed + after.speed) / 2
    errors = np.array(
        [
            (after.centre - before.centre - speed * (after.time - before.time)) / size,
            (after.speed - before.speed) / size,
            np.log(after.size / before.size),
        ]
    )
    spreads = (NOISE + (DRIFT + PACE_DRIFT * np.hypot(*speed) / size) * gap)[:, None]
    density = (-0.5 * (errors / spreads) ** 2 - np.log(spreads * np.sqrt(2 * np.pi))).sum()
    return float(density - STRANGER_DENSITY + appearance.log_odds(levels, gap + END_SECONDS))


def _end(observations: Sequence[Observation]) -> _End:
    """Of the latest boxes. Medians, which a box or two that show half a vehicle do not move."""
    boxes = [box for box in observations[-END_BOXES:] if box.time >= observations[-1].time - END_SECONDS]
    time, x, y, width, height = np.array([(box.time, *box[3:7]) for box in boxes]).T
    centres = np.column_stack([x + width / 2, y + height / 2])
    speed = np.median(np.diff(centres, axis=0) / np.diff(time)[:, None], axis=0) if len(boxes) > 1 else np.zeros(2)
    centre = np.median(centres - np.outer(time - time.mean(), speed), axis=0)
    return _End(time.mean(), centre, speed, np.median([width, height], axis=1))
