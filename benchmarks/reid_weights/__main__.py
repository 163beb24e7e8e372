"""Rebuild the shipped weights, from footage, photographs and 3D models to `reid/weights/`.

    python -m benchmarks.reid_weights DATA runs/light

DATA holds `crops/train`, `london-day/<camera>/`, `london-more/<camera>/`, `vehicles-3d` and `yolo11n.pt`. Steps whose
results are in the second folder are not repeated, so the command resumes. It needs the `weights` extra, and EGL.
"""

import argparse
import logging
import shutil
from pathlib import Path

from benchmarks.reid_weights.labelling import LEGIBLE_SIDE, read_labels, spread_labels
from benchmarks.reid_weights.mining import UNSEEN_CAMERA, MinedTracklet, mine, mined_tracklets
from benchmarks.reid_weights.rendered_set import render_set, road_patches
from benchmarks.reid_weights.scenery import scenery_rows
from benchmarks.reid_weights.tables import photograph_rows, tracklet_rows, write_table
from benchmarks.reid_weights.teacher import teacher_features
from detectors import load_detector
from reid import load_recipe, run_training
from reid.checkpoint import SHIPPED

UNSEEN_SHAPES = {"city-car", "coupe", "offroad"}
RENDERED, RENDERED_UNSEEN = range(9000), range(10**6, 10**6 + 150)  # the vehicles' seeds
# Each recipe, and the shares of its batches for photographs, tracklets and rendered vehicles.
STEPS = {"light-backbone": [0.14, 0.3, 0.56], "mcf-light": [0.36, 0.24, 0.4], "dmnr-light": [0.33, 0.24, 0.43]}


def write_london(seen: list[MinedTracklet], unseen: list[MinedTracklet], out: Path) -> None:
    mined, read = out / "mined", read_labels(seen)
    legible = [tracklet for tracklet in seen if tracklet.best.side >= LEGIBLE_SIDE]
    features = teacher_features([mined / tracklet.best.file for tracklet in legible])
    labels = spread_labels(read, [tracklet.name for tracklet in legible], features)
    useful = [tracklet for tracklet in seen if tracklet.moved or tracklet.name in read]
    write_table(out / "london-unseen", tracklet_rows([tracklet for tracklet in unseen if tracklet.moved], mined, {}))
    write_table(out / "london", [*tracklet_rows(useful, mined, labels), *scenery_rows(seen, mined)])


def prepare(data: Path, out: Path) -> list[Path]:
    """The folders to train on, in the order that the recipes expect. Those named `-unseen` are for scoring."""
    detector = load_detector(data / "yolo11n.pt")
    for clip in sorted([*data.glob("london-day/*/*.mp4"), *data.glob("london-more/*/*.mp4")]):
        mine(clip, detector, out / "mined")
    tracklets = mined_tracklets(out / "mined")
    seen = [tracklet for tracklet in tracklets if tracklet.camera != UNSEEN_CAMERA]
    unseen = [tracklet for tracklet in tracklets if tracklet.camera == UNSEEN_CAMERA]
    write_table(out / "photographs", photograph_rows(data / "crops/train"))
    if not (out / "london/crops.csv").exists():
        write_london(seen, unseen, out)
    models = data / "vehicles-3d"
    for name, shapes, seeds, scenes in (
        ("rendered", {path.stem for path in models.glob("*.glb")} - UNSEEN_SHAPES, RENDERED, seen),
        ("rendered-unseen", UNSEEN_SHAPES, RENDERED_UNSEEN, unseen),
    ):
        write_table(out / name, render_set(models, shapes, road_patches(scenes, out / "mined"), seeds, out / name))
    return [out / "photographs", out / "london", out / "rendered"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("reid").setLevel(logging.INFO)
    folders = prepare(arguments.data, arguments.out)
    start = "imagenet"
    for step, shares in STEPS.items():  # each starts from the one before
        model = arguments.out / step / "model.safetensors"
        if not model.exists():
            run_training(load_recipe(step, [f"start_from={start}", f"balance={shares}"]), folders, model.parent)
        if step in SHIPPED:
            shutil.copyfile(model, SHIPPED[step])
        start = str(model)


if __name__ == "__main__":
    main()
