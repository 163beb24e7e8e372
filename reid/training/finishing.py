"""The steps after the last gradient, which are fitted in closed form on training batches."""

import math
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor

from reid.checkpoint import Description
from reid.datasets.sample import Sample
from reid.models import BranchedNetwork
from reid.training.batches import Batches, TrainingBatch, normalise
from reid.training.calibration import CALIBRATION_IMAGES, calibrate
from reid.training.inheritance import refine_whitening, restore_naming
from reid.training.losses import UNLABELLED
from reid.training.recipe import Recipe
from reid.training.start import parent_of
from reid.training.validation import raw_descriptors
from reid.training.vehicles import Vehicles
from reid.training.whitening import WHITENING_IMAGES, fit_whitening


def finishing_batches(sets: Sequence[Sequence[Sample]], recipe: Recipe, description: Description) -> Batches:
    """Whole ones, however many processes trained. Whitening damps what differs between views, so colour must not."""
    changes: dict[str, object] = {"augmentation": recipe.augmentation.model_copy(update={"monochrome": 0, "haze": 0})}
    if folders := recipe.whitening.folders:
        sets, changes["balance"] = sets[:folders], bool(recipe.balance)
    return Batches(Vehicles(sets), recipe.model_copy(update=changes), description)


@torch.no_grad()
def finish_network(
    network: BranchedNetwork, recipe: Recipe, description: Description, first: Callable[[int], Iterable[TrainingBatch]]
) -> dict[str, Tensor]:
    """Fit the output layers, and return the 8-bit calibration, if any. `first(n)` gives up to n batches."""
    shape, preprocessing, device = recipe.batch, description.preprocessing, next(network.parameters()).device
    parent = parent_of(recipe) if recipe.architecture is None else None
    if network.whitening or (parent and network.naming_layer):
        batches = list(first(math.ceil(WHITENING_IMAGES / (shape.vehicles * shape.images))))
        heads = torch.cat([raw_descriptors(network, batch.images, preprocessing) for batch in batches])
        if network.whitening:
            fit = refine_whitening if parent else fit_whitening
            fit(network.whitening, torch.unflatten(heads, 0, (-1, shape.images)), recipe.whitening.shrinkage)
        if parent and network.naming_layer and all((batch.names == UNLABELLED).all() for batch in batches):
            before = parent.load().to(device)
            assert before.naming_layer
            old_heads = torch.cat([raw_descriptors(before, batch.images, preprocessing) for batch in batches])
            restore_naming(network.naming_layer, heads, before.naming_layer(old_heads))
    if not description.architecture.deep:
        return {}
    images = torch.cat(
        [batch.images[:: shape.images] for batch in first(math.ceil(CALIBRATION_IMAGES / shape.vehicles))]
    )
    return calibrate(network, normalise(images[:CALIBRATION_IMAGES].to(device), preprocessing))
