"""From the matcher's pairings and people's corrections to journeys that a vehicle could really make."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

SURE = 0.9  # a match this probable is kept when a correction joins its vehicle to another


class TrackletSpan(NamedTuple):
    """Where and when a tracklet was. Stays sort by time."""

    start: float
    end: float
    camera: str
    id: int


@dataclass(frozen=True)
class Constraints:
    """Pairs of tracklets that people have ruled on."""

    same: tuple[tuple[int, int], ...] = ()
    different: tuple[tuple[int, int], ...] = ()


def clash(spans: Iterable[TrackletSpan]) -> tuple[TrackletSpan, TrackletSpan] | None:
    """Two stays that are in one camera at once, which one vehicle cannot be."""
    by_camera = sorted(spans, key=lambda span: (span.camera, span))
    return next(((a, b) for a, b in pairwise(by_camera) if a.camera == b.camera and b.start <= a.end), None)


def groups(pairs: Iterable[tuple[int, int]]) -> list[set[int]]:
    """The sets of ids that `pairs` connect."""
    group_of: dict[int, set[int]] = {}
    for a, b in pairs:
        small, large = sorted((group_of.setdefault(a, {a}), group_of.setdefault(b, {b})), key=len)
        if small is not large:
            large |= small
            group_of.update(dict.fromkeys(small, large))
    return list({id(group): group for group in group_of.values()}.values())


def build_chains(
    spans: Mapping[int, TrackletSpan], proposals: Mapping[tuple[int, int], float], constraints: Constraints
) -> list[list[int]]:
    """Each vehicle's tracklets in order. `proposals` gives the probability of (predecessor, successor) pairs.

    Corrections always hold. Proposals are taken likeliest first, and skipped if they contradict what is taken.
    """
    likeliest = sorted(proposals, key=lambda pair: (-proposals[pair], spans[pair[1]]))
    chain_of = _join(spans, likeliest, constraints.different)
    if ruled := [sorted(group, key=spans.__getitem__) for group in groups(constraints.same)]:
        # "The same" need not mean "directly after": keep the stops that the matcher is sure of, or that lie on its way.
        sure = _join(spans, [pair for pair in likeliest if proposals[pair] >= SURE], constraints.different)
        whole = [_with_stops(group, chain_of, sure, spans) for group in ruled]
        for journeys in (whole, ruled):
            chain_of = _join(
                spans, [*(hop for ids in journeys for hop in pairwise(ids)), *likeliest], constraints.different
            )
            if all(chain_of[id] is chain_of[group[0]] for group in ruled for id in group):
                break
    return [chain for id, chain in chain_of.items() if id == chain[0]]


def _with_stops(
    group: list[int],
    chain_of: Mapping[int, list[int]],
    sure: Mapping[int, list[int]],
    spans: Mapping[int, TrackletSpan],
) -> list[int]:
    if set(group) <= set(chain_of[group[0]]):
        return chain_of[group[0]]
    joined = sorted({id for member in group for id in sure[member]}, key=spans.__getitem__)
    in_turn = all(
        sure[a] is sure[b] or {a, b} <= set(group) or spans[a].end < spans[b].start for a, b in pairwise(joined)
    )
    return joined if in_turn else group


def _join(
    spans: Mapping[int, TrackletSpan], pairs: Iterable[tuple[int, int]], different: tuple[tuple[int, int], ...]
) -> dict[int, list[int]]:
    chain_of = {id: [id] for id in spans}
    for predecessor, successor in pairs:
        before, after = chain_of[predecessor], chain_of[successor]
        if before[-1] != predecessor or after[0] != successor or spans[successor] <= spans[predecessor]:
            continue
        lingering = [spans[id] for id in before if spans[id].end >= spans[successor].start]
        if lingering and clash(lingering + [spans[id] for id in after]):
            continue
        if any({id(chain_of[a]), id(chain_of[b])} == {id(before), id(after)} for a, b in different):
            continue
        before += after
        chain_of.update(dict.fromkeys(after, before))
    return chain_of
