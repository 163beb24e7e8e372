"""The density of a travel time, from the other trips on the same route.

It is a mixture of kernel estimates, whose shares each route learns: a car park's stays are spread wide, a roundabout's
turns take the same few seconds all day, a jam changes within minutes, and on a single lane a vehicle keeps its order,
taking as long as the one in front.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.matching.arrays import Floats, Ints, count_between, normal_pdf, totals
from pipeline.matching.link_model import LinkModel
from pipeline.matching.priors import WARP_SECONDS, unwarp, warp
from pipeline.matching.table import Trips


class Kernel(NamedTuple):
    share: float
    """Until the route's own trips show better."""
    seconds: float = 0.0
    warped: float = 0.0
    """Its standard deviation is the sum of this, which grows with the time, and `seconds`."""
    reach: float = np.inf
    """In trips: one this far off in order of arrival counts 1/e."""


OF_ALL_TRIPS = (
    Kernel(0.05, seconds=0.3),
    Kernel(0.05, seconds=5.0),  # a long trip can still be punctual
    Kernel(0.20, warped=0.08),
    Kernel(0.20, warped=0.25),
    Kernel(0.10, warped=1.2),  # the long tail
)
OF_NEAREST_TRIPS = (
    Kernel(0.15, warped=0.08, reach=5),
    Kernel(0.20, warped=0.25, reach=5),
    Kernel(0.05, seconds=0.8, reach=1),  # a platoon
)
BELL = np.array([0.7, 1.5, 2.6]), np.array([0.22, 0.48, 0.30])  # as three boxes: half-widths in deviations, and shares
NEIGHBOURS, NEIGHBOURLY = 10, 0.15  # the nearest trips on each side in time; and how probable they must be
OTHER_STREAMS = 0.2  # what a trip counts that left or came by another stream
PRIOR_TRIPS = 0.3  # that the prior counts as, in each estimate
PRIOR_SHARE_TRIPS = 10.0  # that the kernels' first shares count as
LEAST_KERNEL_SHARE = 0.2  # of its first share: a jam must find its kernels still there
AGREEING_WIDTH = 0.5  # on the warped scale


@dataclass(frozen=True)
class TravelTimes:
    """Of each of some trips."""

    parts: Floats
    """(trips, kernels): what each kernel adds to the density, per second."""
    agreeing: Floats
    """(trips,): the weight of other trips between the same two streams that took about as long."""


def travel_times(model: LinkModel, trips: Trips, excluded: tuple[Ints, Ints]) -> TravelTimes:
    """`excluded` pairs each trip with the taught trips that it must be judged without."""
    prior = model.priors.expectation(trips.route, trips.seconds)[1]
    densities, agreeing = np.tile(prior, (len(OF_ALL_TRIPS + OF_NEAREST_TRIPS), 1)), np.zeros(len(trips))
    travelled = np.isin(trips.route, model.taught.route)
    if travelled.any():
        some, kept = trips[travelled], travelled[excluded[0]]
        of_all, agreeing[travelled] = _from_all(
            model, some, (np.cumsum(travelled) - 1)[excluded[0][kept]], excluded[1][kept]
        )
        summed, counted = np.concatenate([of_all, _from_nearest(model, some)], axis=1)
        densities[:, travelled] = (summed + PRIOR_TRIPS * prior[travelled]) / (counted + PRIOR_TRIPS)
    return TravelTimes(densities.T * _kernel_shares(model, trips), agreeing)


def _from_all(model: LinkModel, trips: Trips, asked: Ints, excluded: Ints) -> tuple[Floats, Floats]:
    """(2, kernels, trips): the kernels' weighted sums, and the weights' own sums. And the weight of agreeing trips."""
    taught, (reaches, shares) = model.taught, BELL
    windows = [(reach * kernel.seconds, reach * kernel.warped) for kernel in OF_ALL_TRIPS for reach in reaches]
    seconds, warped = np.array([*windows, (0, AGREEING_WIDTH), (np.inf, 0)]).T[..., None]
    low, high = (unwarp(warp(trips.seconds) + sign * warped) + sign * seconds for sign in (-1, 1))  # (windows, trips)
    own = taught.seconds[excluded]
    own_weights = model.weights[excluded] * ((low[:, asked] <= own) & (own <= high[:, asked]))

    def others_within(keys: Ints, wanted: Ints) -> Floats:
        groups = np.unique(np.append(keys, wanted), return_inverse=True)[1]
        inside = count_between(groups[: len(keys)], taught.seconds, groups[len(keys) :], low, high, model.weights)
        of_own = [
            np.bincount(asked, weights, len(trips)) for weights in own_weights * (keys[excluded] == wanted[asked])
        ]
        return np.asarray(inside - of_own).clip(min=0)

    on_route = others_within(taught.route, trips.route)
    on_streams = others_within(model.streams(taught), model.streams(trips))
    within = OTHER_STREAMS * on_route + (1 - OTHER_STREAMS) * on_streams
    boxes = (within / (high - low))[:-2].reshape(len(OF_ALL_TRIPS), len(shares), -1)
    summed = np.einsum("kbt,b->kt", boxes, shares)
    return np.stack([summed, np.broadcast_to(within[-1], summed.shape)]), on_streams[-2]


def _from_nearest(model: LinkModel, trips: Trips) -> Floats:
    """(2, kernels, trips), as from all."""
    likely = model.weights > NEIGHBOURLY
    if not likely.any():
        return np.zeros((2, len(OF_NEAREST_TRIPS), len(trips)))
    taught, count = model.taught[likely], len(model.rows)
    place = np.searchsorted(taught.route * count + taught.later, trips.route * count + trips.later)
    wanted = place[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS)  # (trips, neighbours), as are the arrays below
    near = wanted.clip(0, len(taught) - 1)
    usable = (near == wanted) & (taught.route[near] == trips.route[:, None])
    usable &= model.rows.end[taught.earlier][near] != model.rows.end[trips.earlier, None]
    usable &= model.rows.start[taught.later][near] != model.rows.start[trips.later, None]
    same_streams = model.streams(taught)[near] == model.streams(trips)[:, None]
    weights = model.weights[likely][near] * usable * np.where(same_streams, 1, OTHER_STREAMS)
    before, after = np.split(weights, 2, axis=1)
    between = np.hstack([before[:, ::-1].cumsum(axis=1)[:, ::-1], after.cumsum(axis=1)]) - weights / 2

    sums = []
    for kernel in OF_NEAREST_TRIPS:
        counted = weights * np.exp(-between / kernel.reach)
        spread = kernel.seconds + kernel.warped * np.hypot(taught.seconds[near], WARP_SECONDS)
        bumps = normal_pdf(trips.seconds[:, None] - taught.seconds[near], spread)
        sums.append([(counted * bumps).sum(axis=1), counted.sum(axis=1)])
    return np.swapaxes(sums, 0, 1)


def _kernel_shares(model: LinkModel, trips: Trips) -> Floats:
    """(trips, kernels), by one step of expectation-maximisation for each route."""
    first = np.array([kernel.share for kernel in OF_ALL_TRIPS + OF_NEAREST_TRIPS])
    explained = model.kernel_shares * model.weights[:, None]
    routes = np.unique(np.append(model.taught.route, trips.route), return_inverse=True)[1]
    taught, wanted = np.split(routes, [len(model.taught)])
    shares = np.column_stack([totals(taught, column, wanted) for column in explained.T]) + PRIOR_SHARE_TRIPS * first
    return np.asarray(
        (1 - LEAST_KERNEL_SHARE) * shares / shares.sum(axis=1, keepdims=True) + LEAST_KERNEL_SHARE * first
    )
