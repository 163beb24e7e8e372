import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reid.embedder import unit_rows
from reid.evaluation.rerank import rerank


def with_dense_sets(vectors, k1, k2, weight):
    """The paper's steps, one image at a time."""
    vectors = vectors.astype(float)
    distance = ((vectors[:, None] - vectors) ** 2).sum(2)
    distance /= distance.max(1, keepdims=True)
    order = distance.argsort(1)

    def reciprocal(p, k):
        return {g for g in order[p, : k + 1] if p in order[g, : k + 1]}

    V = np.zeros_like(distance)
    for p in range(len(vectors)):
        own = reciprocal(p, k1)
        halves = [reciprocal(q, round(k1 / 2)) for q in own]
        members = list(own.union(*(half for half in halves if 3 * len(half & own) > 2 * len(half))))
        V[p, members] = np.exp(-distance[p, members]) / np.exp(-distance[p, members]).sum()
    V = V[order[:, :k2]].mean(1)
    jaccard = 1 - np.minimum(V[:, None], V).sum(2) / np.maximum(V[:, None], V).sum(2)
    return (1 - weight) * jaccard + weight * distance


@given(st.integers(1, 10), st.integers(2, 50), st.integers(2, 20), st.integers(1, 6))
def test_sparse_reranking_equals_the_papers_steps(query_count, gallery_count, k1, k2):
    random = np.random.default_rng([query_count, gallery_count])
    queries, gallery = (unit_rows(random.normal(size=(n, 6)).astype(np.float32)) for n in (query_count, gallery_count))
    expected = 1 - with_dense_sets(np.vstack([queries, gallery]), k1, k2, 0.3)[:query_count, query_count:]
    np.testing.assert_allclose(list(rerank(queries, gallery, k1, k2)), expected, atol=1e-5)


def test_a_set_that_is_looked_up_in_itself_counts_each_image_once():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(60, 6)).astype(np.float32))
    np.testing.assert_allclose(list(rerank(vectors, vectors)), 1 - with_dense_sets(vectors, 20, 6, 0.3), atol=1e-5)
