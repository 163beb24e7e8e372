"""Random changes that a vehicle undergoes between cameras without becoming another vehicle."""

import cv2
import numpy as np
from numpy.random import Generator

from reid.runtime import Image
from reid.training.recipe import Augmentation

# These ranges were set by eye, to cover what 352x288 traffic cameras give by day and at dusk.
LOW_RESOLUTION_PIXELS = 16, 64  # on a side
JPEG_QUALITY = 30, 90
BLUR_SIGMA = 0.003, 0.02  # of the picture's side
ERASED_SIDE = 0.15, 0.5  # of the picture's side
HAZE_SHARE, HAZE_LEVEL, HAZE_BLUE = 0.4, (70, 190), 0.2  # the most of the picture; its grey level; its most log gain
WHITE_BALANCE, SATURATION, GAMMA = 0.25, 0.6, 1.1  # the largest log gains, at `colour: 1`


def augment(image: Image, settings: Augmentation, random: Generator) -> Image:
    """A changed copy of `image`, of the same size."""
    if random.random() < settings.flip:
        image = image[:, ::-1]
    if settings.crop or settings.pad or settings.tilt_degrees:
        image = _warp(image, settings, random)
    if settings.exposure_stops or settings.colour:
        image = _relight(image, settings, random)
    if settings.haze and random.random() < settings.haze:
        image = _veil(image, random)
    if settings.monochrome and random.random() < settings.monochrome:
        image = np.asarray(cv2.transform(image, np.full((3, 3), 1 / 3)))
    if random.random() < settings.blur:
        sigma_x, sigma_y = random.uniform(*BLUR_SIGMA, 2) * image.shape[1::-1]
        image = np.asarray(cv2.GaussianBlur(image, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y))
    if random.random() < settings.low_resolution:
        image = _degrade(image, random)
    image = image.copy()
    if random.random() < settings.erase:
        height, width = (random.uniform(*ERASED_SIDE, 2) * image.shape[:2]).astype(int)
        top, left = random.integers(image.shape[0] - height + 1), random.integers(image.shape[1] - width + 1)
        image[top : top + height, left : left + width] = random.integers(256)  # grey: a colour would mislead
    return image


def _warp(image: Image, settings: Augmentation, random: Generator) -> Image:
    size = np.array(image.shape[1::-1])
    zoom = 0.7 * random.random() + 0.3 * random.random(2)  # mostly shared by the axes, so that shapes survive
    kept = 1 - settings.crop + zoom * (settings.crop + settings.pad)
    centre = size * (0.5 + random.uniform(-0.5, 0.5, 2) * (1 - kept))
    x_angle, y_angle = np.radians(random.uniform(-1, 1, 2) * settings.tilt_degrees)
    linear = np.array([[np.cos(x_angle), -np.sin(y_angle)], [np.sin(x_angle), np.cos(y_angle)]]) * kept
    to_source = np.column_stack([linear, centre - linear @ size / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(image, to_source, size.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _relight(image: Image, settings: Augmentation, random: Generator) -> Image:
    def gain(limit: float) -> float:
        return float(np.exp(random.triangular(-1, 0, 1) * limit * settings.colour))

    exposure = 2 ** (random.triangular(-1, 0, 0.5) * settings.exposure_stops)
    curve = 255 * np.linspace(0, 1, 256) ** gain(GAMMA) * exposure
    saturation = gain(SATURATION)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    balance = np.diag([gain(WHITE_BALANCE) for _ in range(3)])
    return np.asarray(cv2.transform(cv2.LUT(image, curve.round().clip(0, 255).astype(np.uint8)), balance @ mixing))


def _veil(image: Image, random: Generator) -> Image:
    """As through mist or a dirty window: less contrast, and often a blue cast."""
    share, blue = random.uniform(0, HAZE_SHARE), random.uniform(-0.3, 1) * HAZE_BLUE
    airlight = random.uniform(*HAZE_LEVEL) * np.exp([-blue, 0, blue])
    return np.asarray(cv2.transform(image, np.column_stack([(1 - share) * np.eye(3), share * airlight])))


def _degrade(image: Image, random: Generator) -> Image:
    """As a distant vehicle looks in compressed video."""
    side = round(np.exp(random.uniform(*np.log(LOW_RESOLUTION_PIXELS))))
    small = cv2.resize(image[..., ::-1], (side, side), interpolation=cv2.INTER_AREA)
    _, encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(*JPEG_QUALITY))])
    return np.asarray(cv2.resize(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)), image.shape[1::-1]))
