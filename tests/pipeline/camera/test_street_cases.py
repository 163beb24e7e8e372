"""Small cases with real vehicles and the real detector."""

import pytest

from pipeline.store import schema as s
from tests.footage import rows


def passages(db):
    return sum(tracklet.direction is not None for tracklet in rows(db, s.tracklets))


@pytest.mark.parametrize(("case", "expected"), [("knocked", 0), ("hidden", 1), ("swapped", 3)])
def test_the_passages_are_counted(scene_db, case, expected):
    assert passages(scene_db(f"cases/{case}")) == expected


@pytest.mark.parametrize("case", ["clean", "shake"])
def test_a_street_is_counted_alike_by_a_steady_camera_and_a_swaying_one(scene_db, case):
    assert passages(scene_db(f"cases/{case}")) == pytest.approx(23, abs=3)  # distant vehicles only just count as moving
