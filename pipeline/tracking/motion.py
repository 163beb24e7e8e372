"""Where a vehicle will be next: a Kalman filter in seconds and box sizes, for all tracks at once.

A state is (5, 4). Its columns are centre x, centre y, log width and log height, filtered separately. Its rows are
the value, its rate per second, the variance of each, and their covariance. Noise scales with the box, so a
distant vehicle and a near one behave alike, and so do frames of any resolution.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Standard deviations, in box sizes for the centre and as a ratio for the size.
BOX_NOISE = np.array([0.06, 0.06, 0.11, 0.11])  # how much the detector's box wobbles between frames
ACCELERATION = np.array([0.6, 0.6, 0.15, 0.15])  # per second, after one second; braking hard is about 1
UNKNOWN_SPEED = np.array([2.5, 2.5, 0.4, 0.4])  # per second; a car at 110 km/h covers 7 lengths a second
TURNING = 0.35  # perspective and bends change a fast vehicle's apparent speed by this share of it a second
TAIL = 4.0  # degrees of freedom of the error's t distribution: occlusion makes far-off boxes common


def measure(xyxy: Array) -> Array:
    """(N, 4) boxes as the filter sees them."""
    return np.hstack([(xyxy[:, :2] + xyxy[:, 2:]) / 2, np.log(xyxy[:, 2:] - xyxy[:, :2])])


def boxes(states: Array) -> Array:
    """The (N, 4) xyxy boxes that `states` expect."""
    half = np.exp(states[:, 0, 2:]) / 2
    return np.hstack([states[:, 0, :2] - half, states[:, 0, :2] + half])


def units(values: Array) -> Array:
    """The size of one box along each column of (N, 4) values."""
    unit = np.ones_like(values)
    unit[:, :2] = np.exp(values[:, 2:])
    return unit


def start(measured: Array, speed: Array, speed_spread: Array) -> Array:
    """States for boxes seen once, from a guess at their speed in box sizes a second."""
    unit = units(measured)
    return np.stack([measured, speed * unit, (BOX_NOISE * unit) ** 2, (speed_spread * unit) ** 2, 0 * unit], axis=1)


def predict(states: Array, seconds: Array) -> Array:
    """Each state, its own number of `seconds` later."""
    value, rate, value_var, rate_var, covariance = states.transpose(1, 0, 2)
    unit, dt = units(value), seconds[:, None]
    speed = np.hypot(rate[:, 0] / unit[:, 0], rate[:, 1] / unit[:, 1])
    noise = (ACCELERATION * unit) ** 2
    noise[:, :2] += (TURNING * speed[:, None] * unit[:, :2]) ** 2
    return np.stack(
        [
            value + np.clip(rate * dt, -1, 1),
            rate,
            value_var + 2 * dt * covariance + dt**2 * rate_var + noise * dt**3 / 3,
            rate_var + noise * dt,
            covariance + dt * rate_var + noise * dt**2 / 2,
        ],
        axis=1,
    )


def log_likelihood(states: Array, measured: Array) -> Array:
    """(tracks, boxes): the log density, per box size to the fourth, of each box under each predicted state."""
    unit = units(states[:, 0])
    variance = states[:, 2] / unit**2 + BOX_NOISE**2
    distance = (((measured[None] - states[:, None, 0]) / unit[:, None]) ** 2 / variance[:, None]).sum(axis=2)
    normaliser = np.log((TAIL + 2) / TAIL) - 0.5 * np.log(2 * np.pi * variance).sum(axis=1)
    density: Array = normaliser[:, None] - (TAIL + 4) / 2 * np.log1p(distance / TAIL)
    return density


def correct(states: Array, measured: Array) -> Array:
    """Each predicted state, after seeing its box."""
    value, rate, value_var, rate_var, covariance = states.transpose(1, 0, 2)
    total = value_var + (BOX_NOISE * units(value)) ** 2
    gain, rate_gain, error = value_var / total, covariance / total, measured - value
    return np.stack(
        [
            value + gain * error,
            rate + rate_gain * error,
            (1 - gain) * value_var,
            rate_var - rate_gain * covariance,
            (1 - gain) * covariance,
        ],
        axis=1,
    )
