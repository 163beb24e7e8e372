"""The matcher's working memory, as columns: one row for each tracklet, and one for each pairing under thought."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.matching.arrays import NOBODY, Columns, Floats, Ints, Mask, find
from pipeline.matching.values import TrackletFeatures
from pipeline.values.updates import Pose

UNKNOWN = -1  # a colour, under infrared
TIME_KERNELS = 8  # as many as `travel_times` has
LIKELY = 0.5  # a more probable pairing is taken as made, where others are judged by it
SURE = 0.95
TOO_SLOW = 0.2  # box sizes a second, below which a velocity shows no heading


@dataclass
class Rows(Columns):
    """Tracklets, in order of start. Arrays are (rows,) unless stated, times are Unix seconds, and angles radians."""

    id: Ints
    camera: Ints
    start: Floats
    end: Floats
    reported: Floats
    final: Mask
    moved: Mask
    vehicle_class: Ints
    colour: Ints
    quality: Floats
    entry: Floats
    exit: Floats
    """(rows, 6), as in `Pose`."""
    heading: Floats
    """Across the picture from entry to exit, which says what side of the vehicle was seen."""
    entry_heading: Floats
    exit_heading: Floats

    passage: Ints
    """Shared by the tracklets that a place has fused. A passage is matched by its first and its last."""
    enters_first: Mask
    leaves_last: Mask

    undecided: Mask
    """Its predecessor is still being sought."""
    weighed: Mask
    """It has been sought at least once, so that having none says something."""
    claims: Mask
    """It has settled on its predecessor, which no other can then have."""
    has_vector: Mask
    """So it can be a predecessor."""

    predecessor: Ints
    """The id of its likeliest one, or NOBODY."""
    probability: Floats
    rejoins: Mask
    """The two are pieces of one track, as opposed to a drive between views."""

    @property
    def arrives(self) -> Mask:
        """Those that can end a trip."""
        return self.moved & self.enters_first

    @property
    def departs(self) -> Mask:
        """Those that can begin one."""
        return self.moved & self.leaves_last

    def moments(self, times: Floats) -> Ints:
        """A number for each row's camera and time. All that are in view when a clip begins or ends share one."""
        return np.asarray(np.round((times - times.min()) * 100).astype(int) * (self.camera.max() + 1) + self.camera)

    def likely_ends(self, least: float = LIKELY) -> tuple[Ints, Ints]:
        """The cameras that each probably came from and went to, or NOBODY."""
        earlier = find(self.id, self.predecessor)
        later = np.flatnonzero((earlier != NOBODY) & (self.probability > least) & ~self.rejoins)
        came_from, went_to = np.full((2, len(self)), NOBODY)
        came_from[later], went_to[earlier[later]] = self.camera[earlier[later]], self.camera[later]
        return came_from, went_to

    def journeys(self) -> Ints:
        """A number for each row, shared by the rows that are so far thought to be one vehicle."""
        _, first_rows, passages = np.unique(self.passage, return_index=True, return_inverse=True)
        before = find(self.id, self.predecessor)
        labels = np.where((before != NOBODY) & (self.probability > LIKELY), before, first_rows[passages])
        for _ in range(8):  # each round doubles the length of journey that is followed back
            labels = labels[labels]
        return labels


DECIDED = "weighed", "claims", "predecessor", "probability", "rejoins"
"""The columns that a later report of a tracklet keeps."""


@dataclass
class Trips(Columns):
    """Pairings of an earlier row with a later one. Arrays are (trips,)."""

    earlier: Ints
    later: Ints
    seconds: Floats
    """From the end of the one to the start of the other."""
    route: Ints
    """The ordered pair of cameras, numbered `origin * cameras + destination`."""
    similarity: Floats
    """Above that of strangers, as a share of the most that it could be."""
    stranger_density: Floats
    """Of strangers' similarities, at this one."""
    strangers: Ints
    """How many that is known from."""


@dataclass
class Lessons(Columns):
    """The drives that may have been made, by tracklet id. All that the matcher learns, it learns from these."""

    earlier: Ints
    later: Ints
    probability: Floats
    similarity: Floats
    stranger_density: Floats
    kernel_shares: Floats
    """(drives, TIME_KERNELS): how much of its travel time each kernel explains."""

    @classmethod
    def of(cls, rows: Rows, trips: Trips, probability: Floats, kernel_shares: Floats | None = None) -> "Lessons":
        """From trips that have been compared."""
        shares = np.zeros((len(trips), TIME_KERNELS)) if kernel_shares is None else kernel_shares
        return cls(
            rows.id[trips.earlier], rows.id[trips.later], probability, trips.similarity, trips.stranger_density, shares
        )


def make_trips(rows: Rows, earlier: Ints, later: Ints, cameras: int) -> Trips:
    """With what can be said without vectors."""
    seconds, route = rows.start[later] - rows.end[earlier], rows.camera[earlier] * cameras + rows.camera[later]
    return Trips(earlier, later, seconds, route, np.zeros(len(later)), np.ones(len(later)), np.zeros(len(later), int))


def make_rows(tracklets: Sequence[TrackletFeatures], cameras: Mapping[str, int], words: dict[str, int]) -> Rows:
    """Settled rows with no predecessor. Classes and colours that `words` lacks are added to it."""

    def column(name: str, kind: type) -> np.typing.NDArray:  # type: ignore[type-arg]
        return np.array([getattr(tracklet, name) for tracklet in tracklets], kind)

    def numbered(values: list[str | None]) -> Ints:
        return np.array([words.setdefault(value, len(words)) if value else UNKNOWN for value in values], int)

    count = len(tracklets)
    overall = [math.atan2(one.exit.y - one.entry.y, one.exit.x - one.entry.x) for one in tracklets]
    return Rows(
        id=column("id", int),
        camera=np.array([cameras[tracklet.camera] for tracklet in tracklets], int),
        start=column("start", float),
        end=column("end", float),
        reported=column("reported", float),
        final=column("final", bool),
        moved=column("moved", bool),
        vehicle_class=numbered([tracklet.vehicle_class for tracklet in tracklets]),
        colour=numbered([tracklet.colour for tracklet in tracklets]),
        quality=column("quality", float),
        entry=column("entry", np.float32).reshape(-1, 6),
        exit=column("exit", np.float32).reshape(-1, 6),
        heading=np.array(overall),
        entry_heading=np.array([_heading(one.entry, way) for one, way in zip(tracklets, overall, strict=True)]),
        exit_heading=np.array([_heading(one.exit, way) for one, way in zip(tracklets, overall, strict=True)]),
        passage=column("id", int),
        enters_first=np.ones(count, bool),
        leaves_last=np.ones(count, bool),
        undecided=np.zeros(count, bool),
        weighed=np.zeros(count, bool),
        claims=np.zeros(count, bool),
        has_vector=np.ones(count, bool),
        predecessor=np.full(count, NOBODY),
        probability=np.zeros(count),
        rejoins=np.zeros(count, bool),
    )


def _heading(pose: Pose, overall: float) -> float:
    if abs(pose.speed_x) < TOO_SLOW * pose.width and abs(pose.speed_y) < TOO_SLOW * pose.height:
        return overall
    return math.atan2(pose.speed_y, pose.speed_x)
