import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from reid import InputError
from reid.evaluation.metrics import Ranking, score_rankings


def score(*rankings, precision="step"):
    """Each ranking is best first: + is right, - is wrong, and j is a true match to ignore."""
    marks = np.array([list(ranking) for ranking in rankings])
    return score_rankings(map(Ranking, -np.indices(marks.shape)[1], marks != "-", marks == "j"), precision)


def test_cases_worked_out_on_paper():
    scores = score("+-+---", "j--+-+", "-----+", "j-----")
    assert scores.mAP == pytest.approx(100 * ((1 + 2 / 3) / 2 + (1 / 3 + 2 / 5) / 2 + 1 / 6) / 3)
    assert scores.cmc[:7] == pytest.approx([100 / 3, 100 / 3, 200 / 3, 200 / 3, 200 / 3, 100, 100])
    assert (scores.rank1, scores.rank5, scores.queries) == (scores.cmc[0], scores.cmc[4], 3)


def test_trapezoid_cases_worked_out_on_paper():
    assert score("+-+", precision="trapezoid").mAP == pytest.approx(100 * (1 + (1 / 2 + 2 / 3) / 2) / 2)
    assert score("-j++", precision="trapezoid").mAP == pytest.approx(100 * ((0 + 1 / 2) / 2 + (1 / 2 + 2 / 3) / 2) / 2)


@given(st.lists(st.tuples(st.integers(-5, 5), st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_average_precision_is_scikit_learns_ties_included(gallery):
    similarity, correct, ignored = map(np.array, zip(*gallery, strict=True))
    assume((correct & ~ignored).any())
    scores = score_rankings([Ranking(similarity.astype(np.float32), correct, ignored)])
    assert scores.mAP == pytest.approx(100 * average_precision_score(correct[~ignored], similarity[~ignored]))


def test_a_model_that_scores_every_pair_alike_gets_no_credit():
    scores = score_rankings(map(Ranking, np.full((10, 10), 0.98), np.eye(10, dtype=bool), np.zeros((10, 10), bool)))
    assert (scores.mAP, scores.rank5) == (pytest.approx(10), 0)


def test_nothing_to_find_is_an_error():
    with pytest.raises(InputError, match="nothing to score"):
        score("j--")
