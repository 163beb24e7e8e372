"""What goes into matching, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.matching.arrays import Floats
from pipeline.values.updates import Pose

CameraPair: TypeAlias = tuple[str, str]
"""In order of name."""

WORTH_KEEPING = 0.02  # a less probable pairing is not worth a row in the database


def camera_pair(first: str, second: str) -> CameraPair:
    """Whichever way round they are given."""
    return min(first, second), max(first, second)


def shown_probability(probability: float) -> float:
    """Only a person's correction is certain."""
    return min(round(float(probability), 4), 0.9999)


@dataclass(frozen=True)
class TrackletFeatures:
    """A tracklet, as far as matching cares."""

    id: int
    camera: str
    start: float
    end: float
    reported: float
    """When its camera sent it: from then on, matching may use it."""
    final: bool
    moved: bool
    vehicle_class: str
    colour: str | None
    quality: float
    entry: Pose
    exit: Pose
    embedding: NDArray[np.float16 | np.float32]
    path: Floats
    """As `overlap.paths.road_path` gives it."""

    def shifted(self, seconds: float) -> "TrackletFeatures":
        """As a clock that shows so much more would have it."""
        return replace(self, start=self.start + seconds, end=self.end + seconds, reported=self.reported + seconds)


@dataclass(frozen=True, eq=False)
class Overlap:
    """How the road maps between two cameras that see the same part of it."""

    cameras: CameraPair
    homographies: Floats
    """(2, 3, 3): from the first picture's pixels to the second's, and back."""
    offset_seconds: float
    """What the second camera's clock shows more than the first's."""
    spread: float
    """The median miss between two views of one vehicle, in box sizes."""
    landmarks: Floats
    """(2, points, 3): x, y and box size in each picture, spread over where vehicles were seen by both."""
    vehicles: int
    """That it was fitted to."""
    learned_at: float
    """The first camera's time at the last of them."""

    def shifted(self, seconds: Mapping[str, float]) -> "Overlap":
        """As it would be if these cameras' clocks showed so much more."""
        first, second = (seconds.get(camera, 0) for camera in self.cameras)
        if not first and not second:
            return self
        return replace(self, offset_seconds=self.offset_seconds + second - first, learned_at=self.learned_at + first)


@dataclass(frozen=True)
class Fusion:
    """That a tracklet and an earlier one of an overlapping camera are one vehicle, seen twice at once."""

    other: int
    probability: float
    accepted: bool
    evidence: Mapping[str, float]


@dataclass(frozen=True)
class Decision:
    """The likeliest earlier tracklet of the vehicle in `tracklet`. It replaces any earlier decision about it."""

    tracklet: int
    predecessor: int | None = None
    probability: float = 0.0
    accepted: bool = False
    evidence: Mapping[str, float] = field(default_factory=dict)
    """Natural-log likelihood ratios against "a vehicle not seen before", by source."""
    settled: bool = False
    """Its window has closed: only a rematch or a correction can change it."""
    fusions: tuple[Fusion, ...] = ()


@dataclass(frozen=True)
class Layout:
    """What the user has said about the site."""

    locations: Mapping[str, tuple[float, float] | None]
    """Every camera, with its latitude and longitude if known."""
    links: Mapping[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """Declared least and most travel seconds."""
    different: frozenset[frozenset[int]] = frozenset()
    """Pairs of tracklets that are not one vehicle."""

    def declares_overlap(self, first: str, second: str) -> bool:
        """Whether a link between them allows a negative time."""
        return any(self.links.get(route, (0, 0))[0] < 0 for route in ((first, second), (second, first)))
