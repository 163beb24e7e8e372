"""Comparing every query with every gallery image, in memory that does not grow with the number of pairs."""

from collections.abc import Iterator

from reid.runtime import Floats

PAIRS_AT_ONCE = 1 << 23  # 32 MB of cosines: up to the largest gallery, enough rows for the full speed of BLAS


def cosine_rows(queries: Floats, gallery: Floats) -> Iterator[Floats]:
    """For each query in turn, its cosines with the gallery. Both have unit rows."""
    step = max(PAIRS_AT_ONCE // len(gallery), 1)
    for first in range(0, len(queries), step):
        yield from queries[first : first + step] @ gallery.T
