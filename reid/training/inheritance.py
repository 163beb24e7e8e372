"""What a fine-tuned network keeps of its parent, though a site's own crops cannot teach it."""

import torch
from torch import Tensor, nn

from reid.training.whitening import fit_whitening

RIDGE = 0.01  # of the heads' mean variance: keeps the parent's weights along directions that the site's crops lack


@torch.no_grad()
def refine_whitening(layer: nn.Linear, descriptors: Tensor, shrinkage: float) -> None:
    """Whiten `descriptors` (groups, K, D) on top of `layer`. Fitting afresh would forget how sides differ."""
    further = nn.Linear(layer.out_features, layer.out_features, device=layer.weight.device)
    fit_whitening(further, layer(descriptors), shrinkage)
    layer.bias.copy_(further(layer.bias))
    layer.weight.copy_(further.weight @ layer.weight)


@torch.no_grad()
def restore_naming(layer: nn.Linear, heads: Tensor, logits: Tensor) -> None:
    """Make `layer` give the parent's `logits` (N, names) from the changed `heads` (N, D), by ridge regression."""
    errors = (logits - layer(heads)).double()
    centre = heads.mean(0).double()
    centred = heads - centre
    covariance = centred.T @ centred
    covariance.diagonal().add_(RIDGE * covariance.diagonal().mean() + 1e-9)
    change = torch.linalg.solve(covariance, centred.T @ errors).T
    layer.weight.add_(change)
    layer.bias.add_(errors.mean(0) - change @ centre)
