"""Ranked lists: each query beside its best results, framed green where right and red where wrong."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reid.embedder import Embedder
from reid.errors import InputError
from reid.evaluation.metrics import Ranking
from reid.evaluation.protocols import Task
from reid.evaluation.scoring import rank
from reid.images import read_image
from reid.pictures.canvas import image_grid
from reid.vectors import cached_vectors

RIGHT, WRONG = "#00b050", "#e00000"


class _Row(NamedTuple):
    """Images are positions in the task's samples."""

    query: int
    results: list[tuple[int, bool]]
    """Best first, each with whether it is right."""
    wrong_ahead: int
    """Of the first true match."""


def draw_ranked(
    embedder: Embedder, task: Task, out: Path, *, queries: int = 8, results: int = 5, worst: bool = False
) -> None:
    """Shows a seeded random choice of queries or, with `worst`, those whose first true match comes latest."""
    gallery, rankings = rank(task, task.draws[0], cached_vectors(embedder, task.paths))
    rows = [
        _row(query, gallery, ranking, results)
        for query, ranking in zip(task.draws[0].queries, rankings, strict=True)
        if (ranking.correct & ~ranking.ignored).any()
    ]
    if not rows:
        raise InputError("no query has a true match in the gallery, so there is nothing to show")
    rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
    shown = (sorted(rows, key=lambda row: -row.wrong_ahead) if worst else rows)[:queries]
    with image_grid(out, len(shown), ["query", *(str(place + 1) for place in range(results))]) as cells:
        for row, (first, *others) in zip(shown, cells, strict=True):
            first.imshow(read_image(task.samples[row.query].path), aspect="auto")
            for cell, (result, correct) in zip(others, row.results, strict=False):
                cell.imshow(read_image(task.samples[result].path), aspect="auto")
                cell.spines[:].set(color=RIGHT if correct else WRONG, linewidth=3)
            for cell in others[len(row.results) :]:
                cell.set_axis_off()


def _row(query: int, gallery: NDArray[np.intp], ranking: Ranking, results: int) -> _Row:
    counted = ~ranking.ignored
    gallery, similarity, correct = gallery[counted], ranking.similarity[counted], ranking.correct[counted]
    best = np.argpartition(-similarity, np.arange(min(results, len(gallery))))[:results]
    wrong_ahead = int((similarity > similarity[correct].max()).sum())
    return _Row(query, list(zip(gallery[best].tolist(), correct[best].tolist(), strict=True)), wrong_ahead)
