"""The training images by vehicle, and what is known about which vehicles differ."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reid.datasets import vehicleid, veri776
from reid.datasets.folder import read_folder
from reid.datasets.sample import Sample
from reid.errors import InputError

log = logging.getLogger(__name__)


def read_training_folder(root: Path, fewest_images: int = 1) -> list[Sample]:
    """The training images of VeRi-776, of VehicleID or of a folder of crops, told apart by layout."""
    samples = _read_any_layout(root)
    counts = Counter(sample.vehicle for sample in samples)
    if max(counts.values()) < fewest_images:
        raise InputError(f"no vehicle in {root} has {fewest_images} images, which the recipe's fewest_images asks for")
    return [sample for sample in samples if counts[sample.vehicle] >= fewest_images]


def _read_any_layout(root: Path) -> list[Sample]:
    if veri776.is_veri776(root):
        return veri776.read_train(root)
    if vehicleid.is_vehicleid(root):
        samples, missing = vehicleid.read_train(root)
        if missing:
            log.warning("%d of the training images listed in %s are missing, and are left out", missing, root)
        return samples
    return read_folder(root)


class Vehicles:
    """Numbers the vehicles of several sets from 0. Labels of different sets never meet."""

    def __init__(self, sets: Sequence[Sequence[Sample]]) -> None:
        grouped: defaultdict[tuple[int, str], list[Sample]] = defaultdict(list)
        for source, samples in enumerate(sets):
            for sample in samples:
                grouped[source, sample.vehicle].append(sample)
        self.images = list(grouped.values())
        self.source = np.array([source for source, _ in grouped])
        self._tracked = np.array([bool(images[0].span) for images in self.images])
        self._colour = np.unique(["", *(images[0].colour for images in self.images)], return_inverse=True)[1][1:]
        cameras: dict[str | None, int] = {}
        tracks = {
            (vehicle, cameras.setdefault(image.camera, len(cameras)), *image.span)
            for vehicle, images in enumerate(self.images)
            for image in images
            if image.span
        }
        vehicle, self._camera, self._start, self._end = np.array(sorted(tracks)).reshape(-1, 4).T
        self._vehicle = vehicle.astype(int)

    def __len__(self) -> int:
        return len(self.images)

    def seen_with(self, vehicle: int) -> NDArray[np.bool_]:
        """For every vehicle: was it in one view with this one at one moment? Then it is certainly another."""
        found = np.zeros(len(self), bool)
        for track in np.flatnonzero(self._vehicle == vehicle):
            at_once = (self._start <= self._end[track]) & (self._end >= self._start[track])
            found[self._vehicle[at_once & (self._camera == self._camera[track])]] = True
        return found & self._others(vehicle)

    def doubtful(self, vehicle: int) -> NDArray[np.bool_]:
        """For every vehicle: might it be this one, under another label?

        A tracker gives a new label to a vehicle that it loses or that comes back, however much later.
        """
        doubtful = ~(self.seen_with(vehicle) if self._tracked[vehicle] else self._others(vehicle))
        doubtful[vehicle] = False
        return doubtful

    def companions(self, vehicle: int) -> NDArray[np.bool_]:
        """For every vehicle: is it certainly another, but in the same light or of the same colour?"""
        if self._tracked[vehicle]:
            return self.seen_with(vehicle)
        alike: NDArray[np.bool_] = (self._colour == self._colour[vehicle]) & (self._colour > 0)
        return alike & self._others(vehicle)

    def _others(self, vehicle: int) -> NDArray[np.bool_]:
        """Of its own set. Telling sets apart would teach the look of their cameras, not of their vehicles."""
        others: NDArray[np.bool_] = self.source == self.source[vehicle]
        others[vehicle] = False
        return others
