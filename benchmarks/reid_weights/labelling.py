"""A class and a colour for mined tracklets. All are model-labelled.

`labels.csv` has those that a vision-language model read from contact sheets, with an empty cell where it could not
tell or was not asked. They name a box, so that they outlive changes to the tracker. Legible moving tracklets, and
standing ones that are plain to see, were read for their class by the rule in docs/reid.md. For the training cameras,
a linear classifier on SigLIP's features spreads the colours to the other tracklets. It is not trusted with classes:
it takes dark vans for cars.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.reid_weights.mining import MinedTracklet
from reid.runtime import Floats

Labels = dict[str, tuple[str, str]]
"""The class and colour of each tracklet, by its name. Either may be empty."""

LEGIBLE_SIDE = 26  # pixels, on the longer side
SAME_BOX = 0.15  # of its side: how far a box may lie from the labelled one
SURE = 0.85  # the classifier's probability from which its label is used
REGULARISATION = 100.0  # scikit-learn's C, for unit vectors


def read_labels(tracklets: Sequence[MinedTracklet]) -> Labels:
    boxes = defaultdict(list)
    with Path(__file__).with_name("labels.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            box = [float(row[name]) for name in ("x", "y", "width", "height")]
            boxes[row["camera"], row["clip"], int(row["frame"])].append((box, (row["class"], row["colour"])))
    labels = {}
    for tracklet in tracklets:
        for crop in sorted(tracklet.sightings, key=lambda crop: crop.quality):  # of two labels, the clearer is kept
            for box, label in boxes[tracklet.camera, crop.seen.clip, crop.seen.frame]:
                if np.abs(np.subtract(box, crop.seen[3:7])).max() < SAME_BOX * crop.side:
                    labels[tracklet.name] = label
    return labels


def spread_colours(labels: Labels, names: Sequence[str], features: Floats) -> Labels:
    """`labels`, with a predicted colour for those of `names` that have none. `features` has a row for each name."""
    classes, colours = np.array([labels.get(name, ("", "")) for name in names]).T
    known = colours != ""
    classifier = LogisticRegression(C=REGULARISATION, max_iter=500).fit(features[known], colours[known])
    probabilities = classifier.predict_proba(features)
    predicted = np.where(probabilities.max(1) >= SURE, classifier.classes_[probabilities.argmax(1)], "")
    filled = zip(classes.tolist(), np.where(known, colours, predicted).tolist(), strict=True)
    return labels | dict(zip(names, filled, strict=True))
