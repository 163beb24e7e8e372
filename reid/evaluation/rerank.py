"""Zhong et al., "Re-ranking Person Re-identification with k-reciprocal Encoding", CVPR 2017.

The neighbour sets are sparse matrices, so memory grows with the number of images and not with its square.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from reid.evaluation.blocks import cosine_rows
from reid.runtime import Floats


def rerank(
    queries: Floats, gallery: Floats, k1: int = 20, k2: int = 6, original_weight: float = 0.3
) -> Iterator[Floats]:
    """Each query's similarities with the gallery, from unit vectors: one minus the paper's final distance."""
    # Where each image is looked up among all, a copy of each would take half the neighbours and four times as long.
    vectors = gallery if np.array_equal(queries, gallery) else np.concatenate([queries, gallery])
    nearest, farthest = _neighbours(vectors, max(k1 + 1, k2))
    encoding = _encode(vectors, _expanded_sets(nearest, k1), farthest)
    local = nearest[:, :k2]
    encoding = _as_sets(local) @ encoding / local.shape[1]  # local query expansion
    by_neighbour = encoding[-len(gallery) :].tocsc()
    for query, cosines in enumerate(cosine_rows(queries, gallery)):
        row = slice(*encoding.indptr[query : query + 2])
        shared = by_neighbour[:, encoding.indices[row]]
        smaller = np.minimum(shared.data, encoding.data[row].repeat(np.diff(shared.indptr)))
        overlap = np.bincount(shared.indices, smaller, len(gallery))
        jaccard, original = 1 - overlap / (2 - overlap), (2 - 2 * cosines) / farthest[query]
        yield (1 - (1 - original_weight) * jaccard - original_weight * original).astype(np.float32)


def _neighbours(vectors: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
    """Each vector's nearest, starting with itself, and its squared distance to the farthest."""
    count = min(count, len(vectors))
    nearest, lowest = np.empty((len(vectors), count), np.intp), np.empty(len(vectors), np.float32)
    for index, cosines in enumerate(cosine_rows(vectors, vectors)):
        lowest[index], cosines[index] = cosines.min(), 2  # ahead even of a copy of itself
        chosen = cosines.argpartition(-count)[-count:]
        nearest[index] = chosen[np.argsort(-cosines[chosen])]
    return nearest, (2 - 2 * lowest).clip(1e-12)


def _as_sets(members: NDArray[np.intp]) -> sparse.csr_array:
    count, size = members.shape
    return sparse.csr_array((np.ones(members.size), members.flatten(), size * np.arange(count + 1)), (count, count))


def _expanded_sets(nearest: NDArray[np.intp], k1: int) -> sparse.csr_array:
    """The k-reciprocal sets, each joined by those of its members' half-size sets that lie mostly inside it."""
    full, half = (near * near.T for near in (_as_sets(nearest[:, : k + 1]) for k in (k1, round(k1 / 2))))
    joins = ((full @ half) * full).tocsr()  # for each member, how much of its half-size set is inside
    joins.data = (3 * joins.data > 2 * half.sum(1)[joins.indices]).astype(float)
    return (full + joins @ half).tocsr()


def _encode(vectors: Floats, sets: sparse.csr_array, farthest: Floats) -> sparse.csr_array:
    """Replaces each set's entries by weights that fall with distance and sum to 1."""
    for index, vector in enumerate(vectors):
        row = slice(*sets.indptr[index : index + 2])
        weights = np.exp((2 * vectors[sets.indices[row]] @ vector - 2) / farthest[index])
        sets.data[row] = weights / weights.sum()
    return sets
