"""Shrinks the directions in which one vehicle's descriptors vary, as in Radenovic et al.'s learned whitening.

Light, blur and viewpoint move a descriptor along a few directions. Damping those, and removing the mean, also spreads
the cosines of different vehicles around 0, where those of raw ReLU features crowd towards 1.
"""

import torch
from torch import Tensor, nn

WHITENING_IMAGES = 4096  # augmented training images to fit on: three for each number in MCF-Net's descriptor


@torch.no_grad()
def fit_whitening(layer: nn.Linear, descriptors: Tensor, shrinkage: float) -> None:
    """Set `layer` from `descriptors` (groups, K, D), where each group is K views of one vehicle."""
    groups = descriptors.double().cpu()
    mean = groups.mean((0, 1))
    variances, directions = torch.linalg.eigh((groups - groups.mean(1, keepdim=True)).flatten(0, 1).T.cov())
    whiten = directions / (variances + shrinkage * variances.mean()).clamp(min=1e-8).sqrt()
    _, components = torch.linalg.eigh(((groups - mean).flatten(0, 1) @ whiten).T.cov())
    projection = (whiten @ components[:, -layer.out_features :].flip(1)).T  # what best tells vehicles apart comes first
    layer.weight.copy_(projection)
    layer.bias.copy_(-projection @ mean)
