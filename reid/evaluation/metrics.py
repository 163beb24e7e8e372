"""Average precision and the cumulative matching curve."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reid.errors import InputError
from reid.evaluation.choices import Precision
from reid.runtime import Floats

CMC_RANKS = 50


class Ranking(NamedTuple):
    """One query's results, with an entry for each image or track of the gallery."""

    similarity: Floats
    correct: NDArray[np.bool_]
    ignored: NDArray[np.bool_]


@dataclass(frozen=True)
class Scores:
    """In percent."""

    mAP: float
    cmc: tuple[float, ...]
    """Entry k - 1 is the share of queries with a true match among the first k results."""
    queries: int
    """Those that have a true match in the gallery. The others are not scored."""

    @property
    def rank1(self) -> float:
        return self.cmc[0]

    @property
    def rank5(self) -> float:
        return self.cmc[4]

    @classmethod
    def mean(cls, draws: Sequence["Scores"]) -> "Scores":
        curve = np.mean([draw.cmc for draw in draws], axis=0)
        return cls(float(np.mean([draw.mAP for draw in draws])), tuple(curve.tolist()), draws[0].queries)


def score_rankings(rankings: Iterable[Ranking], precision: Precision = "step") -> Scores:
    """Judge each with the highest similarity first.

    A tie goes to the wrong answer, so a model that scores all pairs alike gains nothing from the order of the files.
    """
    precisions, first_ranks = [], []
    for row, is_correct, is_ignored in rankings:
        true = np.sort(-row[is_correct & ~is_ignored])  # negated, so the best comes first
        if not len(true):
            continue
        false_ahead = np.sort(-row[~is_correct & ~is_ignored]).searchsorted(true, "right")
        first_ranks.append(false_ahead[0] + 1)
        if precision == "step":
            found = true.searchsorted(true, "right")
            precisions.append(np.mean(found / (found + false_ahead)))
        else:  # the mean of the precision just before and just after each true match, starting from 1
            found = np.arange(1, len(true) + 1)
            rank = found + false_ahead
            before = np.where(rank == 1, 1, (found - 1) / (rank - 1).clip(1))
            precisions.append(np.mean(before + found / rank) / 2)
    if not precisions:
        raise InputError("no query has a true match in the gallery, so there is nothing to score")
    curve = (np.array(first_ranks)[:, None] <= np.arange(1, CMC_RANKS + 1)).mean(0)
    return Scores(100 * float(np.mean(precisions)), tuple((100 * curve).tolist()), len(precisions))
