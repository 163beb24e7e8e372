"""Trips to weigh, with what the other trips say of each: none may vouch for itself, nor be opposed by its rivals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from pipeline.matching.arrays import Floats, Ints, Mask, totals
from pipeline.matching.link_model import PRIOR_VEHICLES, LinkModel, others_like
from pipeline.matching.table import Trips
from pipeline.matching.travel_times import TravelTimes, travel_times

PRIOR_SITE_TRIPS = 10.0  # until which a site's cameras are assumed to share as much traffic as is usual
LEAST_SHARE = 0.03  # of vehicles that are new at a camera, or never seen again after it: cameras miss some


@dataclass(frozen=True)
class Question:
    """Arrays are (trips,). What several sources need is worked out once."""

    model: LinkModel
    trips: Trips

    def trips_like(self, key: Callable[[Trips], Ints], values: Floats | Mask | float = 1.0) -> Floats:
        """The weight of the taught trips that have each trip's key, and neither of its tracklets; times `values`."""
        weights, (asked, taught) = self.model.weights * values, self._sharing_an_end
        groups = np.unique(np.append(key(self.model.taught), key(self.trips)), return_inverse=True)[1]
        keys, wanted = groups[: len(weights)], groups[len(weights) :]
        own = np.bincount(asked, weights[taught] * (keys[taught] == wanted[asked]), len(wanted))
        return np.asarray(totals(keys, weights, wanted) - own).clip(min=0)

    @cached_property
    def on_route(self) -> Floats:
        """Other trips between the same two cameras."""
        return self.trips_like(lambda trips: trips.route)

    @cached_property
    def travel_times(self) -> TravelTimes:
        return travel_times(self.model, self.trips, self._sharing_an_end)

    @cached_property
    def arrival_rate(self) -> Floats:
        """Vehicles a second at the destination."""
        return self.model.arrival_rate(self.model.rows.camera[self.trips.later])

    @cached_property
    def unexplained_by_camera(self) -> Floats:
        """The odds' other side: that the later vehicle is new, and that the earlier one has not been seen again."""
        return self._unexplained(self.model.rows.camera, self.model.rows.camera)

    @cached_property
    def unexplained_by_stream(self) -> Floats:
        """The same, from the two streams' own traffic."""
        return self._unexplained(self.model.exit_stream, self.model.entry_stream)

    @cached_property
    def carrying_on(self) -> float:
        """The site's trips, as a share of those that the priors expect by now."""
        model, rows = self.model, self.model.rows
        expected = self._had_time @ model.priors.onward[rows.camera]
        return min(float((model.weights.sum() + PRIOR_SITE_TRIPS) / (expected + PRIOR_SITE_TRIPS)), 1)

    def _unexplained(self, exits: Ints, entries: Ints) -> Floats:
        """`exits` and `entries` (rows,) say which departures, and which arrivals, are counted together."""
        model, trips, rows = self.model, self.trips, self.model.rows
        carried_on = self.trips_like(lambda some: exits[some.earlier])
        had_time = others_like(exits, self._had_time, trips.earlier)
        onward = _share(carried_on, had_time, model.priors.onward[rows.camera[trips.earlier]])
        came, arrived = (
            others_like(entries, counted, trips.later) for counted in (model.explained, rows.arrives & rows.weighed)
        )
        explained = _share(came, arrived, model.priors.explained[rows.camera[trips.later]])
        unseen = 1 - onward.clip(max=1) * self._overdue[trips.earlier]
        return np.asarray(np.maximum(1 - explained, LEAST_SHARE) * np.maximum(unseen, LEAST_SHARE))

    @cached_property
    def _had_time(self) -> Floats:
        """(rows,): how far each counts as a departure. One that has just left says nothing."""
        rows = self.model.rows
        return np.where(rows.departs & (rows.end < rows.start[rows.weighed].max(initial=-np.inf)), self._overdue, 0)

    @cached_property
    def _overdue(self) -> Floats:
        """(rows,): if each departure carries on, the probability that it would have been seen again by now."""
        rows = self.model.rows
        overdue = np.ones(len(rows))
        overdue[rows.has_vector] = self.model.seen_again_by_now(np.flatnonzero(rows.has_vector))
        return overdue

    @cached_property
    def _sharing_an_end(self) -> tuple[Ints, Ints]:
        """Indices into the trips and into the taught trips. Ends at one moment in one camera count as the same."""
        rows, count = self.model.rows, len(self.model.rows)
        left, came = (np.unique(rows.moments(times), return_inverse=True)[1] for times in (rows.end, rows.start))

        def ends(trips: Trips) -> csr_array:
            cells = np.tile(np.arange(len(trips)), 2), np.append(left[trips.earlier], count + came[trips.later])
            return csr_array((np.ones(2 * len(trips)), cells), shape=(len(trips), 2 * count))

        asked, taught = (ends(self.trips) @ ends(self.model.taught).T).nonzero()
        return asked, taught


def _share(some: Floats, among: Floats, prior: Floats) -> Floats:
    return np.asarray((some + PRIOR_VEHICLES * prior) / (among + PRIOR_VEHICLES))
