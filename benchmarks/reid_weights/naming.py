"""The last step: a trained network gets its naming branch. Its vectors and its fingerprint stay as they are."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from benchmarks.reid_weights.lessons import lessons
from reid import Preprocessing
from reid.architecture import BRANCH_CLASSES
from reid.checkpoint import Checkpoint, Description, save_checkpoint
from reid.models import build_network
from reid.models.naming import PIXEL_BACKBONE, SIZE, pixel_classifier
from reid.training.learner import half_precision
from reid.training.losses import UNLABELLED, naming_loss

WEIGHT_DECAY, WARM_UP = 0.05, 0.1
PIXEL_RATE, FROZEN_LAYERS = 8e-4, 4  # the first stage stays as ImageNet left it, which saves a quarter of the time
HEADS_RATE, HEADS_PASSES, HEADS_DROPOUT = 4e-3, 6, 0.3


def teach_pixels(folders: Path, batches: int, left_out: str = "") -> nn.Module:
    """The half that reads the pixels, which is the same for every network. It sees nothing of the camera `left_out`."""
    torch.manual_seed(0)
    classifier = pixel_classifier(imagenet=True).train()
    classifier[:FROZEN_LAYERS].requires_grad_(False).eval()
    _channels_last(classifier)
    _depthwise_in_32_bits(classifier)
    views = lessons(folders, batches, Preprocessing(size=SIZE), left_out)
    _teach(classifier, ((images, _names(classes, colours)) for images, classes, colours in views), batches, PIXEL_RATE)
    return classifier.eval()


def add_naming_branch(model: Path, folders: Path, batches: int, out: Path) -> None:
    """Write `model` to `out`, with the other half taught from its own heads."""
    parent = Checkpoint.open(model)
    architecture = parent.description.architecture.model_copy(update={"naming_branch": True})
    preprocessing = parent.description.preprocessing
    torch.manual_seed(0)
    network = build_network(architecture, preprocessing.size).eval()
    network.load_state_dict(parent.load().state_dict(), strict=False)
    assert network.naming and network.naming_branch
    _channels_last(network)
    with torch.no_grad(), _mixed_precision():
        heads = [
            (network.heads(images).flatten(1), _names(classes, colours, architecture.colours))
            for images, classes, colours in lessons(folders, batches, preprocessing)
        ]
    from_heads = nn.Sequential(nn.Dropout(HEADS_DROPOUT), network.naming_branch.from_heads).train()
    _teach(from_heads, heads * HEADS_PASSES, batches * HEADS_PASSES, HEADS_RATE)
    _blend(network.naming_branch.from_heads, network.naming)
    provenance = parent.description.provenance | {"naming_branch": f"timm/{PIXEL_BACKBONE}, Apache-2.0"}
    description = Description(architecture=architecture, preprocessing=preprocessing, provenance=provenance)
    save_checkpoint(out, network, description)


def _names(classes: Tensor, colours: Sequence[str], known: Sequence[str] = ()) -> Tensor:
    """(N, 2): the index of each class, and of each colour among those `known`."""
    indices = [known.index(colour) if colour in known else UNLABELLED for colour in colours]
    return torch.stack([classes, torch.tensor(indices)], 1)


@torch.no_grad()
def _blend(layer: nn.Linear, earlier: nn.Linear) -> None:
    """Average in the layer from Re-ID training, which saw more ordinary cars, and more views with a colour.

    It saw no pink, beige or teal, so the last name, `unknown`, is left to the new layer.
    """
    for new, old in zip(layer.parameters(), earlier.parameters(), strict=True):
        new[:-1] = (new[:-1] + old[:-1]) / 2


def _teach(classifier: nn.Module, batches: Iterable[tuple[Tensor, Tensor]], steps: int, rate: float) -> None:
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=WARM_UP)
    for inputs, names in batches:
        with _mixed_precision():
            logits = classifier(inputs)
        optimiser.zero_grad()
        torch.autograd.backward(naming_loss(logits.float(), names, len(BRANCH_CLASSES)))
        optimiser.step()
        schedule.step()


def _channels_last(network: nn.Module) -> None:
    network.to(memory_format=torch.channels_last)


def _depthwise_in_32_bits(network: nn.Module) -> None:
    """PyTorch has no fast bfloat16 gradient for those with a stride or a wide kernel. This halves the time."""

    def forward(layer: nn.Conv2d, maps: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return nn.Conv2d.forward(layer, maps.float()).to(maps.dtype)

    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1 and (layer.stride[0] > 1 or layer.kernel_size[0] > 3):
            layer.forward = partial(forward, layer)  # type: ignore[method-assign]


def _mixed_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=half_precision(torch.device("cpu")) is not None)
