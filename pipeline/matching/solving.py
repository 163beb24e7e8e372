"""Deciding the open sightings together, and learning from the answer, in turns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pipeline.matching import appearance
from pipeline.matching.assignment import joint_probabilities
from pipeline.matching.candidates import find_candidates, plan_searches
from pipeline.matching.priors import Priors
from pipeline.matching.rejoining import rejoining_intensity
from pipeline.matching.table import NOBODY, Array, VectorsOf, journey_labels, make_trips
from pipeline.matching.traffic import Traffic
from pipeline.matching.values import Decision

WORTH_KEEPING = 0.02  # a less probable predecessor is not worth a row in the database
STEADY = 0.1, 0.001  # relative and absolute: once a fresh search moves no probability more, the answer stands
ROUNDS_PER_SEARCH = 3  # roads that were found in the meantime bring new candidates


@dataclass(frozen=True)
class Policy:
    """How sure to be, and what to rule out."""

    min_probability: float
    different: frozenset[frozenset[int]] = frozenset()
    without: frozenset[str] = frozenset()
    """Sources of evidence to leave out, to measure what each is worth."""


@dataclass(frozen=True)
class _Pairings:
    earlier: Array
    later: Array
    trips: Array
    strangers: Array
    """The density of strangers at each trip's similarity."""
    cohort: int


def solve(
    rows: Array, vectors_of: VectorsOf, priors: Priors, policy: Policy, now: float, rounds: int
) -> list[Decision]:
    """Set the trip of each open row, and return their decisions."""
    opened = np.flatnonzero(rows["open"])
    for round_number in range(rounds):
        traffic = Traffic(rows, priors, now)
        if round_number % ROUNDS_PER_SEARCH == 0:
            pairs = _pairings(rows, vectors_of, traffic, priors, policy)
        evidence, believable = _weigh(rows, pairs, traffic, priors, "rejoining" not in policy.without)
        evidence = {source: values for source, values in evidence.items() if source not in policy.without}
        log_odds = np.sum(list(evidence.values()), axis=0)
        sides = np.arange(len(log_odds)) if "joint" in policy.without else pairs.earlier
        pairs.trips["probability"] = joint_probabilities(sides, pairs.later, log_odds)
        order = np.lexsort((-pairs.trips["probability"], pairs.later))
        best = order[np.unique(pairs.later[order], return_index=True)[1]]
        before = rows["trip"]["probability"][opened]
        rows["trip"]["predecessor"][opened], rows["trip"]["probability"][opened] = NOBODY, 0
        rows["trip"][pairs.later[best]] = pairs.trips[best]
        if round_number % ROUNDS_PER_SEARCH == 0 and np.allclose(rows["trip"]["probability"][opened], before, *STEADY):
            break

    decisions = {int(id): Decision(int(id)) for id in rows["id"][opened]}
    for index in best[pairs.trips["probability"][best] >= WORTH_KEEPING]:
        id, trip = int(rows["id"][pairs.later[index]]), pairs.trips[index]
        probability = min(round(float(trip["probability"]), 4), 0.9999)
        shown = {source: round(float(values[index]), 2) for source, values in evidence.items() if values[index]}
        accepted = bool(believable[index]) and probability >= policy.min_probability
        decisions[id] = Decision(id, int(trip["predecessor"]), probability, accepted, shown)
    return list(decisions.values())


def describe(rows: Array, vectors_of: VectorsOf, earlier: Array, later: Array, policy: Policy) -> _Pairings:
    """All that is fixed about these pairings."""
    cohort = np.flatnonzero(rows["moved"] & rows["at_hand"])
    cohort = cohort[np.linspace(0, len(cohort) - 1, min(len(cohort), appearance.COHORT)).astype(int)]
    used, places = np.unique(np.concatenate([earlier, later, cohort]), return_inverse=True)
    first, second, strangers = np.split(places, [len(earlier), 2 * len(earlier)])
    trips = make_trips(rows, earlier, later)
    trips["similarity"], density = appearance.compare(
        vectors_of(used), journey_labels(rows)[used], first, second, strangers, "commonness" not in policy.without
    )
    reliable = appearance.reliability(np.full(len(rows), 50.0) if "quality" in policy.without else rows["quality"])
    trips["reliability"] = reliable[earlier] * reliable[later]
    return _Pairings(earlier, later, trips, density, len(cohort))


def _pairings(rows: Array, vectors_of: VectorsOf, traffic: Traffic, priors: Priors, policy: Policy) -> _Pairings:
    searches = [
        search for search in plan_searches(rows, traffic.links(), priors) if len(search.queries) and len(search.pool)
    ]
    earlier, later = find_candidates(rows, searches, vectors_of, priors)
    if policy.different:
        ids = zip(rows["id"][earlier].tolist(), rows["id"][later].tolist(), strict=True)
        allowed = np.array([frozenset(pair) not in policy.different for pair in ids], dtype=bool)
        earlier, later = earlier[allowed], later[allowed]
    return describe(rows, vectors_of, earlier, later, policy)


def _weigh(
    rows: Array, pairs: _Pairings, traffic: Traffic, priors: Priors, rejoin: bool
) -> tuple[Mapping[str, Array], Array]:
    """Each source's log likelihood ratio for each pairing, and whether the pairing may be accepted at all."""
    earlier, later, trips = pairs.earlier, pairs.later, pairs.trips
    camera = rows["camera"][later]
    route, direction, believable = traffic.evidence(trips, earlier, later)
    routes = trips["origin"].astype(int) * priors.cameras + camera
    journey = (
        rows["closes"][earlier]
        & rows["opens"][later]
        & rows["moved"][earlier]
        & rows["moved"][later]
        & priors.possible(routes, trips["seconds"])
    )

    # Within one camera a pairing is either a return visit or a broken tracklet, whichever is likelier.
    position, within = np.full(len(trips), -np.inf), np.flatnonzero((trips["origin"] == camera) & rejoin)
    intensity = rejoining_intensity(rows[earlier[within]], rows[later[within]])
    position[within] = np.log(intensity / traffic.arrival_rate(camera[within]) + 1e-20)
    rejoins = trips["rejoins"] = ~journey | (position > route + direction)
    return {
        "appearance": appearance.appearance_evidence(
            trips, routes, pairs.strangers, pairs.cohort, traffic.trips, traffic.routes
        ),
        "route": np.where(rejoins, 0, route),
        "direction": np.where(rejoins, 0, direction),
        "position": np.where(rejoins, position, 0),
        "class": appearance.class_evidence(trips, rows, later, traffic.trips),
    }, believable | rejoins
