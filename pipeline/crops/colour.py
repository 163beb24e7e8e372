"""Naming a vehicle's colour."""

from collections import Counter
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.crops.embedding import decode
from pipeline.values.updates import Crop, Observation
from reid.runtime import Image

# Upper ends of each colour's range of hue, in degrees.
_HUES = ((16, "red"), (38, "orange"), (70, "yellow"), (165, "green"), (262, "blue"), (305, "purple"), (360, "red"))
# Grey levels between channels once the frame's tint is removed: this many, plus this share of the tint, for clipping.
MONOCHROME_SPREAD = 3.0, 0.2
CAPTION_SHARE = 0.1  # of the height, at the top and at the bottom: where cameras print captions, some in colour
MAX_CAST = 1.35  # a camera's tint is corrected up to this gain; more is a coloured scene, not a tint
COLOURED_SHARE = 0.2  # windows, tyres and road fill much of any box, so this much paint decides
MIN_CHROMA = 0.08, 0.1  # paint has this much, plus this share of its lightness; dark paint mirrors the blue sky
# Lightness of the brighter part of the box: a multiple of the road's, kept between two limits.
WHITE, BLACK = (1.8, 0.48, 0.76), (0.85, 0.27, 0.52)
_REACH = np.linspace(-0.5, 1.5, 16)  # in sizes of a box, from its corner
_AROUND_ACROSS, _AROUND_DOWN = np.array([(x, y) for x in _REACH for y in _REACH if not (0 < x < 1 and 0 < y < 1)]).T


def has_colour(thumbnail: Image) -> bool:
    """Whether a frame shows colours at all, beyond more or less of one tint.

    An infrared camera's tint may be even, grow with the light, or fade in highlights and shadows. Its hue is the same.
    """
    margin = int(CAPTION_SHARE * len(thumbnail))
    channels = thumbnail[margin : len(thumbnail) - margin].reshape(-1, 3).T.astype(np.float32, order="C")  # (3, pixels)
    grey = channels.mean(axis=0)
    chroma = channels - grey
    tint = chroma.mean(axis=1)
    most = 2 * np.maximum(grey / (grey.mean() + 1), 1)  # multiples of the tint; beyond is paint of the tint's own hue
    amount = (tint @ chroma / (tint @ tint + 1e-3)).clip(0, most)
    spread = np.ptp(chroma - np.outer(tint, amount), axis=0)
    return bool((spread >= MONOCHROME_SPREAD[0] + MONOCHROME_SPREAD[1] * np.ptp(tint)).mean() > 0.001)


def road_colour(frame: Image, seen: Observation) -> tuple[float, float, float]:
    """The typical RGB around a box. That is mostly grey road, so it shows the light that the vehicle is in."""
    rows = (seen.y + _AROUND_DOWN * seen.height).clip(0, frame.shape[0] - 1).astype(int)
    columns = (seen.x + _AROUND_ACROSS * seen.width).clip(0, frame.shape[1] - 1).astype(int)
    red, green, blue = np.sort(frame[rows, columns], axis=0, kind="stable")[len(rows) // 2].tolist()
    return red + 1.0, green + 1.0, blue + 1.0


def vehicle_colour(crops: Iterable[Crop]) -> str | None:
    """The colour that the crops agree on; None under infrared, where dark paint can look white."""
    votes: Counter[str] = Counter()
    for crop in crops:
        if crop.light:
            votes[_colour_of(decode(crop.jpeg), crop.light)] += round(100 * crop.quality)
    return votes.most_common(1)[0][0] if votes else None


def _colour_of(image: Image, light: tuple[float, float, float]) -> str:
    body = cv2.resize(image, (24, 24), interpolation=cv2.INTER_AREA)[3:20, 4:20] / 255
    balanced = (body * (np.mean(light) / np.array(light)).clip(1 / MAX_CAST, MAX_CAST)).clip(0, 1)
    # Paint is what has its hue both as seen and with the tint removed, since either alone can be fooled.
    hues = Counter(seen for seen, true in zip(_hues(body), _hues(balanced), strict=True) if seen and seen == true)
    if hues and max(hues.values()) > COLOURED_SHARE * body[..., 0].size:
        return hues.most_common(1)[0][0]
    white, black = (np.clip(factor * np.mean(light) / 255, low, high) for factor, low, high in (WHITE, BLACK))
    lightness = balanced.mean(axis=2)
    if np.percentile(lightness, 75) > white:
        return "white"
    return "black" if np.percentile(lightness, 62) < black else "grey"


def _hues(pixels: NDArray[np.float64]) -> list[str | None]:
    hue, saturation, value = cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2HSV).reshape(-1, 3).T
    painted = saturation * value > MIN_CHROMA[0] + MIN_CHROMA[1] * value
    names = np.searchsorted([end for end, _ in _HUES], hue)
    return [
        _HUES[name][1] if is_paint else None for name, is_paint in zip(names.tolist(), painted.tolist(), strict=True)
    ]
