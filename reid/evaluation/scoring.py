"""From a task and its vectors to rankings, and to scores."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from reid.embedder import unit_rows
from reid.evaluation.blocks import cosine_rows
from reid.evaluation.choices import Precision, TrackPooling
from reid.evaluation.metrics import Ranking, Scores, score_rankings
from reid.evaluation.protocols import Draw, Task
from reid.evaluation.rerank import rerank
from reid.runtime import Floats


def score_task(
    task: Task, vectors: Floats, precision: Precision = "step", pooling: TrackPooling = "max", *, reranked: bool = False
) -> Scores:
    """`vectors` has a unit row for each of the task's samples."""
    draws = (rank(task, draw, vectors, pooling, reranked=reranked) for draw in task.draws)
    return Scores.mean([score_rankings(rankings, precision) for _, rankings in draws])


def rank(
    task: Task, draw: Draw, vectors: Floats, pooling: TrackPooling = "max", *, reranked: bool = False
) -> tuple[NDArray[np.intp], Iterator[Ranking]]:
    """The gallery's positions in the task's samples, a track's being its first image's; and each query's ranking."""
    compare, queries, gallery = rerank if reranked else cosine_rows, vectors[draw.queries], draw.gallery
    if task.protocol == "image-to-track":
        tracks = _numbered([sample.track for sample in task.samples])
        images = gallery[tracks[gallery].argsort(kind="stable")]
        _, starts = np.unique(tracks[images], return_index=True)
        if pooling == "max":
            rows: Iterator[Floats] = (np.maximum.reduceat(row, starts) for row in compare(queries, vectors[images]))
        else:
            rows = compare(queries, unit_rows(np.add.reduceat(vectors[images], starts)))
        gallery = images[starts]
    else:
        rows = compare(queries, vectors[gallery])
    return gallery, _judged(task, Draw(draw.queries, gallery), rows)


def _judged(task: Task, draw: Draw, rows: Iterator[Floats]) -> Iterator[Ranking]:
    def shared(labels: Sequence[str | None]) -> Iterator[NDArray[np.bool_]]:
        numbers = _numbered(labels)
        return map(numbers[draw.gallery].__eq__, numbers[draw.queries])

    vehicles = shared([sample.vehicle for sample in task.samples])
    # An image without a camera counts as a camera of its own, so that it is never looked up against itself.
    cameras = shared([sample.camera or str(sample.path) for sample in task.samples])
    for similarity, correct, same_camera in zip(rows, vehicles, cameras, strict=True):
        if task.protocol == "first-to-last":
            yield Ranking(similarity, correct, np.zeros_like(correct))
        else:
            yield Ranking(
                similarity, correct, same_camera if task.protocol == "cross-camera" else same_camera & correct
            )


def _numbered(labels: Sequence[str | None]) -> NDArray[np.intp]:
    numbers: dict[str | None, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])
