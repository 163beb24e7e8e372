"""From the matcher's pairings and people's corrections to journeys that a vehicle could really make.

Tracklets are first fused into passages, and passages are then chained. Corrections always hold. The matcher's pairs are
taken likeliest first, and skipped if they contradict what is taken.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias, TypeVar

from scipy.cluster.hierarchy import DisjointSet

from pipeline.matching.spans import TrackletSpan, clash

SURE = 0.9  # a match this probable is kept when a correction joins its vehicle to another

Pair: TypeAlias = tuple[int, int]
"""Two tracklets' ids; the earlier first, where it matters."""
_Passage: TypeAlias = tuple[TrackletSpan, ...]  # in order of time, so passages sort by time too
_Hop: TypeAlias = tuple[_Passage, _Passage]
T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Constraints:
    """Pairs of tracklets that people have ruled on."""

    same: tuple[Pair, ...] = ()
    different: tuple[Pair, ...] = ()

    def forbid(self, spans: Sequence[TrackletSpan]) -> bool:
        """Whether these tracklets cannot be one vehicle."""
        ids = {span.id for span in spans}
        return bool(clash(spans)) or any(a in ids and b in ids for a, b in self.different)


def groups(pairs: Iterable[tuple[T, T]]) -> list[set[T]]:
    """The sets that `pairs` connect."""
    sets = DisjointSet()
    for first, second in pairs:
        sets.add(first)
        sets.add(second)
        sets.merge(first, second)
    return list(sets.subsets())


def build_chains(
    spans: Mapping[int, TrackletSpan],
    successions: Mapping[Pair, float],
    fusions: Mapping[Pair, float],
    constraints: Constraints,
) -> list[list[int]]:
    """Each vehicle's tracklets in order of entry, from the probabilities of pairs between places and within them."""
    passage_of = _fuse(spans, _likeliest_first(fusions, spans), constraints)
    passages = sorted(set(passage_of.values()))
    likeliest = _likeliest_first(successions, spans)
    hops = [(passage_of[a], passage_of[b]) for a, b in likeliest]
    chain_of = _chain(passages, hops, constraints)
    if ruled := [sorted(group) for group in groups((passage_of[a], passage_of[b]) for a, b in constraints.same)]:
        # "The same" need not mean "directly after": keep the stops that the matcher is sure of, or that lie on its way.
        sure = _chain(passages, hops[: sum(successions[pair] >= SURE for pair in likeliest)], constraints)
        for journeys in ([_with_stops(group, chain_of, sure) for group in ruled], ruled):
            forced = [hop for journey in journeys for hop in pairwise(journey)]
            chain_of = _chain(passages, [*forced, *hops], constraints)
            if all(chain_of[passage] is chain_of[journey[0]] for journey in journeys for passage in journey):
                break
    chains = [chain for passage, chain in chain_of.items() if passage == chain[0]]
    return [[span.id for span in sorted(span for passage in chain for span in passage)] for chain in chains]


def weakest_links(chain: Sequence[int], strengths: Mapping[Pair, float]) -> dict[Pair, Pair]:
    """For each two neighbours in a chain, the pair that vouches for them.

    That is their own, if `strengths` has it. Otherwise it is the weakest on the strongest way round by other tracklets.
    """
    links = {hop: hop if hop in strengths else hop[::-1] for hop in pairwise(chain)}
    indirect = [hop for hop, link in links.items() if link not in strengths]
    joined = DisjointSet(chain)
    own = [pair for pair in strengths if pair[0] in joined and pair[1] in joined] if indirect else []
    for pair in sorted(own, key=lambda pair: (-strengths[pair], pair)):
        joined.merge(*pair)
        links |= {hop: pair for hop in indirect if joined.connected(*hop)}
        indirect = [hop for hop in indirect if not joined.connected(*hop)]
    return links


def _likeliest_first(probabilities: Mapping[Pair, float], spans: Mapping[int, TrackletSpan]) -> list[Pair]:
    return sorted(probabilities, key=lambda pair: (-probabilities[pair], spans[pair[1]], spans[pair[0]]))


def _fuse(spans: Mapping[int, TrackletSpan], fusions: Sequence[Pair], constraints: Constraints) -> dict[int, _Passage]:
    """Each tracklet's passage. No fusion may stand in the way of a correction, even one that spans two passages."""
    vehicles, passages = DisjointSet(spans), DisjointSet(spans)
    for a, b in constraints.same:
        vehicles.merge(a, b)
        if spans[a].meets(spans[b]):
            passages.merge(a, b)
    for a, b in fusions:
        if vehicles.connected(a, b) or not constraints.forbid(
            [spans[id] for id in vehicles.subset(a) | vehicles.subset(b)]
        ):
            vehicles.merge(a, b)
            passages.merge(a, b)
    fused = [tuple(sorted(spans[id] for id in ids)) for ids in passages.subsets()]
    return {span.id: passage for passage in fused for span in passage}


def _chain(
    passages: Iterable[_Passage], hops: Iterable[_Hop], constraints: Constraints
) -> dict[_Passage, list[_Passage]]:
    """Each passage's chain. A hop counts only from the end of one chain to the start of another."""
    chain_of = {passage: [passage] for passage in passages}
    ends_at = {passage: max(span.end for span in passage) for passage in chain_of}  # each chain, by its last passage
    for predecessor, successor in hops:
        before, after = chain_of[predecessor], chain_of[successor]
        if before[-1] != predecessor or after[0] != successor or predecessor >= successor:
            continue
        # Checking every hop against the whole journey would cost its square, and a shuttle's has thousands.
        plainly_allowed = ends_at[predecessor] < successor[0].start and not constraints.different
        if plainly_allowed or not constraints.forbid([span for passage in before + after for span in passage]):
            ends_at[after[-1]] = max(ends_at[predecessor], ends_at[after[-1]])
            before += after
            chain_of.update(dict.fromkeys(after, before))
    return chain_of


def _with_stops(
    group: list[_Passage], chain_of: Mapping[_Passage, list[_Passage]], sure: Mapping[_Passage, list[_Passage]]
) -> list[_Passage]:
    if set(group) <= set(chain_of[group[0]]):
        return chain_of[group[0]]
    joined = sorted({passage for member in group for passage in sure[member]})
    in_turn = all(
        sure[a] is sure[b] or {a, b} <= set(group) or max(span.end for span in a) < b[0].start
        for a, b in pairwise(joined)
    )
    return joined if in_turn else group
