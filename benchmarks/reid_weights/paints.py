"""The colours of road vehicles, about as often as they are met."""

import colorsys
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from benchmarks.reid_weights.meshes import Array

# The name ("" where people would disagree), the share, and ranges of hue in degrees, saturation and value in sRGB.
_PAINTS = (
    ("white", 20, (30, 230), (0.0, 0.04), (0.86, 0.96)),
    ("black", 18, (180, 260), (0.0, 0.15), (0.05, 0.15)),
    ("grey", 13, (180, 240), (0.0, 0.08), (0.55, 0.74)),  # silver
    ("grey", 13, (170, 250), (0.0, 0.13), (0.27, 0.52)),
    ("blue", 6, (205, 232), (0.55, 0.95), (0.33, 0.72)),
    ("blue", 4, (210, 235), (0.5, 0.85), (0.18, 0.33)),
    ("blue", 2, (190, 220), (0.25, 0.55), (0.45, 0.8)),
    ("red", 6, (350, 366), (0.8, 0.95), (0.55, 0.82)),
    ("red", 5, (340, 362), (0.6, 0.9), (0.25, 0.5)),
    ("green", 2.5, (85, 170), (0.4, 0.85), (0.2, 0.65)),
    ("yellow", 1.5, (45, 60), (0.7, 0.95), (0.75, 0.95)),
    ("orange", 1.5, (16, 32), (0.8, 0.95), (0.7, 0.95)),
    ("purple", 1, (268, 310), (0.45, 0.8), (0.25, 0.55)),
    ("", 4, (22, 48), (0.15, 0.5), (0.25, 0.75)),  # beige and brown
)
_SHARES = np.array([share for _, share, *_ in _PAINTS]) / sum(share for _, share, *_ in _PAINTS)
_NAMELESS = (  # pink, beige and teal, well away from any colour that has a name
    ((320, 345), (0.3, 0.6), (0.8, 0.95)),
    ((28, 45), (0.24, 0.38), (0.6, 0.85)),
    ((172, 188), (0.55, 0.9), (0.5, 0.78)),
)


def random_paint(random: Generator, white: float = 0.0) -> tuple[str, Array]:
    """A name and a linear RGB. `white` is the chance of white beyond its share among cars."""
    name, _, *ranges = _PAINTS[0 if random.random() < white else random.choice(len(_PAINTS), p=_SHARES)]
    return name, _mixed(ranges, random)


def nameless_paint(random: Generator) -> Array:
    return _mixed(_NAMELESS[random.integers(len(_NAMELESS))], random)


def _mixed(ranges: Sequence[tuple[float, float]], random: Generator) -> Array:
    hue, saturation, value = (random.uniform(*limits) for limits in ranges)
    return np.power(colorsys.hsv_to_rgb(hue % 360 / 360, saturation, value), 2.2)
