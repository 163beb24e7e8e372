"""Distances on the Earth."""

import math

EARTH_RADIUS_METRES = 6_371_009  # the mean


def metres_between(a: tuple[float, float], b: tuple[float, float]) -> float:
    """As the crow flies, between two (latitude, longitude) in degrees."""
    north_a, north_b, east = map(math.radians, (a[0], b[0], b[1] - a[1]))
    haversine = math.sin((north_b - north_a) / 2) ** 2 + math.cos(north_a) * math.cos(north_b) * math.sin(east / 2) ** 2
    return 2 * EARTH_RADIUS_METRES * math.asin(min(math.sqrt(haversine), 1))
