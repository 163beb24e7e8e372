"""Measuring what a trained network needs to run in 8 bits, and checking that its vectors then stay the same.

The result goes into the checkpoint, so the arithmetic never depends on which footage a machine happened to see first.
"""

import copy
import logging
from collections import defaultdict

import torch
from torch import Tensor, nn

from reid.errors import InputError
from reid.models.eight_bit import EightBitNetwork

log = logging.getLogger(__name__)

CALIBRATION_IMAGES = 256  # a quarter are kept for the check; with 64, ten times as many crops were later refused
LEAST_COSINE = 0.993  # on each checked image that is not refused, which leaves room for others to keep 0.99
UNUSUAL = 1.5  # times the median image's peaks: one such image would coarsen the steps for all
# Where the rounding may begin, earliest first: the nearer to the input, the more a layer magnifies it.
# Two blocks earlier is 6% faster, but doubles the error, and takes 1 crop in 200 below 0.99: too few for the check.
_STARTS = ("trunk.layer2.2.", "trunk.layer3.", "branches.")
_AT_ONCE = 4


@torch.no_grad()
def calibrate(network: nn.Module, images: Tensor) -> dict[str, Tensor]:
    """The calibration of an `EightBitNetwork`, from normalised images; empty if none passes the check."""
    checks, samples = images[::4], images[torch.arange(len(images)) % 4 > 0]
    if not (exact := _descriptors(network.eval(), checks)).isfinite().all():
        raise InputError("the trained network's vectors are not finite: lower schedule.rate")
    measured = _measure(network, samples)
    for start in _STARTS:
        first = [name.startswith(start) for name in measured].index(True)
        calibration = dict(list(measured.items())[first:])
        rough = _descriptors(EightBitNetwork(copy.deepcopy(network), calibration), checks)
        cosines = nn.functional.cosine_similarity(rough, exact)[rough.any(1)]
        if 2 * len(cosines) > len(checks) and cosines.min() >= LEAST_COSINE:
            log.info("on a CPU it will run in 8 bits, which keep a cosine of %.4f or more", cosines.min())
            return calibration
    log.info("on a CPU it will run at full precision, since 8 bits would change its vectors")
    return {}


def _measure(network: nn.Module, images: Tensor) -> dict[str, Tensor]:
    seen: defaultdict[str, list[Tensor]] = defaultdict(list)
    hooks = [
        layer.register_forward_pre_hook(
            lambda _, x, name=name: seen[name].append(torch.stack([x[0].amax((2, 3)), x[0].mean((2, 3))]))
        )
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv2d)
    ]
    _descriptors(network, images)
    for hook in hooks:
        hook.remove()
    inputs = {name: torch.cat(parts, 1) for name, parts in seen.items()}  # (peak and mean, images, channels)
    tops = torch.stack([peaks.amax(1) for peaks, _ in inputs.values()]).clamp(min=1e-6)
    excess = (tops / tops.median(1, keepdim=True).values).amax(0)
    usual = excess <= UNUSUAL * excess.median()
    return {name: torch.stack([peaks[usual].amax(0), means[usual].mean(0)]) for name, (peaks, means) in inputs.items()}


def _descriptors(network: nn.Module, images: Tensor) -> Tensor:
    return torch.cat([network(part) for part in torch.split(images, _AT_ONCE)])
