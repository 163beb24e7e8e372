"""One vehicle as the tracker knows it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pipeline.tracking import aim, appearance
from pipeline.tracking.motion import Array
from pipeline.values.serialising import SavedArray
from pipeline.values.updates import Observation

# Real vehicles pass these at a glance; shadows and street furniture flicker below them.
CONFIRMING_SIGHTINGS = 3
CONFIRMING_CONFIDENCE = 0.3  # in its best frame
LASTING_SECONDS, LASTING_CONFIDENCE = 3.0, 0.25  # less will do for a track that has lasted
GLIMPSE_PRESENCE = 0.5  # two boxes of this mean confidence will do for a vehicle that moves
STANDING_PRESENCE = 0.22  # mean confidence, a miss counting as none: signs and road markings stand still too
ESTABLISHED_SECONDS = 10.0  # a vehicle that is believed at this age stays believed, since it is about to be reported
MOVED_SIZES = 0.4  # from where it was first seen; twice what a standing vehicle's box wobbles
NEARING_SIZES, NEARING_RATIO = 0.25, 1.5  # less will do if its width and its height have both changed by this ratio
STILL_SIZES = 0.2  # a box that stays within this many sizes of where it stopped is standing still
PARKED_AFTER_SECONDS = 1.5
CLEAR_RATE = 0.3  # the share of the usual swatch that each clear view replaces
THIN_AFTER_SECONDS = 10.0  # from then on, a standing vehicle adds no boxes, however long it stays


@dataclass
class Track:
    """`state` is that of the last observation."""

    number: int
    state: SavedArray
    observations: list[Observation]
    stopped: Observation
    """The first observation at the place where it now is."""
    votes: dict[str, float] = field(default_factory=dict)
    """Summed confidence for each class."""
    sightings: int = 0
    best_confidence: float = 0.0
    looks: int = 1
    """Frames in which it should have been seen."""
    presence: float = 0.0
    moved: bool = False
    established: bool = False
    unseen_seconds: float = 0.0
    """Since the last observation, not counting time spent behind another vehicle."""
    origin: Observation | None = None
    """The first observation, where it would be now that the camera has moved."""
    swatches: SavedArray = field(default_factory=lambda: np.empty(0))
    """The latest, and the usual one when nothing is in front of it. An old cursor has neither."""
    reported: bool = False
    """Others know of it, so it can no longer be absorbed."""

    @property
    def confirmed(self) -> bool:
        if self.established:
            return True
        lasting = self.sightings > 1 and self.last_seen - self.observations[0].time >= LASTING_SECONDS
        needed = LASTING_CONFIDENCE if lasting else CONFIRMING_CONFIDENCE
        convincing = self.sightings >= CONFIRMING_SIGHTINGS and self.best_confidence >= needed
        glimpsed = self.moved and self.sightings == 2 and self.presence >= GLIMPSE_PRESENCE
        return glimpsed or (convincing and (self.moved or self.presence >= STANDING_PRESENCE))

    @property
    def last_seen(self) -> float:
        return self.observations[-1].time

    @property
    def parked(self) -> bool:
        return self.confirmed and self.still_seconds >= PARKED_AFTER_SECONDS

    @property
    def still_seconds(self) -> float:
        """How long it had been standing when last seen."""
        return self.last_seen - self.stopped.time

    def observe(self, seen: Observation, vehicle_class: str) -> None:
        """Add a box."""
        stopped = self.stopped
        if _shift(stopped, seen) > STILL_SIZES:
            self.stopped = seen
        elif len(self.observations) > 1 and self.observations[-2].time > stopped.time + THIN_AFTER_SECONDS:
            self.observations.pop()
        self.observations.append(seen)
        self.moved = self.moved or _has_moved(self.origin or self.observations[0], seen)
        self.votes[vehicle_class] = self.votes.get(vehicle_class, 0) + seen.confidence
        self.sightings += 1
        self.best_confidence = max(self.best_confidence, seen.confidence)
        self.presence = sum(self.votes.values()) / max(self.looks, self.sightings)
        self.established = self.confirmed and seen.time - self.observations[0].time >= ESTABLISHED_SECONDS
        self.unseen_seconds = 0.0

    def show(self, swatch: Array, clear: bool) -> None:
        """Note how it looks."""
        usual = self.swatches[1] if len(self.swatches) else swatch
        self.swatches = np.array([swatch, (usual + CLEAR_RATE * (swatch - usual)).round() if clear else usual])

    def absorb(self, later: "Track") -> None:
        """Carry on as the track that turned out to be the same vehicle."""
        for seen in [box for box in later.observations if box.time > self.last_seen]:
            self.observe(seen, max(later.votes, key=later.votes.__getitem__))
        self.state, self.swatches = later.state, later.swatches

    def carry(self, movement: Array, size: tuple[int, int]) -> None:
        """Go along with the picture, whose `movement` is in fractions of the frame."""

        def carried(box: Observation) -> Observation:
            centre = np.array([box.x + box.width / 2, box.y + box.height / 2])
            across, down = aim.carry(movement, centre / size) * size - centre
            return box._replace(x=float(box.x + across), y=float(box.y + down))

        self.state[0, :2] = aim.carry(movement, self.state[0, :2])
        self.stopped, self.origin = carried(self.stopped), carried(self.origin or self.observations[0])


def differences(tracks: Sequence[Track], swatches: Array) -> Array:
    """(tracks, swatches): in levels, between each swatch and the nearer of each track's own two."""
    levels = np.full((len(tracks), len(swatches)), appearance.UNKNOWN_LEVELS)
    if len(swatches) and (known := [row for row, track in enumerate(tracks) if len(track.swatches)]):
        own = np.concatenate([tracks[row].swatches for row in known])
        latest_and_usual = appearance.difference(own, swatches)
        levels[known] = np.minimum(latest_and_usual[::2], latest_and_usual[1::2])
    return levels


def _has_moved(before: Observation, after: Observation) -> bool:
    """A vehicle that drives straight at the camera, or away from it, changes its size more than its place."""
    ratios = after.width / before.width, after.height / before.height
    is_nearing = min(ratios) > NEARING_RATIO or max(ratios) < 1 / NEARING_RATIO
    return _shift(before, after) > (NEARING_SIZES if is_nearing else MOVED_SIZES)


def _shift(before: Observation, after: Observation) -> float:
    """How far a box went, in box sizes. Both edges must go: something passing in front moves only one."""

    def along(start: float, size: float, new_start: float, new_size: float) -> float:
        near, far = new_start - start, new_start + new_size - start - size
        return 2 * min(abs(near), abs(far)) / (size + new_size) if near * far > 0 else 0

    return max(
        along(before.x, before.width, after.x, after.width), along(before.y, before.height, after.y, after.height)
    )
