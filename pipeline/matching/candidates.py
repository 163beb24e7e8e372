"""Which earlier sightings are worth weighing for each new one: by time and road first, then by likeness."""

from collections.abc import Iterator
from typing import NamedTuple

import faiss
import numpy as np

from pipeline.matching.priors import Priors
from pipeline.matching.table import Array, VectorsOf
from pipeline.values.defaults import REJOIN_SECONDS

BATCH_SECONDS = 30.0  # sightings that start this close together share one search
ON_LINKS, ELSEWHERE = 10, 5  # candidates kept from the known roads into a camera, and from each search of all cameras
NEARBY_SECONDS = 150.0
# A search of all cameras is what finds new roads. On a large site it takes the latest sightings, for a sample of the
# arrivals, so that its cost is bounded.
WIDEST, MOST_COMPARISONS = 16_384, 4_000_000


class Search(NamedTuple):
    """For each of rows `queries`, the `keep` most alike among rows `pool`."""

    queries: Array
    pool: Array
    keep: int


def plan_searches(rows: Array, links: tuple[Array, Array], priors: Priors) -> Iterator[Search]:
    """The searches for the open rows. `links` are the learned routes, and the longest time to expect on each."""
    start, end, camera, moved = (np.ascontiguousarray(rows[name]) for name in ("start", "end", "camera", "moved"))
    claimed = np.isin(rows["id"], rows["trip"]["predecessor"][rows["claims"]])
    free, opened = np.flatnonzero(rows["at_hand"] & rows["final"] & ~claimed), np.flatnonzero(rows["open"])
    roads: list[dict[int, float]] = [{} for _ in range(priors.cameras)]
    for route, seconds in zip(
        *(np.concatenate(both).tolist() for both in zip(links, priors.roads, strict=True)), strict=True
    ):
        origin, destination = divmod(route, priors.cameras)
        roads[destination][origin] = max(seconds, roads[destination].get(origin, 0))

    for batch in np.split(opened, np.flatnonzero(np.diff(start[opened] // BATCH_SECONDS)) + 1):
        before, first = free[free < batch[-1]], start[batch[0]]
        travellers = batch[moved[batch]]
        unexplained = travellers[np.argsort(rows["trip"]["probability"][travellers], kind="stable")]
        for seconds in (NEARBY_SECONDS, priors.horizon):
            pool = before[moved[before] & (end[before] > first - seconds)][-WIDEST:]
            yield Search(unexplained[: MOST_COMPARISONS // (len(pool) + 1)], pool, ELSEWHERE)
        seen_by = _by_camera(before, camera, priors.cameras)
        for here, queries in enumerate(_by_camera(batch, camera, priors.cameras)):
            if len(queries):
                yield Search(queries, seen_by[here][end[seen_by[here]] > first - REJOIN_SECONDS], ON_LINKS)
                pool = np.concatenate(
                    [queries[:0], *(seen_by[o][end[seen_by[o]] > first - s] for o, s in roads[here].items())]
                )
                yield Search(queries, pool[moved[pool]], ON_LINKS)


def find_candidates(rows: Array, searches: list[Search], vectors_of: VectorsOf, priors: Priors) -> tuple[Array, Array]:
    """Pairs of rows that could be one vehicle."""
    faiss.omp_set_num_threads(1)  # the searches are small, and the cores are busy with video
    pairs = [np.empty(0, int)]
    used = np.zeros(len(rows), bool)
    for queries, pool, keep in searches:
        if len(pool) > keep:
            used[queries] = used[pool] = True
    vectors, place = vectors_of(np.flatnonzero(used)), np.cumsum(used) - 1
    for queries, pool, keep in searches:
        best = np.arange(len(pool))[None]
        if len(pool) > keep:
            _, best = faiss.knn(vectors[place[queries]], vectors[place[pool]], keep, faiss.METRIC_INNER_PRODUCT)
        pairs.append((queries[:, None] * len(rows) + pool[best]).ravel())
    later, earlier = np.divmod(np.unique(np.concatenate(pairs)), len(rows))
    origin, destination = rows["camera"][earlier].astype(int), rows["camera"][later]
    seconds = rows["start"][later] - rows["end"][earlier]
    journey = (
        rows["moved"][earlier] & rows["moved"][later] & priors.possible(origin * priors.cameras + destination, seconds)
    )
    journey &= rows["closes"][earlier] & rows["opens"][later]
    resumes = (seconds > 0) & (journey | (seconds < REJOIN_SECONDS))
    allowed = (
        (earlier < later)
        & (rows["passage"][earlier] != rows["passage"][later])
        & np.where(origin == destination, resumes, journey)
    )  # rows are in order of start
    return earlier[allowed], later[allowed]


def _by_camera(indices: Array, camera: Array, cameras: int) -> list[Array]:
    ordered = indices[np.argsort(camera[indices], kind="stable")]
    bounds = np.searchsorted(camera[ordered], np.arange(cameras + 1)).tolist()
    return [ordered[bounds[number] : bounds[number + 1]] for number in range(cameras)]
