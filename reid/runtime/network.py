"""A network to run, and what runs it."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reid.runtime.turns import waiting

if TYPE_CHECKING:
    from torch import nn

Image: TypeAlias = NDArray[np.uint8]  # (height, width, 3), RGB
Floats: TypeAlias = NDArray[np.float32]
Window: TypeAlias = tuple[int, int, int, int]  # left, top, right and bottom, in pixels


@dataclass(frozen=True)
class Network:
    """A function from one image to one array.

    The model is given `(pixels / 255 - mean) / std` as float (N, 3, H, W), and returns one tensor with N rows.
    """

    key: str
    """Names the compiled model in the cache, so it must change whenever the output would."""
    source: Callable[[], nn.Module] | Path
    """Builds the module, or is an ONNX or OpenVINO file. It is not called when a cached model will do."""
    mean: tuple[float, float, float] = (0.0, 0.0, 0.0)
    std: tuple[float, float, float] = (1.0, 1.0, 1.0)
    bgr: bool = False
    """The model wants blue first. `mean` and `std` are in the model's order."""
    full_precision: bool = False
    """Keep to 32 bits on processors with 16-bit arithmetic. CUDA uses autocast, which a module can leave by itself."""
    full_precision_from: str = ""
    """Or only from the submodule whose name has this in it, onwards."""
    eight_bit: Callable[[], nn.Module] | None = None
    """Builds a form for the CPU with layers in PyTorch's fake quantisation. Where that gives zeros, `source` is run."""
    rounded: bool = False
    """`source` is a file whose layers are already in 8 bits."""
    any_size: bool = False
    """One trace serves every image size."""


@dataclass(frozen=True)
class Cut:
    """A picture, or a slice of one, still to be stretched to the network's input."""

    image: Image
    size: tuple[int, int]
    """The width and height to stretch it to."""


class Runner(ABC):
    """Runs one network for any number of threads."""

    backend: str
    precision: str
    cuts = False
    """It has a device of its own, which should be left the scaling: give it a `Cut`. Other runners take none."""
    busy_seconds = 0.0
    """Time spent in the network so far, summed over workers."""

    @abstractmethod
    def submit(self, image: Image | Cut) -> Future[Floats]:
        """Start on one image. The result has no batch axis."""

    def run(self, images: Iterable[Image | Cut]) -> Floats:
        """The stacked results for one or more images whose results have one shape."""
        results = [self.submit(image) for image in images]
        with waiting():
            return np.stack([result.result() for result in results])

    def warm_up(self, height: int, width: int) -> None:
        """Do now whatever the first image of this size would otherwise wait for."""
        self.submit(np.zeros((height, width, 3), np.uint8)).result()


def file_digest(path: Path) -> str:
    """Identifies weights by their content, wherever the file lies."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
