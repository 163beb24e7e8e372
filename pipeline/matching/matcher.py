"""Matching through time. Its clock is the cameras' own, so the order in which threads deliver makes no difference."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.matching.appearance import COHORT
from pipeline.matching.camera_bias import CameraBias
from pipeline.matching.chains import groups
from pipeline.matching.overlap.places import PlaceMatcher
from pipeline.matching.priors import Priors
from pipeline.matching.solving import Policy, describe, solve
from pipeline.matching.table import NOBODY, ROW, Array, find, make_rows
from pipeline.matching.values import CameraPair, Decision, Fusion, Layout, Overlap, TrackletFeatures

HISTORY = 400  # sightings remembered for each camera, besides those that can still be matched


@dataclass(frozen=True)
class Pace:
    step_seconds: float
    """Between decisions."""
    patience_seconds: float
    """How long a decision stays open to later arrivals."""
    rounds: int
    """Of deciding and learning at each step."""


def live_pace(cameras: int) -> Pace:
    """A large site takes longer steps, so that each tracklet is weighed fewer times."""
    return Pace(step_seconds=min(max(cameras / 40, 5), 30), patience_seconds=30, rounds=1)


def hindsight_pace(cameras: int) -> Pace:
    """A large site takes shorter steps, so that a step's tracklets fit in memory."""
    return Pace(step_seconds=min(max(60_000 / max(cameras, 1), 120), 600), patience_seconds=120, rounds=12)


class Matcher:
    """Feed it sightings with `add`, and collect decisions with `advance`."""

    def __init__(
        self,
        layout: Layout,
        min_probability: float,
        pace: Pace | None = None,
        without: Iterable[str] = (),
        overlaps: Iterable[Overlap] = (),
    ) -> None:
        self._priors, self._pace = Priors(layout), pace or live_pace(len(layout.locations))
        self._policy = Policy(min_probability, layout.different, frozenset(without))
        self._places = PlaceMatcher(layout, min_probability, overlaps)
        self._fusions: dict[int, tuple[Fusion, ...]] = {}
        self._bias = CameraBias(self._priors.cameras)
        self._rows: Array = np.empty(0, ROW)  # in order of start
        self._kinds: dict[str, int] = {}
        self._vectors: dict[int, Array] = {}
        self._decisions: dict[int, Decision] = {}
        self._waiting: list[tuple[float, int, int, TrackletFeatures]] = []
        self._added = 0
        self._now = -math.inf

    @property
    def overlaps(self) -> dict[CameraPair, Overlap]:
        """As believed now."""
        return dict(self._places.atlas.overlaps)

    @property
    def now(self) -> float:
        """The cameras' time up to which it has decided."""
        return self._now

    def add(self, tracklets: Iterable[TrackletFeatures]) -> None:
        """In any order. A later report of a tracklet replaces an earlier one."""
        for tracklet in tracklets:
            self._added += 1
            heapq.heappush(self._waiting, (tracklet.reported, tracklet.final, self._added, tracklet))

    def advance(self, watermark: float) -> list[Decision]:
        """What has changed, given that all sightings reported before `watermark` have been added."""
        changed: dict[int, Decision] = {}
        while (tick := self._next_tick()) < watermark:
            arrivals = {}
            while self._waiting and self._waiting[0][0] <= tick:
                tracklet = heapq.heappop(self._waiting)[-1]
                arrivals[tracklet.id] = tracklet
            self._now = tick
            changed |= self._step(list(arrivals.values()), last=watermark == math.inf and not self._waiting)
        return list(changed.values())

    def recall(self, history: Sequence[tuple[TrackletFeatures, Decision]]) -> None:
        """Take up where an earlier matcher left off. Links are learned again from what it decided."""
        if not history:
            return
        self._admit([tracklet for tracklet, _ in history])
        self._places.recall(history)
        decisions = [decision for _, decision in history]
        self._fusions |= {decision.tracklet: decision.fusions for decision in decisions if decision.fusions}
        self._label()
        self._decisions |= {decision.tracklet: decision for decision in decisions}
        rows = self._rows
        earlier = find(rows["id"], np.array([decision.predecessor or NOBODY for decision in decisions]))
        later = find(rows["id"], np.array([decision.tracklet for decision in decisions]))
        paired = (earlier != NOBODY) & rows["at_hand"][earlier]
        trips = describe(rows, self._vectors_of, earlier[paired], later[paired], self._policy).trips
        trips["probability"] = np.array([decision.probability for decision in decisions])[paired]
        trips["rejoins"] = np.array(["position" in decision.evidence for decision in decisions])[paired]
        rows["trip"][later[paired]] = trips
        rows["claims"][later] = [decision.accepted and decision.settled for decision in decisions]

    def rewind(self) -> None:
        """Go back to the beginning, keeping only what was learned."""
        self._rows["claims"] = self._rows["open"] = self._rows["at_hand"] = False
        self._places.rewind()
        self._vectors, self._decisions, self._fusions, self._now = {}, {}, {}, -math.inf

    def _next_tick(self) -> float:
        """Ticks fall on multiples of the step, and are skipped while nothing is due."""
        opened = self._rows[np.flatnonzero(self._rows["open"])]
        due = min(self._settles_at(opened).min(initial=math.inf), self._waiting[0][0] if self._waiting else math.inf)
        step = self._pace.step_seconds
        return due if due == math.inf else max(math.ceil(due / step) * step, self._now + step)

    def _settles_at(self, rows: Array) -> Array:
        """A vehicle that stays in view is settled once no predecessor could still be remembered."""
        leaves = rows["reported"] + self._pace.patience_seconds
        return np.asarray(np.where(rows["final"], leaves, rows["start"] + self._priors.horizon))

    def _step(self, arrivals: list[TrackletFeatures], last: bool) -> dict[int, Decision]:
        changed = {}
        if arrivals:
            self._admit(arrivals)
        index = find(self._rows["id"], np.array([tracklet.id for tracklet in arrivals], dtype=int))
        for tracklet, row in zip(arrivals, index, strict=True):
            if tracklet.id in self._decisions and tracklet.reported > tracklet.start + self._priors.horizon:
                changed[tracklet.id] = replace(self._decisions[tracklet.id], settled=True)
            else:
                self._rows["open"][row], self._rows["claims"][row] = True, False
                self._decisions.pop(tracklet.id, None)
        rows = self._rows
        fused = self._places.advance(arrivals, last)
        self._fusions |= fused
        was_first = rows["opens"].copy()
        self._label()
        again = rows["at_hand"] & (np.isin(rows["id"], list(fused)) | (rows["opens"] != was_first))
        rows["open"][again], rows["claims"][again] = True, False
        for id in rows["id"][again].tolist():
            self._decisions.pop(id, None)
        opened = np.flatnonzero(rows["open"])
        if len(opened):
            now = min(self._now, rows["reported"][rows["at_hand"]].max())  # the video may end long before the tick
            decisions = solve(rows, self._vectors_of, self._priors, self._policy, now, self._pace.rounds)
            settled = last | (self._settles_at(rows[opened]) <= self._now)
            rows["open"][opened] = ~settled
            rows["claims"][opened] = settled & [decision.accepted for decision in decisions]
            for decision, is_settled in zip(decisions, settled.tolist(), strict=True):
                before, id = self._decisions.get(decision.tracklet), decision.tracklet
                if (
                    is_settled
                    or not before
                    or (before.predecessor, before.accepted) != (decision.predecessor, decision.accepted)
                ):
                    changed[id] = self._decisions[id] = replace(
                        decision, settled=is_settled, fusions=self._fusions.get(id, ())
                    )
        self._forget()
        return changed

    def _label(self) -> None:
        rows = self._rows
        rows["passage"], rows["opens"], rows["closes"] = rows["id"], True, True
        for ids in groups((id, f.other) for id, fusions in self._fusions.items() for f in fusions if f.accepted):
            members = np.flatnonzero(np.isin(rows["id"], list(ids)))
            rows["passage"][members], rows["opens"][members], rows["closes"][members] = min(ids), False, False
            rows["opens"][members[0]] = rows["closes"][members[rows["end"][members].argmax()]] = True

    def _admit(self, tracklets: list[TrackletFeatures]) -> None:
        """Ids depend on which thread was first, so nothing is ordered by them."""
        tracklets = sorted(tracklets, key=lambda s: (s.start, s.camera, s.entry))
        new, rows = make_rows(tracklets, self._priors.index, self._kinds), self._rows
        known = find(rows["id"], new["id"])
        for column in ("trip", "claims"):
            new[column][known != NOBODY] = rows[column][known[known != NOBODY]]
        counted = np.append(rows["final"], False)[known]
        rows = np.concatenate([np.delete(rows, known[known != NOBODY]), new])
        self._rows = rows[np.lexsort((rows["entry"][:, 0], rows["camera"], rows["start"]))]
        self._vectors |= {tracklet.id: tracklet.embedding for tracklet in tracklets}
        if (typical := new["moved"] & new["final"] & ~counted).any():
            cameras = new["camera"][typical] * ("bias" not in self._policy.without)
            self._bias.learn(cameras, np.array([self._vectors[id] for id in new["id"][typical].tolist()], np.float32))

    def _vectors_of(self, indices: Array) -> Array:
        vectors = np.array([self._vectors[id] for id in self._rows["id"][indices].tolist()], np.float32)
        cameras = self._rows["camera"][indices] * ("bias" not in self._policy.without)
        return np.asarray(self._bias.correct(cameras, vectors) if len(indices) else np.empty((0, 1), np.float32))

    def _forget(self) -> None:
        """Keep what could still be matched, and each camera's sightings that are nearest in time."""
        rows = self._rows
        earliest = rows["start"][rows["open"]].min(initial=self._now - self._pace.patience_seconds)
        needed = rows["at_hand"] & (~rows["final"] | (rows["end"] > earliest - self._priors.horizon))
        needed[np.flatnonzero(rows["at_hand"] & rows["moved"])[-COHORT:]] = True
        for id in rows["id"][rows["at_hand"] & ~needed].tolist():
            del self._vectors[id]
            self._decisions.pop(id, None)
            self._fusions.pop(id, None)
        rows["at_hand"] = needed
        order = np.lexsort((np.abs(rows["end"] - self._now), rows["camera"]))
        rank = np.arange(len(rows)) - np.searchsorted(rows["camera"][order], rows["camera"][order])
        needed[order[rank < HISTORY]] = True
        self._rows = rows if needed.all() else rows[needed]
