"""Which pairs of cameras to search for overlap, and when. A camera's cost does not depend on the size of the site."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.matching.arrays import Floats
from pipeline.matching.turns import MOST_BETWEEN_TURNS, Turns
from pipeline.matching.values import CameraPair, Layout, TrackletFeatures, camera_pair
from pipeline.values.geography import metres_between

GROWTH = 1.3  # of a pair's traffic since its last search, without which the answer would be the same
PARTNERS = 4  # cameras that are searched at each turn, besides those known to overlap
SMALL_SITE = 8  # cameras; on a larger one, only the first partner of a turn is tried for a wrong clock
COMPARED = 256  # cameras whose activity is compared at each turn; on a larger site they rotate
FARTHEST_METRES = 600.0  # between two cameras that could see one spot
ACTIVITY_SECONDS = 300
# What moves a partner up or down, against a correlation of activity between -1 and 1.
HINTED, EACH_FAILURE = 1.0, -0.15


class SearchSchedule:
    """Cameras take turns as their traffic comes in, and each tries the partners whose comings and goings match best."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._cameras = layout, sorted(layout.locations)
        self.turns = Turns()
        self._seen_at_search: Counter[CameraPair] = Counter()
        self._searches: Counter[CameraPair] = Counter()

    def start_again(self, cameras: CameraPair) -> None:
        """Search soon and often, as for new cameras."""
        for camera in cameras:
            self.turns.start_again(camera)
        for pair in [pair for pair in self._seen_at_search if set(pair) & set(cameras)]:
            del self._seen_at_search[pair], self._searches[pair]

    def due(
        self,
        recent: Mapping[str, Sequence[TrackletFeatures]],
        neighbours: Mapping[str, set[str]],
        now: float,
        last: bool,
    ) -> dict[CameraPair, bool]:
        """`neighbours` are the cameras known to overlap each. If this is the `last` chance, less new traffic will do.

        With each pair comes whether to allow for a wrong clock, which costs four times as much.
        """
        activities: dict[str, Floats] = {}
        pairs = {}
        for camera in self.turns.take(last):
            known = neighbours.get(camera, set())
            hinted = {far for near in known for far in neighbours[near]}
            others = sorted((self._compared(camera) | hinted) - known - {camera})
            others = [other for other in others if self.turns.seen[other] and self._within_sight(camera, other)]
            activities |= {one: _activity(recent[one], now) for one in [camera, *others] if one not in activities}
            promise = {
                other: activities[camera] @ activities[other]
                + HINTED * (other in hinted or self._layout.declares_overlap(camera, other))
                + EACH_FAILURE * self._searches[camera_pair(camera, other)]
                for other in others
            }
            partners = sorted(others, key=promise.__getitem__, reverse=True)[:PARTNERS]
            for other in [*sorted(known), *partners]:
                if self._has_grown(pair := camera_pair(camera, other), last):
                    self._searches[pair] += 1
                    self._seen_at_search[pair] = self.turns.seen[camera] + self.turns.seen[other]
                    pairs[pair] = len(self._cameras) <= SMALL_SITE or other in partners[:1]
        return pairs

    def _has_grown(self, pair: CameraPair, last: bool) -> bool:
        before, seen = self._seen_at_search[pair], self.turns.seen[pair[0]] + self.turns.seen[pair[1]]
        return seen > before if last else seen >= min(GROWTH * before, before + MOST_BETWEEN_TURNS)

    def _compared(self, camera: str) -> set[str]:
        """First its neighbours by name, since the cameras of one junction tend to be named alike."""
        first = self._cameras.index(camera) - COMPARED // 2 + COMPARED * (self.turns.taken[camera] - 1)
        return {self._cameras[index % len(self._cameras)] for index in range(first, first + COMPARED)}

    def _within_sight(self, camera: str, other: str) -> bool:
        here, there = self._layout.locations[camera], self._layout.locations[other]
        return not here or not there or metres_between(here, there) <= FARTHEST_METRES


def _activity(tracklets: Sequence[TrackletFeatures], now: float) -> Floats:
    """(seconds,): the moving vehicles in view in each of the last seconds, as a centred unit vector."""
    ages = now - np.reshape([(tracklet.end, tracklet.start) for tracklet in tracklets if tracklet.moved], (-1, 2))
    left, entered = ages.clip(0, ACTIVITY_SECONDS).astype(int).T
    changes = np.bincount(left, minlength=ACTIVITY_SECONDS + 1) - np.bincount(entered, minlength=ACTIVITY_SECONDS + 1)
    watched = entered.max(initial=1)
    in_view = np.zeros(ACTIVITY_SECONDS)
    in_view[:watched] = np.cumsum(changes)[:watched]
    in_view[:watched] -= in_view[:watched].mean() if watched else 0
    return np.asarray(in_view / max(float(np.linalg.norm(in_view)), 1e-9))
