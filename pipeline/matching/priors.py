"""What is expected of a trip before any traffic has been seen: from declared links, locations, or nothing at all."""

from collections import defaultdict

import numpy as np

from pipeline.matching.appearance import normal_pdf
from pipeline.matching.table import NOBODY, Array, find
from pipeline.matching.values import Layout

HORIZON_SECONDS = 1800.0  # the longest trip looked for, unless a longer one is declared
CARRIES_ON = 0.5  # the chance that a vehicle is seen again
RETURNS = 0.1  # coming back to the same camera, against going on to any one other
DECLARED_SHARE, UNDECLARED = 0.7, 0.1  # of a camera's traffic on its declared links; and what is left of other guesses
MISSED = 0.1  # the chance of passing a camera unseen
TYPICAL_SECONDS, TYPICAL_SPREAD = 30.0, 1.4  # spread on the warped scale: two thirds of trips take 4 to 120 s
OVERLAPS, OVERLAP_SECONDS = 0.1, 8.0
NEIGHBOURS = 8  # the nearest cameras, which are expected to get half of the traffic that carries on
SLOW_SPEED, TYPICAL_SPEED, TOP_SPEED = 5.0, 10.0, 70.0  # metres a second
VIEW_METRES = 300.0  # two cameras' views can be this much nearer each other than the cameras are
CLOCK_SECONDS = 3.0  # how wrong two clocks may be without anyone noticing
EARTH_METRES = 6_371_000
WARP_SECONDS = 10.0


def warp(seconds: Array | float) -> Array:
    """A time scale that is linear near zero and logarithmic beyond, as the spread of travel times is."""
    return np.asarray(np.arcsinh(np.divide(seconds, WARP_SECONDS)))


def per_second(warped_density: Array, seconds: Array) -> Array:
    """A density on the warped scale, as one over seconds."""
    return np.asarray(warped_density / np.hypot(seconds, WARP_SECONDS))


class Priors:
    """A route is an ordered pair of cameras, numbered `origin * cameras + destination`."""

    def __init__(self, layout: Layout) -> None:
        self.index = {camera: number for number, camera in enumerate(sorted(layout.locations))}
        self.cameras = count = len(self.index)
        self._places = np.radians([layout.locations[camera] or (np.nan, np.nan) for camera in self.index]).reshape(
            -1, 2
        )
        onward: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
        for (origin, destination), seconds in layout.links.items():
            onward[self.index[origin]][self.index[destination]] = seconds
        self._mentioned = np.isin(np.arange(count), [self.index[camera] for pair in layout.links for camera in pair])
        # Rows of share, least and most seconds, and whether the user said so or it follows from a skipped camera.
        known: dict[int, tuple[float, float, float, bool]] = {}
        for a, links in onward.items():
            for b, (least, most) in links.items():
                for c, (then_least, then_most) in onward.get(b, {}).items():
                    share = MISSED * DECLARED_SHARE**2 / len(links) / len(onward[b])
                    known.setdefault(
                        a * count + c, (share, least + then_least, most + then_most + TYPICAL_SECONDS, False)
                    )
                known[a * count + b] = DECLARED_SHARE / len(links), least, most, True
        self.routes = np.array(list(known), dtype=int)
        self._known = np.array([*known.values(), (0, 0, 1, False)], dtype=float)  # the last row is found for NOBODY
        self.horizon = float(self._known[:, 2].max(initial=HORIZON_SECONDS))
        self._neighbours = self._nearest_routes()
        longest = np.minimum(self._metres(self._neighbours) / SLOW_SPEED + TYPICAL_SECONDS, self.horizon)
        self.roads = np.concatenate([self.routes, self._neighbours]), np.concatenate([self._known[:-1, 2], longest])
        """The routes to search from the start, and the longest time to expect on each."""

    def possible(self, routes: Array, seconds: Array) -> Array:
        """Whether each trip keeps to its declared link, or else to a speed that a vehicle can reach."""
        _, least, most, declared = self._known[find(self.routes, routes)].T
        metres = self._metres(routes) - VIEW_METRES
        reachable = ~((metres > 0) & (seconds + CLOCK_SECONDS < metres / TOP_SPEED)) & (seconds <= self.horizon)
        return np.where(declared > 0, (least <= seconds) & (seconds <= most), reachable)

    def needs_proof(self, routes: Array, seconds: Array) -> Array:
        """Trips that one likeness cannot justify: being in two views at once, or leaving the declared roads."""
        found = find(self.routes, routes)
        origin, destination = np.divmod(routes, self.cameras)
        left_out = self._mentioned[origin] & self._mentioned[destination] & (origin != destination)
        _, least, most, _ = self._known[found].T
        expected = (found != NOBODY) & (least <= seconds) & (seconds <= most)
        return np.asarray(~expected & (left_out | (seconds < 0)))

    def expectation(self, routes: Array, seconds: Array) -> tuple[Array, Array]:
        """The share of the origin's vehicles that take each route, and the density of each travel time on it."""
        origin, destination = np.divmod(routes, self.cameras)
        guess = CARRIES_ON / max(self.cameras - 1, 1) * np.where(origin == destination, RETURNS, 1)
        neighbourly = CARRIES_ON / 2 / min(NEIGHBOURS, max(self.cameras - 1, 1))
        guess = np.where(np.isin(routes, self._neighbours), guess / 2 + neighbourly, guess)
        guess *= np.where(self._mentioned[origin] & self._mentioned[destination], UNDECLARED, 1)
        metres = self._metres(routes)
        typical = np.where((metres > 0) & (origin != destination), metres / TYPICAL_SPEED, TYPICAL_SECONDS)
        driving = per_second(normal_pdf(warp(seconds) - warp(typical), TYPICAL_SPREAD), seconds)
        broad = np.where(
            seconds < 0, OVERLAPS / OVERLAP_SECONDS / (1 - seconds.clip(max=0) / OVERLAP_SECONDS) ** 2, driving
        )
        share, least, most, _ = self._known[find(self.routes, routes)].T
        inside = (least <= seconds) & (seconds <= most)
        return share + guess, (share * inside / (most - least) + guess * broad) / (share + guess)

    def _nearest_routes(self) -> Array:
        """Into each camera that has a location, from the nearest others."""
        located = np.flatnonzero(~np.isnan(self._places[:, 0]))
        routes = [located[located != here] * self.cameras + here for here in located]
        return np.concatenate([located[:0], *(some[np.argsort(self._metres(some))[:NEIGHBOURS]] for some in routes)])

    def _metres(self, routes: Array) -> Array:
        """Along the Earth's surface; not a number where a location is unknown."""
        (lat_a, lon_a), (lat_b, lon_b) = (self._places[end].T for end in np.divmod(routes, self.cameras))
        chord = np.sin((lat_b - lat_a) / 2) ** 2 + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
        return np.asarray(2 * EARTH_METRES * np.arcsin(np.sqrt(chord)))
