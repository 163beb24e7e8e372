"""`python -m benchmarks.networks CROPS MODEL...`: Re-ID on the fast path, beside the papers' equations in PyTorch.

Give trained checkpoints: OpenVINO merges identical branches, which makes a fresh network look twice as fast.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from benchmarks.literal import make_literal
from reid.checkpoint import Checkpoint
from reid.console import DeviceOption, main, new_app
from reid.embedder import Embedder, unit_rows
from reid.images import list_images, read_image
from reid.runtime import Floats, Image, resolve_device
from reid.training.batches import TrainingBatch, normalise
from reid.training.learner import Learner
from reid.training.processes import Processes
from reid.training.recipe import load_recipe

BATCH_SIZES = {"cpu": (1, 4, 16), "cuda": (16, 64, 256) * 2}  # a GPU is slow the first time at each size

app = new_app()


@app.command()
def networks(
    crops: Path,
    models: list[str],
    device: DeviceOption = "auto",
    count: Annotated[int, typer.Option(help="Crops to time. Use 1024 or more on a GPU.")] = 32,
    training: Annotated[bool, typer.Option(help="Also time a training step of 16 x 4 images.")] = False,
) -> None:
    images = sample_crops(crops, count)
    place = torch.device(resolve_device(device).removeprefix("torch-"))
    for model in models:
        embedder, checkpoint = Embedder.load(model, device), Checkpoint.open(model)
        literal = make_literal(checkpoint.load()).to(place)

        @torch.inference_mode()
        def plain(batch: int, literal: torch.nn.Module = literal, embedder: Embedder = embedder) -> Floats:
            pixels = torch.from_numpy(np.stack([embedder.preprocessing.resize(image) for image in images]))
            parts = [
                literal(normalise(part.to(place), embedder.preprocessing).contiguous())
                for part in torch.split(pixels, batch)
            ]
            return unit_rows(torch.cat(parts).cpu().numpy())

        cosine = (plain(BATCH_SIZES[place.type][1]) * embedder.embed(images)).sum(axis=1)
        rounds = [(_seconds(plain, batch), _seconds(embedder.embed, images)) for batch in BATCH_SIZES[place.type]]
        slow, fast = np.min(rounds, axis=0)
        print(
            f"{model}: {count / fast:.1f} crops a second in {embedder.runner.precision}, "
            f"literal {count / slow:.1f}: {slow / fast:.2f}x. "
            f"Cosine between them: mean {cosine.mean():.4f}, least {cosine.min():.4f}",
            flush=True,
        )
        if training:
            ours, theirs = (_training_step(checkpoint, place, literally) for literally in (False, True))
            print(f"  a training step: {ours:.3f} s, literal in 32 bits {theirs:.3f} s: {theirs / ours:.2f}x")


def sample_crops(folder: Path, count: int) -> list[Image]:
    """Spread evenly over the folder, or going round it again."""
    files = list_images(folder)
    return [read_image(files[index * max(len(files) // count, 1) % len(files)]) for index in range(count)]


def _training_step(checkpoint: Checkpoint, place: torch.device, literally: bool) -> float:
    network, preprocessing = checkpoint.load(), checkpoint.description.preprocessing
    recipe = load_recipe("mcf-veri776").model_copy(update={"mixed_precision": not literally})
    learner = Learner(network, recipe, checkpoint.description, 16, 100, Processes(place))
    if literally:
        make_literal(network)
    images = torch.randint(256, (64, *preprocessing.size, 3), dtype=torch.uint8)
    batch = TrainingBatch(
        images, torch.arange(64) // 4, torch.zeros(64, 16, dtype=torch.bool), torch.zeros(64, 2).long()
    )
    return min(_seconds(lambda: [float(loss) for loss in learner.learn(batch).values()]) for _ in range(3))


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


if __name__ == "__main__":
    main(app)
