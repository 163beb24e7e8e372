"""Small cases with real vehicles and the real detector."""

import pytest

from pipeline.store import schema as s
from tests.footage import rows


def passages(db):
    return sum(tracklet.direction is not None for tracklet in rows(db, s.tracklets))


@pytest.mark.parametrize(("case", "expected"), [("knocked", 0), ("hidden", 1), ("swapped", 3)])
def test_the_passages_are_counted(scene_db, case, expected):
    assert passages(scene_db(f"cases/{case}")) == expected


def test_a_swaying_camera_counts_as_a_steady_one_does(scene_db):
    assert passages(scene_db("cases/shake")) == pytest.approx(passages(scene_db("cases/clean")), abs=3)
