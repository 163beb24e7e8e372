"""A folder of rendered vehicles that `reid.train` reads."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import default_rng

from benchmarks.reid_weights.fleet import random_vehicle
from benchmarks.reid_weights.meshes import read_models
from benchmarks.reid_weights.mining import MinedTracklet
from benchmarks.reid_weights.rendering import Renderer
from benchmarks.reid_weights.tables import Row
from pipeline.crops.selection import encode
from reid import read_image
from reid.runtime import Image

VIEWS = 4
ROAD_PATCHES = 3000


def road_patches(tracklets: Sequence[MinedTracklet], mined: Path) -> list[Image]:
    """The empty road where vehicles drove."""
    boxes = [(tracklet, tracklet.best.seen) for tracklet in tracklets if tracklet.moved]
    patches = []
    for tracklet, seen in sorted(boxes, key=lambda box: -box[1].width)[:ROAD_PATCHES]:
        road = read_image((mined / tracklet.name).with_name("road.png"))
        patches.append(road[int(seen.y) : int(seen.y + seen.height), int(seen.x) : int(seen.x + seen.width)].copy())
    return [patch for patch in patches if np.median(patch) > 50]  # darker ones are mostly noise


def render_set(
    models_folder: Path, shapes: Collection[str], roads: Sequence[Image], numbers: range, out: Path
) -> Iterator[Row]:
    """Write the pictures, and give their rows of `crops.csv`. A vehicle's number is its seed."""
    models, atlas = read_models(models_folder)
    models = {name: mesh for name, mesh in models.items() if name in shapes}
    renderer = Renderer(atlas, roads)
    out.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        random = default_rng(number)
        vehicle = random_vehicle(models, random)
        files = [out / f"{number}_{view}.jpg" for view in range(VIEWS)]
        if not files[-1].exists():
            for file, picture in zip(files, renderer.views(vehicle, VIEWS, random), strict=True):
                file.write_bytes(encode(picture))
        for view, file in enumerate(files):
            yield {"file": file, "vehicle": number, "camera": view, "class": vehicle.kind, "colour": vehicle.colour}
