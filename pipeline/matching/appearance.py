"""How much a likeness says: more for good crops, less for a look that many vehicles share."""

import numpy as np

from pipeline.matching.table import Array, totals

COHORT = 256  # recent vehicles that show how alike strangers are
HALF_RELIABLE_QUALITY = 15.0  # pixels: crops this small keep half of a vehicle's likeness to itself
# What is assumed of a vehicle's likeness to itself until the site's own matches outweigh it.
SELF_SIMILARITY, SELF_SPREAD, PRIOR_MATCHES = 0.9, 0.15, 6.0
LEAST_SPREAD = 0.05
BAD_CROPS = 0.02  # the share of true matches that look like strangers: a blocked view, a box on the wrong vehicle
STRANGER_SPREAD, PRIOR_STRANGERS = 0.25, 4.0  # of the cosine between strangers, until the cohort shows otherwise
SMOOTH_STRANGERS = 60.0  # the smooth curve counts as this many, beside the cohort's own bumps
SAME_CLASS = 0.8  # how often the detector gives one vehicle the same class twice, until matches show it
CLASS_WEIGHT = 0.5  # the vectors already know much of the class, so it must not count in full again
BANDWIDTH = 0.06  # of the cosine
RARER_THAN_SEEN = 8.0  # a look is never taken to be rarer than one in this many cohorts


def compare(
    vectors: Array, journeys: Array, earlier: Array, later: Array, cohort: Array, by_look: bool = True
) -> tuple[Array, Array]:
    """For each pair of indices: its similarity above strangers', and the density of strangers at that similarity.

    The strangers are `cohort`, less the earlier one's past and the later one's future. A rival stays among them.
    """
    similarity, density = np.empty(len(earlier)), np.empty(len(earlier))
    involved, position = np.unique(np.concatenate([earlier, later]), return_inverse=True)
    to_cohort = vectors[involved] @ vectors[cohort].T
    for first in range(0, len(earlier), 2048):
        part = slice(first, first + 2048)
        a, b = earlier[part], later[part]
        cosine = np.einsum("ij,ij->i", vectors[a], vectors[b])
        came_before = (journeys[cohort] == journeys[a, None]) & (cohort <= a[:, None])
        comes_after = (journeys[cohort] == journeys[b, None]) & (cohort >= b[:, None])
        counted = np.tile(~(came_before | comes_after), 2).astype(np.float32)
        others = np.hstack([to_cohort[half[part]] for half in np.split(position, 2)])
        count = counted.sum(axis=1) / 2
        mean = (others * counted).sum(axis=1) / 2 / (count + PRIOR_STRANGERS)
        squares = ((others - mean[:, None]) ** 2 * counted).sum(axis=1) / 2
        spread = np.sqrt((squares + PRIOR_STRANGERS * STRANGER_SPREAD**2) / (count + PRIOR_STRANGERS))
        bumps = (normal_pdf(others - cosine[:, None], BANDWIDTH) * counted).sum(axis=1) / 2
        # Student's t with four degrees of freedom: look-alikes give real strangers a far longer tail than a bell's.
        smooth = 0.375 * 2**0.5 / spread * (1 + ((cosine - mean) / spread) ** 2 / 2) ** -2.5
        mixed = (bumps + SMOOTH_STRANGERS * smooth) / (count + SMOOTH_STRANGERS)
        similarity[part], density[part] = (cosine - mean) / (1 - mean), (mixed if by_look else smooth) * (1 - mean)
    return similarity, density


def reliability(quality: Array) -> Array:
    """The share of a vehicle's own look in a vector from crops of this quality."""
    share: Array = np.sqrt(quality / (quality + HALF_RELIABLE_QUALITY))
    return share


def appearance_evidence(
    trips: Array, routes: Array, strangers: Array, cohort: int, past: Array, past_routes: Array
) -> Array:
    """The log likelihood ratio of each trip's similarity. `past` trips teach how alike one vehicle is, by route."""
    weight = past["probability"]
    fit, scale = weight * past["similarity"] * past["reliability"], weight * past["reliability"] ** 2
    prior = PRIOR_MATCHES / 2
    site = (fit.sum() + prior * SELF_SIMILARITY) / (scale.sum() + prior)

    def expected(some: Array, their_routes: Array) -> Array:
        on_route = (totals(past_routes, fit, their_routes) + prior * site) / (
            totals(past_routes, scale, their_routes) + prior
        )
        return np.asarray(on_route * some["reliability"]).clip(max=1)

    squares = weight @ (past["similarity"] - expected(past, past_routes)) ** 2
    spread = max(np.sqrt((squares + PRIOR_MATCHES * SELF_SPREAD**2) / (weight.sum() + PRIOR_MATCHES)), LEAST_SPREAD)
    # Being more alike than expected never counts against a pair.
    shortfall = (trips["similarity"] - expected(trips, routes)).clip(max=spread)
    own = 0.85 * normal_pdf(shortfall, spread) + 0.15 * normal_pdf(shortfall, 2 * spread)
    evidence: Array = np.log(BAD_CROPS + own / (strangers + own / (RARER_THAN_SEEN * (cohort + 1)) + 1e-12))
    return evidence


def class_evidence(trips: Array, rows: Array, later: Array, past: Array) -> Array:
    """The log likelihood ratio of the two classes' agreeing or not."""
    kinds = rows["kind"][rows["moved"]]
    weight = past["probability"]
    steady = (weight @ past["same_class"] + PRIOR_MATCHES * SAME_CLASS) / (weight.sum() + PRIOR_MATCHES)
    by_chance = np.minimum((totals(kinds, np.ones(len(kinds)), rows["kind"][later]) + 1) / (len(kinds) + 4), steady)
    return np.asarray(
        CLASS_WEIGHT * np.log(np.where(trips["same_class"], steady / by_chance, (1 - steady) / (1 - by_chance)))
    )


def normal_pdf(offset: Array, spread: Array | float) -> Array:
    """The normal density."""
    density: Array = np.exp(-0.5 * (offset / spread) ** 2) / (spread * 2.5066283)
    return density
