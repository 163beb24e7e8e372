"""Multi-target multi-camera (MTMC) matching through time: first within each place, and then between places.

Its clock is the cameras' own, so the order in which threads deliver makes no difference.
"""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product

import numpy as np

from pipeline.matching.arrays import NOBODY, Floats, Ints, Mask, find
from pipeline.matching.link_discovery import LinkSearch
from pipeline.matching.link_model import LinkModel
from pipeline.matching.memory import Memory
from pipeline.matching.overlap.places import PlaceMatcher
from pipeline.matching.priors import HORIZON_SECONDS, Priors
from pipeline.matching.similarity import compare
from pipeline.matching.solving import Parts, Policy, solve
from pipeline.matching.table import Lessons
from pipeline.matching.turns import Turns
from pipeline.matching.values import CameraPair, Decision, Layout, Overlap, TrackletFeatures

LOOK_BACK_ROUNDS = 2
REHEARSED = 150  # tracklets for each camera


@dataclass(frozen=True)
class Pace:
    step_seconds: float
    """Between decisions."""
    patience_seconds: float
    """How long a decision stays open to later arrivals."""
    rounds: int
    """Of deciding and learning at each step."""


PROVISIONAL_PACE = Pace(step_seconds=120, patience_seconds=0, rounds=3)
"""For recordings, which hindsight will solve again."""


def live_pace(cameras: int) -> Pace:
    """A large site takes longer steps, so that each tracklet is weighed fewer times."""
    return Pace(step_seconds=min(max(cameras / 40, 5), 30), patience_seconds=30, rounds=1)


def hindsight_pace(cameras: int) -> Pace:
    """A large site takes shorter steps, so that a step's tracklets fit in memory."""
    return Pace(step_seconds=min(max(60_000 / max(cameras, 1), 120), 600), patience_seconds=120, rounds=12)


class Matcher:
    """Feed it tracklets with `add`, and collect decisions with `advance`."""

    def __init__(
        self,
        layout: Layout,
        min_probability: float,
        pace: Pace | None = None,
        overlaps: Iterable[Overlap] = (),
        parts: Parts | None = None,
    ) -> None:
        self.now = -math.inf
        """The cameras' time up to which it has decided."""
        self.rehearsing = False
        """While it is, a settled match does not keep its predecessor from a better one that comes later."""
        self._priors, self._pace = Priors(layout), pace or live_pace(len(layout.locations))
        self._policy = Policy(min_probability, layout.different, parts or Parts())
        self._places = PlaceMatcher(layout, min_probability, overlaps)
        self._memory = Memory(self._priors.index, self._policy.parts.bias(self._priors.cameras))
        self._links, self._turns = LinkSearch(self._priors), Turns()
        self._horizons = self._priors.horizons
        self._decisions: dict[int, Decision] = {}  # as last given, for the rows that have a vector
        self._waiting: list[tuple[float, bool, int, TrackletFeatures]] = []
        self._added = 0
        self._rehearsed_until = -math.inf

    @property
    def overlaps(self) -> dict[CameraPair, Overlap]:
        """As believed now."""
        return dict(self._places.atlas.overlaps)

    def has_rehearsed(self, tracklets: int, seconds: float) -> bool:
        """Whether so much traffic, over so long, shows the site well enough."""
        return tracklets > REHEARSED * self._priors.cameras and seconds > 2 * self._horizons.max()

    def add(self, tracklets: Iterable[TrackletFeatures]) -> None:
        """In any order. A later report of a tracklet replaces an earlier one."""
        for tracklet in tracklets:
            self._added += 1
            heapq.heappush(self._waiting, (tracklet.reported, tracklet.final, self._added, tracklet))

    def advance(self, watermark: float) -> list[Decision]:
        """What has changed, given that all tracklets reported before `watermark` have been added."""
        changed: dict[int, Decision] = {}
        while (tick := self._next_tick()) < watermark:
            arrivals = {}
            while self._waiting and self._waiting[0][0] <= tick:
                tracklet = heapq.heappop(self._waiting)[-1]
                arrivals[tracklet.id] = tracklet
            self.now = tick
            changed |= self._step(list(arrivals.values()), last=watermark == math.inf and not self._waiting)
        return list(changed.values())

    def recall(self, history: Sequence[tuple[TrackletFeatures, Decision]]) -> None:
        """Take up where an earlier matcher left off. Links are learned again from what it decided."""
        if not history:
            return
        memory, decisions = self._memory, [decision for _, decision in history]
        self._places.recall(history)
        memory.admit([tracklet for tracklet, _ in history])
        memory.fuse({decision.tracklet: decision.fusions for decision in decisions if decision.fusions})
        self._decisions |= {decision.tracklet: decision for decision in decisions}
        rows = memory.rows
        later = find(rows.id, np.array([decision.tracklet for decision in decisions]))
        rows.predecessor[later] = [decision.predecessor or NOBODY for decision in decisions]
        rows.weighed[later] = True
        rows.probability[later] = [decision.probability for decision in decisions]
        rows.rejoins[later] = ["position" in decision.evidence for decision in decisions]
        rows.claims[later] = [decision.accepted and decision.settled for decision in decisions]
        earlier = find(rows.id, rows.predecessor[later])
        paired = (earlier != NOBODY) & rows.has_vector[earlier] & ~rows.rejoins[later]
        drives = compare(memory, earlier[paired], later[paired])
        memory.teach(rows.id[later], Lessons.of(rows, drives, rows.probability[drives.later]))
        self._horizons = self._learn().horizons()

    def rewind(self, rehearsed_until: float) -> None:
        """Go back to the beginning, keeping only what was learned. It has seen all that entered before that time."""
        self._memory.rewind()
        self._places.rewind(rehearsed_until)
        self._decisions, self.now, self._rehearsed_until = {}, -math.inf, rehearsed_until

    def _step(self, arrivals: list[TrackletFeatures], last: bool) -> dict[int, Decision]:
        """Take in one tick's reports, fuse within places, decide between places, and forget."""
        memory = self._memory
        self._turns.note(tracklet for tracklet in arrivals if tracklet.final)
        memory.admit(arrivals)
        fused, rearranged = self._fuse(arrivals, last)

        rows = memory.rows
        news = rows.has_vector & np.isin(rows.id, [*fused, *(tracklet.id for tracklet in arrivals)])
        affected = news | (rows.has_vector & rearranged)
        kept = self._past_revising(affected)
        changed = {id: replace(self._decisions[id], settled=True) for id in rows.id[news & kept].tolist()}
        self._reopen(affected & ~kept)
        if rows.undecided.any():
            changed |= self._decide(last)
        changed = {id: replace(decision, fusions=memory.fusions.get(id, ())) for id, decision in changed.items()}

        earliest = rows.start[rows.undecided].min(initial=self.now - self._pace.patience_seconds)
        for id in memory.forget(earliest - self._horizons, self.now):
            self._decisions.pop(id, None)
        return changed

    def _fuse(self, arrivals: list[TrackletFeatures], last: bool) -> tuple[list[int], Mask]:
        """The ids whose fusions have changed, and the rows whose part in a passage or a place has."""
        rows, atlas = self._memory.rows, self._places.atlas
        was_first, known = rows.enters_first.copy(), set(atlas.overlaps)
        fusions = self._places.advance(arrivals, last)
        self._memory.fuse(fusions)
        newly_placed = [self._priors.index[camera] for pair in atlas.overlaps.keys() - known for camera in pair]
        return list(fusions), (rows.enters_first != was_first) | np.isin(rows.camera, newly_placed)

    def _past_revising(self, among: Mask) -> Mask:
        """The rows that keep their answer, because their predecessor could not be found again."""
        rows = self._memory.rows
        stood_for_long = rows.reported > rows.start + HORIZON_SECONDS
        predecessor_forgotten = rows.claims & ~np.isin(rows.predecessor, rows.id[rows.has_vector])
        kept = among & (stood_for_long | predecessor_forgotten)
        kept[kept] = [id in self._decisions for id in rows.id[kept].tolist()]
        return np.asarray(kept)

    def _decide(self, last: bool) -> dict[int, Decision]:
        """The decisions that are new, different or settled."""
        rows, changed = self._memory.rows, {}
        decisions = solve(self._memory, self._learn, self._policy, self._pace.rounds)
        if due := [self._priors.index[camera] for camera in self._turns.take(last)]:
            decisions = self._look_back(due) or decisions
        undecided = np.flatnonzero(rows.undecided)
        settled = last | (self._settles_at()[undecided] <= self.now)
        rows.undecided[undecided] = ~settled
        rows.claims[undecided] = settled & [decision.accepted and not self.rehearsing for decision in decisions]
        for decision, is_settled in zip(decisions, settled.tolist(), strict=True):
            before = self._decisions.get(decision.tracklet)
            as_before = before and (before.predecessor, before.accepted) == (decision.predecessor, decision.accepted)
            if is_settled or not as_before:
                changed[decision.tracklet] = replace(decision, settled=is_settled)
        self._decisions |= changed
        return changed

    def _reopen(self, which: Mask) -> None:
        rows = self._memory.rows
        rows.undecided[which], rows.claims[which] = True, False
        for id in rows.id[which].tolist():
            self._decisions.pop(id, None)

    def _look_back(self, cameras: list[int]) -> list[Decision]:
        """Search for links into these cameras, and learn again from their unmatched arrivals, now that more is known.

        Only a new link reopens those. Returns the decisions of the undecided rows, if they were weighed again.
        """
        rows = self._memory.rows
        self._horizons = self._learn().horizons()
        if self.now <= self._rehearsed_until:
            return []
        routes = self._links.search(self._memory, cameras, self._horizons, self._place_numbers())
        if not self.rehearsing:  # a rehearsal's links must serve the whole period, and not only its end
            self._links.drop_unconfirmed()
        unmatched = np.isin(rows.camera, cameras) & rows.arrives & rows.has_vector & ~rows.claims & ~rows.undecided
        if not routes and self._pace.rounds > 1:  # the step's own rounds have learned enough
            return []
        self._reopen(unmatched & np.isin(rows.camera, np.array(routes, int) % self._priors.cameras))
        undecided = rows.undecided.copy()
        rows.undecided |= unmatched
        decisions = solve(self._memory, self._learn, self._policy, max(self._pace.rounds, LOOK_BACK_ROUNDS))
        decisions = list(compress(decisions, undecided[rows.undecided]))
        rows.undecided = undecided
        return decisions

    def _place_numbers(self) -> Ints:
        """(cameras,): shared by the cameras of a place."""
        numbers = np.arange(self._priors.cameras)
        for place in self._places.atlas.places():
            cameras = [self._priors.index[camera] for overlap in place for camera in overlap.cameras]
            numbers[cameras] = min(cameras)
        return numbers

    def _learn(self) -> LinkModel:
        rows = self._memory.rows
        now = min(self.now, rows.reported[rows.has_vector].max())  # the video may end long before the tick
        overlapping = {self._priors.route(*way) for pair in self._places.atlas.overlaps for way in product(pair, pair)}
        return LinkModel(self._memory, self._priors, now, self._links.found, overlapping)

    def _next_tick(self) -> float:
        """Ticks fall on multiples of the step, and are skipped while nothing is due."""
        settling = self._settles_at()[self._memory.rows.undecided].min(initial=math.inf)
        due = min(float(settling), self._waiting[0][0] if self._waiting else math.inf)
        step = self._pace.step_seconds
        return due if due == math.inf else max(math.ceil(due / step) * step, self.now + step)

    def _settles_at(self) -> Floats:
        """A vehicle that stays in view is settled once no predecessor could still be remembered."""
        rows = self._memory.rows
        return np.where(rows.final, rows.reported + self._pace.patience_seconds, rows.start + HORIZON_SECONDS)
