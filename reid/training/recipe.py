"""Everything that decides a training run, apart from its data. The defaults are those that both papers share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from reid.architecture import Architecture
from reid.document import Document
from reid.errors import InputError
from reid.preprocessing import Preprocessing
from reid.settings import Settings, validate

Fraction = Annotated[float, Field(ge=0, le=1)]
ProperFraction = Annotated[float, Field(ge=0, lt=1)]

_PACKAGE = Path(__file__).parents[1]
RECIPE_FOLDERS = _PACKAGE / "recipes", _PACKAGE.parent / "configs" / "reid"  # in an installed copy; in a checkout


class Batch(Settings):
    vehicles: int = Field(default=16, ge=2, le=4096)
    """P. Several processes split the batch between them, so a recipe means the same on any number of GPUs."""
    images: int = Field(default=4, ge=2, le=256)
    """K, for each vehicle."""
    together: PositiveInt = 4
    """Draw tracked vehicles in groups of up to this many that were in one view at once. They share light and
    background, so only the vehicle itself tells them apart. Others are grouped by colour, if that is labelled."""


class Loss(Settings):
    cross_entropy: NonNegativeFloat = 1.0
    """Its weight: eta in the MCF-Net paper."""
    triplet: NonNegativeFloat = 1.0
    """Its weight: omega."""
    margin: NonNegativeFloat = 1.2
    triplet_on: Literal["heads", "descriptor"] = "heads"
    label_smoothing: ProperFraction = 0.0
    classified_folders: PositiveInt | None = None
    """Give cross-entropy to only the first so many data folders. It needs many visits to each vehicle."""
    contrastive: NonNegativeFloat = 0.0
    """The weight of a softmax over the batch's cosines. Unlike the hardest triplet, it bears unlike views."""
    temperature: PositiveFloat = 0.1
    naming: NonNegativeFloat = 1.0
    """The weight of the class and colour heads' cross-entropy, where the network and the data have them."""

    @model_validator(mode="after")
    def _something_to_learn(self) -> Self:
        if not (self.cross_entropy or self.triplet or self.contrastive):
            raise ValueError("cross_entropy, triplet and contrastive all have the weight 0")
        return self


class Schedule(Settings):
    epochs: int = Field(default=450, ge=1, le=100_000)
    epoch: Literal["vehicles", "images"] = "vehicles"
    """An epoch visits each vehicle once, or draws about as many images as there are."""
    rate: PositiveFloat = 2e-4
    decay: Literal["steps", "cosine"] = "steps"
    drops: tuple[PositiveInt, ...] = ()
    """With `decay: steps`, the epochs after which the rate is divided by 10."""
    warm_up: ProperFraction = 0.0
    """The share of the run over which the rate rises from zero."""
    weight_decay: NonNegativeFloat = 0.0
    """Decoupled, as in AdamW. At 0 the optimiser is plain Adam."""
    averaging: ProperFraction = 0.0
    """Keep a moving average of the weights, with a memory of this share of the run."""
    frozen: Literal[0, 1, 2, 3] = 0
    """Leave the first parts of the backbone as they are: its stem, then stages one and two."""


class Augmentation(Settings):
    flip: Fraction = 0.5
    """A probability, as are `monochrome`, `haze`, `blur`, `low_resolution` and `erase`."""
    crop: float = Field(default=0.0, ge=0, le=0.8)
    """The most that is cut from the height and from the width, as a share of each."""
    pad: Fraction = 0.0
    """The most that is added to them, by repeating the edge."""
    tilt_degrees: float = Field(default=0.0, ge=0, le=45)
    """The most that each axis is turned. They turn independently, which also shears."""
    exposure_stops: float = Field(default=0.0, ge=0, le=4)
    """The most that a picture is darkened. It is brightened by up to half as much."""
    colour: float = Field(default=0.0, ge=0, le=1)
    """The strength of changes in white balance, saturation and contrast. Hue is left alone: it identifies."""
    monochrome: Fraction = 0.0
    haze: Fraction = 0.0
    blur: Fraction = 0.0
    low_resolution: Fraction = 0.0
    erase: Fraction = 0.0


class Whitening(Settings):
    """How it is fitted, if the architecture has one."""

    shrinkage: PositiveFloat = 0.5
    """Added to the within-vehicle covariance, in units of its mean variance. Lower trusts the covariance more."""
    folders: PositiveInt | None = None
    """Fit it on only the first so many data folders, such as those with true pairs from two cameras."""


class Recipe(Settings):
    start_from: str = "imagenet"
    """`imagenet`, `random`, or a model of ours. That model is fine-tuned whole, unless `architecture` differs from
    its own: then only its backbone is taken."""
    architecture: Architecture | None = None
    preprocessing: Preprocessing | None = None
    batch: Batch = Batch()
    loss: Loss = Loss()
    schedule: Schedule = Schedule()
    augmentation: Augmentation = Augmentation()
    whitening: Whitening = Whitening()
    fewest_images: PositiveInt = 1
    """Leave out vehicles with fewer images. A tracklet with one crop shows nothing of how a vehicle changes."""
    balance: bool | tuple[PositiveFloat, ...] = False
    """Repeat the vehicles of smaller data folders, so that each folder fills the same share of an epoch, or these."""
    mixed_precision: bool = True
    """16-bit arithmetic on CUDA, and on processors that have bfloat16."""
    hold_out: float = Field(default=0.0, ge=0, le=0.5)
    """The share of the first data folder's vehicles to validate on, and not to train on."""
    validate_every: PositiveInt = 10
    """Epochs."""
    seed: NonNegativeInt = Field(default=0, lt=2**32)
    credit: str = ""
    """Whom to thank for the data. It is kept in the checkpoint."""

    @model_validator(mode="after")
    def _has_a_network(self) -> Self:
        if self.architecture is None and self.start_from in ("imagenet", "random"):
            raise ValueError("give an architecture, or a model to fine-tune as start_from")
        if self.architecture and self.architecture.naming_branch:
            raise ValueError("training cannot make a naming_branch: fine-tune a shipped model, which keeps its own")
        return self


def load_recipe(config: str | Path, changes: Sequence[str] = ()) -> Recipe:
    """A recipe by file or by name, with `changes` such as `architecture.stripes=3` applied."""
    named = {path.stem: path for folder in RECIPE_FOLDERS for path in sorted(folder.glob("*.yaml"))}
    path = Path(config) if Path(config).is_file() else named.get(str(config))
    if path is None:
        raise InputError(f"no recipe {str(config)!r}. Give a YAML file, or one of: {', '.join(named)}.")
    document = Document.read(path)
    values = document.values
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold keys and values, such as `architecture: {{network: mcf}}`")
    for change in changes:
        key, equals, value = change.partition("=")
        *sections, name = key.strip().split(".")
        target = values
        for section in sections:
            target = target.setdefault(section, {}) if isinstance(target, dict) else None
        if not (equals and name.isidentifier()) or not isinstance(target, dict):
            raise InputError(f"cannot apply {change!r}: write a setting and its value, like schedule.epochs=60")
        target.pop(name, None)  # so that null restores the default
        target.update(Document.inline(f"{name}: {value}", change).values)
    return validate(Recipe, Document(f"{path} with {' '.join(changes)}", values) if changes else document)
