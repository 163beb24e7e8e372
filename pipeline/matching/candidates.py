"""Which earlier tracklets are worth weighing for each new one. The sources propose, and motion gating culls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.matching.arrays import Floats, Ints, Mask
from pipeline.matching.link_model import LinkModel
from pipeline.matching.memory import Memory
from pipeline.matching.streams import same_side
from pipeline.matching.table import Trips, make_trips
from pipeline.values.defaults import REJOIN_SECONDS

BATCH_SECONDS = 30.0  # tracklets that start this close together share their searches
DENSE = 0.7  # copying a vector costs about a third as much as comparing it with a batch
SHORTEST_LOOP_SECONDS = 30.0  # round a block; a look-alike that comes by sooner is the next of its fleet
SEEN_TOGETHER_SECONDS = 1.0  # between overlapping cameras, a shorter gap is for their geometry to judge


class Search(NamedTuple):
    """For each of rows `queries`, the `keep` most alike among rows `pool`. With a pool for each query, all of it."""

    queries: Ints
    pool: Ints
    keep: int


@dataclass(frozen=True)
class Batch:
    """Undecided rows that start close together, and the earlier rows that no other has claimed."""

    start: float
    later: Ints
    earlier: Ints
    later_by_camera: dict[int, Ints]
    earlier_by_camera: dict[int, Ints]


def batches(model: LinkModel) -> Iterator[Batch]:
    """Of all the undecided rows."""
    rows = model.rows
    free = np.flatnonzero(rows.has_vector & ~np.isin(rows.id, rows.predecessor[rows.claims]))
    undecided = np.flatnonzero(rows.undecided)
    for later in np.split(undecided, np.flatnonzero(np.diff(rows.start[undecided] // BATCH_SECONDS)) + 1):
        earlier = free[free < later[-1]]
        yield Batch(rows.start[later[0]], later, earlier, *(_by_camera(some, rows.camera) for some in (later, earlier)))


def find_candidates(memory: Memory, model: LinkModel, searches: Iterable[Search]) -> tuple[Ints, Ints]:
    """The earlier and the later rows of the pairs that the searches find, and that could be one vehicle."""
    rows, searches = memory.rows, [search for search in searches if len(search.queries) and search.pool.size]
    compared = np.zeros(len(rows), bool)
    for queries, pool, keep in searches:
        if pool.shape[-1] > keep:
            compared[queries] = compared[pool] = True
    vectors, place = memory.vectors(np.flatnonzero(compared)), np.cumsum(compared) - 1
    pairs = [np.empty(0, int)]
    for queries, pool, keep in searches:
        if pool.shape[-1] > keep:
            pool = pool[_most_alike(vectors, place[queries], place[pool], keep)]
        pairs.append((queries[:, None] * len(rows) + pool).ravel())
    later, earlier = np.divmod(np.unique(np.concatenate(pairs)), len(rows))
    trips = make_trips(rows, earlier, later, memory.cameras)
    allowed = (earlier < later) & (rows.passage[earlier] != rows.passage[later])  # rows are in order of start
    allowed &= could_drive(model, trips) | could_rejoin(model, trips)
    return earlier[allowed], later[allowed]


def could_drive(model: LinkModel, trips: Trips) -> Mask:
    """Whether a vehicle could have left the one view and come to the other, or back to the same."""
    rows = model.rows
    returns = rows.camera[trips.earlier] == rows.camera[trips.later]
    too_soon = np.where(
        returns, trips.seconds <= 0, np.isin(trips.route, model.overlapping) & (trips.seconds < SEEN_TOGETHER_SECONDS)
    )
    same_way = returns & same_side(rows.heading[trips.earlier], rows.heading[trips.later])
    too_soon |= (
        same_way & (trips.seconds < SHORTEST_LOOP_SECONDS) & ~np.isin(trips.route, list(model.priors.declared_seconds))
    )
    has_left = rows.final[trips.earlier] | (trips.seconds < 0)
    travels = rows.departs[trips.earlier] & rows.arrives[trips.later] & has_left & ~too_soon
    return travels & model.priors.possible(trips.route, trips.seconds)


def could_rejoin(model: LinkModel, trips: Trips) -> Mask:
    """Whether the two could be pieces of one track."""
    rows = model.rows
    same_camera = rows.camera[trips.earlier] == rows.camera[trips.later]
    return np.asarray(same_camera & rows.final[trips.earlier] & (trips.seconds > 0) & (trips.seconds < REJOIN_SECONDS))


def _most_alike(vectors: Floats, queries: Ints, pool: Ints, keep: int) -> Ints:
    """(queries, keep): positions in `pool`. A pool that fills most of a run of rows is not worth copying out."""
    first, end = pool.min(), pool.max() + 1
    if len(pool) > DENSE * (end - first):
        cosines = (vectors[first:end] @ vectors[queries].T)[pool - first]
    else:
        cosines = vectors[pool] @ vectors[queries].T
    return np.argpartition(cosines.T, -keep, axis=1)[:, -keep:]


def _by_camera(indices: Ints, cameras: Ints) -> dict[int, Ints]:
    ordered = indices[np.argsort(cameras[indices], kind="stable")]
    present, firsts = np.unique(cameras[ordered], return_index=True)
    return dict(zip(present.tolist(), np.split(ordered, firsts[1:]), strict=False))
