"""Vehicles from where the classes meet, which real footage has too few of. Their paint says nothing of their class."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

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
from benchmarks.reid_weights.fleet import (
    build_bus,
    build_car,
    build_from_models,
    build_lorry,
    build_van,
    stretched,
    without_rear_windows,
)
from benchmarks.reid_weights.meshes import Mesh, Surface, box, hull, joined
from benchmarks.reid_weights.paints import nameless_paint, random_paint

WHITE = 0.2  # beyond its share among cars
NAMELESS, TWO_TONE = 0.1, 0.12  # the shares whose colour has no name, and whose roof has another
_LARGE_MODELS = {"ambulance": "truck", "bus": "bus", "fire-engine": "truck"}  # that ambulance is a box behind a cab


def borderline_vehicle(models: Mapping[str, Mesh], random: Generator) -> Vehicle:
    cars = {name: mesh for name, mesh in models.items() if name not in {*_LARGE_MODELS, "minivan", "pickup"}}
    percent: dict[Callable[[Vehicle, Generator], None], int] = {
        lambda vehicle, random: build_from_models(vehicle, cars, random): 20,
        build_car: 16,  # as many as the vans from outlines, or flat sides would mean a van
        partial(_raised_minivan, models["minivan"]): 13,
        _low_van: 8,
        build_van: 6,
        partial(_chassis_cab, models["minivan"]): 16,
        _lorry: 6,
        partial(_large_model, models): 4,
        _coach: 8,
        build_bus: 3,
    }
    vehicle = painted(random, WHITE)
    if random.random() < NAMELESS:
        vehicle.colour, vehicle.palette[: Surface.CARGO, :3] = "unknown", nameless_paint(random)
    list(percent)[random.choice(len(percent), p=np.array(list(percent.values())) / 100)](vehicle, random)
    if vehicle.kind == "truck":
        vehicle.colour = ""  # its cab and its body often differ
    elif random.random() < TWO_TONE:
        roof = 0.93 * joined(vehicle.parts).size[1]
        vehicle.mark((-FAR, FAR), (roof, FAR), (0, FAR), [*random_paint(random, WHITE)[1], 1])
    decorate(vehicle, random)
    return vehicle


def _large_model(models: Mapping[str, Mesh], vehicle: Vehicle, random: Generator) -> None:
    name = random.choice(list(_LARGE_MODELS), p=[0.35, 0.5, 0.15])
    vehicle.kind, vehicle.colour = _LARGE_MODELS[name], ""
    vehicle.parts.append(stretched(models[name], random))


def _raised_minivan(minivan: Mesh, vehicle: Vehicle, random: Generator) -> None:
    """With its windows, or as a panel van, which may have a high roof."""
    vehicle.kind, mesh = "van", _as_large_as_a_van(minivan, random)
    if random.random() < 0.5:
        mesh, points = without_rear_windows(mesh), mesh.points.copy()
        eaves = 0.9 * mesh.size[1]
        points[:, 1] += (points[:, 1] - eaves).clip(min=0) * random.choice([0, random.uniform(1, 3)])
        mesh = replace(mesh, points=points)
    vehicle.parts.append(mesh)


def _as_large_as_a_van(minivan: Mesh, random: Generator) -> Mesh:
    return replace(minivan, points=minivan.points * random.uniform([1.0, 1.06, 0.98], [1.2, 1.22, 1.06]))


def _low_van(vehicle: Vehicle, random: Generator) -> None:
    """No taller than a large car, and often with windows all round. Its roof runs level to an upright tail."""
    between = random.uniform
    vehicle.kind, end, height, width = "van", between(2.1, 2.7), between(1.82, 2.05), between(1.75, 1.95)
    belt, scuttle = height * between(0.56, 0.61), end - between(0.75, 1.1)
    cab, tail = scuttle - between(0.7, 0.95), -end + between(0.08, 0.22)
    outline = [(-end, belt), (tail, height - 0.06), (tail + 0.3, height), (cab - 0.5, height), (cab, height - 0.1)]
    outline += [(scuttle, belt + 0.04), (end - 0.18, belt - 0.2), (end, belt - 0.45)]
    vehicle.parts.append(hull(outline, width, 0.24, belt, between(0.14, 0.24), Surface.PAINT))
    vehicle.mark((cab + 0.03, scuttle), (belt + 0.08, FAR), (0, 0.39 * width), GLASS)
    glazed, sills = random.random() < 0.55, (belt + 0.05, height - 0.22)
    add_windows(vehicle, (tail + 0.25 if glazed else cab - 0.55, cab + 0.35), sills, 0.38 * width)
    if glazed or random.random() < 0.3:
        vehicle.mark((-FAR, tail), sills, (random.choice([0, 0.05]), 0.36 * width), GLASS)
    if random.random() < 0.4:
        vehicle.mark((-FAR, FAR), (0, between(0.4, 0.6)), (0, FAR), PLASTIC)
    _add_mirrors(vehicle, scuttle - 0.3, belt + 0.05, width)
    add_running_gear(vehicle, end, width, belt - 0.26, 0.33, [-end + 0.95, end - 0.9], random)


def _chassis_cab(minivan: Mesh, vehicle: Vehicle, random: Generator) -> None:
    """A van's cab with a box, a flat bed or a cage behind it, which makes it a truck."""
    between = random.uniform
    vehicle.kind, end = "truck", between(2.8, 3.5)
    if random.random() < 0.5:
        _outlined_cab(vehicle, end, random)
    else:
        _modelled_cab(vehicle, _as_large_as_a_van(minivan, random), end)
    cab = vehicle.parts[0].points
    back, height, width = cab[:, 0].min(), cab[:, 1].max(), min(2.05, np.ptp(cab[:, 2]))
    brow = cab[cab[:, 1] > height - 0.12, 0].max()
    vehicle.parts.append(box((-end + 0.1, 0.45, -0.3 * width), (back, 0.9, 0.3 * width), Surface.RUBBER))
    surface, front, side = random.choice([Surface.CARGO, Surface.PAINT]), back - 0.08, width / 2 + between(0.03, 0.15)
    if random.random() < 0.55:
        top = height + between(0.45, 1.1)
        vehicle.parts.append(box((-end, 0.85, -side), (front, top, side), surface))
        if random.random() < 0.6:  # the box reaches over the cab, or a fairing leads up to it
            fairing = [(front, top), (brow - 0.1, between(height + 0.2, top))]
            vehicle.parts.append(hull(fairing, 2 * side - 0.1, height, height, 0.05, surface))
        _add_rear_doors(vehicle, end, side, top, random)
    else:
        _add_open_bed(vehicle, (-end, front), side, height, random)
    add_running_gear(vehicle, end, width, 1.0, 0.35, [-end + 1.4, end - 0.95], random)


def _outlined_cab(vehicle: Vehicle, end: float, random: Generator) -> None:
    between = random.uniform
    height, width, scuttle = between(2.1, 2.35), between(1.9, 2.05), end - between(0.65, 1.0)
    belt, brow = 0.6 * height, scuttle - between(0.55, 0.8)
    back = brow - random.choice([0.9, 0.9, 1.8])
    outline = [(back, height), (brow - 0.3, height), (brow, height - 0.1), (scuttle, belt), (end - 0.12, belt - 0.22)]
    vehicle.parts.append(hull([*outline, (end, belt - 0.5)], width, 0.3, belt, 0.13, Surface.PAINT))
    vehicle.mark((brow + 0.03, scuttle), (belt + 0.04, height - 0.1), (0, 0.4 * width), GLASS)
    add_windows(vehicle, (back + 0.25, brow + 0.3), (belt, height - 0.25), 0.4 * width)
    vehicle.mark((back, FAR), (0, between(0.45, 0.7)), (0, FAR), PLASTIC)
    _add_mirrors(vehicle, scuttle - 0.3, belt + 0.05, width)


def _modelled_cab(vehicle: Vehicle, van: Mesh, end: float) -> None:
    """The van's front half, with all that lay behind it pressed flat into its back wall."""
    points = van.points.copy()
    points[:, 0] = points[:, 0].clip(min=-0.1) + end - points[:, 0].max()
    vehicle.parts.append(replace(van, points=points))


def _lorry(vehicle: Vehicle, random: Generator) -> None:
    build_lorry(vehicle, random)
    length, height, width = joined(vehicle.parts).size
    _add_rear_doors(vehicle, length / 2, width / 2, height, random)
    _add_mirrors(vehicle, length / 2 - 0.5, 2.0, width)


def _coach(vehicle: Vehicle, random: Generator) -> None:
    """From behind it is much like a box lorry, but for a high window, round corners and a body down to the road."""
    between = random.uniform
    vehicle.kind, end, height = "bus", between(4.2, 6.8), between(3.0, 3.8)
    outline = [(-end, height - 0.35), (-end + 0.3, height), (end - 0.9, height), (end - 0.2, height - 0.4), (end, 1.3)]
    vehicle.parts.append(hull(outline, 2.5, 0.3, 1.8, between(0.04, 0.12), Surface.PAINT))
    sills = height - between(1.3, 1.6), height - 0.4
    add_windows(vehicle, (-end + 0.5, end - 0.3), sills, 1.08)
    vehicle.mark((end - 0.3, FAR), (between(1.1, 1.5), height - 0.4), (0, 1.08), GLASS)
    vehicle.mark((-FAR, -end + 0.1), (sills[0] + between(0.1, 0.5), sills[1]), (0, between(0.8, 1.0)), GLASS)
    for x in between(-0.8 * end, 0.6 * end, random.integers(1, 4)):  # air conditioning and hatches
        low, high = (x, height - 0.05, -0.6), (x + between(0.6, 2), height + between(0.04, 0.22), 0.6)
        vehicle.parts.append(box(low, high, random.choice([Surface.PAINT, Surface.METAL])))
    _add_mirrors(vehicle, end - 0.1, height - 1.3, 2.5)
    add_running_gear(vehicle, end, 2.5, 0.9, 0.5, [-0.5 * end, 0.6 * end], random)


def _add_open_bed(vehicle: Vehicle, x: tuple[float, float], side: float, cab: float, random: Generator) -> None:
    """Four boards round a floor, a headboard and some loads."""
    (back, front), top = x, random.choice([1.3, 1.3, cab])
    surface = random.choice([Surface.CARGO, Surface.PAINT, Surface.METAL])
    vehicle.parts += [
        box((back, 0.85, -side), (front, 0.95, side), Surface.METAL),
        box((back, 0.9, -side), (front, top, 0.05 - side), surface),
        box((back, 0.9, side - 0.05), (front, top, side), surface),
        box((back, 0.9, -side), (back + 0.05, top, side), surface),
        box((front - 0.06, 0.9, -side), (front, cab + random.uniform(-0.5, 0.15), side), surface),
    ]
    for _ in range(random.integers(4)):
        low = np.array([random.uniform(back, front - 1.2), 0.95, random.uniform(-side, 0)])
        size = random.uniform([0.4, 0.2, 0.3], [1.2, 0.9, side])
        vehicle.parts.append(box(low, low + size, random.choice([Surface.LOAD, Surface.RUBBER, Surface.METAL])))


def _add_rear_doors(vehicle: Vehicle, end: float, side: float, top: float, random: Generator) -> None:
    """A frame, locking bars or the plate of a tail lift, and the bar under them."""
    back, front = -end - 0.04, -end + 0.02
    vehicle.parts.append(box((back, 0.45, -0.9 * side), (front, 0.58, 0.9 * side), Surface.METAL))
    if random.random() < 0.3:
        vehicle.parts.append(box((back, 0.9, -side), (front, random.uniform(0.5, 0.7) * top, side), Surface.METAL))
    for z in (-side, side - 0.05, *([-0.35 * side, 0, 0.35 * side] * (random.random() < 0.5))):
        vehicle.parts.append(box((back, 0.9, z), (front, top, z + 0.05), Surface.METAL))


def _add_mirrors(vehicle: Vehicle, x: float, y: float, width: float) -> None:
    for z in (-width / 2 - 0.2, width / 2):
        vehicle.parts.append(box((x, y, z), (x + 0.1, y + 0.13 * width, z + 0.2), Surface.RUBBER))
