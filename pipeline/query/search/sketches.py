"""Vectors cut down to bits, which FAISS scans at memory speed.

Each bit says on which side of a random plane a vector lies, so the share of bits in which two vectors differ estimates
the angle between them. Unlike clusters or a graph, that needs no training that could go stale, removes entries exactly,
and misses nothing under a narrow filter. The estimate only picks a shortlist: the stored vectors decide the order.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from reid.runtime import Floats

BITS = 1024  # 128 bytes a tracklet


class Sketches:
    """Tracklet ids with their bits. Not safe to share between threads."""

    def __init__(self, centre: Floats, planes: Floats, index: Any) -> None:
        self._centre, self._planes, self._index = centre, planes, index
        self._highest = int(self.ids().max(initial=0))

    @classmethod
    def around(cls, sample: Floats) -> Self:
        """Empty, with planes through the middle of `sample`. Re-ID vectors all lie to one side of the origin."""
        planes = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (sample.shape[1], BITS))
        return cls(sample.mean(axis=0), planes, faiss.IndexBinaryIDMap(faiss.IndexBinaryFlat(BITS)))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(
            arrays["centre"], arrays["planes"].astype(np.float32), faiss.deserialize_index_binary(arrays["faiss"])
        )

    def to_arrays(self) -> dict[str, Any]:
        serialized = faiss.serialize_index_binary(self._index)
        return {"centre": self._centre, "planes": self._planes.astype(np.int8), "faiss": serialized}

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def ids(self) -> NDArray[np.int64]:
        return np.asarray(faiss.vector_to_array(self._index.id_map))

    def put(self, ids: list[int], vectors: Floats) -> None:
        """Add these tracklets, or replace them."""
        self.remove([id for id in ids if id <= self._highest])
        self._index.add_with_ids(
            np.packbits((vectors - self._centre) @ self._planes > 0, axis=1), np.array(ids, np.int64)
        )
        self._highest = max(self._highest, *ids)

    def remove(self, ids: Iterable[int]) -> int:
        """Returns how many of them there were."""
        chosen = np.fromiter(ids, np.int64)
        return int(self._index.remove_ids(faiss.IDSelectorBatch(chosen))) if chosen.size else 0

    def nearest(self, vector: Floats, number: int, among: Sequence[int] | None = None) -> list[int]:
        """The ids of about the `number` nearest."""
        selector = None if among is None else faiss.IDSelectorBatch(np.array(among, np.int64))
        only = faiss.SearchParameters()
        only.sel = selector  # which must outlive the search: FAISS keeps only a pointer
        bits = np.packbits(np.einsum("i,ij", vector - self._centre, self._planes) > 0)
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # one scan uses one thread, and on a busy machine waits for the idle others
        try:
            _, ids = self._index.search(bits[None], number, params=only)
        finally:
            faiss.omp_set_num_threads(threads)
        return [id for id in ids[0].tolist() if id >= 0]
