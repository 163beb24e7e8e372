"""A folder of rendered vehicles that `reid.train` reads."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator, default_rng

from benchmarks.reid_weights.fittings import Vehicle
from benchmarks.reid_weights.meshes import Mesh, read_models
from benchmarks.reid_weights.mining import MinedTracklet
from benchmarks.reid_weights.rendering import Renderer
from benchmarks.reid_weights.tables import Row
from pipeline.crops.selection import encode
from reid import read_image
from reid.runtime import Image

ROAD_PATCHES = 3000


@dataclass(frozen=True)
class Fleet:
    """Which vehicles to render, and how."""

    make: Callable[[Mapping[str, Mesh], Generator], Vehicle]
    seeds: range
    """One for each vehicle, which is also its name."""
    views: int = 4
    along_road: float = 0.0


def road_patches(tracklets: Sequence[MinedTracklet], mined: Path) -> list[Image]:
    """The empty road where vehicles drove."""
    boxes = [(tracklet, tracklet.best.seen) for tracklet in tracklets if tracklet.moved]
    patches = []
    for tracklet, seen in sorted(boxes, key=lambda box: -box[1].width)[:ROAD_PATCHES]:
        road = read_image((mined / tracklet.name).with_name("road.png"))
        patches.append(road[int(seen.y) : int(seen.y + seen.height), int(seen.x) : int(seen.x + seen.width)].copy())
    return [patch for patch in patches if np.median(patch) > 50]  # darker ones are mostly noise


def render_set(
    fleet: Fleet, models_folder: Path, shapes: Collection[str], roads: Sequence[Image], out: Path
) -> Iterator[Row]:
    """Write the pictures, and give their rows of `crops.csv`."""
    models, atlas = read_models(models_folder)
    models = {name: mesh for name, mesh in models.items() if name in shapes}
    renderer = Renderer(atlas, roads, fleet.along_road)
    out.mkdir(parents=True, exist_ok=True)
    for seed in fleet.seeds:
        random = default_rng(seed)
        vehicle = fleet.make(models, random)
        files = [out / f"{seed}_{view}.jpg" for view in range(fleet.views)]
        if not files[-1].exists():
            for file, picture in zip(files, renderer.views(vehicle, fleet.views, random), strict=True):
                file.write_bytes(encode(picture))
        for view, file in enumerate(files):
            yield {"file": file, "vehicle": seed, "camera": view, "class": vehicle.kind, "colour": vehicle.colour}
