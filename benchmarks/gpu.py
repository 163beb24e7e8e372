"""`python -m benchmarks.gpu SCENE CROPS MODEL... --weights yolo11n.pt`: the CUDA path, checked and timed.

The pipeline runs beside stock Ultralytics, and each Re-ID model beside the papers' equations. Both are then compared
with what the CPU makes of the same input, and the exit code is 1 if they disagree.
"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.networks import networks, sample_crops
from benchmarks.runs import run_crosscam
from benchmarks.speed import compare
from pipeline.evaluate.scores import score_rows
from reid.console import main, new_app
from reid.embedder import Embedder
from reid.runtime import resolve_device

LEAST_IDF1 = 85.0  # with the CPU's tracks as the truth: a weak box that rounding tips either way changes a whole track
LEAST_COSINE = 0.99
CHECKED_CROPS = 64

app = new_app()


@app.command()
def gpu(
    scene: Path,
    crops: Path,
    models: list[str],
    weights: Annotated[Path, typer.Option(help="The detector, for both.")],
    device: Annotated[str, typer.Option(help="torch-cpu tries the command on a machine with no GPU.")] = "cuda",
    rounds: int = 3,
    count: Annotated[int, typer.Option(help="Crops to time.")] = 1024,
) -> None:
    place = resolve_device(device).removeprefix("torch-")
    ours = compare(scene, weights, device, [f"--device {place} --stride {stride}" for stride in (3, 5, 1)], rounds)
    networks(crops, models, device, count, training=True)

    agreement = score_rows(run_crosscam(scene / "cams.yaml", weights, "cpu").rows, ours.rows).within_cameras.idf1
    passed = [_check("IDF1 of the tracks", agreement, LEAST_IDF1)]
    images = sample_crops(crops, CHECKED_CROPS)
    for model in models:
        vectors, reference = (Embedder.load(model, each).embed(images) for each in (device, "torch-cpu"))
        passed.append(_check(f"least cosine of {model}", float((vectors * reference).sum(axis=1).min()), LEAST_COSINE))
    raise typer.Exit(0 if all(passed) else 1)


def _check(name: str, value: float, least: float) -> bool:
    print(
        f"{name}, against the CPU's: {value:.4g}, which {'passes' if value >= least else 'FAILS'} (at least {least:g})"
    )
    return value >= least


if __name__ == "__main__":
    main(app)
