from itertools import combinations, islice

import numpy as np
import pytest

from pipeline.demo import scene


def test_no_vehicle_drives_into_another():
    for a, b in combinations(scene.traffic(), 2):
        gaps = [a.x(seconds) - b.x(seconds) for seconds in np.arange(scene.SECONDS) if 0 < a.x(seconds) < 160]
        assert a.heading != b.heading or min(map(abs, gaps)) > 8


@pytest.mark.parametrize("viewpoint", scene.VIEWPOINTS, ids=lambda viewpoint: viewpoint.id)
def test_true_boxes_fit_the_painted_vehicle_as_it_comes_in_and_leaves_by_the_edges(viewpoint, monkeypatch):
    monkeypatch.setattr(scene, "FPS", 3)
    monkeypatch.setattr(scene.Lens, "cast_shadow", lambda *_: None)
    frames = list(islice(scene.film(viewpoint, scene.traffic()[:1]), 48))
    empty, margins = frames[-1][0], []
    for picture, boxes in frames:
        ys, xs = np.nonzero((picture != empty).any(axis=2))
        if len(xs):
            margins.append(min(xs.min(), ys.min(), 959 - xs.max(), 539 - ys.max()))
        if boxes and margins[-1]:
            np.testing.assert_allclose(boxes[1], (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1), atol=2)
        assert bool(boxes) <= bool(len(xs)) and (boxes or not len(xs) or margins[-1] == 0)
    assert margins[0] == margins[-1] == 0 and sum(margin > 0 for margin in margins) > 3
