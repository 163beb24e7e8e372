"""The model card's figures: mAP between sides, on an unseen camera's tracklets, and on clean and spoiled photographs.

python -m benchmarks.reid_accuracy DATA runs/light mcf-light dmnr-light
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import PIL.Image

from reid import Embedder, load_task, read_image
from reid.evaluation.protocols import Task, folder_task
from reid.evaluation.scoring import score_task
from reid.runtime import Floats, Image


def shrunk(image: Image) -> Image:
    """To 32 pixels on the longer side."""
    picture = PIL.Image.fromarray(image)
    picture.thumbnail((32, 32))
    return np.array(picture)


def darkened(image: Image) -> Image:
    return image // 2


def colour_shifted(image: Image) -> Image:
    """As under sodium light: 15% more red and 15% less blue."""
    return np.asarray((image * np.array([1.15, 1.0, 0.85])).clip(0, 255), np.uint8)


SPOILERS: dict[str, Callable[[Image], Image]] = {
    "32 px": shrunk,
    "dark": darkened,
    "colour shift": colour_shifted,
    "all three": lambda image: colour_shifted(darkened(shrunk(image))),
}


def clean_scores(task: Task, vectors: Floats) -> dict[str, float]:
    others = [index for index, sample in enumerate(task.samples) if not sample.vehicle.startswith("motorcycle")]
    return {
        "val": score_task(task, vectors).mAP,
        "no motorcycles": score_task(folder_task([task.samples[index] for index in others]), vectors[others]).mAP,
    }


def all_scores(embedder: Embedder, photographs: Task, others: dict[str, Task]) -> dict[str, float]:
    scores = {name: score_task(task, embedder.embed_files(task.paths)).mAP for name, task in others.items()}
    vectors = embedder.embed_files(photographs.paths)
    scores |= clean_scores(photographs, vectors)
    scores["both cameras"] = score_task(folder_task(photographs.samples, "image-to-image"), vectors).mAP
    second = [index for index, sample in enumerate(photographs.samples) if sample.camera == "2"]
    for name, spoil in SPOILERS.items():
        vectors[second] = embedder.embed([spoil(read_image(photographs.samples[index].path)) for index in second])
        scores[name] = score_task(photographs, vectors).mAP
    return scores


def print_table(rows: Iterable[tuple[str, dict[str, float]]]) -> None:
    for index, (name, scores) in enumerate(rows):
        if not index:
            print("|", " | ".join(["", *scores]), "|\n|" + " --- |" * (1 + len(scores)))
        print("|", " | ".join([name, *(f"{score:.1f}" for score in scores.values())]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("run", type=Path, help="the folder that benchmarks.reid_weights wrote")
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    photographs = load_task(arguments.data / "crops/val")
    others = {
        "between sides": load_task(arguments.data / "roundabout-crops"),
        "rendered": load_task(arguments.run / "rendered-unseen"),
        "unseen camera": load_task(arguments.run / "london-unseen", protocol="first-to-last"),
    }
    print_table((model, all_scores(Embedder.load(model), photographs, others)) for model in arguments.models)


if __name__ == "__main__":
    main()
