"""Which images are looked up among which."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reid.datasets import vehicleid, veri776
from reid.datasets.folder import read_folder
from reid.datasets.sample import Sample
from reid.errors import InputError
from reid.evaluation.choices import Dataset, Protocol
from reid.images import list_images

log = logging.getLogger(__name__)

VEHICLEID_DRAWS = 10
MAX_PAIRS = 10**10  # queries times gallery: minutes on two cores; VehicleID's large list has 42 million
PROTOCOLS: dict[Dataset, tuple[Protocol, ...]] = {
    "veri776": ("image-to-track", "image-to-image"),
    "vehicleid": ("small", "medium", "large"),
    "folder": ("cross-camera", "image-to-image", "first-to-last"),
}


@dataclass(frozen=True)
class Draw:
    """Positions in a task's `samples`."""

    queries: NDArray[np.intp]
    gallery: NDArray[np.intp]


@dataclass(frozen=True)
class Task:
    dataset: Dataset
    protocol: Protocol
    samples: Sequence[Sample]
    draws: Sequence[Draw]
    complete: bool = False
    """This is the whole of a public set, so its scores compare with published ones."""

    def __post_init__(self) -> None:
        if (pairs := len(self.draws[0].queries) * len(self.draws[0].gallery)) > MAX_PAIRS:
            raise InputError(f"that is {pairs:,} pairs of images to compare, and the limit is {MAX_PAIRS:,}")
        if not pairs:
            raise InputError("the queries or the gallery are empty, so there is nothing to score")

    @property
    def paths(self) -> list[Path]:
        return [sample.path for sample in self.samples]


def load_task(root: Path, dataset: Dataset = "auto", protocol: Protocol | None = None) -> Task:
    """The test images in `root`. The protocol defaults to the first that the set allows."""
    if dataset == "auto":
        dataset = "veri776" if veri776.is_veri776(root) else "vehicleid" if vehicleid.is_vehicleid(root) else "folder"
    if protocol not in (None, *PROTOCOLS[dataset]):
        raise InputError(f"{protocol} is no protocol for {dataset}. Use {' or '.join(PROTOCOLS[dataset])}.")
    if dataset == "folder":
        return folder_task(read_folder(root), protocol)
    task = (_veri776 if dataset == "veri776" else _vehicleid)(root, protocol or PROTOCOLS[dataset][0])
    if not task.complete:
        draw = task.draws[0]
        log.warning(
            "%s is not the complete %s set (%d queries, %d gallery images): do not compare with published scores",
            *(root, dataset, len(draw.queries), len(draw.gallery)),
        )
    return task


def folder_task(samples: Sequence[Sample], protocol: Protocol | None = None) -> Task:
    """By default across cameras where the labels allow it, else along tracks, else each image against all others."""
    vehicles = _by_vehicle(samples)
    cameras = [{samples[index].camera for index in images} for images in vehicles]
    crosses = any(len(seen) > 1 for seen in cameras) and not any(None in seen for seen in cameras)
    protocol = protocol or ("cross-camera" if crosses else "first-to-last" if samples[0].track else "image-to-image")
    if protocol == "cross-camera" and not crosses:
        raise InputError("cross-camera needs a camera for every image, and a vehicle that two cameras saw")
    if not (several := [images for images in vehicles if len(images) > 1]):
        raise InputError("no vehicle has two images, so there is nothing to look up")
    if protocol == "first-to-last":
        ordered = [sorted((samples[index] for index in images), key=_in_time) for images in several]
        return _split("folder", protocol, [images[0] for images in ordered], [images[-1] for images in ordered])
    everything = np.arange(len(samples))
    return Task("folder", protocol, samples, [Draw(everything, everything)])


def _veri776(root: Path, protocol: Protocol) -> Task:
    queries, gallery = veri776.read_test(root, tracks=protocol == "image-to-track")
    counts = len(queries), len(list_images(root / "image_test")), len({image.track for image in gallery} - {None})
    complete = counts == (veri776.QUERIES, veri776.TEST_IMAGES, veri776.TRACKS if protocol == "image-to-track" else 0)
    return _split("veri776", protocol, queries, gallery, complete)


def _vehicleid(root: Path, protocol: Protocol) -> Task:
    samples, missing = vehicleid.read_test(root, protocol)
    vehicles = _by_vehicle(samples)
    draws = []
    for random in map(np.random.default_rng, range(VEHICLEID_DRAWS)):
        gallery = np.array([images[random.integers(len(images))] for images in vehicles])
        draws.append(Draw(np.setdiff1d(np.arange(len(samples)), gallery), gallery))
    complete = not missing and len(vehicles) == vehicleid.TEST_VEHICLES[protocol]
    return Task("vehicleid", protocol, samples, draws, complete)


def _split(
    dataset: Dataset, protocol: Protocol, queries: list[Sample], gallery: list[Sample], complete: bool = False
) -> Task:
    draw = Draw(np.arange(len(queries)), len(queries) + np.arange(len(gallery)))
    return Task(dataset, protocol, queries + gallery, [draw], complete)


def _by_vehicle(samples: Sequence[Sample]) -> list[list[int]]:
    positions = defaultdict(list)
    for position, sample in enumerate(samples):
        positions[sample.vehicle].append(position)
    return list(positions.values())


def _in_time(sample: Sample) -> tuple[tuple[float, ...], list[int]]:
    """Within a track, files are numbered in time order."""
    return sample.span or (), [int(number) for number in re.findall(r"\d+", sample.path.stem)]
