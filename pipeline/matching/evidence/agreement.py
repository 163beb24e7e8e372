"""Class and colour: do the two agree, and is that rare?

With s the share of the site's matches that agree, and c the share of vehicles that are like the later one,

    score = WEIGHT * log(s / c) if they agree, and WEIGHT * log((1 - s) / (1 - c)) if not
"""

import numpy as np

from pipeline.matching.arrays import Floats, Ints, totals
from pipeline.matching.question import Question
from pipeline.matching.table import UNKNOWN

SAME_CLASS, SAME_COLOUR = 0.8, 0.6  # how often one vehicle gets the same name twice, until matches show it
PRIOR_MATCHES = 6.0
PRIOR_NAMES = 4  # that are taken to be equally common at first
WEIGHT = 0.3  # the vectors already know much of both, so neither may count in full again


def score_class(question: Question) -> Floats:
    """As at the top."""
    return _score(question, question.model.rows.vehicle_class, SAME_CLASS)


def score_colour(question: Question) -> Floats:
    """0 where a colour could not be seen."""
    return _score(question, question.model.rows.colour, SAME_COLOUR)


def _score(question: Question, names: Ints, prior: float) -> Floats:
    model, trips, known = question.model, question.trips, names != UNKNOWN
    taught = model.taught
    weights = model.weights * (known[taught.earlier] & known[taught.later])
    agreed = weights @ (names[taught.earlier] == names[taught.later])
    steady = (agreed + PRIOR_MATCHES * prior) / (weights.sum() + PRIOR_MATCHES)
    counted = known & model.rows.moved
    alike = totals(names - UNKNOWN, counted, names[trips.later] - UNKNOWN)
    by_chance = np.minimum((alike + 1) / (counted.sum() + PRIOR_NAMES), steady)
    ratio = np.where(names[trips.earlier] == names[trips.later], steady / by_chance, (1 - steady) / (1 - by_chance))
    return np.asarray(WEIGHT * np.log(ratio) * (known[trips.earlier] & known[trips.later]))
