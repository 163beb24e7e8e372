"""A small branch that names a vehicle's class and colour. It is no part of either paper."""

from typing import Any

import timm
from torch import Tensor, cat, nn
from torch.nn.functional import interpolate

from reid.architecture import BRANCH_CLASSES

PIXEL_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
SIZE = 96, 96  # 128 did no better on cameras left out of training
LEAST_VARIANCE = 0.1  # of a normalised image: added to its own, so that the noise of a flat crop is not magnified
DROPOUT = 0.2
# On the training cameras, 1/2 and 2/3 did alike, though the heads had seen them and the pixel classifier had not.
PIXELS_SHARE = 0.6


class NamingBranch(nn.Module):
    """A class is the mean of two opinions that err differently: one from the Re-ID heads, and one from the pixels.

    Colour comes from the heads alone. The other half was taught to see past paint.
    """

    def __init__(self, heads_length: int, names: int) -> None:
        super().__init__()
        self.from_heads = nn.Linear(heads_length, names)
        self.from_pixels = pixel_classifier().requires_grad_(False)  # taught apart, and never fine-tuned

    def forward(self, images: Tensor, heads: Tensor) -> Tensor:  # (N, 3, H, W) and (N, D)
        small = images if images.shape[2:] == SIZE else interpolate(images, SIZE, mode="bilinear")
        logits, count = self.from_heads(heads), len(BRANCH_CLASSES)
        classes = (1 - PIXELS_SHARE) * logits[:, :count] + PIXELS_SHARE * self.from_pixels(small)
        return cat([classes, logits[:, count:]], 1)  # (N, names)


def pixel_classifier(*, imagenet: bool = False) -> nn.Sequential:
    """Qin et al.'s MobileNetV4 without its last hidden layer: normalised images of `SIZE` in, class logits out."""
    mobile: Any = timm.create_model(PIXEL_BACKBONE, pretrained=imagenet)
    return nn.Sequential(
        nn.GroupNorm(1, 3, LEAST_VARIANCE, affine=False),  # gives every crop the same brightness and contrast
        mobile.conv_stem,
        mobile.bn1,
        *mobile.blocks,
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Dropout(DROPOUT),
        nn.Linear(mobile.num_features, len(BRANCH_CLASSES)),
    )
