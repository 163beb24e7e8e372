"""From the odds of pairs to passages: all the tracklets that one vehicle left in the cameras of a place."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pipeline.matching.spans import TrackletSpan, clash
from pipeline.matching.values import WORTH_KEEPING, Fusion, shown_probability

WORTH_WEIGHING = -4.0  # log odds: a pair below this only speaks against joining its two passages
MOST_SAY = 10.0  # log odds either way that one view has on others: its own track may have changed vehicle
HANDOVER = -2.0  # log odds that a track which begins as another ends has its vehicle, and not the next in the queue


@dataclass(frozen=True)
class Pairing:
    """Two simultaneous tracklets, the one that entered first first, with the log likelihood ratios of each source."""

    earlier: TrackletSpan
    later: TrackletSpan
    evidence: Mapping[str, float]

    @property
    def log_odds(self) -> float:
        return sum(self.evidence.values())


def fuse(
    pairings: Sequence[Pairing], log_odds: Mapping[frozenset[int], float], min_probability: float
) -> dict[tuple[int, int], Fusion]:
    """By (later, earlier) ids. Pairs are taken likeliest first, and each brings its tracklets' passages along.

    Two passages are joined if they were never in one camera at once, and if the odds of all the pairs between them,
    taken together, are for it. So a third view settles what two leave in doubt. `log_odds` has every pair that
    was weighed, and `pairings` only the likely ones.
    """
    likely = sorted(pairings, key=_likeliest_first)
    against_rivals = _against_rivals(likely)
    passage_of = {span: [span] for pair in likely for span in (pair.earlier, pair.later)}
    fusions = {}
    for pair, own in sorted(zip(likely, against_rivals, strict=True), key=lambda item: -item[1]):
        first, second = passage_of[pair.earlier], passage_of[pair.later]
        others = 0.0 if first is second else _other_views(pair, first, second, log_odds)
        probability = shown_probability(expit(own + others))
        accepted = probability >= min_probability
        if accepted and first is not second:
            first += second
            passage_of.update(dict.fromkeys(second, first))
        if accepted or (first is not second and probability >= WORTH_KEEPING):
            sources = {**pair.evidence, "views": others}
            evidence = {source: round(value, 2) for source, value in sources.items() if value}
            fusions[pair.later.id, pair.earlier.id] = Fusion(pair.earlier.id, probability, accepted, evidence)
    return fusions


def _other_views(
    pair: Pairing, first: list[TrackletSpan], second: list[TrackletSpan], log_odds: Mapping[frozenset[int], float]
) -> float:
    """The log odds for joining two passages that the rest of their tracklets give."""
    if clash(first + second):
        return -np.inf
    between = [(a, b) for a in first for b in second if (a, b) != (pair.earlier, pair.later)]
    handovers = sum(a.camera == b.camera and a.meets(b) for a, b in between)
    views = (log_odds.get(frozenset((a.id, b.id)), 0) for a, b in between)
    return HANDOVER * handovers + sum(min(max(odds, -MOST_SAY), MOST_SAY) for odds in views)


def _likeliest_first(pair: Pairing) -> tuple[float, TrackletSpan, TrackletSpan]:
    return -pair.log_odds, pair.earlier, pair.later


def _against_rivals(pairs: Sequence[Pairing]) -> list[float]:
    """Each pair's log odds, given that a tracklet is at most one of those that another camera saw together.

    A rival counts for less if it has a better partner of its own. This is belief propagation, as in `assignment`.
    """
    partners = defaultdict(list)
    for index, pair in enumerate(pairs):
        partners[pair.earlier, pair.later.camera].append((pair.later, index))
        partners[pair.later, pair.earlier.camera].append((pair.earlier, index))
    rivals: list[dict[TrackletSpan, list[int]]] = [defaultdict(list) for _ in pairs]
    for (span, _), others in partners.items():
        for other, index in others:
            rivals[index][span] = [rival for third, rival in others if rival != index and clash([other, third])]

    def claim(index: int, on: TrackletSpan, depth: int) -> float:
        """The odds of a pair, less what competes for its other end."""
        other_end = pairs[index].later if pairs[index].earlier == on else pairs[index].earlier
        competing = sum(claim(rival, other_end, depth - 1) for rival in rivals[index][other_end]) if depth else 0
        return float(np.exp(pairs[index].log_odds) / (1 + competing))

    return [
        pair.log_odds - sum(np.log1p(sum(claim(rival, end, 1) for rival in ends[end])) for end in list(ends))
        for pair, ends in zip(pairs, rivals, strict=True)
    ]
