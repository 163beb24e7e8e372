"""Running matchers on simulated traffic, and judging them against its truth."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from benchmarks.simulator import Traffic
from pipeline.identity.hindsight import TRACKLETS_AT_ONCE
from pipeline.matching.chains import Constraints, build_chains
from pipeline.matching.hindsight import match_with_hindsight
from pipeline.matching.matcher import Matcher, hindsight_pace
from pipeline.matching.priors import HORIZON_SECONDS
from pipeline.matching.solving import Parts
from pipeline.matching.spans import TrackletSpan
from pipeline.matching.values import Decision, Layout, TrackletFeatures
from pipeline.store.rows import chunks
from pipeline.values.defaults import DEFAULT_MIN_PROBABILITY


def match_live(tracklets: Sequence[TrackletFeatures], layout: Layout) -> list[Decision]:
    """The settled decisions of the matcher that runs beside live cameras."""
    matcher = Matcher(layout, DEFAULT_MIN_PROBABILITY)
    matcher.add(tracklets)
    return matcher.advance(math.inf)


def match_afterwards(
    tracklets: Sequence[TrackletFeatures], layout: Layout, parts: Parts | None = None
) -> list[Decision]:
    """The decisions of a rematch."""
    batches = match_with_hindsight(
        Matcher(layout, DEFAULT_MIN_PROBABILITY, hindsight_pace(len(layout.locations)), parts=parts),
        lambda: chunks(sorted(tracklets, key=lambda s: s.start), TRACKLETS_AT_ONCE),
    )
    return [decision for batch in batches for decision in batch]


def journeys(tracklets: Sequence[TrackletFeatures], decisions: Collection[Decision]) -> list[list[int]]:
    """Tracklet ids by vehicle, as the store would assemble them."""
    spans = {s.id: TrackletSpan(s.start, s.end, s.camera, s.id) for s in tracklets}
    accepted = {(d.predecessor, d.tracklet): d.probability for d in decisions if d.predecessor and d.accepted}
    fused = {(f.other, d.tracklet): f.probability for d in decisions for f in d.fusions if f.accepted}
    return build_chains(spans, accepted, fused, Constraints())


def identity_errors(traffic: Traffic, decisions: Collection[Decision]) -> int:
    """Tracklets under the wrong id, once found and true vehicles are paired off as well as possible, as in IDF1."""
    chains = journeys(traffic.tracklets, decisions)
    shared = Counter((row, traffic.vehicle_of[id]) for row, chain in enumerate(chains) for id in chain)
    rows, columns = np.transpose(list(shared))
    # A spare column for each found vehicle lets it stay unpaired, and the extra 1 keeps its zero from being dropped.
    table = hstack([csr_array((np.add(list(shared.values()), 1), (rows, columns))), eye_array(len(chains))]).tocsr()
    return len(traffic.tracklets) - int(
        table[min_weight_full_bipartite_matching(table, maximize=True)].sum() - len(chains)
    )


def joined_pairs(traffic: Traffic, decisions: Collection[Decision]) -> tuple[int, int, int]:
    """Of pairs of tracklets in different cameras: the rightly joined, the wrongly joined, and the true."""
    camera = {tracklet.id: tracklet.camera for tracklet in traffic.tracklets}
    vehicles = defaultdict(list)
    for id, vehicle in traffic.vehicle_of.items():
        vehicles[vehicle].append(id)
    found, true = (
        {frozenset(pair) for ids in groups for pair in combinations(ids, 2) if camera[pair[0]] != camera[pair[1]]}
        for groups in (journeys(traffic.tracklets, decisions), vehicles.values())
    )
    return len(found & true), len(found - true), len(true)


def best_threshold_errors(traffic: Traffic, remove_camera_means: bool = False) -> int:
    """The errors of matching by cosine alone, most alike first, at whichever threshold suits this very traffic best."""
    ids, start, end, cameras = (
        np.array([getattr(s, key) for s in traffic.tracklets]) for key in ("id", "start", "end", "camera")
    )
    vectors = np.array([s.embedding for s in traffic.tracklets])
    for camera in set(cameras) if remove_camera_means else ():
        vectors[cameras == camera] -= vectors[cameras == camera].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    gaps = start[:, None] - end
    cosine = np.where((gaps > 0) & (gaps < HORIZON_SECONDS), vectors @ vectors.T, -1)
    nearest = np.argsort(-cosine, axis=1)[:, :5]
    pairs = [
        Decision(int(ids[later]), int(ids[earlier]), float(cosine[later, earlier]), True)
        for later, row in enumerate(nearest)
        for earlier in row
    ]
    thresholds = np.percentile(cosine.max(axis=1), np.arange(5, 100, 5))
    return min(identity_errors(traffic, [d for d in pairs if d.probability >= least]) for least in thresholds)


def share_right(traffic: Traffic, decisions: Iterable[Decision], low: float, high: float) -> tuple[float, int]:
    """Of the decisions with a probability in a range, the share that join one vehicle, and how many there are."""
    right = [
        traffic.vehicle_of[d.tracklet] == traffic.vehicle_of[d.predecessor]
        for d in decisions
        if d.predecessor and low <= d.probability <= high
    ]
    return sum(right) / max(len(right), 1), len(right)
