"""Fusing tracklets within each place as they are reported, with whatever overlaps are known by then."""

import math
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from pipeline.matching.overlap.atlas import OverlapAtlas
from pipeline.matching.overlap.evidence import in_shared_view, weigh_pairs
from pipeline.matching.overlap.fusing import WORTH_WEIGHING, Pairing, fuse
from pipeline.matching.overlap.paths import Paths
from pipeline.matching.spans import TrackletSpan
from pipeline.matching.values import CameraPair, Decision, Fusion, Layout, Overlap, TrackletFeatures, camera_pair

REMEMBERED = 200  # tracklets of each camera: they are joined afterwards if an overlap is found that late
STEP_SECONDS = 60.0  # of reports taken at once, which bounds how long a moved camera goes unnoticed
CONTEXT_SECONDS = 20.0  # by when every view has reported a vehicle; also the margin in which rivals are sought


class PlaceMatcher:
    """A fusion belongs to the later of its two tracklets."""

    def __init__(self, layout: Layout, min_probability: float, overlaps: Iterable[Overlap] = ()) -> None:
        self.atlas = OverlapAtlas(layout, overlaps)
        self._min_probability = min_probability
        self._tracklets: dict[int, TrackletFeatures] = {}
        self._recent: dict[str, list[TrackletFeatures]] = defaultdict(list)  # in order of start
        self._fusions: dict[int, dict[int, Fusion]] = defaultdict(dict)  # by the later id, then the earlier
        self._checked_until: dict[CameraPair, float] = {}

    def recall(self, history: Sequence[tuple[TrackletFeatures, Decision]]) -> None:
        """Take up where an earlier matcher left off."""
        for tracklet, decision in history:
            self._fusions[tracklet.id] = {fusion.other: fusion for fusion in decision.fusions}
        self._admit([tracklet for tracklet, _ in history])
        latest = max((tracklet.end for tracklet, _ in history), default=-math.inf)
        self._checked_until = dict.fromkeys(self.atlas.overlaps, latest)
        self._forget(list(self._recent))

    def rewind(self, rehearsed_until: float) -> None:
        """Go back to the beginning, keeping only what was learned."""
        self.atlas = self.atlas.rewound(rehearsed_until)
        for memory in (self._tracklets, self._recent, self._fusions, self._checked_until):
            memory.clear()

    def advance(self, arrivals: Sequence[TrackletFeatures], last: bool) -> dict[int, tuple[Fusion, ...]]:
        """All the fusions of each tracklet for which any has changed. After the `last` arrivals, none will come."""
        in_order = sorted(arrivals, key=lambda tracklet: tracklet.reported)
        steps = [list(some) for _, some in groupby(in_order, lambda tracklet: tracklet.reported // STEP_SECONDS)]
        if last and not steps and self._tracklets:
            steps = [[]]
        changed: dict[int, tuple[Fusion, ...]] = {}
        for step in steps:
            ids = self._step(step, last and step is steps[-1])
            changed |= {id: tuple(self._fusions[id].values()) for id in ids}
            self._forget({tracklet.camera for tracklet in step})
        return changed

    def _step(self, arrivals: list[TrackletFeatures], last: bool) -> set[int]:
        now = max(tracklet.reported for tracklet in arrivals or self._tracklets.values())
        news_from: dict[str, float] = defaultdict(lambda: math.inf)  # the time from which each camera has said more
        for tracklet in arrivals:
            known = self._tracklets.get(tracklet.id)
            since = known.end if known and known.reported < tracklet.reported else tracklet.start
            news_from[tracklet.camera] = min(news_from[tracklet.camera], since)
        self._admit(arrivals)
        for pair in self.atlas.search(self._recent, now, last):
            news_from[pair[0]] = min(news_from[pair[0]], self.atlas.holds_from[pair])
            self._checked_until[pair] = self.atlas.overlaps[pair].learned_at

        changed = set()
        for place in self.atlas.places():
            cameras = {camera for overlap in place for camera in overlap.cameras}
            if (since := min(news_from[camera] for camera in cameras)) == math.inf:
                continue
            since -= max(abs(overlap.offset_seconds) for overlap in place)
            changed |= self._fuse(cameras, place, since)
            if failed := [overlap.cameras for overlap in place if not self._still_holds(overlap, now)]:
                holding = [overlap for overlap in place if overlap.cameras not in failed]
                changed |= self._fuse(cameras, holding, min(self.atlas.holds_from[pair] for pair in failed))
        return changed

    def _fuse(self, cameras: set[str], overlaps: list[Overlap], since: float) -> set[int]:
        """Decide again the pairs with a tracklet that was in view after `since`. Returns whose fusions changed."""
        context = since - CONTEXT_SECONDS
        window = {camera: [one for one in self._recent[camera] if one.end >= context] for camera in cameras}
        paths = {camera: Paths(tracklets) for camera, tracklets in window.items() if tracklets}
        spans = {one.id: TrackletSpan(one.start, one.end, one.camera, one.id) for c in paths for one in window[c]}
        pairings, log_odds = [], {}
        for overlap in overlaps:
            if set(overlap.cameras) <= paths.keys():
                for first, second, evidence in weigh_pairs(overlap, *(paths[camera] for camera in overlap.cameras)):
                    if self._is_current(spans[first], spans[second]):
                        log_odds[frozenset((first, second))] = total = sum(evidence.values())
                        if total > WORTH_WEIGHING:
                            earlier, later = sorted((spans[first], spans[second]))
                            pairings.append(Pairing(earlier, later, evidence))
        return self._replace_fusions(spans, fuse(pairings, log_odds, self._min_probability), since)

    def _replace_fusions(
        self, spans: Mapping[int, TrackletSpan], decided: Mapping[tuple[int, int], Fusion], since: float
    ) -> set[int]:
        """Among `spans`, but for pairs that ended before `since`: those were weighed only as rivals."""
        changed = set()
        stored = {(id, other) for id in spans for other in self._fusions[id] if other in spans}
        for later, earlier in sorted((spans[id], spans[other]) for id, other in stored | decided.keys()):
            if max(later.end, earlier.end) < since or not self._is_current(later, earlier):
                continue
            fusion = decided.get((later.id, earlier.id))
            if fusion != self._fusions[later.id].pop(earlier.id, None):
                changed.add(later.id)
            if fusion:
                self._fusions[later.id][earlier.id] = fusion
        return changed

    def _is_current(self, first: TrackletSpan, second: TrackletSpan) -> bool:
        """Whether both were seen from where their cameras now are."""
        return min(first.end, second.end) >= self.atlas.holds_from[camera_pair(first.camera, second.camera)]

    def _still_holds(self, overlap: Overlap, now: float) -> bool:
        """Judged by the vehicles that drove through the shared view while the other camera was seeing traffic."""
        since, until = self._checked_until.get(overlap.cameras, -math.inf), now - CONTEXT_SECONDS
        until -= abs(overlap.offset_seconds)
        self._checked_until[overlap.cameras] = max(since, until)
        outcomes = []
        for side, ahead in enumerate((overlap.offset_seconds, -overlap.offset_seconds)):
            own, others = self._recent[overlap.cameras[side]], self._recent[overlap.cameras[1 - side]]
            judged = [one for one in own if one.final and one.moved and since < one.end <= until]
            for one, shared in zip(judged, in_shared_view(overlap, side, Paths(judged)) if judged else (), strict=True):
                beside = [o.id for o in others if o.moved and o.start < one.end + ahead and o.end > one.start + ahead]
                if shared and beside:
                    outcomes.append((one.end, any(self._are_fused(one.id, other) for other in beside)))
        return self.atlas.check(overlap.cameras, outcomes)

    def _are_fused(self, first: int, second: int) -> bool:
        fusion = self._fusions[first].get(second) or self._fusions[second].get(first)
        return bool(fusion and fusion.accepted)

    def _admit(self, tracklets: Sequence[TrackletFeatures]) -> None:
        tracklets = [tracklet for tracklet in tracklets if len(tracklet.path)]
        self.atlas.schedule.turns.note(tracklet for tracklet in tracklets if tracklet.id not in self._tracklets)
        self._tracklets |= {tracklet.id: tracklet for tracklet in tracklets}
        added = defaultdict(list)
        for tracklet in tracklets:
            added[tracklet.camera].append(tracklet)
        for camera, new in added.items():
            ids = {tracklet.id for tracklet in new}
            self._recent[camera] = [one for one in self._recent[camera] if one.id not in ids]
            for id in sorted(ids):
                insort(self._recent[camera], self._tracklets[id], key=attrgetter("start", "entry"))

    def _forget(self, cameras: Iterable[str]) -> None:
        for camera in cameras:
            ended = sorted([one for one in self._recent[camera] if one.final], key=attrgetter("end"))
            for tracklet in ended[:-REMEMBERED]:
                del self._tracklets[tracklet.id]
                self._fusions.pop(tracklet.id, None)
            self._recent[camera] = [one for one in self._recent[camera] if one.id in self._tracklets]
