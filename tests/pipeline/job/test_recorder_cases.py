"""Real vehicles, in files as recorders write them."""

import pytest

from pipeline.config import load_site
from pipeline.store import schema as s
from pipeline.video.clips import list_clips
from tests.footage import EPOCH, rows


def passages(db):
    return [tracklet for tracklet in rows(db, s.tracklets) if tracklet.direction]


@pytest.mark.parametrize("case", ["recorder-folders", "unix-names"])
def test_clips_are_at_their_names_times(data, case):
    site = load_site(data / "cases" / case / "cams.yaml")
    assert [clip.start - EPOCH for clip in list_clips(site.cameras[0], site.timezone)] == [0, 1800, 11700]


def test_pictures_are_at_their_names_times(scene_db):
    [passage] = passages(scene_db("cases/timed-frames"))
    assert (passage.left_at - passage.entered_at).total_seconds() == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("case", ["timestamp-leap", "odd-matrix"])
def test_a_flaw_in_the_file_costs_no_vehicles(scene_db, case):
    db = scene_db(f"cases/{case}")  # the leap's video is encoded anew, which tips a few faint vehicles either way
    assert len(passages(db)) == pytest.approx(len(passages(scene_db("cases/clean"))), abs=3)
    assert rows(db, s.outages) == []
