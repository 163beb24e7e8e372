"""Vehicles, each standing at the origin and facing +x."""

from dataclasses import dataclass

import numpy as np

from pipeline.demo.solids import Colour, Mesh, block, circle, pane, patch, solid

GLASS, RUBBER, STEEL = (38, 52, 66), (24, 24, 26), (190, 194, 200)
SILL_METRES = 0.24


@dataclass(frozen=True)
class Shape:
    length: float
    width: float
    waist: float
    """The height at which the windows start."""
    height: float
    cabin: tuple[float, float, float, float]
    """In fractions of the length from the tail: the rear window's foot and top, then the windscreen's."""
    windows: int = 2
    wheel: float = 0.34


SALOON = Shape(4.6, 1.82, 0.94, 1.44, (0.13, 0.28, 0.74, 0.57))
HATCHBACK = Shape(3.9, 1.74, 0.96, 1.5, (0.03, 0.14, 0.76, 0.57))
ESTATE = Shape(4.7, 1.82, 0.96, 1.5, (0.03, 0.11, 0.74, 0.58), windows=3)
SUV = Shape(4.6, 1.92, 1.14, 1.78, (0.02, 0.09, 0.74, 0.61), windows=3, wheel=0.4)
PICKUP = Shape(5.2, 1.92, 1.14, 1.8, (0.36, 0.39, 0.77, 0.66), wheel=0.41)
MINIBUS = Shape(5.2, 1.98, 1.26, 2.1, (0.015, 0.04, 0.86, 0.73), windows=4, wheel=0.37)


def vehicle(shape: Shape, paint: Colour, roof: Colour | None = None) -> Mesh:
    """`roof` makes it two-tone."""
    nose, side = shape.length / 2, shape.width / 2
    axles = -0.6 * nose, 0.62 * nose
    mesh = block((0.3 - nose, nose - 0.3), (0.1 - side, side - 0.1), (0, 0.01), (36, 38, 44))  # the dark beneath it
    for axle in axles:
        tyre = [(axle + x, y, shape.wheel + z) for x, z in circle(shape.wheel) for y in (side - 0.24, side)]
        mesh += solid(tyre, RUBBER).paired()
    mesh += _body(shape, paint) + _face(shape, 1, (255, 250, 225)) + _face(shape, -1, (225, 25, 25))
    for axle in axles:
        for size, colour in ((1.0, RUBBER), (0.62, STEEL), (0.2, (90, 92, 96))):
            rim = [(axle + x, side, shape.wheel + z) for x, z in circle(size * shape.wheel)]
            mesh += patch(rim, (0, 1, 0), colour).paired()
    return mesh + _cabin(shape, paint, roof or paint)


def _body(shape: Shape, paint: Colour) -> Mesh:
    nose, side, waist = shape.length / 2, shape.width / 2, shape.waist
    tail, _, scuttle, _ = np.multiply(shape.cabin, shape.length) - nose
    ends = [(x, y, z) for x, y in ((nose, side - 0.22), (nose - 0.3, side)) for z in (SILL_METRES, waist - 0.2)]
    deck = [(tail, side - 0.07, waist), (scuttle, side - 0.07, waist), (nose - 0.3, side - 0.2, waist - 0.09)]
    half = np.vstack([ends, np.multiply(ends, (-1, 1, 1)), deck, (0.1 - nose, side - 0.18, waist - 0.02)])
    mesh = solid(np.vstack([half, half * (1, -1, 1)]), paint)
    flank = [(x, side, z) for z in (SILL_METRES, waist - 0.2) for x in (0.3 - nose, nose - 0.3)]
    mesh += pane(flank, (0, 1), (0, 0.14), (0, 1, 0), RUBBER).paired()
    for door in (0.46, 0.72):
        mesh += pane(flank, (door, door + 0.003), (0, 1), (0, 1, 0), RUBBER).paired()
        mesh += pane(flank, (door - 0.22, door - 0.17), (0.88, 0.95), (0, 1, 0), STEEL).paired()
    return mesh


def _face(shape: Shape, end: int, lamps: Colour) -> Mesh:
    """The bumper, lamps and number plate of the front (1) or the rear (-1)."""
    half, ahead = shape.width / 2 - 0.22, (end, 0, 0)
    wall = [(end * shape.length / 2, y, z) for z in (SILL_METRES, shape.waist - 0.2) for y in (-half, half)]
    mesh = pane(wall, (0, 1), (0, 0.28), ahead, RUBBER) + pane(wall, (0, 0.26), (0.66, 1), ahead, lamps).paired()
    if end > 0:
        mesh += pane(wall, (0.29, 0.71), (0.6, 0.95), ahead, RUBBER)
    return mesh + pane(wall, (0.33, 0.67), (0.3, 0.52), ahead, (245, 245, 240) if end > 0 else (245, 205, 50))


def _cabin(shape: Shape, paint: Colour, roof: Colour) -> Mesh:
    rear_foot, rear_top, front_foot, front_top = np.multiply(shape.cabin, shape.length) - shape.length / 2
    low, high, eaves = shape.width / 2 - 0.07, shape.width / 2 - 0.26, shape.height - 0.05
    feet = [(rear_foot, low, shape.waist), (front_foot, low, shape.waist)]
    left = np.array([*feet, (rear_top, high, eaves), (front_top, high, eaves)])
    right = left * (1, -1, 1)
    mirror = block((front_foot - 0.3, front_foot - 0.2), (low, low + 0.2), (shape.waist, shape.waist + 0.13), paint)
    crown = [(x, y, shape.height) for x in (rear_top + 0.25, front_top - 0.25) for y in (0.15 - high, high - 0.15)]
    mesh = mirror.paired() + solid([*left, *right], paint) + solid([*left[2:], *right[2:], *crown], roof)
    for start in np.linspace(0.06, 0.98, shape.windows, endpoint=False):
        mesh += pane(left, (start, start + 0.92 / shape.windows - 0.03), (0.08, 0.9), (0, 1, 0), GLASS).paired()
    for end, facing in enumerate((-1, 1)):
        screen = [left[end], right[end], left[end + 2], right[end + 2]]
        mesh += pane(screen, (0.05, 0.95), (0.08, 0.92), (facing, 0, 0), GLASS)
        mesh += pane(screen, (0.05, 0.95), (0.62, 0.92), (facing, 0, 0), (66, 88, 108))  # the sky's reflection
    return mesh
