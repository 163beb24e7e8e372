"""A small branch that names a vehicle's class and colour. It is no part of either paper."""

from typing import Any

import timm
from torch import Tensor, cat, nn
from torch.nn.functional import interpolate

PIXEL_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
PIXEL_BLOCKS = 5  # of its third stage: the most that keeps mcf-light's file under 15 MB
SIZE = 96, 96
WIDTH, DROPOUT = 192, 0.2
PIXELS_SHARE = 1 / 3  # the other opinion is itself the mean of two layers


class NamingBranch(nn.Module):
    """A class is the mean of two opinions that err differently: one from the Re-ID heads, and one from the pixels.

    Colour comes from the heads alone. The other half was taught to see past paint, and names it badly.
    """

    def __init__(self, heads_length: int, names: int, classes: int) -> None:
        super().__init__()
        self.classes = classes
        self.from_heads = nn.Linear(heads_length, names)
        self.from_pixels = pixel_classifier(names).requires_grad_(False)  # taught apart, and never fine-tuned

    def forward(self, images: Tensor, heads: Tensor) -> Tensor:  # (N, 3, H, W) and (N, D)
        small = images if images.shape[2:] == SIZE else interpolate(images, SIZE, mode="bilinear")
        logits, seen = self.from_heads(heads), self.from_pixels(small)[:, : self.classes]
        classes = (1 - PIXELS_SHARE) * logits[:, : self.classes] + PIXELS_SHARE * seen
        return cat([classes, logits[:, self.classes :]], 1)  # (N, names)


def pixel_classifier(names: int, *, imagenet: bool = False) -> nn.Sequential:
    """The first stages of Qin et al.'s MobileNetV4, for normalised images of `SIZE`."""
    mobile: Any = timm.create_model(PIXEL_BACKBONE, pretrained=imagenet)
    return nn.Sequential(
        mobile.conv_stem,
        mobile.bn1,
        *mobile.blocks[:2],
        mobile.blocks[2][:PIXEL_BLOCKS],
        nn.Conv2d(mobile.feature_info[3]["num_chs"], WIDTH, 1, bias=False),
        nn.BatchNorm2d(WIDTH),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Dropout(DROPOUT),
        nn.Linear(WIDTH, names),
    )
