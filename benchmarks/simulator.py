"""Seeded traffic on a made-up road network, at the level of tracklets, with the truth kept."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from pipeline.matching.arrays import Floats
from pipeline.matching.overlap.paths import road_path
from pipeline.matching.values import Layout, TrackletFeatures
from pipeline.values.updates import Pose

EPOCH = 1_772_438_400.0  # 2026-03-02 08:00 UTC
SPACING_METRES = 350
METRES_PER_DEGREE = 111_195
DIMENSION = 96
CLASSES, CLASS_SHARES = ("car", "truck", "bus", "motorcycle"), (0.75, 0.12, 0.05, 0.08)
LOOKS = 60  # combinations of model and colour; a few are far more common than the rest
FLEETS = 3
FRAME_PIXELS = 1000

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Jam:
    """From `start` seconds on, the busiest road takes `factor` times as long."""

    start: float
    factor: float = 5.0


@dataclass(frozen=True)
class Scenario:
    cameras: int = 20
    seconds: float = 1800
    seed: int = 0
    gap_seconds: float = 15.0
    """Between vehicles at one camera, on average."""
    carries_on: float = 0.7
    """The chance that a vehicle drives on to another camera."""
    missed: float = 0.08
    broken: float = 0.03
    """The share of tracklets that come in two pieces."""
    fleet_share: float = 0.15
    """Of vehicles, those that cannot be told from the rest of their fleet."""
    noise: float = 1.0
    """Scales how much a vehicle's look changes between tracklets."""
    clock_error_seconds: float = 2.0
    jam: Jam | None = None


@dataclass(frozen=True)
class Trip:
    origin: str
    destination: str
    arrival: float
    seconds: float


@dataclass(frozen=True)
class Traffic:
    tracklets: list[TrackletFeatures]
    """In order of report."""
    vehicle_of: dict[int, int]
    trips: list[Trip]
    """Every drive between neighbouring cameras, seen or not, by the cameras' clocks."""
    locations: dict[str, tuple[float, float]]
    jammed: tuple[str, str]
    early: Sequence[TrackletFeatures] = ()
    """Reports of vehicles that were still in view, under the ids that they have in the end."""

    def layout(self, located: bool = False) -> Layout:
        """The site as a user would describe it: no links, and locations only if `located`."""
        return Layout({camera: place if located else None for camera, place in self.locations.items()})


def simulate(scenario: Scenario) -> Traffic:
    """The same scenario always gives the same traffic."""
    world = World(scenario)
    arrivals = scenario.seconds * scenario.cameras * (1 - scenario.carries_on) / scenario.gap_seconds
    for vehicle in range(round(arrivals)):
        world.drive(vehicle)
    return world.traffic()


class World:
    """Cameras on a grid of roads, a population of vehicles, and what the cameras have seen of them."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.random = random = np.random.default_rng(scenario.seed)
        count, side = scenario.cameras, math.ceil(math.sqrt(scenario.cameras))
        grid = np.array([divmod(index, side) for index in range(count)])
        self.places = (grid + random.uniform(-0.3, 0.3, (count, 2))) * SPACING_METRES
        self.metres = cdist(self.places, self.places)
        roads = (minimum_spanning_tree(self.metres).toarray() > 0) | (self.metres < SPACING_METRES)
        np.fill_diagonal(roads, False)
        self.neighbours = [np.flatnonzero(row) for row in roads | roads.T]
        hub = max(range(count), key=lambda camera: sum(1 / len(self.neighbours[n]) for n in self.neighbours[camera]))
        self.jammed = int(min(self.neighbours[hub], key=lambda camera: len(self.neighbours[camera]))), hub
        self.light_phase: dict[tuple[int, int], float | None] = defaultdict(
            lambda: random.uniform(0, 60) if random.random() < 0.3 else None
        )
        self.facing = random.uniform(0, 2 * np.pi, count)
        self.clock_error = random.uniform(-1, 1, count) * scenario.clock_error_seconds
        self.typical_quality = np.exp(random.uniform(np.log(25), np.log(90), count))
        self.common = 1.5 * self.direction()  # what all of a model's vectors share
        self.tint = [0.8 * self.direction() for _ in range(count)]
        self.looks = [(self.direction(), random.choice(len(CLASSES), p=CLASS_SHARES)) for _ in range(LOOKS)]
        self.fleets = [self.direction() for _ in range(FLEETS)]
        self.seen: list[tuple[TrackletFeatures, int]] = []
        self.trips: list[Trip] = []

    def direction(self) -> Vector:
        """About unit length, with most of it in a few dimensions, as in real embeddings."""
        spectrum = np.arange(1, DIMENSION + 1) ** -0.25
        return np.asarray(self.random.normal(size=DIMENSION) * spectrum / np.linalg.norm(spectrum))

    def traffic(self) -> Traffic:
        """All that was seen by the end."""
        seen = [item for item in self.seen if item[0].end < EPOCH + self.scenario.seconds]
        seen.sort(key=lambda item: item[0].reported)
        degrees = self.places / METRES_PER_DEGREE
        return Traffic(
            tracklets=[replace(tracklet, id=id) for id, (tracklet, _) in enumerate(seen, 1)],
            vehicle_of={id: vehicle for id, (_, vehicle) in enumerate(seen, 1)},
            trips=self.trips,
            locations={camera_name(index): (float(north), float(east)) for index, (east, north) in enumerate(degrees)},
            jammed=(camera_name(self.jammed[0]), camera_name(self.jammed[1])),
        )

    def new_vehicle(self) -> tuple[Vector, int]:
        """Its look and its class."""
        random, scenario = self.random, self.scenario
        popularity = 1 / np.arange(1, LOOKS + 1)
        in_fleet = random.random() < scenario.fleet_share
        kind = random.integers(FLEETS) if in_fleet else random.choice(LOOKS, p=popularity / popularity.sum())
        shared, vehicle_class = self.looks[kind]
        return 0.7 * shared + 0.7 * (self.fleets[kind] if in_fleet else self.direction()), vehicle_class

    def drive(self, vehicle: int) -> None:
        random, scenario = self.random, self.scenario
        look, vehicle_class = self.new_vehicle()
        camera, previous = int(random.integers(scenario.cameras)), None
        time, pace = random.uniform(0, scenario.seconds), random.lognormal(0, 0.1)
        while time < scenario.seconds:
            weights = np.where(self.neighbours[camera] == previous, 0.05, 1)  # few turn back
            onward = random.random() < scenario.carries_on * min(weights.sum() + 0.2, 1)
            following = int(random.choice(self.neighbours[camera], p=weights / weights.sum())) if onward else None
            dwell = random.uniform(3, 8)
            if random.random() >= scenario.missed:
                headings = self.bearing(camera, previous) + np.pi, self.bearing(camera, following)
                self.sight(vehicle, look, vehicle_class, camera, time, dwell, headings)
            if following is None:
                return
            time += dwell
            travel = self.metres[camera, following] / 11 * pace * random.lognormal(0, 0.1)
            if (phase := self.light_phase[camera, following]) is not None:
                travel += max(30 - (time + travel + phase) % 60, 0)  # red for half of each minute
            if scenario.jam and (camera, following) == self.jammed and time >= scenario.jam.start:
                travel *= scenario.jam.factor
            time += travel
            by_clocks = travel + self.clock_error[following] - self.clock_error[camera]
            self.trips.append(Trip(camera_name(camera), camera_name(following), EPOCH + time, by_clocks))
            camera, previous = following, camera

    def bearing(self, camera: int, other: int | None) -> float:
        """Which way `other` lies in `camera`'s picture. Traffic from elsewhere mostly uses the same roads."""
        if other is None and self.random.random() < 0.3:
            return self.random.uniform(0, 2 * np.pi)
        east, north = (
            self.places[self.random.choice(self.neighbours[camera]) if other is None else other] - self.places[camera]
        )
        return float(math.atan2(north, east) + self.facing[camera] + self.random.normal(0, 0.2))

    def sight(
        self,
        vehicle: int,
        look: Vector,
        kind: int,
        camera: int,
        time: float,
        dwell: float,
        headings: tuple[float, float],
    ) -> None:
        """A vehicle drives to the middle of the picture on one heading, and out of it on the other."""
        random = self.random
        lane = random.normal(0.5, 0.04, 2)

        def pose(share: float) -> Pose:
            heading = headings[share > 0.5]
            velocity = np.array([math.cos(heading), math.sin(heading)]) * 0.9 / dwell
            x, y = (lane + velocity * (share - 0.5) * dwell).tolist()
            return Pose(x, y, 0.1, 0.1, *velocity.tolist())

        cut = random.uniform(0.25, 0.45)
        for first, last in ((0, cut), (cut + 0.3, 1)) if random.random() < self.scenario.broken else ((0, 1),):
            quality = self.typical_quality[camera] * random.lognormal(0, 0.35)
            blur = self.scenario.noise * (0.35 + 18 / quality)
            vector = self.common + self.tint[camera] + look + blur * self.direction()
            start, end = (EPOCH + time + self.clock_error[camera] + share * dwell for share in (first, last))
            tracklet = TrackletFeatures(
                id=0,
                camera=camera_name(camera),
                start=start,
                end=end,
                reported=end + 2,
                final=True,
                moved=True,
                vehicle_class=CLASSES[kind if random.random() < 0.9 else random.integers(2)],
                colour=None,
                quality=quality,
                entry=pose(first),
                exit=pose(last),
                embedding=(vector / np.linalg.norm(vector)).astype(np.float32),
                path=path_through({start: pose(first), (start + end) / 2: pose((first + last) / 2), end: pose(last)}),
            )
            self.seen.append((tracklet, vehicle))


def path_through(poses: Mapping[float, Pose]) -> Floats:
    """The path of a vehicle that has these poses at these times."""
    times, boxes = np.array(list(poses)), np.array(list(poses.values()))[:, :4] * FRAME_PIXELS
    boxes[:, :2] -= boxes[:, 2:] / 2
    return road_path(times - times[0], boxes)


def camera_name(camera: int) -> str:
    return f"cam{camera:03}"
