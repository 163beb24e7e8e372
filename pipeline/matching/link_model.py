"""The camera link model: what the traffic has shown of where vehicles go from each camera, and how many are new.

It is counted afresh from the remembered trips, each weighted by its probability. A trip is judged by the others alone,
or one chance likeness would vouch for its own link.
"""

from collections.abc import Collection, Sequence

import numpy as np

from pipeline.matching.arrays import NOBODY, Floats, Ints, Mask, count_between, find, totals
from pipeline.matching.link_discovery import FoundLink
from pipeline.matching.memory import Memory
from pipeline.matching.priors import HORIZON_SECONDS, Priors
from pipeline.matching.streams import HEADINGS, find_streams
from pipeline.matching.table import LIKELY, Trips, make_trips

PRIOR_VEHICLES = 5.0  # the priors count as this many vehicles through a camera
IN_USE = 0.5  # trips on a route, from which it is searched
RATE_ARRIVALS, PRIOR_GAP_SECONDS = 60, 10.0
LULL = 10.0  # times the median gap between arrivals: a longer one is a gap in the video
SLOWER, SLACK_SECONDS = 3.0, 30.0  # than the mean, and on top of that: the longest trip to expect on a route
WEAK_SIMILARITY = 0.5  # of a vehicle to itself; below it, several strangers are often more alike
COMMON_LIKENESS = 0.02  # as a density among strangers; a hundredth of a true match's
RARE_SHARE = 0.3  # of a route's trips: if so many have a rarer likeness, the route is real, and the rest may be a fleet
LONG_STAYS, LONGEST_STAY_SECONDS = 5, 86_400.0  # that must show a longer wait to be worthwhile; and its limit
TYPICAL_DELAY_SECONDS = 30.0  # until a departure is seen again, where no trip has shown it


class LinkModel:
    """Statistics of the rows as they stand. `taught` are the remembered trips, by route and then by arrival."""

    def __init__(
        self, memory: Memory, priors: Priors, now: float, found: Sequence[FoundLink], overlapping: Collection[int]
    ) -> None:
        rows, lessons = memory.rows, memory.lessons
        self.rows, self.priors, self.now, self.found = rows, priors, now, found
        self.overlapping = np.array(list(overlapping), int)
        """The routes between cameras that share a view, and from each of those to itself."""
        self.exit_stream = find_streams(rows.camera, rows.exit_heading, rows.departs, priors.cameras)
        self.entry_stream = find_streams(rows.camera, rows.entry_heading, rows.arrives, priors.cameras)
        earlier, later = np.split(find(rows.id, np.append(lessons.earlier, lessons.later)), 2)
        self.explained = np.bincount(later, lessons.probability, len(rows)).clip(max=1) * rows.arrives
        """(rows,): the probability that each came from another view, even one that has since been forgotten."""
        taught = make_trips(rows, earlier, later, priors.cameras)
        taught.similarity, taught.stranger_density = lessons.similarity, lessons.stranger_density
        order = np.lexsort((earlier, later, taught.route))
        order = order[earlier[order] != NOBODY]
        self.taught = taught[order]
        self.weights, self.kernel_shares = lessons.probability[order], lessons.kernel_shares[order]

    def by_route(self, values: Floats) -> tuple[Ints, Floats, Floats]:
        """The routes that were taught, the weight of their trips, and each one's mean of (taught,) `values`."""
        routes, groups = np.unique(self.taught.route, return_inverse=True)
        weight = np.bincount(groups, self.weights, len(routes)).astype(float)
        return routes, weight, np.bincount(groups, self.weights * values, len(routes)) / weight

    def roads(self) -> list[tuple[int, float]]:
        """The routes that are declared, near or in use, and the longest time to expect on each. Some repeat."""
        routes, weight, usual = self.by_route(np.abs(self.taught.seconds))
        learned = routes[weight > IN_USE], SLOWER * usual[weight > IN_USE] + SLACK_SECONDS
        found = [(link.route, link.seconds + SLOWER * link.spread) for link in self.found]
        return [*_pairs(*self.priors.roads), *_pairs(*learned), *found]

    def timetable(self) -> dict[int, float]:
        """The usual seconds on each route where appearance alone might not bring up the right candidate."""
        routes, weight, seconds = self.by_route(self.taught.seconds)
        known, weak = weight > PRIOR_VEHICLES, self.by_route(self.taught.similarity)[2] < WEAK_SIMILARITY
        usual = self.priors.declared_seconds | {link.route: link.seconds for link in self.found}
        usual |= dict(_pairs(routes[known], seconds[known]))
        return {route: usual[route] for route in sorted(usual.keys() - set(routes[known & ~weak].tolist()))}

    def by_timing_alone(self) -> Ints:
        """The routes that are neither declared nor found by their peak, and whose trips look no more alike than many.

        Two signals with one cycle, or a fleet with a timetable, can make such a route out of nothing.
        """
        routes, _, rare = self.by_route(1.0 * (self.taught.stranger_density < COMMON_LIKENESS))
        vouched = [*self.priors.declared_seconds, *(link.route for link in self.found)]
        return np.asarray(routes[(rare < RARE_SHARE) & ~np.isin(routes, vouched)])

    def horizons(self) -> Floats:
        """(cameras,): how long a departure can still be matched. It grows where vehicles keep coming back late."""
        horizons = self.priors.horizons.copy()
        sure = self.taught[self.weights > LIKELY]
        origins = self.rows.camera[sure.earlier]
        for origin in np.unique(origins[sure.seconds > HORIZON_SECONDS / SLOWER]):
            horizons[origin] = max(horizons[origin], longest_stay(sure.seconds[origins == origin].tolist()))
        return horizons

    def streams(self, trips: Trips) -> Ints:
        """A number for each trip's route with the streams at its two ends."""
        left_by, came_by = self.exit_stream[trips.earlier] % HEADINGS, self.entry_stream[trips.later] % HEADINGS
        return np.asarray((trips.route * HEADINGS + left_by) * HEADINGS + came_by)

    def chances(self, trips: Trips) -> Floats:
        """For each trip, the other departures from its origin that could have been seen arriving after as long.

        A vehicle is only seen again while the other camera is watching, and one that has just left has had no time.
        """
        rows = self.rows
        first, last = np.full(self.priors.cameras, np.inf), np.full(self.priors.cameras, -np.inf)
        np.minimum.at(first, rows.camera[rows.weighed], rows.start[rows.weighed])
        np.maximum.at(last, rows.camera[rows.weighed], rows.start[rows.weighed])
        origin, destination = rows.camera[trips.earlier], rows.camera[trips.later]
        watched = first[destination] - trips.seconds, last[destination] - trips.seconds
        return (count_between(rows.camera[rows.departs], rows.end[rows.departs], origin, *watched) - 1).clip(min=0)

    def arrival_rate(self, cameras: Ints) -> Floats:
        """Vehicles a second at each of `cameras`, of late."""
        rows = self.rows
        counted = np.flatnonzero(rows.arrives & (rows.start <= self.now))
        counted = counted[np.argsort(rows.camera[counted], kind="stable")]
        bounds = np.searchsorted(rows.camera[counted], np.arange(self.priors.cameras + 1))
        rates = np.zeros(self.priors.cameras)
        for camera in np.unique(cameras):
            gaps = np.diff(rows.start[counted[bounds[camera] : bounds[camera + 1]][-RATE_ARRIVALS:]])
            gaps = np.sort(gaps[gaps > 0])  # vehicles that are there when a clip begins did not arrive together
            gaps = gaps.clip(max=LULL * gaps[len(gaps) // 2]) if len(gaps) else gaps
            rates[camera] = (len(gaps) + 1) / (gaps.sum() + PRIOR_GAP_SECONDS)
        return rates[cameras]

    def seen_again_by_now(self, departures: Ints) -> Floats:
        """If each of these rows' vehicles carried on, the probability that it would have been reported by now."""
        rows, taught = self.rows, self.taught
        origins, waited = rows.camera[departures], (self.now - rows.end[departures]).clip(min=0)
        delays, from_camera = rows.reported[taught.later] - rows.end[taught.earlier], rows.camera[taught.earlier]
        sooner = count_between(from_camera, delays, origins, np.full(len(waited), -np.inf), waited, self.weights)
        guess = waited / (waited + TYPICAL_DELAY_SECONDS)
        return np.asarray((sooner + guess) / (totals(from_camera, self.weights, origins) + 1))


def longest_stay(seconds: Sequence[float]) -> float:
    """How long to wait for a camera's vehicles, from the times that its matched ones took. A few may be wrong."""
    return min(SLOWER * sorted(seconds)[-LONG_STAYS], LONGEST_STAY_SECONDS) if len(seconds) >= LONG_STAYS else 0


def others_like(keys: Ints, counted: Floats | Mask, own: Ints) -> Floats:
    """For each of rows `own`, how many other counted rows have its key."""
    return np.asarray(totals(keys, counted, keys[own]) - counted[own])


def _pairs(routes: Ints, seconds: Floats) -> list[tuple[int, float]]:
    return list(zip(routes.tolist(), seconds.tolist(), strict=True))
