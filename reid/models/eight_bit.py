"""A network with its convolutions rounded to 8 bits, in the form that OpenVINO compiles to integer arithmetic.

Rounding each tensor as a whole leaves a cosine of 0.8 to 0.97 with the original. Two things mend that: channels are
scaled towards one range (Xiao et al.'s SmoothQuant), and the mean error of the rounded weights is put back as a bias
(Nagel et al., "Data-free quantization").
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

HEADROOM = 1.25  # above the largest input seen in calibration
# Times its range that a block's input may reach. A network that is still far from trained answers one crop in twenty
# with far larger activations than usual, and from about twice the range on, clipping them ruins the vector.
MAX_EXCESS = 1.5


class EightBitNetwork(nn.Module):
    """Gives zeros for an image whose activations do not fit, which must then be run at full precision.

    `calibration` has, for each convolution to round, the peak and the mean of its input channels: (2, C).
    The convolutions are replaced in `network` itself.
    """

    def __init__(self, network: nn.Module, calibration: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.network = network
        self._excesses: list[Tensor] = []
        layers = dict(network.named_modules())
        if not (watched := {name for name in calibration if name.endswith(".conv1")}):  # each block's first
            raise ValueError("The calibration covers no residual block.")
        for name, values in calibration.items():
            if not isinstance(original := layers.get(name), nn.Conv2d) or values.shape != (2, original.in_channels):
                raise ValueError(f"No convolution fits the calibration of {name}.")
            network.set_submodule(name, rounded := _RoundedConvolution(original, *values))
            if name in watched:
                rounded.register_forward_pre_hook(self._watch)

    def forward(self, images: Tensor) -> Tensor:
        self._excesses = []
        descriptors: Tensor = self.network(images)
        # With the test as the first factor, OpenVINO takes each peak while its map is in the cache, and then frees it.
        return (torch.stack(self._excesses).amax(0) <= MAX_EXCESS)[:, None] * descriptors

    def _watch(self, layer: "_RoundedConvolution", inputs: tuple[Tensor]) -> None:
        self._excesses.append((inputs[0].amax((2, 3), keepdim=True) * layer.gain).amax((1, 2, 3)) / 255)


class _RoundedConvolution(nn.Module):
    """For one whose input is never negative."""

    def __init__(self, original: nn.Conv2d, peaks: Tensor, means: Tensor) -> None:
        super().__init__()
        self.layout: dict[str, Any] = {
            "stride": original.stride,
            "padding": original.padding,
            "groups": original.groups,
        }
        top = peaks.max().clamp(min=1e-6)
        # Halfway between each channel's own range and the tensor's, so that inputs and weights share the rounding.
        self.gain = 255 / (HEADROOM * (peaks.clamp(min=top / 1000) * top).sqrt()).view(1, -1, 1, 1)
        gain, means = (_by_output_channel(values, original) for values in (self.gain, means))
        self.weight = original.weight.detach() / gain
        # Processors without VNNI add neighbouring channels' products in 16 bits, so each pair must fit as well.
        widest = torch.cat([self.weight, self.weight[:, ::2] + self.weight[:, 1::2]], 1).abs().amax((1, 2, 3))
        self.steps = (widest / 127).clamp(min=1e-12)
        self.zeros = torch.zeros_like(self.steps, dtype=torch.int32)
        self.bias = ((self.weight - self._rounded_weight()) * gain * means).sum((1, 2, 3))
        if original.bias is not None:
            self.bias += original.bias.detach()

    def forward(self, x: Tensor) -> Tensor:
        levels = torch.fake_quantize_per_tensor_affine(x * self.gain, 1.0, 0, 0, 255)
        return nn.functional.conv2d(levels, self._rounded_weight(), self.bias, **self.layout)

    def _rounded_weight(self) -> Tensor:
        return torch.fake_quantize_per_channel_affine(self.weight, self.steps, self.zeros, 0, -127, 127)


def _by_output_channel(values: Tensor, layer: nn.Conv2d) -> Tensor:
    """A value for each input channel, laid out as the layer's weights are."""
    return values.view(layer.groups, -1, 1, 1).repeat_interleave(layer.out_channels // layer.groups, 0)
