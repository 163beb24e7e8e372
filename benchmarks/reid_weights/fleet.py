"""Any number of different vehicles: models stretched and spliced, and bodies built from outlines."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from benchmarks.reid_weights.fittings import (
    FAR,
    GLASS,
    PLASTIC,
    Vehicle,
    add_running_gear,
    add_windows,
    decorate,
    painted,
)
from benchmarks.reid_weights.meshes import Mesh, Surface, barrel, box, hull, joined

_NOT_CARS = {"ambulance": "van", "bus": "bus", "fire-engine": "truck"}


def random_vehicle(models: Mapping[str, Mesh], random: Generator) -> Vehicle:
    """Each kind and colour about as often as on the road."""
    make = random.choice(5, p=[0.58, 0.16, 0.13, 0.09, 0.04])
    vehicle = painted(random, white=(0, 0, 0.45, 0.3, 0)[make])
    if make == 0:
        build_from_models(vehicle, models, random)
    else:
        (build_car, build_van, build_lorry, build_bus)[make - 1](vehicle, random)
    decorate(vehicle, random)
    return vehicle


def build_from_models(vehicle: Vehicle, models: Mapping[str, Mesh], random: Generator) -> None:
    weights = np.array([0.2 if name in _NOT_CARS or name == "sport" else 1.0 for name in models])
    name, other = random.choice(list(models), 2, p=weights / weights.sum())
    mesh, vehicle.kind = models[name], _NOT_CARS.get(name, "car")
    if name in _NOT_CARS:
        vehicle.colour = ""  # much of their texture is not paint
    elif other not in _NOT_CARS and random.random() < 0.35:
        mesh = _spliced(models[other], mesh)
    mesh = stretched(mesh, random)
    if name == "minivan" and random.random() < 0.35:  # a panel van
        mesh, vehicle.kind = without_rear_windows(mesh), "van"
    vehicle.parts.append(mesh)
    if name == "pickup":
        vehicle.kind = ""  # a car to some and a truck to others
        length, height, width = mesh.size
        top, surface = random.choice([0.68, 0.8, 0.98]) * height, random.choice([Surface.PAINT, Surface.LOAD])
        if random.random() < 0.5:
            low, high = (-0.47 * length, 0.5 * height, -0.4 * width), (-0.2 * length, top, 0.4 * width)
            vehicle.parts.append(box(low, high, surface))


def without_rear_windows(mesh: Mesh) -> Mesh:
    rear_glass = (mesh.surfaces == Surface.GLASS) & (mesh.points[:, 0] < 0.1)
    return replace(mesh, surfaces=np.where(rear_glass, Surface.PAINT, mesh.surfaces))


def _spliced(front: Mesh, rear: Mesh) -> Mesh:
    """The front half of one model, scaled to fit the rear half of another."""
    front = replace(front, points=front.points * (rear.size / front.size) ** [0, 1, 1])
    ahead, behind = (front.points[front.faces, 0] > 0).any(axis=1), (rear.points[rear.faces, 0] < 0).any(axis=1)
    return joined([replace(front, faces=front.faces[ahead]), replace(rear, faces=rear.faces[behind])])


def stretched(mesh: Mesh, random: Generator) -> Mesh:
    """Tail, cabin and bonnet each get a length of their own, and the body and the windows a height."""
    points = mesh.points.copy()
    for axis, pieces, spread in ((0, 4, 0.13), (1, 2, 0.1), (2, 1, 0.035)):
        knots = np.linspace(points[:, axis].min(), points[:, axis].max(), pieces + 1)
        moved = np.r_[0, np.cumsum(np.diff(knots) * random.lognormal(0.06 * (axis == 1), spread, pieces))]
        points[:, axis] = np.interp(points[:, axis], knots, moved - (axis != 1) * moved[-1] / 2)
    return replace(mesh, points=points)


def build_car(vehicle: Vehicle, random: Generator) -> None:
    between = random.uniform
    saloon = random.random() < 0.35
    end, height, width = between(1.85, 2.5), between(1.4, 1.5 if saloon else 1.85), between(1.7, 1.95)
    belt = height * between(0.6, 0.66)
    deck, scuttle = -end + (between(0.45, 0.8) if saloon else 0.08), end - between(0.9, 1.35)
    roof = deck + (between(0.6, 0.9) if saloon else between(0.2, 0.65)), scuttle - between(0.6, 0.95)
    outline = [(-end, belt - 0.15), (deck, belt + 0.05), (roof[0], height - 0.04), (sum(roof) / 2, height)]
    outline += [(roof[1], height - 0.04), (scuttle, belt + 0.03), (end - 0.25, belt - 0.12), (end, belt - 0.32)]
    vehicle.parts.append(hull(outline, width, 0.22, belt, between(0.3, 0.42), Surface.PAINT))
    add_windows(vehicle, (roof[0] - 0.15, roof[1] + 0.3), (belt + 0.04, height - 0.13), 0.3 * width)
    for x in ((deck, roof[0] - 0.04), (roof[1] + 0.04, scuttle)):
        vehicle.mark(x, (belt + 0.09, FAR), (0, 0.33 * width), GLASS)
    add_running_gear(vehicle, end, width, belt - 0.18, between(0.31, 0.38), [-end + 0.8, end - 0.85], random)


def build_van(vehicle: Vehicle, random: Generator) -> None:
    between = random.uniform
    vehicle.kind, height = "van", between(1.8, 2.7)
    end, width, belt = height * between(1.1, 1.3), between(1.8, 2.05), 0.65 + 0.25 * height
    scuttle, brow = end - between(0.6, 1.0), min(height - 0.06, belt + 0.75)
    cab = scuttle - between(0.55, 0.8)
    outline = [(-end, height - 0.08), (-end + 0.15, height), (cab - 0.5, height), (cab, brow), (scuttle, belt)]
    vehicle.parts.append(
        hull([*outline, (end - 0.12, belt - 0.22), (end, belt - 0.5)], width, 0.28, belt, 0.13, Surface.PAINT)
    )
    vehicle.mark((cab + 0.03, scuttle), (belt + 0.04, FAR), (0, 0.4 * width), GLASS)
    minibus, sills = random.random() < 0.2, (belt, brow - 0.15)
    add_windows(vehicle, (-end + 0.3 if minibus else cab - 0.6, cab + 0.3), sills, 0.4 * width)
    if minibus or random.random() < 0.3:
        vehicle.mark((-FAR, -end + 0.05), sills, (0.05, 0.35 * width), GLASS)
    if random.random() < 0.7:
        vehicle.mark((-FAR, FAR), (0, between(0.45, 0.65)), (0, FAR), PLASTIC)
    add_running_gear(vehicle, end, width, belt - 0.28, 0.35, [-end + 1.1, end - 0.9], random)


def build_lorry(vehicle: Vehicle, random: Generator) -> None:
    between = random.uniform
    vehicle.kind, end, width = "truck", between(3.1, 7.0), between(2.2, 2.5)
    height, bonnet = between(2.2, 2.6) + 0.1 * end, random.choice([0.1, 0.1, 1.2])
    back, belt = end - bonnet - between(1.6, 2.1), height - 1.05
    outline = [(back, height), (end - bonnet - 0.3, height - 0.05), (end - bonnet, belt), (end, belt - 0.3)]
    vehicle.parts.append(hull(outline, width - 0.15, 0.4, belt, 0.08, Surface.PAINT))
    vehicle.mark((end - bonnet - 0.28, FAR), (belt + 0.05, height - 0.2), (0, 0.41 * width), GLASS)
    add_windows(vehicle, (end - bonnet - 1.2, end - bonnet - 0.35), (belt, height - 0.3), 0.4 * width)
    vehicle.parts.append(box((-end, 0.5, -0.4 * width), (back, 1.0, 0.4 * width), Surface.RUBBER))
    body = random.choice(["box", "open", "tank"], p=[0.6, 0.3, 0.1])
    surface, front, side = random.choice([Surface.CARGO, Surface.PAINT]), back - 0.15, width / 2
    if surface == Surface.CARGO:
        vehicle.colour = ""
    if body == "tank":
        vehicle.parts.append(barrel(((front - end) / 2, 2.1, 0), 1.1, front + end, 0, surface))
    else:
        top = height + between(0.2, 1.0) if body == "box" else between(1.3, height)
        vehicle.parts.append(box((-end, 1.0, -side), (front, top, side), surface))
        if body == "open":
            heap = top + random.choice([0.02, between(0.2, 0.9)])
            vehicle.parts.append(box((-end + 0.2, 1.1, 0.15 - side), (front - 0.2, heap, side - 0.15), Surface.LOAD))
    axles = [-0.6 * end, end - 1.2] + [-0.6 * end + 1.2] * (end > 4.5)
    add_running_gear(vehicle, end, width, 0.9, 0.5, axles, random)


def build_bus(vehicle: Vehicle, random: Generator) -> None:
    between = random.uniform
    vehicle.kind, end, height = "bus", between(4.5, 6.3), random.choice([between(2.9, 3.6), 4.35])
    outline = [(-end, height - 0.15), (-end + 0.3, height), (end - 0.5, height), (end, height - 0.3)]
    vehicle.parts.append(hull(outline, 2.5, 0.3, 1.4, 0.04, Surface.PAINT))
    if random.random() < 0.6:
        vehicle.mark((-end + 0.3, end - 0.4), (height - 0.06, FAR), (0, 1.05), (0.75, 0.75, 0.75, 0.5))
    for sills in [(1.3, 2.3), (3.0, 3.85)] if height > 4 else [(height - 1.7, height - 0.55)]:
        add_windows(vehicle, (-end + 0.5, end - 0.2), sills, 1.1)
        vehicle.mark((end - 0.1, FAR), (sills[0] - 0.15, sills[1]), (0, 1.08), GLASS)
        vehicle.mark((-FAR, -end + 0.1), (sills[0] + 0.4, sills[1]), (0, 0.9), GLASS)
    add_running_gear(vehicle, end, 2.5, 0.8, 0.5, [-0.5 * end, 0.6 * end], random)
