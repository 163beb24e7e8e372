"""Appearance: is this likeness more usual for one vehicle than for strangers?

    score = log(blind + (1 - blind) * own(similarity) / strangers(similarity))

`own` is a bell around what one vehicle's likeness to itself has been between the same two streams, scaled by how
reliable the crops are. Seen from one side that is high, and a poor likeness rules a pair out. Seen from the front and
then from behind it is low, and appearance counts for little either way. `blind` is the chance that a true
pair looks like two strangers.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from pipeline.matching.arrays import Floats, Ints, normal_pdf, totals
from pipeline.matching.candidates import Batch, Search
from pipeline.matching.link_model import LinkModel
from pipeline.matching.question import Question
from pipeline.matching.streams import same_side
from pipeline.matching.table import Rows, Trips

# What is assumed of a vehicle's likeness to itself until matches outweigh it: from other sides, and from the same.
SELF_SIMILARITY, SELF_SPREAD = np.array([0.4, 0.9]), 0.15
SITE_SPREAD = np.array([0.22, 0.0])  # of that likeness from one site and network to another, which widens the bell
LEAST_SIMILARITY = np.array([0.0, 0.8])  # whatever matches say, since strangers can keep a timetable
PRIOR_MATCHES = 5.0
HALF_RELIABLE_QUALITY = 15.0  # pixels: crops this small keep half of a vehicle's likeness to itself
LEAST_SPREAD = 0.05
WIDE_SHARE = 0.15  # of true matches, whose likeness strays twice as far
BAD_CROPS = 0.02  # the share of true matches that look like strangers: a blocked view, a box on the wrong vehicle
MAYBE_BLIND, PRIOR_SIDES = 0.5, 7.0  # that other sides share no likeness at all; and as how many matches that counts
PLAINLY_ALIKE = 0.7  # beyond this similarity, and a spread above the expected, more never counts against a pair
RARER_THAN_SEEN = 8.0  # a look is never taken to be rarer than one in this many cohorts

KEPT = 5  # candidates from each search of all cameras
NEARBY_SECONDS = 150.0
# A search of all cameras is what finds new roads. On a large site it takes the latest tracklets, for a sample of the
# arrivals, so that its cost is bounded.
WIDEST, MOST_COMPARISONS = 16_384, 4_000_000


def propose(model: LinkModel, batches: Iterable[Batch]) -> Iterator[Search]:
    """The most alike from anywhere: of late, and within the horizon."""
    rows, horizons = model.rows, model.horizons()
    for batch in batches:
        arrivals = batch.later[rows.arrives[batch.later]]
        least_explained = arrivals[np.argsort(rows.probability[arrivals], kind="stable")]
        departures = batch.earlier[rows.departs[batch.earlier] & rows.final[batch.earlier]]
        for seconds in (NEARBY_SECONDS, horizons[rows.camera[departures]]):
            pool = departures[rows.end[departures] > batch.start - seconds][-WIDEST:]
            yield Search(least_explained[: MOST_COMPARISONS // (len(pool) + 1)], pool, KEPT)


def score(question: Question) -> Floats:
    """As at the top."""
    model, trips = question.model, question.trips
    expected, spread = self_similarity(model, trips)
    above = (trips.similarity - expected).clip(max=np.maximum(spread, PLAINLY_ALIKE - expected))
    own = (1 - WIDE_SHARE) * normal_pdf(above, spread) + WIDE_SHARE * normal_pdf(above, 2 * spread)
    strangers = trips.stranger_density + own / (RARER_THAN_SEEN * (trips.strangers + 1)) + 1e-12
    other_sides = 1 - _sides_alike(model.rows, trips)
    doubt = PRIOR_SIDES / (PRIOR_SIDES + model.weights @ (1 - _sides_alike(model.rows, model.taught)))
    blind = BAD_CROPS + MAYBE_BLIND * doubt * other_sides
    return np.asarray(np.log(blind + (1 - blind) * own / strangers))


def self_similarity(model: LinkModel, trips: Trips) -> tuple[Floats, Floats]:
    """The mean and the spread to expect if each trip is true.

    Each is a weighted least-squares fit of similarity to reliability: over the site's trips with the same kind of view,
    then over the route's, then over the two streams'. Each level is the prior of the next.
    """
    rows, taught, weights = model.rows, model.taught, model.weights
    both = Trips.join([taught, trips])
    reliability, sides = _reliability(rows, both), _sides_alike(rows, both)
    past = slice(len(taught))
    fit, scale = weights * taught.similarity * reliability[past], weights * reliability[past] ** 2
    level = SELF_SIMILARITY[sides]
    for keys in (sides, both.route * 2 + sides, model.streams(both) * 2 + sides):
        groups = np.unique(keys, return_inverse=True)[1]
        group_fit, group_scale = totals(groups[past], fit, groups), totals(groups[past], scale, groups)
        level = (group_fit + PRIOR_MATCHES * level) / (group_scale + PRIOR_MATCHES)
    expected = (np.maximum(level, LEAST_SIMILARITY[sides]) * reliability).clip(max=1)
    squares = totals(sides[past], weights * (taught.similarity - expected[past]) ** 2, sides)
    matches, prior = totals(sides[past], weights, sides), 2 * PRIOR_MATCHES
    variance = (squares + prior * SELF_SPREAD**2) / (matches + prior) + SITE_SPREAD[sides] ** 2 / (matches + 1)
    return expected[len(taught) :], np.sqrt(variance).clip(min=LEAST_SPREAD)[len(taught) :]


def _reliability(rows: Rows, trips: Trips) -> Floats:
    """The share of a vehicle's likeness to itself that crops of this quality keep."""
    each = np.sqrt(rows.quality / (rows.quality + HALF_RELIABLE_QUALITY))
    return np.asarray(each[trips.earlier] * each[trips.later])


def _sides_alike(rows: Rows, trips: Trips) -> Ints:
    """1 or 0. A passage through several views mixes its sides."""
    alone = rows.enters_first & rows.leaves_last
    turned = ~same_side(rows.heading[trips.earlier], rows.heading[trips.later])
    turned &= rows.moved[trips.earlier] & rows.moved[trips.later]
    return np.asarray(alone[trips.earlier] & alone[trips.later] & ~turned).astype(int)
