"""What is expected of a trip before any traffic has been seen: from declared links, locations, or nothing at all."""

import functools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from pipeline.matching.arrays import NOBODY, Columns, Floats, Ints, Mask, find, normal_pdf
from pipeline.matching.values import Layout
from pipeline.values.geography import metres_between

HORIZON_SECONDS = 1800.0  # the longest trip looked for, unless a longer one is declared or the traffic shows some
CARRIES_ON = 0.5  # the chance that a vehicle is seen again
RETURNS = 0.1  # coming back to the same camera, against going on to any one other
DECLARED_SHARE, UNDECLARED = 0.7, 0.1  # of a camera's traffic on its declared links; and what is left of other guesses
MISSED = 0.1  # the chance of passing a camera unseen
TYPICAL_SECONDS, TYPICAL_SPREAD = 30.0, 1.4  # spread on the warped scale: two thirds of trips take 4 to 120 s
STOPS, STOP_SECONDS = 0.1, 900.0  # the share of trips with a stop on the way, and how long those usually take
STOPS_BEFORE_RETURNING = 0.9  # few come back to a camera without having stopped somewhere
NEIGHBOURS = 8  # the nearest cameras, which are expected to get half of the traffic that carries on
SLOW_SPEED, TYPICAL_SPEED, TOP_SPEED = 5.0, 10.0, 70.0  # metres a second
VIEW_METRES = 300.0  # two cameras' views can be this much nearer each other than the cameras are
CLOCK_SECONDS = 3.0  # how wrong two clocks may be without anyone noticing
WARP_SECONDS = 10.0


def warp(seconds: Floats | float) -> Floats:
    """A time scale that is linear near zero and logarithmic beyond, as the spread of travel times is."""
    return np.asarray(np.arcsinh(np.divide(seconds, WARP_SECONDS)))


def unwarp(warped: Floats) -> Floats:
    """Back to seconds."""
    return np.asarray(WARP_SECONDS * np.sinh(warped))


def per_second(warped_density: Floats, seconds: Floats) -> Floats:
    """A density on the warped scale, as one over seconds."""
    return np.asarray(warped_density / np.hypot(seconds, WARP_SECONDS))


@dataclass
class _Links(Columns):
    route: Ints
    share: Floats
    """Of the origin's traffic."""
    least: Floats
    most: Floats
    declared: Mask
    """By the user, as opposed to following from two links and a camera that missed the vehicle."""

    def allow(self, seconds: Floats) -> Mask:
        return np.asarray((self.route != NOBODY) & (self.least <= seconds) & (seconds <= self.most))


class Priors:
    """A route is an ordered pair of cameras, numbered `origin * cameras + destination`."""

    def __init__(self, layout: Layout) -> None:
        self.names = sorted(layout.locations)
        self.index = {camera: number for number, camera in enumerate(self.names)}
        self.cameras = len(self.names)
        self._locations = [layout.locations[camera] for camera in self.names]
        self._distance = functools.lru_cache(100_000)(self._measure)
        self._mentioned = np.isin(self.names, [camera for pair in layout.links for camera in pair])
        self._links = self._expand(layout)
        known = self._links[self._links.route != NOBODY]
        self.horizons = np.full(self.cameras, HORIZON_SECONDS)
        """The longest trip to look for from each camera."""
        np.maximum.at(self.horizons, known.route // max(self.cameras, 1), known.most)
        declared = known.route[known.declared]
        origins, destinations = (
            np.isin(np.arange(self.cameras), end) for end in np.divmod(declared, max(self.cameras, 1))
        )
        self.declared_seconds = {self.route(*way): sum(seconds) / 2 for way, seconds in layout.links.items()}
        """The middle of each declared link."""
        self.onward = np.where(origins, DECLARED_SHARE, CARRIES_ON)
        self.explained = np.where(destinations, DECLARED_SHARE, CARRIES_ON / 2)
        """The shares of each camera's vehicles that are seen again, and that were seen before."""
        self._neighbours = self._nearest_routes()
        longest = np.minimum(self._metres(self._neighbours) / SLOW_SPEED + TYPICAL_SECONDS, HORIZON_SECONDS)
        self.roads = np.concatenate([known.route, self._neighbours]), np.concatenate([known.most, longest])
        """The routes to search from the start, and the longest time to expect on each."""

    def route(self, origin: str, destination: str) -> int:
        """Its number."""
        return self.index[origin] * self.cameras + self.index[destination]

    def possible(self, routes: Ints, seconds: Floats) -> Mask:
        """Motion gating: whether each trip keeps to its declared link, or else to what a vehicle can do."""
        links = self._link_of(routes)
        fastest = np.nan_to_num(self._metres(routes) - VIEW_METRES).clip(min=0) / TOP_SPEED
        reachable = seconds + CLOCK_SECONDS >= fastest
        return np.where(links.declared, links.allow(seconds), reachable)

    def limits(self, route: int, horizon: float) -> tuple[float, float]:
        """The least and the most seconds worth trying on a route."""
        link = self._link_of(np.array([route]))
        return (float(link.least[0]), float(link.most[0])) if link.declared[0] else (-CLOCK_SECONDS, horizon)

    def needs_proof(self, routes: Ints, seconds: Floats) -> Mask:
        """Trips that one likeness cannot justify: being in two views at once, or leaving the declared roads."""
        origin, destination = np.divmod(routes, self.cameras)
        left_out = self._mentioned[origin] & self._mentioned[destination] & (origin != destination)
        return np.asarray(~self._link_of(routes).allow(seconds) & (left_out | (seconds < 0)))

    def expectation(self, routes: Ints, seconds: Floats) -> tuple[Floats, Floats]:
        """The share of the origin's vehicles that take each route, and the density of each travel time on it."""
        links, guess = self._link_of(routes), self._guessed_share(routes)
        # A wide link, as into a car park, is as likely to mean minutes as hours.
        evenly = 1 / (links.most - links.least)
        by_scale = per_second(1 / (warp(links.most) - warp(links.least)), seconds)
        on_link = links.allow(seconds) * (evenly + by_scale) / 2
        share = links.share + guess
        return share, (links.share * on_link + guess * self._guessed_density(routes, seconds)) / share

    def _guessed_share(self, routes: Ints) -> Floats:
        origin, destination = np.divmod(routes, self.cameras)
        others = max(self.cameras - 1, 1)
        share = CARRIES_ON / others * np.where(origin == destination, RETURNS, 1)
        share = np.where(np.isin(routes, self._neighbours), (share + CARRIES_ON / min(NEIGHBOURS, others)) / 2, share)
        return np.asarray(share * np.where(self._mentioned[origin] & self._mentioned[destination], UNDECLARED, 1))

    def _guessed_density(self, routes: Ints, seconds: Floats) -> Floats:
        metres = self._metres(routes)
        typical = np.where(metres > 0, metres / TYPICAL_SPEED, TYPICAL_SECONDS)
        driving, stopping = (
            normal_pdf(warp(seconds) - warp(usual), TYPICAL_SPREAD) for usual in (typical, STOP_SECONDS)
        )
        origin, destination = np.divmod(routes, self.cameras)
        stops = np.where(origin == destination, STOPS_BEFORE_RETURNING, STOPS)
        return per_second((1 - stops) * driving + stops * stopping, seconds)

    def _link_of(self, routes: Ints) -> _Links:
        return self._links[find(self._links.route, routes)]

    def _expand(self, layout: Layout) -> _Links:
        """The declared links, those that skip one camera, and last a blank for `find`'s NOBODY to land on."""
        onward: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
        for (origin, destination), seconds in layout.links.items():
            onward[origin][destination] = seconds
        known: dict[int, tuple[float, float, float, bool]] = {}
        for a, links in onward.items():
            for b, (least, most) in links.items():
                for c, (then_least, then_most) in onward.get(b, {}).items():
                    share = MISSED * DECLARED_SHARE**2 / len(links) / len(onward[b])
                    known.setdefault(
                        self.route(a, c), (share, least + then_least, most + then_most + TYPICAL_SECONDS, False)
                    )
                known[self.route(a, b)] = DECLARED_SHARE / len(links), least, most, True
        known[NOBODY] = 0.0, 0.0, 1.0, False
        shares, leasts, mosts, declared = np.array(list(known.values()), float).T
        return _Links(np.array(list(known)), shares, leasts, mosts, declared > 0)

    def _nearest_routes(self) -> Ints:
        """Into each camera that has a location, from the nearest others."""
        located = np.flatnonzero([location is not None for location in self._locations])
        if len(located) < 2:
            return located[:0]
        north, east = np.radians([location for location in self._locations if location]).T
        on_globe = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
        nearest = located[KDTree(on_globe).query(on_globe, min(NEIGHBOURS + 1, len(located)))[1]]
        return np.asarray((nearest * self.cameras + located[:, None])[nearest != located[:, None]])

    def _metres(self, routes: Ints) -> Floats:
        """Between the two cameras; not a number where a location is unknown."""
        if not len(self._neighbours):
            return np.full(len(routes), np.nan)
        distinct, places = np.unique(routes, return_inverse=True)
        return np.array([self._distance(route) for route in distinct.tolist()])[places]

    def _measure(self, route: int) -> float:
        origin, destination = (self._locations[camera] for camera in divmod(route, self.cameras))
        return metres_between(origin, destination) if origin and destination else np.nan
