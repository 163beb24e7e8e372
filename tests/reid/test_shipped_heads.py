"""The class and colour heads by themselves, on single crops from the London camera that training left out."""

import csv
from collections import defaultdict
from pathlib import Path

import av
import numpy as np
import pytest

from reid import Embedder
from reid.checkpoint import SHIPPED

LABELS = Path(__file__).parents[2] / "benchmarks/reid_weights/labels.csv"


@pytest.fixture(scope="module")
def labelled(data):
    """Each crop, with its row of the model-labelled table."""
    clips, found = data / "london-day/albert-embankment", []
    rows = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(LABELS.read_text().splitlines()):
        if row["camera"] == clips.name and (clips / f"{row['clip']}.mp4").exists():
            rows[row["clip"]][int(row["frame"])].append(row)
    for clip, frames in rows.items():
        with av.open(clips / f"{clip}.mp4") as video:
            for number, frame in enumerate(video.decode(video=0)):
                for row in frames[number]:
                    x, y, width, height = (int(row[name]) for name in ("x", "y", "width", "height"))
                    found.append((frame.to_ndarray(format="rgb24")[y : y + height, x : x + width].copy(), row))
    return found


@pytest.mark.parametrize("name", SHIPPED)
def test_most_classes_and_colours_are_right(name, labelled):
    embedder = Embedder.load(name)
    seen = embedder.describe([crop for crop, _ in labelled])
    heads = {"class": (embedder.classes, seen.class_logits), "colour": (embedder.colours, seen.colour_logits)}
    for column, (names, logits) in heads.items():
        truth, given = np.array([row[column] for _, row in labelled]), np.array(names)[logits.argmax(1)]
        assert (given == truth)[truth != ""].mean() >= 0.7, column  # the commonest name gets about half
