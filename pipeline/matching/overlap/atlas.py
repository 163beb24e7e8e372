"""The overlaps of a site: found, kept up to date, and given up when a camera has been moved."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from pipeline.matching.chains import groups
from pipeline.matching.overlap.discovery import find_overlap
from pipeline.matching.overlap.offsets import MAX_OFFSET_SECONDS, likely_offsets
from pipeline.matching.overlap.paths import Paths
from pipeline.matching.overlap.schedule import SearchSchedule
from pipeline.matching.values import CameraPair, Layout, Overlap, TrackletFeatures, camera_pair

SEARCHED_TRACKLETS, SEARCHED_SECONDS = 60, 1200.0  # of each camera's latest traffic
QUIET_TRACKLETS, QUIET_SECONDS = 24, 21_600.0  # at a quiet gate, the search reaches back for so many, up to so far
FEWEST_TRACKLETS = 4
AS_GOOD = 0.8  # a fresh mapping replaces the old unless it has less than this share of its vehicles, as at night
WELL_FOUNDED = 30  # vehicles: more would not improve a mapping
CHECKED, LEAST_AGREEING = 16, 4  # of the last vehicles in the shared view, how many the other camera must confirm


class OverlapAtlas:
    """`overlaps` holds what is believed now."""

    def __init__(self, layout: Layout, overlaps: Iterable[Overlap]) -> None:
        self.overlaps = {overlap.cameras: overlap for overlap in overlaps}
        self.holds_from: dict[CameraPair, float] = defaultdict(lambda: -math.inf)
        """The time before which a pair's traffic was seen from another position."""
        self.schedule = SearchSchedule(layout)
        self._layout = layout
        self._checks: dict[CameraPair, deque[tuple[float, bool]]] = defaultdict(lambda: deque(maxlen=CHECKED))
        self._earliest: dict[CameraPair, Overlap] = {}
        self._rehearsed_until = -math.inf
        self._rehearsal_found: set[CameraPair] = set()

    def rewound(self, until: float) -> "OverlapAtlas":
        """For going through the traffic up to a time again, with each mapping known from the start."""
        atlas = OverlapAtlas(self._layout, (self.overlaps | self._earliest).values())
        atlas._rehearsed_until, atlas._rehearsal_found = until, set(atlas.overlaps)
        return atlas

    def places(self) -> list[list[Overlap]]:
        """The overlaps that connect each set of cameras."""
        place_of = {camera: min(cameras) for cameras in groups(sorted(self.overlaps)) for camera in cameras}
        places = defaultdict(list)
        for pair in sorted(self.overlaps):
            places[place_of[pair[0]]].append(self.overlaps[pair])
        return list(places.values())

    def search(self, recent: Mapping[str, Sequence[TrackletFeatures]], now: float, last: bool) -> set[CameraPair]:
        """Search the pairs that are due, in each camera's `recent` tracklets. Returns those with a first mapping."""
        new = set()
        for pair, any_clock in self.schedule.due(recent, self._neighbours(), now, last).items():
            known = self.overlaps.get(pair)
            if self._was_rehearsed(pair, now):
                continue
            found = self._search(pair, recent, known, any_clock)
            if not found or (known and found.vehicles < AS_GOOD * min(known.vehicles, WELL_FOUNDED)):
                continue
            self.overlaps[pair] = found
            earliest = self._earliest.get(pair)
            if not earliest or (earliest.vehicles < WELL_FOUNDED and self.holds_from[pair] == -math.inf):
                self._earliest[pair] = found
            if not known:
                new.add(pair)
        return new

    def check(self, pair: CameraPair, outcomes: Iterable[tuple[float, bool]]) -> bool:
        """Take the times of vehicles in the shared view, and if both saw each. Returns whether the mapping holds."""
        checks = self._checks[pair]
        for outcome in sorted(outcomes):
            checks.append(outcome)
            if len(checks) == CHECKED and sum(agreed for _, agreed in checks) < LEAST_AGREEING:
                self.holds_from[pair] = min(time for time, agreed in checks if not agreed)
                del self.overlaps[pair], self._checks[pair]
                self.schedule.start_again(pair)
                return False
        return True

    def _was_rehearsed(self, pair: CameraPair, now: float) -> bool:
        """Whether an earlier pass over the same traffic found nothing here, or the mapping that is known now."""
        if now > self._rehearsed_until:
            return False
        known = self.overlaps.get(pair)
        return pair not in self._rehearsal_found or bool(known and known.learned_at > now - MAX_OFFSET_SECONDS)

    def _search(
        self, pair: CameraPair, recent: Mapping[str, Sequence[TrackletFeatures]], known: Overlap | None, any_clock: bool
    ) -> Overlap | None:
        moving = [[one for one in recent[camera] if one.moved and one.end > self.holds_from[pair]] for camera in pair]
        if min(map(len, moving)) < FEWEST_TRACKLETS:
            return None
        # The same span of both, so that a quiet camera's vehicles are not sought where the busy one's were dropped.
        since = max(some[-SEARCHED_TRACKLETS].start if some[SEARCHED_TRACKLETS:] else -math.inf for some in moving)
        until = min(some[-1].start for some in moving) + MAX_OFFSET_SECONDS
        has_enough_from = min(some[-QUIET_TRACKLETS:][0].start for some in moving)
        earliest = max(min(until - SEARCHED_SECONDS, has_enough_from), until - QUIET_SECONDS)
        since = max(since - (abs(known.offset_seconds) if known else 0), earliest)
        first, second = ([one for one in some if since <= one.start <= until] for some in moving)
        if min(len(first), len(second)) < FEWEST_TRACKLETS:
            return None
        here, there = Paths(first), Paths(second)
        if known:
            return find_overlap(here, there, [known.offset_seconds])
        expected = self._implied_offsets(pair)[:1] or [0.0]
        found = find_overlap(here, there, expected, self._layout.declares_overlap(*pair))
        return found or (find_overlap(here, there, likely_offsets(here, there)) if any_clock else None)

    def _neighbours(self) -> dict[str, set[str]]:
        neighbours = defaultdict(set)
        for first, second in self.overlaps:
            neighbours[first].add(second)
            neighbours[second].add(first)
        return neighbours

    def _implied_offsets(self, pair: CameraPair) -> list[float]:
        """By way of each camera that overlaps both."""

        def ahead(camera: str, of: str) -> float:
            return self.overlaps[camera_pair(camera, of)].offset_seconds * (1 if of < camera else -1)

        neighbours = self._neighbours()
        return [ahead(via, pair[0]) + ahead(pair[1], via) for via in sorted(neighbours[pair[0]] & neighbours[pair[1]])]
