"""Labelled views for the naming branch, in which every class is common and paint says little about it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import Tensor

from reid import Preprocessing, read_image
from reid.architecture import BRANCH_CLASSES
from reid.datasets.folder import read_folder
from reid.datasets.sample import Sample
from reid.runtime import Image
from reid.training.augment import augment
from reid.training.batches import normalise
from reid.training.recipe import Augmentation

BATCH = 64
# The share of the views that come from each folder, and from which of its classes.
SHARES = {
    ("sightings", "car"): 0.20,
    ("sightings", "van"): 0.15,
    ("sightings", "truck"): 0.11,
    ("sightings", "bus"): 0.06,
    ("sightings", "other"): 0.035,
    ("photographs", "car"): 0.02,
    ("photographs", "van bus"): 0.015,
    ("photographs", "truck"): 0.015,
    ("photographs", "motorcycle"): 0.035,
    ("borderline", "car van truck bus"): 0.36,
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
# A post in front of a van looks like the gap behind a truck's cab. The share of views with one, and its width.
POSTS, POST_WIDTH = 0.15, (0.02, 0.1)


def lessons(
    folders: Path, batches: int, preprocessing: Preprocessing, left_out: str = ""
) -> Iterator[tuple[Tensor, Tensor, list[str]]]:
    """Normalised images (BATCH, 3, H, W), the index of each one's class, and its colour, which may be empty.

    None is from the camera `left_out`.
    """
    random = default_rng(0)
    pictures, chances = _pictures(folders, left_out)
    for chosen in random.choice(len(pictures), (batches, BATCH), p=chances):
        images, classes, colours = [], [], []
        for sample, settings in (pictures[index] for index in chosen):
            image = augment(preprocessing.resize(read_image(sample.path)), settings, random)
            repainted = _repainted(image, random)
            images.append(_behind_a_post(repainted, random) if random.random() < POSTS else repainted)
            classes.append(BRANCH_CLASSES.index(sample.vehicle_class))
            colours.append(sample.colour if repainted is image else "")
        yield normalise(torch.from_numpy(np.stack(images)), preprocessing), torch.tensor(classes), colours


def _pictures(folders: Path, left_out: str) -> tuple[list[tuple[Sample, Augmentation]], list[float]]:
    """Each with how it is to be changed, and its chance of being drawn. Vehicles count alike, however often seen."""
    tables = {name: read_folder(folders / name) for name in {name for name, _ in SHARES}}
    # The name of a London tracklet, or of a piece of scenery, begins with its camera's.
    tables["sightings"] = [sample for sample in tables["sightings"] if Path(sample.vehicle).parts[0] != left_out]
    pictures, weights = [], []
    for (name, classes), share in SHARES.items():
        group = [each for each in tables[name] if each.vehicle_class in classes.split()]
        views = Counter(sample.vehicle for sample in group)
        pictures += [(sample, _REAL if name == "sightings" else _SHARP) for sample in group]
        weights += [share / len(views) / views[sample.vehicle] for sample in group]
    return pictures, np.divide(weights, sum(weights)).tolist()


def _behind_a_post(image: Image, random: Generator) -> Image:
    height, width = image.shape[:2]
    top, left = random.choice([0, random.integers(height // 2)]), random.integers(width)
    hidden = image.copy()
    hidden[top:, left : left + round(random.uniform(*POST_WIDTH) * width)] = random.integers(10, 140)
    return hidden


def _repainted(image: Image, random: Generator) -> Image:
    """`image` itself, if its colour is left alone."""
    if random.random() < SWAPPED:
        image = np.ascontiguousarray(image[..., random.permutation(3)])
    if random.random() < BURNT_OUT:
        image = np.asarray(cv2.convertScaleAbs(image, alpha=random.uniform(1, MOST_GAIN)))
    return image
