"""The networks, in PyTorch."""

from reid.architecture import BRANCH_CLASSES, Architecture, McfArchitecture
from reid.errors import InputError
from reid.models.backbone import Backbone
from reid.models.branched import BranchedNetwork
from reid.models.dmnr import dmnr_branches
from reid.models.mcf import mcf_branches
from reid.models.naming import NamingBranch

__all__ = ["BranchedNetwork", "build_network"]


def build_network(architecture: Architecture, size: tuple[int, int], *, imagenet: bool = False) -> BranchedNetwork:
    """A network for inputs of `size` (height, width). Only `imagenet=True` downloads anything."""
    backbone = Backbone(architecture.backbone, architecture.stages, size, imagenet=imagenet)
    if isinstance(architecture, McfArchitecture):
        branches = mcf_branches(architecture, backbone)
    else:
        branches = dmnr_branches(architecture, backbone)
    if (stripes := max(len(branch.heads) for branch in branches)) > backbone.map_size[0]:
        raise InputError(f"an input {size[0]} pixels high is too small to cut into {stripes} stripes")
    if architecture.naming_branch and architecture.classes != BRANCH_CLASSES:
        raise InputError(f"with a naming_branch, the classes must be {', '.join(BRANCH_CLASSES)}")
    names = len(architecture.classes) + len(architecture.colours)
    network = BranchedNetwork(backbone.trunk, branches, architecture.head_width, architecture.whitening, names)
    if network.naming and architecture.naming_branch:
        heads_length = network.naming.requires_grad_(False).in_features
        network.naming_branch = NamingBranch(heads_length, names)
    return network
