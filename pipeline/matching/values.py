"""What goes into matching, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pipeline.values.updates import Pose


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
    quality: float
    entry: Pose
    exit: Pose
    embedding: NDArray[np.float16 | np.float32]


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


@dataclass(frozen=True)
class Layout:
    """What the user has said about the site."""

    locations: Mapping[str, tuple[float, float] | None]
    """Every camera, with its latitude and longitude if known."""
    links: Mapping[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """Declared least and most travel seconds."""
    different: frozenset[frozenset[int]] = frozenset()
    """Pairs of tracklets that are not one vehicle."""
