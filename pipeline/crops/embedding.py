"""From a tracklet's stored crops to its one vector, and to what the network takes it for."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from reid.embedder import Embedder
from reid.runtime import Floats, Image


@dataclass(frozen=True)
class Appearance:
    """What the Re-ID model makes of one tracklet."""

    vector: Floats
    classes: dict[str, float]
    colours: dict[str, float]
    """The probability of each name. Both are empty for a model without such heads."""


def decode(jpeg: bytes) -> Image:
    """A stored crop as RGB."""
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), dtype=np.uint8)


def describe_tracklets(embedder: Embedder, tracklets: Sequence[Sequence[tuple[bytes, float]]]) -> list[Appearance]:
    """For each tracklet's (JPEG, quality) crops, the mean of their vectors and of their logits, weighted by quality."""
    seen = embedder.describe([decode(jpeg) for crops in tracklets for jpeg, _ in crops])
    appearances, first = [], 0
    for crops in tracklets:
        rows, qualities = slice(first, first + len(crops)), [quality for _, quality in crops]
        vector, classes, colours = (
            np.average(values[rows], axis=0, weights=qualities)
            for values in (seen.vectors, seen.class_logits, seen.colour_logits)
        )
        unit = (vector / np.linalg.norm(vector)).astype(np.float32)
        appearances.append(Appearance(unit, _named(embedder.classes, classes), _named(embedder.colours, colours)))
        first = rows.stop
    return appearances


def embed_tracklets(embedder: Embedder, tracklets: Sequence[Sequence[tuple[bytes, float]]]) -> list[Floats]:
    """The unit vector of each tracklet's (JPEG, quality) crops."""
    return [appearance.vector for appearance in describe_tracklets(embedder, tracklets)]


def _named(names: Sequence[str], logits: Floats) -> dict[str, float]:
    return dict(zip(names, softmax(logits).tolist(), strict=True)) if names else {}
