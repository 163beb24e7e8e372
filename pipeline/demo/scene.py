"""Three cameras along one street, the traffic that passes them, and what each camera records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from pipeline.demo.lens import OVERSAMPLING, SIZE, Lens
from pipeline.demo.solids import Array, Mesh
from pipeline.demo.street import PAVEMENT, empty_street
from pipeline.demo.vehicles import ESTATE, HATCHBACK, MINIBUS, PICKUP, SALOON, SUV, vehicle
from reid.runtime import Image

SECONDS, FPS = 33, 15
LANE_METRES = 1.95  # from the centre line
STREET_METRES = 0, 155
IN_VIEW = 1 / 3  # of a vehicle's box must be inside the picture for the truth to list it, hidden or not


@dataclass(frozen=True)
class Viewpoint:
    id: str
    lens: Lens
    houses: float
    """The share of plots that are built on."""
    tint: tuple[float, float, float]
    """No two cameras agree on colour."""
    location: tuple[float, float]

    @property
    def line(self) -> list[list[float]]:
        """Across the street where the camera is aimed, as the cameras file has it."""
        edges = np.array([(self.lens.target[0], side * PAVEMENT, 0) for side in (-1, 1)])
        ends: list[list[float]] = (self.lens.project(edges) / OVERSAMPLING / SIZE).round(2).tolist()
        return ends


VIEWPOINTS = (
    Viewpoint("market", Lens((-4, -17, 8.5), (14, 0.6, 1.4)), 1.0, (1.03, 1.0, 0.95), (52.20500, 0.11800)),
    Viewpoint("park", Lens((52, -18, 7.5), (68.5, 0.6, 1.2)), 0.0, (0.98, 1.02, 0.98), (52.20522, 0.11872)),
    Viewpoint("station", Lens((106, 17, 9), (124.5, -0.6, 1.2)), 0.7, (0.95, 0.98, 1.04), (52.20514, 0.11953)),
)

_WHITE, _BLACK = (240, 240, 238), (40, 42, 48)
# In order of departure, from each end of the street in turn. Some turn off or join, and so miss a camera.
_FLEET = (
    (SALOON, (205, 36, 40), None, ""),
    (SUV, _WHITE, None, ""),
    (HATCHBACK, (250, 200, 30), None, ""),
    (ESTATE, (36, 84, 190), None, ""),
    (MINIBUS, (60, 170, 180), _WHITE, ""),
    (HATCHBACK, (240, 120, 30), _BLACK, ""),
    (SUV, _BLACK, None, "station"),
    (PICKUP, (50, 130, 70), None, ""),
    (ESTATE, (176, 182, 190), None, ""),
    (SALOON, (116, 60, 160), None, "market"),
    (HATCHBACK, (110, 175, 240), _WHITE, ""),
    (MINIBUS, (200, 40, 44), _WHITE, ""),
    (PICKUP, (226, 110, 36), None, ""),
    (SALOON, _BLACK, (250, 200, 30), ""),
    (HATCHBACK, (140, 200, 60), None, "market"),
    (ESTATE, (206, 186, 146), None, ""),
    (SALOON, _WHITE, _BLACK, ""),
    (HATCHBACK, (232, 110, 165), None, "station"),
)


@dataclass(frozen=True)
class Trip:
    """One vehicle's drive along the street, in the direction of x (`heading` 1) or against it (-1)."""

    vehicle: int
    mesh: Mesh
    heading: int
    departure: float
    speed: float
    misses: str

    def x(self, seconds: float) -> float:
        return STREET_METRES[self.heading < 0] + self.heading * self.speed * (seconds - self.departure)


def traffic() -> list[Trip]:
    """The same every time: about 42 km/h, and 2.3 s apart in each lane."""
    random, trips = np.random.default_rng(0), []
    for index, (shape, paint, roof, misses) in enumerate(_FLEET):
        heading = -1 if index % 2 else 1
        mesh = vehicle(shape, paint, roof).mirrored(x=heading).moved(0, heading * LANE_METRES)
        departure = 1.15 * index + random.uniform(-0.3, 0.3)
        trips.append(Trip(index + 1, mesh, heading, departure, random.uniform(11.4, 12.2), misses))
    return trips


def true_movements() -> Counter[tuple[str, str]]:
    """The vehicles from each camera's line to the next. All of them are through before the videos end."""
    routes = ([view.id for view in VIEWPOINTS[:: trip.heading] if view.id != trip.misses] for trip in traffic())
    return Counter(movement for route in routes for movement in pairwise(route))


def film(viewpoint: Viewpoint, trips: list[Trip]) -> Iterator[tuple[Image, dict[int, Array]]]:
    """Each frame, with the true box (x, y, width, height) of each vehicle in it."""
    lens = viewpoint.lens
    street = empty_street(lens, viewpoint.houses, np.random.default_rng(list(viewpoint.id.encode())))
    for frame in range(SECONDS * FPS):
        places = [(trip, trip.x(frame / FPS)) for trip in trips if trip.misses != viewpoint.id]
        places.sort(key=lambda place: (place[0].heading * lens.position[1], -place[1]))  # the far lane first
        passing = {trip.vehicle: trip.mesh.moved(x, 0) for trip, x in places if 0 < x - lens.position[0] < 65}
        image = street.copy()
        for step in (lens.cast_shadow, lens.paint):
            for mesh in passing.values():
                step(image, mesh)
        picture = cv2.transform(cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA), np.diag(viewpoint.tint))
        boxes = {number: box for number, mesh in passing.items() if (box := _true_box(lens, mesh)) is not None}
        yield np.asarray(picture, np.uint8), boxes


def _true_box(lens: Lens, mesh: Mesh) -> Array | None:
    points = lens.project(mesh.corners.reshape(-1, 3)) / OVERSAMPLING
    whole = np.array([points.min(axis=0), points.max(axis=0)])
    low, high = whole.clip(0, SIZE)
    return np.hstack([low, high - low]) if np.prod(high - low) >= IN_VIEW * np.prod(whole[1] - whole[0]) else None
