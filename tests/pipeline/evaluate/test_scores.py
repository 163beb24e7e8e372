import numpy as np
import pytest

from pipeline.evaluate.scores import Scores, score_rows


def stay(vehicle, frames, x=0):
    return np.array([(frame, vehicle, x, 0, 10, 10) for frame in frames], float).reshape(-1, 6)


TRUTH = {"a": stay(1, range(1, 7)), "b": stay(1, range(1, 5))}


def test_the_truth_itself_scores_full_marks_under_any_ids():
    result = score_rows(TRUTH, {"a": stay(9, range(1, 7)), "b": stay(9, range(1, 5))})
    assert result.across_cameras == result.within_cameras == Scores(100, 100, 100, 100, 100)


def test_a_missed_handover_costs_only_across_cameras():
    result = score_rows(TRUTH, {"a": stay(8, range(1, 7)), "b": stay(9, range(1, 5))})
    assert result.within_cameras == Scores(100, 100, 100, 100, 100)
    # Six of ten boxes keep the id, and one switch; association accuracy is (6 * 0.6 + 4 * 0.4) / 10.
    assert result.across_cameras == Scores(60, 60, 60, pytest.approx(100 * 0.52**0.5, abs=0.01), 90)


def test_missed_and_false_boxes_lower_recall_and_precision():
    result = score_rows(TRUTH, {"a": np.vstack([stay(8, range(1, 7)), stay(5, (3, 20), x=50)]), "b": stay(8, ())})
    scores = result.across_cameras
    assert (scores.idp, scores.idr, scores.mota) == (75, 60, 40)
    assert result.cameras["b"].idf1 == 0
