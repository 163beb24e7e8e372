"""P x K batches. Each is a pure function of the seed and the step, which makes resuming exact and loading parallel."""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import Tensor
from torch.utils.data import Dataset

from reid.checkpoint import Description
from reid.errors import InputError
from reid.images import read_image
from reid.preprocessing import Preprocessing
from reid.training.augment import augment
from reid.training.losses import UNLABELLED
from reid.training.recipe import Recipe
from reid.training.vehicles import Vehicles


class TrainingBatch(NamedTuple):
    images: Tensor
    """uint8 (n, H, W, 3): this process's share of the batch."""
    labels: Tensor
    """(P * K,): for the whole batch."""
    doubtful: Tensor
    """bool (P * K, vehicles): the labels that must not be treated as negatives."""
    names: Tensor
    """(n, 2): the index of each image's class and colour, or `UNLABELLED`."""


class Batches(Dataset[TrainingBatch | InputError]):
    """Indexed by step. Process `rank` of `processes` decodes only its own share of each batch."""

    def __init__(
        self, vehicles: Vehicles, recipe: Recipe, description: Description, rank: int = 0, processes: int = 1
    ) -> None:
        batch = recipe.batch
        if len(vehicles) < batch.vehicles:
            raise InputError(f"the data has {len(vehicles)} vehicles, fewer than batch.vehicles ({batch.vehicles})")
        if batch.vehicles % processes:
            raise InputError(f"batch.vehicles ({batch.vehicles}) cannot be split evenly among {processes} processes")
        self._vehicles, self._recipe, self._preprocessing = vehicles, recipe, description.preprocessing
        self._classes, self._colours = (
            {name: index for index, name in enumerate(names)}
            for names in (description.architecture.classes, description.architecture.colours)
        )
        share = batch.vehicles // processes * batch.images
        self._slots = range(rank * share, (rank + 1) * share)
        visits = np.ones(len(vehicles))
        if recipe.schedule.epoch == "images":
            visits = np.ceil([len(images) / batch.images for images in vehicles.images])
        if recipe.balance:
            per_source = np.bincount(vehicles.source, visits).astype(float)
            if recipe.balance is not True:
                if len(recipe.balance) != len(per_source):
                    raise InputError(f"balance has {len(recipe.balance)} shares, for {len(per_source)} data folders")
                per_source = per_source / recipe.balance
            visits *= (per_source.max() / per_source).round()[vehicles.source]
        self._visits = visits.astype(int)
        self.per_epoch: int = math.ceil(self._visits.sum() / batch.vehicles)
        self._planned: tuple[int, list[list[int]]] = -1, []

    def __len__(self) -> int:
        return self.per_epoch * self._recipe.schedule.epochs

    def __getitem__(self, step: int) -> TrainingBatch | InputError:
        """Errors are returned, since a loader's worker would wrap a raised one in its traceback."""
        recipe = self._recipe
        epoch, position = divmod(step, self.per_epoch)
        if self._planned[0] != epoch:
            self._planned = epoch, self._plan(default_rng([recipe.seed, 0, epoch]))
        chosen = self._planned[1][position]
        random, count = default_rng([recipe.seed, 1, step]), recipe.batch.images
        samples = [
            images[index]
            for images in (self._vehicles.images[vehicle] for vehicle in chosen)
            for index in np.resize(random.permutation(len(images)), count)  # repeats only when there are too few
        ]
        try:
            resized = {slot: self._preprocessing.resize(read_image(samples[slot].path)) for slot in self._slots}
        except InputError as error:
            return error
        images = [
            augment(image, recipe.augmentation, default_rng([recipe.seed, 2, step, slot]))
            for slot, image in resized.items()
        ]
        doubtful = np.stack([self._vehicles.doubtful(vehicle) for vehicle in chosen])
        names = [
            (self._classes.get(sample.vehicle_class, UNLABELLED), self._colours.get(sample.colour, UNLABELLED))
            for sample in samples[self._slots.start : self._slots.stop]
        ]
        arrays = np.stack(images), np.repeat(chosen, count), doubtful.repeat(count, axis=0), np.array(names)
        return TrainingBatch(*map(torch.from_numpy, arrays))

    def _plan(self, random: Generator) -> list[list[int]]:
        """The vehicles of each batch of one epoch: P different ones."""
        size = self._recipe.batch.vehicles
        left = self._visits.copy()
        order: list[int] = []
        for vehicle in random.permutation(np.repeat(np.arange(len(left)), left)):
            if left[vehicle]:
                companions = random.permutation(np.flatnonzero(self._vehicles.companions(vehicle)))
                group = [vehicle, *companions[left[companions] > 0][: self._recipe.batch.together - 1]]
                left[group] -= 1
                order += group
        plan = []
        for first in range(0, len(order), size):
            chosen = dict.fromkeys(order[first : first + size])
            while len(chosen) < size:  # a vehicle came up twice, or the epoch ran out
                chosen[int(random.integers(len(left)))] = None
            plan.append(list(chosen))
        return plan


def normalise(images: Tensor, preprocessing: Preprocessing) -> Tensor:
    """uint8 RGB (N, H, W, 3) as the network's input (N, 3, H, W), which is channels-last in memory."""
    mean, std = (
        255 * images.new_tensor(values, dtype=torch.float32) for values in (preprocessing.mean, preprocessing.std)
    )
    return (((images.flip(3) if preprocessing.bgr else images) - mean) / std).permute(0, 3, 1, 2)
