"""The seam between the cameras and the site: immutable, picklable values that flow one way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np

from pipeline.values.serialising import AsList
from reid.runtime import Floats

Origin: TypeAlias = Literal["settings", "name", "metadata", "previous clip", "modification time", "clock"]
OutageKind: TypeAlias = Literal["down", "frozen", "overloaded", "gap"]


@dataclass(frozen=True)
class Clip:
    """An unbroken stretch of one camera's video: a file, a set of pictures, or a spell of a live stream."""

    key: str
    """Unique within the camera. For files it comes from the content, so that it survives renaming and copying."""
    name: str
    start: float
    """Unix time of the first frame, with the camera's clock offset applied."""
    origin: Origin
    """Where `start` came from."""
    files: tuple[Path, ...] = ()
    """None for what comes from the camera's address."""
    seconds: float = 0.0
    """The length that the file declares, or 0."""
    size: tuple[int, int] | None = None
    problem: str | None = None
    """Why it cannot be read."""
    times: tuple[float, ...] = ()
    """Of pictures that are named by their time: the seconds since `start`."""
    opening: str = ""
    """A digest of how a file begins, which stays the same as it grows."""
    settings: str = ""
    """Those of the camera that decide what is found in a recording, as JSON."""
    missing: float = 0.0
    """The last of its `seconds`, which a file that is cut short declares but lacks."""


@dataclass(frozen=True)
class Coverage:
    """How much of a clip has been examined."""

    clip: Clip
    seconds: float
    frames: int
    finished: bool = False
    damaged: int = 0
    """Packets that could not be decoded cleanly."""
    dropped: int = 0
    """Frames of a live camera that were due to be examined, but that the machine had no time for."""
    problem: str | None = None
    """Why the clip ended early."""
    unreported: float = 0.0
    """The last seconds of a live clip, since a vehicle entered that a kill would lose. They are not yet observed."""


@dataclass(frozen=True)
class Outage:
    """A span in which a camera observed nothing. A later one with the same `start` replaces it."""

    start: float
    end: float | None
    """None while it lasts."""
    kind: OutageKind
    """A gap is a hole in a recording."""
    cause: str


@dataclass(frozen=True)
class Cursor:
    """The state of a camera, from which its recordings resume."""

    time: float
    tracker: bytes
    crops: Mapping[str, bytes]
    """Of each vehicle in view, by its tracklet's key, so that they can be erased with it."""


class Observation(NamedTuple):
    """A box in one examined frame, in pixels of the upright frame."""

    time: float
    clip: str
    frame: int
    """The frame's number within its clip."""
    x: float
    y: float
    width: float
    height: float
    confidence: float


class Pose(NamedTuple):
    """A box's centre, size and velocity, in fractions of the frame and fractions a second."""

    x: float
    y: float
    width: float
    height: float
    speed_x: float
    speed_y: float


@dataclass(frozen=True)
class Crop:
    """A picture of a vehicle."""

    seen: Observation
    quality: float
    """About the side in pixels of a sharp, clear crop that would be as useful."""
    jpeg: bytes
    light: tuple[float, float, float] | None
    """The RGB of the road around it, or None if the frame has no colour, as under infrared."""
    heading: float | None = None
    """Where the vehicle was going in the picture, in radians, if it was moving."""


@dataclass(frozen=True)
class Tracklet:
    """All that is known of one vehicle's stay in one view. A later `sequence` of the same `key` replaces it."""

    key: str
    sequence: int
    final: bool
    reported: float
    """The camera's time when this was sent."""
    boxes: tuple[Observation, ...]
    entry: Pose
    exit: Pose
    direction: str | None
    """Across the picture, such as "up-left"; None if it never moved."""
    vehicle_class: str
    colour: str | None
    crops: tuple[Crop, ...]
    """Best first."""
    embedding: Annotated[Floats, AsList(np.float32)]


@dataclass(frozen=True)
class Background:
    """A camera's view without its vehicles."""

    time: float
    """Of the earliest frame in it."""
    jpeg: bytes


@dataclass(frozen=True)
class Update:
    """One message from one camera. The store saves it whole or not at all."""

    camera: str
    watermark: float
    """Every tracklet reported up to this time has now been sent. Infinite once the camera has no more to give."""
    tracklets: tuple[Tracklet, ...] = ()
    coverage: Coverage | None = None
    cursor: Cursor | None = None
    """At the end of `coverage`."""
    stage_seconds: Mapping[str, float] = field(default_factory=dict)
    """Time spent since the last update."""
    outage: Outage | None = None
    examined: tuple[float, ...] = ()
    """The times of the frames examined since the last update."""
    background: Background | None = None
    moved: float | None = None
    """When the camera was turned for good, if that has just become sure."""
