"""Rebuild the shipped weights, from footage, photographs and 3D models to `reid/weights/`.

    python -m benchmarks.reid_weights DATA runs/light

DATA holds `crops/train`, `london-day/<camera>/`, `london-more/<camera>/`, `vehicles-3d` and `yolo11n.pt`. Steps whose
results are in the second folder are not repeated, so the command resumes. It needs the `weights` extra, and EGL.
"""

import argparse
import logging
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.reid_weights.borderline import borderline_vehicle
from benchmarks.reid_weights.fleet import random_vehicle
from benchmarks.reid_weights.labelling import LEGIBLE_SIDE, read_labels, spread_colours
from benchmarks.reid_weights.mining import UNSEEN_CAMERA, MinedTracklet, mine, mined_tracklets
from benchmarks.reid_weights.naming import add_naming_branch, teach_pixels
from benchmarks.reid_weights.rendered_set import Fleet, render_set, road_patches
from benchmarks.reid_weights.scenery import scenery_rows
from benchmarks.reid_weights.tables import photograph_rows, sighting_rows, tracklet_rows, write_table
from benchmarks.reid_weights.teacher import teacher_features
from detectors import load_detector
from reid import load_recipe, run_training
from reid.checkpoint import PIXEL_CLASSIFIER, SHIPPED, save_pixel_classifier
from reid.models.naming import PIXEL_BACKBONE

log = logging.getLogger("reid.weights")

UNSEEN_SHAPES = {"city-car", "coupe", "offroad"}
FLEETS = {  # those named `-unseen` are for scoring
    "rendered": Fleet(random_vehicle, range(9000)),
    "rendered-unseen": Fleet(random_vehicle, range(10**6, 10**6 + 150)),
    "borderline": Fleet(borderline_vehicle, range(2 * 10**6, 2 * 10**6 + 8000), views=2, along_road=0.7),
}
FOLDERS = "photographs", "london", "rendered"
# Each recipe, and the shares of its batches for those folders.
STEPS = {"light-backbone": [0.14, 0.3, 0.56], "mcf-light": [0.36, 0.24, 0.4], "dmnr-light": [0.33, 0.24, 0.43]}
PIXEL_BATCHES, HEADS_BATCHES = 1200, 240  # for the two halves of the naming branch; 500 and 1,200 did alike


@dataclass(frozen=True)
class Effort:
    every: int = 1
    """Take one in so many of the clips, photographs, rendered vehicles and batches."""
    changes: tuple[str, ...] = ()
    """To each recipe."""


TRIAL = Effort(60, ("schedule.epochs=1", "batch.vehicles=4"))


def write_london(seen: list[MinedTracklet], unseen: list[MinedTracklet], out: Path) -> None:
    mined, read = out / "mined", read_labels(seen)
    legible = [tracklet for tracklet in seen if tracklet.best.side >= LEGIBLE_SIDE]
    features = teacher_features([mined / tracklet.best.file for tracklet in legible])
    labels = spread_colours(read, [tracklet.name for tracklet in legible], features)
    useful = [tracklet for tracklet in seen if tracklet.moved or tracklet.name in read]
    write_table(out / "london-unseen", tracklet_rows([tracklet for tracklet in unseen if tracklet.moved], mined, {}))
    scenery = list(scenery_rows(seen, mined))
    write_table(out / "sightings", [*sighting_rows(seen, mined, read), *scenery])
    write_table(out / "london", [*tracklet_rows(useful, mined, labels), *scenery])


def prepare(data: Path, out: Path, every: int) -> None:
    """Write the folders to train on and to score."""
    log.info("following the vehicles in the clips")
    detector = load_detector(data / "yolo11n.pt")
    for folder in sorted([*data.glob("london-day/*/"), *data.glob("london-more/*/")]):
        for clip in sorted(folder.glob("*.mp4"), reverse=True)[::every]:
            mine(clip, detector, out / "mined")
    tracklets = mined_tracklets(out / "mined")
    seen = [tracklet for tracklet in tracklets if tracklet.camera != UNSEEN_CAMERA]
    unseen = [tracklet for tracklet in tracklets if tracklet.camera == UNSEEN_CAMERA]
    write_table(out / "photographs", photograph_rows(data / "crops/train", every))
    if not (out / "london/crops.csv").exists():
        log.info("labelling their tracklets")
        write_london(seen, unseen, out)
    models = data / "vehicles-3d"
    seen_shapes = {path.stem for path in models.glob("*.glb")} - UNSEEN_SHAPES
    for name, fleet in FLEETS.items():
        if not (out / name / "crops.csv").exists():
            log.info("drawing the set %s", name)
            shapes, scenes = (UNSEEN_SHAPES, unseen) if name.endswith("-unseen") else (seen_shapes, seen)
            roads, some = road_patches(scenes, out / "mined"), replace(fleet, seeds=fleet.seeds[::every])
            write_table(out / name, render_set(some, models, shapes, roads, out / name))


def train(out: Path, effort: Effort) -> None:
    """Write `<name>.safetensors` for each shipped network, and the pixel classifier."""
    start = "imagenet"
    for step, shares in STEPS.items():  # each starts from the one before
        model, named = out / step / "model.safetensors", out / f"{step}.safetensors"
        if not model.exists():
            log.info("training %s", step)
            recipe = load_recipe(step, [f"start_from={start}", f"balance={shares}", *effort.changes])
            run_training(recipe, [out / name for name in FOLDERS], model.parent)
        if step in SHIPPED and not named.exists():
            log.info("teaching %s classes and colours", step)
            add_naming_branch(model, out, HEADS_BATCHES // effort.every, named)
        start = str(model)
    if not (pixels := out / PIXEL_CLASSIFIER.name).exists():
        log.info("teaching classes from the pixels")
        credit = f"{load_recipe('mcf-light').credit} This classifier starts from timm/{PIXEL_BACKBONE}, Apache-2.0."
        save_pixel_classifier(pixels, teach_pixels(out, PIXEL_BATCHES // effort.every), credit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--trial", action="store_true", help="take every step on a little data, and replace nothing")
    arguments = parser.parse_args()
    needed = "crops/train", "london-day", "london-more", "vehicles-3d", "yolo11n.pt"
    if missing := [name for name in needed if not (arguments.data / name).exists()]:
        parser.error(f"{arguments.data} lacks {', '.join(missing)}")
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("reid").setLevel(logging.INFO)
    # A folder of its own, or a real run would resume from the trial's results.
    effort, out = (TRIAL, arguments.out / "trial") if arguments.trial else (Effort(), arguments.out)
    prepare(arguments.data, out, effort.every)
    train(out, effort)
    for shipped in (*SHIPPED.values(), PIXEL_CLASSIFIER):
        built = out / shipped.name
        print(built if arguments.trial else shutil.copyfile(built, shipped))


if __name__ == "__main__":
    main()
