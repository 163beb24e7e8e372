"""The last step: a trained network gets its naming branch. Its vectors and its fingerprint stay as they are."""

from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from benchmarks.reid_weights.lessons import lessons
from reid import Preprocessing
from reid.architecture import Architecture
from reid.checkpoint import Checkpoint, Description, save_checkpoint
from reid.models import build_network
from reid.models.naming import PIXEL_BACKBONE, SIZE, pixel_classifier
from reid.runtime.files import replacing
from reid.training.learner import half_precision
from reid.training.losses import naming_loss

RATE, WEIGHT_DECAY, WARM_UP = 4e-3, 0.05, 0.1
HEADS_PASSES, HEADS_DROPOUT = 6, 0.3


def teach_pixels(architecture: Architecture, folders: Path, batches: int, out: Path) -> None:
    """Write the weights of the half that reads the pixels, which is the same for every network."""
    torch.manual_seed(0)
    classifier = pixel_classifier(len(architecture.classes + architecture.colours), imagenet=True)
    views = lessons(folders, batches, architecture, Preprocessing(size=SIZE))
    _channels_last(classifier)
    _teach(classifier, views, batches, len(architecture.classes))
    with replacing(out) as scratch:
        scratch.write_bytes(save({name: tensor.contiguous() for name, tensor in classifier.state_dict().items()}))


def add_naming_branch(model: Path, pixels: Path, folders: Path, batches: int, out: Path) -> None:
    """Write `model` to `out`, with the weights in `pixels`, and the other half taught from its own heads."""
    parent = Checkpoint.open(model)
    architecture = parent.description.architecture.model_copy(update={"naming_branch": True})
    preprocessing = parent.description.preprocessing
    torch.manual_seed(0)
    network = build_network(architecture, preprocessing.size).eval()
    network.load_state_dict(parent.load().state_dict(), strict=False)
    assert network.naming and network.naming_branch
    network.naming_branch.from_pixels.load_state_dict(load_file(pixels))
    _channels_last(network)
    with torch.no_grad(), _mixed_precision():
        views = lessons(folders, batches, architecture, preprocessing)
        heads = [(network.heads(images).flatten(1), names) for images, names in views]
    from_heads = nn.Sequential(nn.Dropout(HEADS_DROPOUT), network.naming_branch.from_heads)
    _teach(from_heads, heads * HEADS_PASSES, batches * HEADS_PASSES, len(architecture.classes))
    _blend_classes(network.naming_branch.from_heads, network.naming, len(architecture.classes))
    provenance = parent.description.provenance | {"naming_branch": f"timm/{PIXEL_BACKBONE}, Apache-2.0"}
    description = Description(architecture=architecture, preprocessing=preprocessing, provenance=provenance)
    save_checkpoint(out, network, description)


@torch.no_grad()
def _blend_classes(layer: nn.Linear, earlier: nn.Linear, classes: int) -> None:
    """Average in the layer from Re-ID training, which saw more ordinary cars. Alone, the new one calls SUVs vans."""
    for new, old in zip(layer.parameters(), earlier.parameters(), strict=True):
        new[:classes] = (new[:classes] + old[:classes]) / 2


def _teach(classifier: nn.Module, batches: Iterable[tuple[Tensor, Tensor]], steps: int, classes: int) -> None:
    optimiser = torch.optim.AdamW(classifier.train().parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=WARM_UP)
    for inputs, names in batches:
        with _mixed_precision():
            logits = classifier(inputs)
        optimiser.zero_grad()
        torch.autograd.backward(naming_loss(logits.float(), names, classes))
        optimiser.step()
        schedule.step()


def _channels_last(network: nn.Module) -> None:
    network.to(memory_format=torch.channels_last)


def _mixed_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=half_precision(torch.device("cpu")) is not None)
