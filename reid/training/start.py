"""The network that a recipe starts from."""

import logging
from collections.abc import Sequence

import torch

from reid.checkpoint import Checkpoint, Description
from reid.datasets.sample import Sample
from reid.errors import InputError
from reid.models import BranchedNetwork, build_network
from reid.preprocessing import Preprocessing
from reid.training.recipe import Recipe

log = logging.getLogger(__name__)


def parent_of(recipe: Recipe) -> Checkpoint | None:
    return None if recipe.start_from in ("imagenet", "random") else Checkpoint.open(recipe.start_from)


def without_idle_heads(recipe: Recipe, samples: Sequence[Sample]) -> Recipe:
    """A new class or colour head that no image has a label for would name vehicles at random, so it is left out."""
    if not (architecture := recipe.architecture):
        return recipe
    labelled = {"classes": {each.vehicle_class for each in samples}, "colours": {each.colour for each in samples}}
    idle = [
        head for head, found in labelled.items() if (names := getattr(architecture, head)) and found.isdisjoint(names)
    ]
    if idle:
        log.info("no image is labelled with the recipe's %s, so the network will not name them", " or ".join(idle))
    return recipe.model_copy(update={"architecture": architecture.model_copy(update=dict.fromkeys(idle, ()))})


def describe(recipe: Recipe) -> Description:
    """The architecture and preprocessing that training will give: the recipe's, or else its parent's."""
    parent = parent_of(recipe)
    inherited = parent.description if parent else None
    architecture = recipe.architecture or (inherited and inherited.architecture)
    assert architecture, "a recipe without a parent has an architecture"
    preprocessing = recipe.preprocessing or (inherited.preprocessing if inherited else Preprocessing())
    return Description(architecture=architecture, preprocessing=preprocessing)


def starting_network(recipe: Recipe, description: Description) -> BranchedNetwork:
    torch.manual_seed(recipe.seed)
    size = description.preprocessing.size
    network = build_network(description.architecture, size, imagenet=recipe.start_from == "imagenet")
    if parent := parent_of(recipe):
        source = parent.load()
        try:
            if _same_embedding(parent.description, description):
                network.load_state_dict(source.state_dict(), strict=False)
            else:
                network.trunk.load_state_dict(source.trunk.state_dict())
                for index, branch in enumerate(network.branches):
                    donor = source.branches[index % len(source.branches)]
                    branch.get_submodule("body").load_state_dict(donor.get_submodule("body").state_dict())
        except RuntimeError:
            raise InputError(
                f"cannot start from {recipe.start_from}: it has another backbone or input size than the recipe's"
            ) from None
    return network


def _same_embedding(parent: Description, child: Description) -> bool:
    """Whether the child is the parent's network, perhaps without some of what names class and colour."""
    wanted = child.architecture
    dropped = {"naming_branch": wanted.naming_branch}
    unnamed = {} if wanted.classes or wanted.colours else {"classes": (), "colours": ()}
    return parent.architecture.model_copy(update=dropped | unnamed) == wanted
