"""A vehicle to render, and what every kind of body is fitted with."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from benchmarks.reid_weights.meshes import Array, Mesh, Surface, barrel, box, joined
from benchmarks.reid_weights.paints import random_paint

MAX_DECALS = 16
# Linear RGB, and how strongly the surface mirrors the sky.
GLASS, PLASTIC = (0.012, 0.016, 0.02, 2.0), (0.02, 0.02, 0.02, 0.2)
HEADLAMP, TAIL_LAMP, PLATE = (0.7, 0.7, 0.7, 1.0), (0.35, 0.01, 0.01, 1.0), (0.7, 0.7, 0.55, 0.0)
FAR = 50.0  # metres: beyond any vehicle


@dataclass
class Vehicle:
    kind: str
    colour: str
    palette: Array
    """(surfaces, 4)"""
    parts: list[Mesh] = field(default_factory=list)
    decals: list[Array] = field(default_factory=list)
    """Each a low corner, a high corner and a colour, (3, 4). Paint inside that box, or its mirror image, is covered."""

    def mark(self, x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], colour: ArrayLike) -> None:
        if len(self.decals) < MAX_DECALS:
            self.decals.append(np.array([[x[0], y[0], z[0], 0], [x[1], y[1], z[1], 0], np.asarray(colour)]))


def painted(random: Generator, white: float) -> Vehicle:
    """With no parts yet. `white` is the chance of white beyond its share among cars."""
    colour, paint = random_paint(random, white)
    finish = [*paint, random.uniform(0.7, 1.3)]
    cargo, load = ([*random_paint(random, chance)[1], 0.2] for chance in (0.35, 0))
    metal = [*[random.choice([0.03, 0.25, 0.5])] * 3, 0.5]
    return Vehicle("car", colour, np.array([finish, finish, cargo, GLASS, PLASTIC, metal, load]))


def decorate(vehicle: Vehicle, random: Generator) -> None:
    body = joined(vehicle.parts)
    if vehicle.kind in ("car", "van", ""):
        _add_trim(vehicle, body, random)
    if random.random() < (0.04 if vehicle.kind == "car" else 0.55):
        _add_livery(vehicle, body, random)


def add_windows(vehicle: Vehicle, x: tuple[float, float], y: tuple[float, float], inner: float) -> None:
    vehicle.mark(x, y, (inner, FAR), GLASS)


def add_running_gear(
    vehicle: Vehicle, end: float, width: float, lamps: float, radius: float, axles: list[float], random: Generator
) -> None:
    """Wheels, lamps at the height `lamps`, a grille and number plates."""
    for x in axles:
        vehicle.parts.append(barrel((x, radius, 0), radius, width + 0.02, 2, Surface.RUBBER))
        vehicle.parts.append(barrel((x, radius, 0), 0.62 * radius, width + 0.05, 2, Surface.METAL))
    nose, tail, inner = (end - 0.3, FAR), (-FAR, -end + 0.15), random.uniform(0.22, 0.34) * width
    vehicle.mark(nose, (lamps - 0.1, lamps + 0.04), (inner, FAR), HEADLAMP)
    vehicle.mark(nose, (lamps - random.uniform(0.2, 0.45), lamps), (0, inner - 0.04), PLASTIC)
    vehicle.mark(tail, (lamps - 0.05, lamps + random.uniform(0.1, 0.4)), (inner + 0.1, FAR), TAIL_LAMP)
    vehicle.mark(tail, (lamps - 0.2, lamps - 0.08), (0, 0.24), PLATE)


def _add_trim(vehicle: Vehicle, body: Mesh, random: Generator) -> None:
    """What shows from every side: a sunroof or a black roof, rails, a load, dark sills."""
    _, height, width = body.size
    roof = body.points[body.points[:, 1] > height - 0.08, 0]
    back, front = roof.min(), roof.max()
    if vehicle.kind == "car":
        if (chance := random.random()) < 0.25:
            length = random.choice([0.45, 0.45, 1.2])
            vehicle.mark((front - 0.2 - length, front - 0.2), (height - 0.15, FAR), (0, 0.22 * width), GLASS)
        elif chance < 0.31:
            vehicle.mark((-FAR, FAR), (0.8 * height, FAR), (0, FAR), (0.01, 0.01, 0.01, 1))
        if random.random() < 0.3:
            vehicle.mark((-FAR, FAR), (0, 0.28 * height), (0, FAR), PLASTIC)
    if random.random() < (0.35 if height > 1.55 else 0.05):
        for z in (-0.29 * width, 0.29 * width):
            vehicle.parts.append(box((back, height - 0.05, z - 0.03), (front, height + 0.04, z + 0.03), Surface.METAL))
    if random.random() < (0.25 if vehicle.kind == "van" else 0.06):
        for x in np.linspace(back + 0.2, front - 0.2, random.integers(2, 5)):
            low, high = (x - 0.04, height + 0.03, -0.36 * width), (x + 0.04, height + 0.09, 0.36 * width)
            vehicle.parts.append(box(low, high, Surface.METAL))
        if random.random() < 0.6:
            left, top = random.uniform(-0.5, 0), height + random.uniform(0.15, 0.4)
            vehicle.parts.append(box((back, height + 0.08, left), (front, top, left + 0.5), Surface.LOAD))


def _add_livery(vehicle: Vehicle, body: Mesh, random: Generator) -> None:
    """Stripes all round, and panels of lettering on the flanks, in one colour. Windows and lamps stay on top."""
    length, height, width = body.size
    colour, earlier = [*random_paint(random)[1], 0.6], len(vehicle.decals)
    for _ in range(random.integers(1, 4)):
        y, x = random.uniform(0.25, 0.75) * height, random.uniform(-0.45, 0) * length
        if random.random() < 0.4:
            vehicle.mark((-FAR, FAR), (y, y + random.uniform(0.03, 0.12) * height), (0, FAR), colour)
        else:
            along, up = random.uniform(0.1, 0.4) * length, random.uniform(0.06, 0.22) * height
            vehicle.mark((x, x + along), (y, y + up), (0.36 * width, FAR), colour)
    vehicle.decals = vehicle.decals[earlier:] + vehicle.decals[:earlier]
