"""The pixel classifier on each training camera, when taught from the others. Choose its settings by this.

python -m benchmarks.reid_class_folds runs/light

It is scored with the detector's votes, but without the Re-ID heads, which have seen all of these cameras.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax
from torch import nn

from benchmarks.reid_classes import embedded_crops, is_scored, print_confusion, summary
from benchmarks.reid_weights.labelling import read_labels
from benchmarks.reid_weights.mining import UNSEEN_CAMERA, MinedTracklet, mined_tracklets
from benchmarks.reid_weights.naming import teach_pixels
from pipeline.crops.embedding import Appearance, decode
from pipeline.crops.naming import class_of
from pipeline.values.vocabulary import CLASSES
from reid import Preprocessing
from reid.architecture import BRANCH_CLASSES
from reid.models.naming import SIZE
from reid.training.batches import normalise

INPUT = Preprocessing(size=SIZE)


@torch.no_grad()
def class_by_pixels(classifier: nn.Module, tracklet: MinedTracklet, mined: Path) -> str:
    crops = embedded_crops(tracklet, mined)
    images = torch.from_numpy(np.stack([INPUT.resize(decode(crop.jpeg)) for crop in crops]))
    logits = np.average(classifier(normalise(images, INPUT)).numpy(), axis=0, weights=[crop.quality for crop in crops])
    classes = dict(zip(BRANCH_CLASSES, softmax(logits).tolist(), strict=True))
    return class_of(tracklet.votes, Appearance(np.empty(0, np.float32), classes, {}), refined=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the folder that benchmarks.reid_weights wrote")
    parser.add_argument("--batches", type=int, default=600, help="for each camera")
    arguments = parser.parse_args()
    mined = arguments.run / "mined"
    seen = [each for each in mined_tracklets(mined) if each.camera != UNSEEN_CAMERA and is_scored(each)]
    labels = {name: kind for name, (kind, _) in read_labels(seen).items() if kind in CLASSES}
    everywhere = []
    for camera in sorted({tracklet.camera for tracklet in seen}):
        classifier = teach_pixels(arguments.run, arguments.batches, left_out=camera)
        scored = [tracklet for tracklet in seen if tracklet.camera == camera and tracklet.name in labels]
        pairs = [(labels[tracklet.name], class_by_pixels(classifier, tracklet, mined)) for tracklet in scored]
        print(f"{camera}: {summary(pairs)}", flush=True)
        everywhere += pairs
    print(f"all: {summary(everywhere)}")
    print_confusion("Label", everywhere)


if __name__ == "__main__":
    main()
