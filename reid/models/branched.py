"""The frame that both networks share: one trunk, several branches, and a head on each part of a branch's map."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from reid.models.naming import NamingBranch


class Head(nn.Module):
    """Pool, 1x1 convolution, batch norm, ReLU. On a pooled map that convolution is a linear layer."""

    def __init__(self, channels: slice, width: int, pooling: str) -> None:
        super().__init__()
        self.channels = channels
        self.pooling = pooling
        self.reduce = nn.Linear(channels.stop - channels.start, width, bias=False)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, part: Tensor) -> Tensor:  # (N, C, h, W)
        part = part[:, self.channels]
        pooled = part.amax((2, 3)) if self.pooling == "max" else part.mean((2, 3))
        return torch.relu(self.norm(self.reduce(pooled)))  # (N, width)


class Branch(nn.Module):
    """Its own copy of the backbone's later blocks, attention, then one horizontal stripe for each head."""

    def __init__(self, body: nn.Module, attention: nn.Module, heads: Sequence[Head]) -> None:
        super().__init__()
        self.body = body
        self.attention = attention
        self.heads = nn.ModuleList(heads)

    def forward(self, x: Tensor) -> list[Tensor]:
        x = self.attention(self.body(x))  # (N, C, H, W)
        height, count = int(x.shape[2]), len(self.heads)
        return [head(x[:, :, i * height // count : (i + 1) * height // count]) for i, head in enumerate(self.heads)]


class BranchedNetwork(nn.Module):
    """Normalised images (N, 3, H, W) in, descriptors (N, D) out. Descriptors are not scaled to unit length."""

    def __init__(
        self, trunk: nn.Sequential, branches: Sequence[Branch], width: int, whitening: int | None, names: int = 0
    ) -> None:
        super().__init__()
        self.trunk = trunk
        self.branches = nn.ModuleList(branches)
        self.head_count = sum(len(branch.heads) for branch in branches)
        self.head_width = width
        # Fitted in closed form after training, never by gradient.
        self.whitening = nn.Linear(self.head_count * width, whitening).requires_grad_(False) if whitening else None
        self.naming = nn.Linear(self.head_count * width, names) if names else None
        """A logit for each class, then for each colour."""
        self.naming_branch: NamingBranch | None = None
        """Takes its place, and unlike it can be changed without changing the model's fingerprint."""
        self.appends_logits = False
        """Whether the output has those logits after the descriptor, so that one pass gives both."""

    @property
    def naming_layer(self) -> nn.Linear | None:
        """The layer in use that gives logits from the concatenated heads."""
        return self.naming_branch.from_heads if self.naming_branch else self.naming

    def heads(self, images: Tensor) -> Tensor:
        shared = self.trunk(images)
        return torch.stack([head for branch in self.branches for head in branch(shared)], 1)  # (N, heads, width)

    def forward(self, images: Tensor) -> Tensor:
        heads = self.heads(images).flatten(1)
        descriptor: Tensor = heads if self.whitening is None else self.whitening(heads)
        if not (self.naming and self.appends_logits):
            return descriptor
        logits = self.naming_branch(images, heads) if self.naming_branch else self.naming(heads)
        return torch.cat([descriptor, logits], 1)
