"""The tracklets that the matcher remembers, with their vectors and their passages."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pipeline.matching.arrays import NOBODY, Floats, Ints, find, unit
from pipeline.matching.table import DECIDED, LIKELY, Lessons, Rows, make_rows, make_trips
from pipeline.matching.values import Fusion, TrackletFeatures
from pipeline.matching.view_bias import ViewBias

HISTORY = 400  # tracklets remembered for each camera, besides those that can still be matched
COHORT = 256  # recent vehicles that show how alike strangers are


class Memory:
    """`rows` is replaced whenever tracklets come or go, and its columns are changed in place otherwise."""

    def __init__(self, camera_index: Mapping[str, int], bias: ViewBias) -> None:
        self.cameras = len(camera_index)
        self.fusions: dict[int, tuple[Fusion, ...]] = {}
        self._camera_index, self._bias = camera_index, bias
        self._words: dict[str, int] = {}
        self._vectors: dict[int, Floats] = {}
        self._dimensions = 1
        self.rows = make_rows([], camera_index, self._words)
        self.lessons = Lessons.of(self.rows, make_trips(self.rows, self.rows.id, self.rows.id, 0), np.empty(0))

    def admit(self, tracklets: Sequence[TrackletFeatures]) -> None:
        """Add these, or replace earlier reports of them. Ids depend on thread timing, so they order nothing."""
        if not tracklets:
            return
        tracklets = sorted(tracklets, key=lambda tracklet: (tracklet.start, tracklet.camera, tracklet.entry))
        new, rows = make_rows(tracklets, self._camera_index, self._words), self.rows
        old = find(rows.id, new.id)
        known = old != NOBODY
        for column in DECIDED:
            getattr(new, column)[known] = getattr(rows, column)[old[known]]
        typical = new.moved & new.final & ~np.append(rows.final, False)[old]  # each is counted once
        rows = Rows.join([rows[np.delete(np.arange(len(rows)), old[known])], new])
        self.rows = rows[np.lexsort((rows.entry[:, 0], rows.camera, rows.start))]
        self._vectors |= {tracklet.id: tracklet.embedding for tracklet in tracklets}
        self._dimensions = len(tracklets[0].embedding)
        if typical.any():
            self._bias.learn(new.camera[typical], new.heading[typical], self._raw_vectors(new.id[typical]))

    def fuse(self, changed: Mapping[int, tuple[Fusion, ...]]) -> None:
        """Replace these tracklets' fusions, and work out the passages again."""
        self.fusions |= changed
        if not self.fusions:
            return
        rows = self.rows
        pairs = [(id, fusion.other) for id, fusions in self.fusions.items() for fusion in fusions if fusion.accepted]
        ends = find(rows.id, np.array(pairs, int).ravel()).reshape(-1, 2)
        ends = ends[(ends != NOBODY).all(axis=1)]
        graph = coo_array((np.ones(len(ends)), (ends[:, 0], ends[:, 1])), shape=(len(rows), len(rows)))
        passages = connected_components(graph, directed=False)[1]
        firsts = np.unique(passages, return_index=True)[1]
        latest_first = np.argsort(-rows.end, kind="stable")
        lasts = latest_first[np.unique(passages[latest_first], return_index=True)[1]]
        current = np.flatnonzero(rows.has_vector)  # the rest keep what they had, as their fusions may be gone
        rows.passage[current] = rows.id[firsts[passages[current]]]
        rows.enters_first[current] = firsts[passages[current]] == current
        rows.leaves_last[current] = lasts[passages[current]] == current

    def teach(self, arrivals: Ints, lessons: Lessons) -> None:
        """Replace what is known of how the tracklets with these ids came."""
        self.lessons = Lessons.join([self.lessons[~np.isin(self.lessons.later, arrivals)], lessons])

    def vectors(self, indices: Ints) -> Floats:
        """(indices, dimensions): unit vectors less their views' bias. A passage's is the mean of all its sides."""
        rows = self.rows
        if not self.fusions or not len(indices):
            return self._corrected(indices)
        passages, wanted = np.unique(rows.passage[indices], return_inverse=True)
        members = np.flatnonzero(np.isin(rows.passage, passages) & rows.has_vector)
        cells = passages.searchsorted(rows.passage[members]), np.arange(len(members))
        weights = coo_array(
            (np.sqrt(rows.quality[members] + 1).astype(np.float32), cells), (len(passages), len(members))
        )
        return unit(weights @ self._corrected(members))[wanted]

    def forget(self, matchable_from: Floats, now: float) -> list[int]:
        """Keep what ended after its camera's `matchable_from`, and each camera's tracklets that are nearest in time.

        Only the former keep their vectors. Returns the ids that have lost theirs.
        """
        rows = self.rows
        needed = rows.has_vector & (rows.undecided | ~rows.final | (rows.end > matchable_from[rows.camera]))
        needed[np.flatnonzero(rows.has_vector & rows.moved)[-COHORT:]] = True
        released: list[int] = rows.id[rows.has_vector & ~needed].tolist()
        for id in released:
            del self._vectors[id]
        rows.has_vector = needed.copy()
        # While a departure is kept, so is all that could say whether it has been seen again, as at a car park's exit.
        answers = (rows.probability > LIKELY) & np.isin(rows.predecessor, rows.id[needed])
        kept_from = np.full(self.cameras, np.inf)
        np.minimum.at(kept_from, rows.camera[answers], rows.start[answers])
        needed |= (rows.start >= kept_from[rows.camera]) & (rows.start <= now)
        nearest_first = np.lexsort((np.abs(rows.end - now), rows.camera))
        cameras = rows.camera[nearest_first]
        needed[nearest_first[np.arange(len(rows)) - cameras.searchsorted(cameras) < HISTORY]] = True
        for id in rows.id[~needed].tolist():
            self.fusions.pop(id, None)
        if not needed.all():
            self.rows, self.lessons = rows[needed], self.lessons[~np.isin(self.lessons.later, rows.id[~needed])]
        return released

    def rewind(self) -> None:
        """Let go of all but the trips that were found."""
        self.rows.claims[:] = self.rows.undecided[:] = self.rows.has_vector[:] = False
        self._vectors, self.fusions = {}, {}

    def _corrected(self, indices: Ints) -> Floats:
        rows = self.rows
        vectors = self._raw_vectors(rows.id[indices])
        return self._bias.correct(rows.camera[indices], rows.heading[indices], vectors) if len(indices) else vectors

    def _raw_vectors(self, ids: Ints) -> Floats:
        return np.array([self._vectors[id] for id in ids.tolist()], np.float32).reshape(-1, self._dimensions)
