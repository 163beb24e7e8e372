import csv
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from pipeline.export.formats import export_results
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.values.updates import Clip, Coverage, Observation, Update
from reid.datasets.folder import read_folder
from reid.errors import InputError
from tests.pipeline.traffic import EIGHT, Traffic

CAMERA = "../gate 1"


@pytest.fixture
def site(db_url):
    """One camera with two clips of 100 frames, which were stored in the wrong order."""
    with Store(db_url, create=True) as store:
        site = Traffic(store, {CAMERA: None}, watched={CAMERA: ()})
        for key, start in (("second", 4), ("first", 0)):
            site.clips[CAMERA] = Clip(key, key, EIGHT + start, "name")
            site.save([Update(CAMERA, 0, coverage=Coverage(site.clips[CAMERA], 4, 100, finished=True))])
        yield site


def track(site, *boxes):
    """Boxes are (clip, frame, x)."""
    update = site.update(CAMERA, 0, 1)
    seen = [Observation(EIGHT + 4 * (c == "second") + (n - 1) / 25, c, n, x, 20, 30, 40, 0.5) for c, n, x in boxes]
    return replace(update, tracklets=(replace(update.tracklets[0], boxes=tuple(seen)),))


def test_every_frame_gets_a_row_and_numbers_run_on_across_clips(site, tmp_path):
    site.save([track(site, ("first", 99, 0), ("second", 2, 30))])
    assert export_results(site.store, "aicity", tmp_path / "out.txt") == 4
    rows = [f"{CAMERA} 1 {99 + step} {10 * step}.0 20.0 30.0 40.0 -1 -1" for step in range(4)]
    assert (tmp_path / "out.txt").read_text().splitlines() == rows


def test_mot_files_are_in_order_of_frame_and_stay_inside_their_folder(site, tmp_path):
    site.save([track(site, ("first", 1 + n % 90, n), ("first", 3 + n % 90 + n % 7, n)) for n in range(600)])
    written = export_results(site.store, "mot", tmp_path / "mot")
    (file,) = (tmp_path / "mot").iterdir()
    rows = [tuple(map(float, row)) for row in csv.reader(file.read_text().splitlines())]
    assert file.name == "%2E.%2Fgate 1.txt"
    assert len(rows) == written == sum(3 + n % 7 for n in range(600))
    assert rows == sorted(rows)
    assert rows[0] == (1, 1, 0, 20, 30, 40, 0.5, -1, -1, -1)


def test_crops_are_filed_by_vehicle_and_never_mixed_into_an_old_export(site, tmp_path):
    site.drive((CAMERA, 0, 1), (CAMERA, 2, 3), jpeg=b"picture")
    assert export_results(site.store, "crops", tmp_path / "crops") == 2
    rows = list(csv.DictReader((tmp_path / "crops" / "crops.csv").read_text().splitlines()))
    assert [(row["file"], row["vehicle"], float(row["end"])) for row in rows] == [
        ("1/1_1.jpg", "1", EIGHT + 1),
        ("1/2_1.jpg", "1", EIGHT + 3),
    ]
    assert (tmp_path / "crops" / "1" / "2_1.jpg").read_bytes() == b"picture"
    with pytest.raises(InputError, match="not an empty folder"):
        export_results(site.store, "crops", tmp_path / "crops")


def test_the_database_cannot_be_exported_over(tmp_path):
    with Store(tmp_path / "a.db", create=True) as store, pytest.raises(InputError, match="the database itself"):
        export_results(store, "aicity", tmp_path / "a.db")


def test_training_takes_only_certain_pairs_for_one_vehicle_and_nothing_that_never_moved(site, tmp_path):
    for first in range(0, 40, 10):  # tracklets 1 and 2, 3 and 4, ... are each matched
        site.drive((CAMERA, first, first + 1), (CAMERA, first + 2, first + 3))
    site.drive((CAMERA, 50, 51), direction=None)
    fused = {"accepted": True, "evidence": {}}
    with site.store.writing() as connection:
        for later, earlier, probability in (2, 1, 0.99), (4, 3, 0.7), (8, 1, 0.99):  # the last was parted since
            connection.execute(
                s.fusions.insert().values(tracklet_id=later, other_id=earlier, probability=probability, **fused)
            )
        connection.execute(
            s.corrections.insert().values(tracklet_id=5, other_id=6, same=True, made_at=datetime.now(UTC))
        )
    export_results(site.store, "crops", tmp_path / "crops")
    labels = {int(sample.track): int(sample.vehicle) for sample in read_folder(tmp_path / "crops")}
    assert labels == {1: 1, 2: 1, 3: 3, 4: 4, 5: 5, 6: 5, 7: 7, 8: 8}
