"""Labelled views for the naming branch, in which every class is common and paint says little about it."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import Tensor

from reid import Preprocessing, read_image
from reid.architecture import Architecture
from reid.datasets.folder import read_folder
from reid.datasets.sample import Sample
from reid.runtime import Image
from reid.training.augment import augment
from reid.training.batches import normalise
from reid.training.losses import UNLABELLED
from reid.training.recipe import Augmentation

BATCH = 64
# The share of the views that come from each folder, and from which of its classes.
SHARES = {
    ("london", "car"): 0.24,
    ("london", "van"): 0.17,
    ("london", "truck"): 0.10,
    ("london", "bus"): 0.06,
    ("london", "other"): 0.04,
    ("photographs", "motorcycle bus"): 0.04,
    ("borderline", "car van truck bus"): 0.35,
}
# Milder in framing than for Re-ID, since a class lies in the outline. Sharp pictures are more often made small.
_REAL = Augmentation(
    crop=0.15,
    pad=0.12,
    tilt_degrees=6,
    exposure_stops=1,
    colour=0.6,
    haze=0.15,
    blur=0.1,
    low_resolution=0.15,
    erase=0.1,
)
_SHARP = _REAL.model_copy(update={"low_resolution": 0.6})
# Nearly all of London's buses are red and its vans white, so some views have their channels swapped or are burnt out.
SWAPPED, BURNT_OUT, MOST_GAIN = 0.4, 0.25, 1.7


def lessons(
    folders: Path, batches: int, architecture: Architecture, preprocessing: Preprocessing
) -> Iterator[tuple[Tensor, Tensor]]:
    """Normalised images (BATCH, 3, H, W), and the index of each one's class and colour (BATCH, 2)."""
    random = default_rng(0)
    pictures, chances = _pictures(folders)
    for chosen in random.choice(len(pictures), (batches, BATCH), p=chances):
        images, names = [], []
        for sample, settings in (pictures[index] for index in chosen):
            image = augment(preprocessing.resize(read_image(sample.path)), settings, random)
            images.append(repainted := _repainted(image, random))
            colour = architecture.colours.index(sample.colour) if sample.colour and repainted is image else UNLABELLED
            names.append((architecture.classes.index(sample.vehicle_class), colour))
        yield normalise(torch.from_numpy(np.stack(images)), preprocessing), torch.tensor(names)


def _pictures(folders: Path) -> tuple[list[tuple[Sample, Augmentation]], list[float]]:
    """Each with how it is to be changed, and its chance of being drawn."""
    tables = {name: read_folder(folders / name) for name in {name for name, _ in SHARES}}
    pictures, weights = [], []
    for (name, classes), share in SHARES.items():
        group = [sample for sample in tables[name] if sample.vehicle_class in classes.split()]
        pictures += [(sample, _REAL if name == "london" else _SHARP) for sample in group]
        weights += [share / len(group) for _ in group]
    return pictures, np.divide(weights, sum(weights)).tolist()


def _repainted(image: Image, random: Generator) -> Image:
    """`image` itself, if its colour is left alone."""
    if random.random() < SWAPPED:
        image = np.ascontiguousarray(image[..., random.permutation(3)])
    if random.random() < BURNT_OUT:
        image = np.asarray(cv2.convertScaleAbs(image, alpha=random.uniform(1, MOST_GAIN)))
    return image
