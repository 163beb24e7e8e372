"""What the traffic itself has shown: where vehicles go from each camera, how long it takes, and how many are new.

Each trip is judged by the others alone. Otherwise one chance likeness would vouch for its own link.
"""

from typing import NamedTuple

import numpy as np

from pipeline.matching.appearance import normal_pdf
from pipeline.matching.priors import CARRIES_ON, Priors, per_second, warp
from pipeline.matching.table import NOBODY, SIDES, Array, find, totals

PRIOR_VEHICLES = 5.0  # the priors count as this many vehicles through a camera
OPEN_MIND = 0.03  # and never as less than this share of them, so that a new road can still be found
PRIOR_TRIPS = 0.3  # on a route, for its travel time
TAUGHT_BY = 0.001  # even improbable trips count: when many agree, they grow into a link
NEIGHBOURS = 40  # trips on the same route, on each side in time, that make up a travel-time distribution
RECENT = 5.0  # trips: half of the distribution comes from about this many, so it follows a jam within minutes
KERNELS = ((0.5, 0.08), (0.4, 0.25), (0.1, 1.2))  # share and width on the warped scale; the last is the long tail
RATE_ARRIVALS, PRIOR_GAP_SECONDS = 60, 10.0
PROOF_TRIPS = 3.0  # other trips that must agree before an overlap or an undeclared road is believed
LEAST_SHARE = 0.03  # of vehicles that are new at a camera, or never seen again after it: cameras miss some


class _Ends(NamedTuple):
    """The keys by which trips are counted."""

    origin: Array
    destination: Array
    route: Array
    exit: Array
    entry: Array
    route_exit: Array
    route_entry: Array

    @classmethod
    def of(cls, trips: Array, arrivals: Array, priors: Priors) -> "_Ends":
        origin, destination = trips["origin"].astype(int), arrivals["camera"].astype(int)
        route, left_by, came_by = origin * priors.cameras + destination, trips["origin_side"], arrivals["entry_side"]
        sided = (origin, left_by), (destination, came_by), (route, left_by), (route, came_by)
        return cls(origin, destination, route, *(key * SIDES + side for key, side in sided))


class Traffic:
    """Statistics of the rows as they stand."""

    def __init__(self, rows: Array, priors: Priors, now: float) -> None:
        self._rows, self._priors, self._now = rows, priors, now
        trip = rows["trip"]
        taught = np.flatnonzero((trip["probability"] > TAUGHT_BY) & ~trip["rejoins"])
        routes = trip["origin"][taught].astype(int) * priors.cameras + rows["camera"][taught]
        order = np.argsort(routes, kind="stable")  # rows are in order of time, and stay so within a route
        self._arrivals, self.routes = taught[order], routes[order]
        self.trips = trip[self._arrivals]
        self._ends = _Ends.of(self.trips, rows[["camera", "entry_side"]][self._arrivals], priors)
        self._weights = self.trips["probability"]
        self._departures = find(rows["id"], self.trips["predecessor"])

    def links(self) -> tuple[Array, Array]:
        """The routes that seem to be in use, and the longest time to expect on each."""
        routes, groups = np.unique(self.routes, return_inverse=True)
        weight = np.bincount(groups, self._weights, len(routes))
        typical = np.bincount(groups, self._weights * np.abs(self.trips["seconds"]), len(routes)) / weight
        return routes[weight > 0.5], 3 * typical[weight > 0.5] + 30

    def evidence(self, trips: Array, earlier: Array, later: Array) -> tuple[Array, Array, Array]:
        """For each trip: the log odds from its route and time, those from its direction, and if it is believable."""
        rows, priors, seconds = self._rows, self._priors, trips["seconds"]
        asked, taught = _Ends.of(trips, rows[["camera", "entry_side"]][later], priors), self._ends
        own = self._own(earlier, later)
        # A share of departures may count only the trips whose departure is still remembered.
        departed = self._weights * (self._departures != NOBODY)

        def trips_sharing(key: str, weights: Array = self._weights) -> Array:
            keys, wanted = getattr(taught, key), getattr(asked, key)
            of_own = np.append(weights, 0)[own] * (np.append(keys, NOBODY)[own] == wanted)
            return np.asarray(totals(keys, weights, wanted) - of_own.sum(axis=0)).clip(min=0)

        def vehicles_sharing(keys: Array, wanted: Array) -> Array:
            return (totals(keys, rows["moved"], wanted) - 1).clip(min=0)

        left, came = vehicles_sharing(rows["camera"], asked.origin), vehicles_sharing(rows["camera"], asked.destination)
        onward = _share(trips_sharing("origin", departed), left, CARRIES_ON)
        explained = _share(trips_sharing("destination"), came, CARRIES_ON / 2)
        overdue = self._arrived_by(asked.origin, self._now - rows["end"][earlier])
        unexplained = _unexplained(explained, onward * overdue)

        # Arrivals a second that this departure leads to, against arrivals a second from nowhere.
        prior_share, prior_density = priors.expectation(asked.route, seconds)
        doubt = np.maximum(PRIOR_VEHICLES, OPEN_MIND * left)
        density, agreeing = self._travel_density(asked.route, seconds, later, own, prior_density)
        flow = (trips_sharing("route", departed) * density + doubt * prior_share * prior_density) / (left + doubt)
        route = np.log(flow / self.arrival_rate(asked.destination) / unexplained)

        # The same again for the sides of the two pictures, as a correction to the above.
        left_by = vehicles_sharing(rows["camera"] * SIDES + rows["exit_side"], asked.exit)
        came_by = vehicles_sharing(rows["camera"] * SIDES + rows["entry_side"], asked.entry)
        on_route = trips_sharing("route") + 1
        leaves_so = (trips_sharing("route_exit") * (left + SIDES) / (left_by + 1) + 1) / on_route
        enters_so = (trips_sharing("route_entry") * (came + SIDES) / (came_by + 1) + 1) / on_route
        onward_by = _share(trips_sharing("exit", departed), left_by, onward)
        unexplained_by = _unexplained(_share(trips_sharing("entry"), came_by, explained), onward_by * overdue)
        direction = np.log(leaves_so * enters_so * unexplained / unexplained_by)
        return route, direction, ~priors.needs_proof(asked.route, seconds) | (agreeing >= PROOF_TRIPS)

    def arrival_rate(self, cameras: Array) -> Array:
        """Vehicles a second at each of `cameras`, of late."""
        rows = self._rows
        counted = rows["moved"] & (rows["start"] <= self._now)
        order = np.argsort(rows["camera"][counted], kind="stable")
        camera, start = rows["camera"][counted][order], rows["start"][counted][order]
        rates = np.zeros(self._priors.cameras)
        for index in np.unique(cameras):
            first, last = np.searchsorted(camera, [index, index + 1])
            # Vehicles that are there when a clip begins did not arrive together, and a gap in the video is no lull.
            gaps = np.diff(start[first:last][-RATE_ARRIVALS:])
            gaps = np.sort(gaps[gaps > 0])
            gaps = gaps.clip(max=10 * gaps[len(gaps) // 2]) if len(gaps) else gaps
            rates[index] = (len(gaps) + 1) / (gaps.sum() + PRIOR_GAP_SECONDS)
        return rates[cameras]

    def _own(self, earlier: Array, later: Array) -> Array:
        """(2, trips): the taught trips that arrive as `later` and that leave as `earlier`, or NOBODY."""
        arriving, leaving = np.full((2, len(self._rows) + 1), NOBODY)
        likeliest_last = np.argsort(self._weights, kind="stable")
        arriving[self._arrivals] = np.arange(len(self._arrivals))
        leaving[self._departures[likeliest_last]] = likeliest_last
        return np.stack([arriving[later], np.where(leaving[earlier] == arriving[later], NOBODY, leaving[earlier])])

    def _travel_density(
        self, routes: Array, seconds: Array, later: Array, own: Array, prior: Array
    ) -> tuple[Array, Array]:
        """The density of each travel time among the nearest trips on its route, and the weight of those that agree."""
        density, agreeing = prior.copy(), np.zeros(len(routes))
        keys = self.routes * len(self._rows) + self._arrivals
        place = np.searchsorted(keys, routes * len(self._rows) + later)
        warped, steps = warp(self.trips["seconds"]).astype(np.float32), np.arange(-NEIGHBOURS, NEIGHBOURS)
        nearness = np.exp(-np.abs(steps + 0.5) / RECENT).astype(np.float32)
        travelled = np.flatnonzero(np.isin(routes, self.routes))
        for part in np.array_split(travelled, len(travelled) // 4096 + 1):
            near = place[part, None] + steps
            inside = near.clip(0, len(keys) - 1)
            usable = (
                (near == inside)
                & (self.routes[inside] == routes[part, None])
                & (own[:, part, None] != near).all(axis=0)
            )
            weight = (self._weights[inside] * usable).astype(np.float32)
            offset = warped[inside] - warp(seconds[part, None]).astype(np.float32)
            kernel = sum(share * normal_pdf(offset, width) for share, width in KERNELS)
            density[part] = np.mean(
                [
                    (per_second((w * kernel).sum(axis=1), seconds[part]) + PRIOR_TRIPS * prior[part])
                    / (w.sum(axis=1) + PRIOR_TRIPS)
                    for w in (weight, weight * nearness)
                ],
                axis=0,
            )
            agreeing[part] = (weight * (np.abs(offset) < 2 * KERNELS[1][1])).sum(axis=1)
        return density, agreeing

    def _arrived_by(self, origins: Array, seconds: Array) -> Array:
        """Of vehicles that carry on from each origin, the share that would have been reported after `seconds`."""
        span = 4 * self._priors.horizon
        delay = self._rows["reported"][self._arrivals] - self._rows["start"][self._arrivals] + self.trips["seconds"]
        keys = self.trips["origin"] * span + delay.clip(0, span / 2)
        order = np.argsort(keys, kind="stable")
        running = np.append(0, np.cumsum(self._weights[order]))
        none, some, every = (
            running[np.searchsorted(keys[order], origins * span + limit)]
            for limit in (-1, seconds.clip(0, span / 2), span - 1)
        )
        guess = seconds.clip(min=0) / (seconds.clip(min=0) + 30)
        return np.asarray((some - none + guess) / (every - none + 1))


def _share(some: Array, all: Array, prior: Array | float) -> Array:
    return np.asarray((some + PRIOR_VEHICLES * prior) / (all + PRIOR_VEHICLES))


def _unexplained(explained: Array, onward: Array) -> Array:
    """The odds' other side: that the later vehicle is new, and that the earlier one has not been seen again."""
    return np.asarray((1 - explained).clip(min=LEAST_SHARE) * (1 - onward).clip(min=LEAST_SHARE))
