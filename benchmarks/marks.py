"""Scoring a scene whose labels are a point on each moving vehicle: rows of `camera vehicle frame x y length`."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from pipeline.export.frames import Rows

REACH = 0.4  # of the vehicle's length, from its point to the centre of a box
LENGTHS = 0.35, 2.5  # the least and the most that a box's longer side may be of that length


def score_marks(path: Path, rows: Mapping[str, Rows]) -> tuple[float, float]:
    """The percentage of marks that have a box, and of those that have the right id under the best naming."""
    frames = defaultdict(list)
    for camera, vehicle, frame, *place in map(str.split, path.read_text(encoding="utf-8").splitlines()):
        frames[camera, int(frame)].append((vehicle, [float(value) for value in place]))
    hits = []
    for (camera, number), marks in frames.items():
        boxes, places = rows[camera][rows[camera][:, 0] == number], np.array([place for _, place in marks])
        centres, lengths = boxes[:, 2:4] + boxes[:, 4:6] / 2, boxes[:, 4:6].max(axis=1) / places[:, 2:]
        away = np.linalg.norm(places[:, None, :2] - centres, axis=2) / places[:, 2:]
        fit = (1 - away) * ((away < REACH) & (lengths > LENGTHS[0]) & (lengths < LENGTHS[1]))
        pairs = zip(*linear_sum_assignment(fit, maximize=True), strict=True)
        hits += [(marks[mark][0], int(boxes[box, 1])) for mark, box in pairs if fit[mark, box]]
    if not hits:
        return 0.0, 0.0
    table = contingency_matrix(*zip(*hits, strict=True))
    named = table[linear_sum_assignment(table, maximize=True)].sum()
    return 100 * len(hits) / sum(map(len, frames.values())), 100 * named / len(hits)
