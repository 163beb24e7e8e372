"""DMNR-Net: Li, Pang and Meng, "Vehicle re-identification based on dimensional decoupling strategy and non-local
relations", doi:10.1371/journal.pone.0291047.

Global-1 is the plain ResNet. Global-2 adds two non-local attention modules in parallel. Local-1 gives the top and the
bottom of the map half of the channels each.
"""

import torch
from torch import Tensor, nn

from reid.architecture import DmnrArchitecture
from reid.errors import InputError
from reid.models.backbone import Backbone
from reid.models.branched import Branch, Head


class SpatialNrcm(nn.Module):
    """S-NRCM: `r` summaries of the whole map each pick out the positions that resemble them."""

    def __init__(self, channels: int, map_size: tuple[int, int], r: int) -> None:
        super().__init__()
        positions = map_size[0] * map_size[1]
        # r depthwise convolutions as large as the map have one output each, so they are plain weighted sums.
        self.kernels = nn.Parameter(torch.empty(channels, r, positions).uniform_(-1, 1) / positions**0.5)
        # No bias: it would add the same number at every position, which the softmax removes.
        self.embed = nn.Linear(channels, channels, bias=False)

    def forward(self, x: Tensor) -> Tensor:  # (N, C, H, W)
        with torch.autocast(x.device.type, enabled=False):  # the softmax is unscaled, and its logits could overflow
            x = x.to(self.kernels.dtype)
            flat = x.flatten(2)  # (N, C, HW)
            summaries = torch.einsum("ncp,crp->nrc", flat, self.kernels)  # A transposed: (N, r, C)
            # A'(Wx) = (A'W)x: the 1x1 convolution is applied to r vectors instead of HW.
            relations = summaries @ self.embed.weight @ flat  # (N, r, HW)
            mask = relations.softmax(2).sum(1)  # (N, HW)
            return x * mask.view(-1, 1, x.shape[2], x.shape[3]) + x


class ChannelNrcm(nn.Module):
    """C-NRCM: C/g compressed channels each pick out the channels that resemble them."""

    def __init__(self, channels: int, g: int) -> None:
        super().__init__()
        if channels % g**2:
            raise InputError(f"g is {g}, but its square must divide the backbone's {channels} channels")
        self.query = nn.Conv2d(channels, channels // g, 1, groups=g, bias=False)
        self.key = nn.Conv2d(channels, channels, 1, bias=False)
        # The paper is silent on this. From zero the mask starts even; from random weights it starts on a few channels.
        nn.init.zeros_(self.query.weight)

    def forward(self, x: Tensor) -> Tensor:  # (N, C, H, W)
        with torch.autocast(x.device.type, enabled=False):  # the softmax is unscaled, and the mask can reach C/g
            x = x.to(self.key.weight.dtype)
            relations = self.key(x).flatten(2) @ self.query(x).flatten(2).transpose(1, 2)  # (N, C, C/g)
            mask: Tensor = relations.softmax(1).sum(2)  # (N, C)
            return x * mask[:, :, None, None] + x


class ParallelSum(nn.ModuleDict):
    def forward(self, x: Tensor) -> Tensor:
        first, *others = (module(x) for module in self.values())
        total: Tensor = sum(others, first)
        return total


def dmnr_branches(architecture: DmnrArchitecture, backbone: Backbone) -> list[Branch]:
    channels = backbone.channels
    whole, first, second = slice(0, channels), slice(0, channels // 2), slice(channels // 2, channels)
    top_and_bottom = {"dds-1": [second, first], "dds-2": [first, second], "none": [whole, whole]}

    def branch(name: str) -> Branch:
        modules = ParallelSum()
        if name == "global-2" and "spatial" in architecture.attention:
            modules["spatial"] = SpatialNrcm(channels, backbone.map_size, architecture.r)
        if name == "global-2" and "channel" in architecture.attention:
            modules["channel"] = ChannelNrcm(channels, architecture.g)
        parts = top_and_bottom[architecture.decoupling] if name == "local-1" else [whole]
        heads = [Head(part, architecture.head_width, architecture.pooling) for part in parts]
        return Branch(backbone.rest(last_stride=2 if name == "global-1" else 1), modules or nn.Identity(), heads)

    return [branch(name) for name in architecture.branches]
