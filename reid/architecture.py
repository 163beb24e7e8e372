"""Which network to build. The defaults are the papers', and every ablation in them is a change of one field."""

from abc import abstractmethod
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from reid.settings import Settings

BRANCH_CLASSES = "car", "van", "truck", "bus", "motorcycle", "other"
"""What the shipped pixel classifier tells apart, and so every naming branch."""


class _Shared(Settings):
    backbone: str = Field(default="resnet50.tv_in1k", pattern=r"^resnet(18|34|50|101|152)(\.\w+)?$")
    """A timm ResNet. The part after the dot names its ImageNet weights."""
    stages: Literal[3, 4] = 4
    """How many of the ResNet's four stages to keep."""
    head_width: int = Field(default=256, ge=1, le=4096)
    attention: tuple[Literal["spatial", "channel"], ...] = ("spatial", "channel")
    """The attention modules to keep. A branch whose module is left out still runs without it."""
    whitening: int | None = Field(default=None, ge=1, le=4096)
    """Project the concatenated heads to this many numbers, fitted after training. The papers do not."""
    classes: tuple[str, ...] = ()
    """Give the network a head that tells these apart, learned from the `class` column of a `crops.csv`."""
    colours: tuple[str, ...] = ()
    """The same, from the `colour` column."""
    naming_branch: bool = False
    """Name both with a branch that also reads the pixels. The shipped networks are given theirs after training."""

    @property
    def deep(self) -> bool:
        """ResNet-50 or more. Its first stage does not survive bfloat16, and the rest is worth running in 8 bits."""
        return not self.backbone.startswith(("resnet18", "resnet34"))

    @abstractmethod
    def head_count(self) -> int: ...

    @model_validator(mode="after")
    def _whitening_only_shortens(self) -> Self:
        if (self.whitening or 0) > (numbers := self.head_count() * self.head_width):
            raise ValueError(f"whitening is {self.whitening}, but the heads give only {numbers} numbers")
        return self


class McfArchitecture(_Shared):
    network: Literal["mcf"] = "mcf"
    branches: tuple[Literal["global", "spatial", "channel"], ...] = Field(
        default=("global", "spatial", "channel"), min_length=1, max_length=3
    )
    compression: tuple[Literal["horizontal", "vertical"], ...] = Field(default=("horizontal", "vertical"), min_length=1)
    """The directions along which the attention modules average the map."""
    stripes: int = Field(default=2, ge=1, le=16)
    """Horizontal parts of the spatial and channel branches, each with a head of its own."""
    groups: Literal[1, 2, 4, 8, 16] = 2
    """Of the key and value convolutions."""
    pooling: Literal["average", "max"] = "average"

    def head_count(self) -> int:
        return sum(1 if name == "global" else self.stripes for name in self.branches)

    @model_validator(mode="after")
    def _each_direction_once(self) -> Self:
        if len(set(self.compression)) < len(self.compression):
            raise ValueError("compression names a direction twice")
        return self


class DmnrArchitecture(_Shared):
    network: Literal["dmnr"] = "dmnr"
    branches: tuple[Literal["global-1", "global-2", "local-1"], ...] = Field(
        default=("global-1", "global-2", "local-1"), min_length=1, max_length=3
    )
    r: int = Field(default=2, ge=1, le=1024)
    """Regions that S-NRCM attends to."""
    g: Literal[1, 2, 4, 8, 16, 32] = 4
    """The factor by which C-NRCM compresses its query's channels."""
    decoupling: Literal["dds-1", "dds-2", "none"] = "dds-2"
    """Which half of the channels the top of Local-1 keeps: the second, the first, or all of them."""
    pooling: Literal["average", "max"] = "max"

    def head_count(self) -> int:
        return len(self.branches) + self.branches.count("local-1")


Architecture: TypeAlias = Annotated[McfArchitecture | DmnrArchitecture, Field(discriminator="network")]
