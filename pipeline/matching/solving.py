"""Deciding the undecided tracklets together, and learning from the answer, in turns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from pipeline.matching.arrays import NOBODY, Floats, Ints, Mask, find
from pipeline.matching.assignment import joint_probabilities
from pipeline.matching.candidates import batches, could_drive, could_rejoin, find_candidates
from pipeline.matching.evidence import SOURCES
from pipeline.matching.evidence.source import Source
from pipeline.matching.link_model import LinkModel
from pipeline.matching.memory import Memory
from pipeline.matching.question import Question
from pipeline.matching.similarity import compare
from pipeline.matching.table import Lessons, Rows, Trips
from pipeline.matching.values import WORTH_KEEPING, Decision, shown_probability
from pipeline.matching.view_bias import ViewBias

ROUNDS_PER_SEARCH = 3  # roads that were found in the meantime bring new candidates
STEADY = 0.03  # if learning from a search's answer adds or removes no more of its matches, a new one would find little
HOPELESS = 1e-4  # such a trip is not weighed again until the next search
PROOF_TRIPS = 3.0  # other trips that must agree before an unlikely kind of trip is believed
TAUGHT_BY, TAUGHT_BY_BEST = 0.005, 0.001  # probabilities: when many improbable trips agree, they grow into a link
IMPOSSIBLE = -50.0  # log odds


@dataclass(frozen=True)
class Parts:
    """What the matcher is made of."""

    sources: tuple[Source, ...] = SOURCES
    bias: Callable[[int], ViewBias] = ViewBias
    assign: Callable[[Ints, Ints, Floats], Floats] = joint_probabilities


@dataclass(frozen=True)
class Policy:
    """How sure to be, and what to rule out."""

    min_probability: float
    different: frozenset[frozenset[int]]
    parts: Parts


@dataclass(frozen=True)
class _Answer:
    """Arrays are (trips,)."""

    question: Question
    evidence: Mapping[str, Floats]
    rejoins: Mask
    probability: Floats


def solve(memory: Memory, learn: Callable[[], LinkModel], policy: Policy, rounds: int) -> list[Decision]:
    """Set the predecessor of each undecided row, and return their decisions. `learn` reads the rows as they stand."""
    rows = memory.rows
    for done in range(0, rounds, ROUNDS_PER_SEARCH):
        model = learn()
        answer = _weigh(Question(model, _candidates(memory, model, policy)), policy.parts)
        best, at_first = _remember(memory, answer), rows.probability[rows.undecided]
        for _ in range(min(ROUNDS_PER_SEARCH, rounds - done) - 1):
            hopeful = answer.probability > HOPELESS
            hopeful[best] = True
            answer = _weigh(Question(learn(), answer.question.trips[hopeful]), policy.parts)
            best = _remember(memory, answer)
        if np.abs(rows.probability[rows.undecided] - at_first).sum() <= STEADY * at_first.sum():
            break
    return _decisions(rows, answer, best, policy.min_probability)


def _candidates(memory: Memory, model: LinkModel, policy: Policy) -> Trips:
    waiting = list(batches(model))
    searches = [search for source in policy.parts.sources for search in source.propose(model, waiting)]
    earlier, later = find_candidates(memory, model, searches)
    if policy.different:
        ids = zip(memory.rows.id[earlier].tolist(), memory.rows.id[later].tolist(), strict=True)
        allowed = np.array([frozenset(pair) not in policy.different for pair in ids], dtype=bool)
        earlier, later = earlier[allowed], later[allowed]
    trips = compare(memory, earlier, later)
    return trips[np.lexsort((trips.seconds, trips.route))]  # travel times are looked up several times faster in order


def _weigh(question: Question, parts: Parts) -> _Answer:
    model, trips = question.model, question.trips
    scores = {source: source.score(question) for source in parts.sources}

    def log_odds_as(kind: str, possible: Mask) -> Floats:
        own = [score for source, score in scores.items() if source.judges in (kind, "both")]
        return np.where(possible, np.sum(own, axis=0), IMPOSSIBLE)

    drive = log_odds_as("drives", could_drive(model, trips))
    rejoin = log_odds_as("rejoins", could_rejoin(model, trips) & any(one.judges == "rejoins" for one in scores))
    rejoins = rejoin > drive
    counts = {"drives": ~rejoins, "rejoins": rejoins, "both": np.ones_like(rejoins)}
    evidence = {source.name: score * counts[source.judges] for source, score in scores.items()}
    log_odds = np.maximum(drive, rejoin) + np.log(_still_free(model.rows)[trips.earlier])
    return _Answer(question, evidence, rejoins, parts.assign(trips.earlier, trips.later, log_odds))


def _still_free(rows: Rows) -> Floats:
    """(rows,): the probability that none of the tracklets still to come has it, as far as a rehearsal has shown."""
    to_come = ~rows.has_vector & (rows.start > rows.start[rows.undecided].max())
    holder = find(rows.id, rows.predecessor[to_come])
    taken = np.bincount(holder[holder != NOBODY], rows.probability[to_come][holder != NOBODY], len(rows))
    return np.asarray(1 - taken.clip(max=0.9999))


def _remember(memory: Memory, answer: _Answer) -> Ints:
    """Give each undecided row its likeliest trip, and keep the likely drives. Returns the former's indices."""
    rows, trips = memory.rows, answer.question.trips
    likeliest_first = np.lexsort((-answer.probability, trips.later))
    best = likeliest_first[np.unique(trips.later[likeliest_first], return_index=True)[1]]
    later = trips.later[best]
    rows.predecessor[rows.undecided], rows.probability[rows.undecided] = NOBODY, 0
    rows.predecessor[later], rows.probability[later] = rows.id[trips.earlier[best]], answer.probability[best]
    rows.weighed |= rows.undecided
    rows.rejoins[later] = answer.rejoins[best]

    least = np.full(len(trips), TAUGHT_BY)
    least[best] = TAUGHT_BY_BEST
    drives = (answer.probability > least) & ~answer.rejoins
    kernels = answer.question.travel_times.parts[drives]
    shares = kernels / (kernels.sum(axis=1, keepdims=True) + 1e-30)
    memory.teach(rows.id[rows.undecided], Lessons.of(rows, trips[drives], answer.probability[drives], shares))
    return best


def _decisions(rows: Rows, answer: _Answer, best: Ints, min_probability: float) -> list[Decision]:
    question, trips = answer.question, answer.question.trips
    unproven = _unproven(question) & ~answer.rejoins
    # The two are also one vehicle if the true predecessor is another tracklet of the same journey.
    journeys, chosen = rows.journeys(), np.full(len(rows), NOBODY)
    chosen[trips.later[best]] = journeys[trips.earlier[best]]
    same_vehicle = np.bincount(trips.later, answer.probability * (journeys[trips.earlier] == chosen[trips.later]))

    decisions = {id: Decision(id) for id in rows.id[rows.undecided].tolist()}
    for index in best[answer.probability[best] >= WORTH_KEEPING].tolist():
        id, predecessor = int(rows.id[trips.later[index]]), int(rows.id[trips.earlier[index]])
        probability = shown_probability(same_vehicle[trips.later[index]])
        shown = {source: round(float(scores[index]), 2) for source, scores in answer.evidence.items() if scores[index]}
        accepted = probability >= min_probability and not unproven[index]
        decisions[id] = Decision(id, predecessor, probability, accepted, shown)
    return list(decisions.values())


def _unproven(question: Question) -> Mask:
    """Drives that are not to be accepted, whatever their odds."""
    model, trips = question.model, question.trips
    unlikely = model.priors.needs_proof(trips.route, trips.seconds) | np.isin(trips.route, model.overlapping)
    return np.asarray(unlikely & (question.travel_times.agreeing < PROOF_TRIPS))
