"""Erased data is gone from every file, and does not come back."""

import base64
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from pipeline import prune
from pipeline.job.retention import Erased, erase_before, erase_vehicles
from pipeline.job.upkeep import Upkeep
from pipeline.query.search.index import index_folder, open_index
from pipeline.query.search.sketches import Sketches
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.spool import Spool
from pipeline.values.times import utc
from reid.errors import InputError
from tests.footage import EPOCH, START, assert_on_the_vehicles, rows, tracks, write_site, write_video
from tests.pipeline.traffic import Traffic

JPEG = b"a picture that must not survive " * 400


@pytest.fixture
def store(db_url):
    with Store(db_url, create=True) as store:
        yield store


def ids(store, column):
    with store.reading() as connection:
        return sorted(set(connection.scalars(sa.select(column))))


def test_a_vehicle_goes_with_its_crops_vectors_matches_and_index_entries(store):
    traffic = Traffic(store)
    gone, kept = (traffic.drive(("west", start, start + 5), ("east", start + 20, start + 25)) for start in (0, 100))
    with open_index(store, "model-a") as index:
        assert len(index) == 4
    assert erase_vehicles(store, [gone], dry_run=True) == Erased(2, 1)
    assert ids(store, s.vehicles.c.id) == [gone, kept]
    assert erase_vehicles(store, [gone]) == Erased(2, 1)
    assert ids(store, s.vehicles.c.id) == [kept]
    for table in (s.boxes, s.crops, s.embeddings):
        assert ids(store, table.c.tracklet_id) == [3, 4]
    assert ids(store, s.matches.c.tracklet_id) == ids(store, s.candidates.c.tracklet_id) == [4]
    with open_index(store, "model-a") as index:
        assert sorted(index.ids()) == [3, 4]
    with store.reading() as connection:
        erasures = connection.execute(s.events.select().where(s.events.c.kind == "erasure"))
        assert sorted((event.vehicle_id, event.tracklet_id) for event in erasures) == [(gone, 1), (gone, 2)]


def test_an_unknown_vehicle_stops_everything(store):
    known = Traffic(store).drive(("west", 0, 5))
    with pytest.raises(InputError, match="no vehicle 99"):
        erase_vehicles(store, [known, 99])
    assert ids(store, s.vehicles.c.id) == [known]


def test_by_age_a_journey_keeps_its_later_part_and_the_time_no_longer_counts_as_observed(store, monkeypatch):
    monkeypatch.setattr("pipeline.job.retention.TRACKLETS_AT_ONCE", 1)
    traffic = Traffic(store)
    traffic.drive(("west", 0, 5))
    traffic.drive(("west", 80, 85), ("mid", 95, 105), ("east", 120, 125))
    assert erase_before(store, utc(EPOCH + 100), dry_run=True) == erase_before(store, utc(EPOCH + 100)) == Erased(2, 1)
    with store.reading() as connection:
        [vehicle] = connection.execute(s.vehicles.select())
    assert (vehicle.id, vehicle.first_camera, vehicle.first_seen, vehicle.tracklets) == (3, "mid", utc(EPOCH + 95), 2)
    erase_before(store, utc(EPOCH + 50))
    assert ids(store, s.clips.c.erased_seconds) == [100]


def test_a_camera_cannot_send_an_erased_vehicle_again(store):
    traffic = Traffic(store)
    parked = traffic.see("west", 0, 15, key="parked", sequence=2, final=False)
    erase_vehicles(store, [parked])
    assert traffic.save([traffic.update("west", 0, 90, key="parked", sequence=9)]) == []
    assert ids(store, s.tracklets.c.id) == []


def test_no_byte_of_an_erased_crop_is_left_in_any_file(tmp_path):
    def found():
        content = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        return JPEG[:32] in content or base64.urlsafe_b64encode(JPEG[:33]) in content

    with Store(tmp_path / "site.db", create=True) as store, closing(sqlite3.connect(store.path)) as a_server:
        a_server.execute("SELECT * FROM cameras").fetchall()  # so that the log is not removed on closing
        spool = Spool(tmp_path / "spool")
        traffic = Traffic(store, spool=str(spool.folder))
        for sequence in (1, 2):
            vehicle = traffic.see("west", 0, 15, key="parked", sequence=sequence, final=False, jpeg=JPEG)
        spool.append([traffic.update("west", 0, 90, key="parked", sequence=3, jpeg=JPEG), traffic.update("mid", 0, 5)])
        assert found()
        erase_vehicles(store, [vehicle])
        assert not found()
        assert ids(store, s.tracklets.c.camera_id) == ["mid"]


def test_the_same_recordings_do_not_bring_erased_tracklets_back(run, tmp_path, db_url):
    site = write_site(tmp_path, f"id: a, source: '{write_video(tmp_path / 'a.mp4', 12)}', start: {START}")
    run(site, db=db_url)
    with Store(db_url) as store:
        erase_before(store, utc(EPOCH + 6))
        erase_vehicles(store, [4])
    (tmp_path / "a.mp4").rename(tmp_path / "b.mp4")
    run(write_site(tmp_path, f"id: a, source: b.mp4, start: {START}"), db=db_url)
    assert_on_the_vehicles(tracks(db_url), [2, 4, 5])


def test_a_vehicle_erased_while_in_view_leaves_the_cursor_and_stays_away_when_the_recording_goes_on(run, tmp_path):
    db, site = tmp_path / "site.db", write_site(tmp_path, "id: a, source: recorder")
    write_video(tmp_path / "recorder" / "20260302_080000.mp4", 3, vehicles=[0, 1, 2])
    run(site)
    key = rows(db, s.tracklets.select().where(s.tracklets.c.id == 2))[0].key
    assert key in {row.key for row in rows(db, s.cursors)}
    with Store(db) as store:
        erase_vehicles(store, [2])
    for first, seconds in ((3, 1), (4, 4)):
        assert key not in {row.key for row in rows(db, s.cursors)}
        write_video(tmp_path / "recorder" / f"20260302_08000{first}.mp4", seconds, first, vehicles=[0, 1, 2])
        run(site)
    assert_on_the_vehicles(tracks(db), [0, 2])


def test_what_a_stopped_run_would_examine_again_stays_erased(run, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.camera.worker.CURSOR_SECONDS", 1e9)
    monkeypatch.setattr("pipeline.camera.threads.QUEUED_UPDATES", 2)
    site = write_site(tmp_path, f"id: a, source: '{write_video(tmp_path / 'a.mp4', 20)}', start: {START}")
    stop = threading.Event()
    run(site, stop, lambda report: report.cameras["a"].tracklets >= 2 and stop.set())
    with Store(tmp_path / "site.db") as store:
        erase_before(store, utc(EPOCH + 5.5))
    assert run(site).video_seconds == pytest.approx(20)
    assert_on_the_vehicles(tracks(tmp_path / "site.db"), range(2, 10))


def test_a_run_applies_its_retention(run, tmp_path, caplog):
    write_video(tmp_path / "a.mp4", 8, vehicles=[0, 1, 2])
    cameras = (
        "id: old, source: a.mp4, start: 2020-01-01T00:00Z",
        f"id: new, source: a.mp4, start: '{datetime.now(UTC)}'",
    )
    run(write_site(tmp_path, *cameras, top="retention_days: 30"))
    assert [row.camera_id for row in rows(tmp_path / "site.db", s.tracklets)] == ["new"] * 3
    assert {row.camera_id for row in rows(tmp_path / "site.db", s.cursors)} == {"new"}
    assert "camera old has video older than `retention_days`" in caplog.text


def test_the_command_takes_one_choice_and_reads_a_time_in_the_sites_zone(tmp_path):
    def invoke(*options):
        return CliRunner().invoke(prune.app, ["--db", str(tmp_path / "site.db"), *options])

    with Store(tmp_path / "site.db", create=True) as store:
        traffic = Traffic(store, timezone="Europe/Paris")
        for start in (0, 100, 200):
            traffic.drive(("west", start, start + 5))
    for options in ([], ["--vehicle", "1", "--older-than-days", "1"], ["--older-than-days", "-1"]):
        assert isinstance(invoke(*options).exception, InputError)
    assert invoke("--older-than-days", "0", "--dry-run").stdout.startswith("Would erase 3 tracklets")
    assert invoke("--before", "2026-03-02 09:01").stdout == "Erased 1 tracklet, and with them 1 vehicle.\n"
    assert invoke("--vehicle", "2", "--vehicle", "3").stdout == "Erased 2 tracklets, and with them 2 vehicles.\n"


def test_the_command_keeps_to_the_sites_zone_after_a_run_that_named_none(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store, timezone="Europe/Paris").drive(("west", 0, 5))
        Traffic(store).drive(("west", 100, 105))
    done = CliRunner().invoke(prune.app, ["--db", str(tmp_path / "site.db"), "--before", "2026-03-02 09:01"])
    assert done.stdout.startswith("Erased 1 tracklet,")


def test_retention_outlives_an_index_that_cannot_be_changed_and_clears_it_later(tmp_path, caplog):
    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store).drive(("west", 0, 5))
        with open_index(store, "model-a"):
            (obstacle := index_folder(store) / "stuck.partial").mkdir()
        upkeep = Upkeep(store, None, 1, None, (datetime.now(UTC) - utc(EPOCH + 60)).total_seconds() / 86_400)
        upkeep.expire()
        assert "cannot change the search index" in caplog.text
        assert ids(store, s.tracklets.c.id) == [] and list(index_folder(store).glob("*.npz"))
        obstacle.rmdir()
        upkeep.expire()
        (file,) = index_folder(store).glob("*.npz")
        with np.load(file) as arrays:
            assert len(Sketches.from_arrays(arrays)) == 0


def test_retention_scrubs_only_after_erasing_but_pruning_by_hand_always_does(tmp_path, monkeypatch):
    scrubbed = []
    monkeypatch.setattr("pipeline.job.retention.scrub", lambda store: not scrubbed.append(store))
    with Store(tmp_path / "site.db", create=True) as store:
        Traffic(store).drive(("west", 0, 5))
        upkeep = Upkeep(store, None, 1, None, (datetime.now(UTC) - utc(EPOCH + 60)).total_seconds() / 86_400)
        assert (upkeep.expire(), upkeep.expire(), len(scrubbed)) == (1, 0, 1)
        erase_before(store, utc(EPOCH))
        assert len(scrubbed) == 2
