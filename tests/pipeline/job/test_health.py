import math
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

from pipeline.job.report import MAX_HOLD_SECONDS, CameraReport, Report
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.health import CameraHealth, camera_health, save_health
from pipeline.store.lock import RunLock, is_free
from pipeline.values.updates import Update
from tests.pipeline.traffic import Traffic


def test_health_is_read_back_and_that_of_a_dead_run_is_not_believed(db_url):
    running = CameraHealth("mid", "running", 5.0, 0.4, 3, 1, datetime(2026, 3, 2, tzinfo=UTC))
    with Store(db_url, create=True) as store, RunLock(store):
        Traffic(store)
        with store.writing() as connection:
            save_health(connection, [CameraHealth("west", "running", 5.0, 0.4)])
            connection.execute(s.health.update().values(updated_at=datetime.now(UTC) - timedelta(minutes=2)))
            save_health(connection, [running])
        east, mid, west = camera_health(store)
    assert (east, mid) == (CameraHealth("east", "stopped"), running)
    assert (west.state, west.fps, west.problem) == ("stopped", None, "the run has died, or cannot reach the database")


def test_a_silent_run_is_dead_as_soon_as_its_lock_is_gone(db_url):
    with Store(db_url, create=True) as store:
        Traffic(store, {"west": None})
        with store.writing() as connection:
            save_health(connection, [CameraHealth("west", "running")])
            connection.execute(s.health.update().values(updated_at=datetime.now(UTC) - timedelta(seconds=7)))
        with RunLock(store):
            assert camera_health(store)[0].state == "running"
        assert camera_health(store)[0].run_died


def test_a_run_is_not_turned_away_by_someone_who_is_only_trying_the_lock(db_url, monkeypatch):
    with Store(db_url, create=True) as store, ExitStack() as trying:
        trying.enter_context(RunLock(store))
        monkeypatch.setattr("pipeline.store.lock.time", Mock(monotonic=lambda: 0, sleep=lambda _: trying.close()))
        with RunLock(store):
            monkeypatch.undo()
            assert not is_free(store)


def test_a_live_camera_that_sends_nothing_holds_the_watermark_back_for_a_bounded_time():
    report, now = Report("db", {}, {"stuck": CameraReport(None), "fine": CameraReport(None)}), time.time()
    report.note([Update("fine", now)])
    assert now - MAX_HOLD_SECONDS <= report.watermark < now


def test_a_recording_holds_the_watermark_back_until_it_ends_but_not_that_of_live_cameras():
    report = Report("db", {}, {"file": CameraReport(60), "other": CameraReport(60)})
    report.note([Update("file", 1000), Update("other", 2000)])
    assert report.watermark == 1000
    report.note([Update("file", math.inf)])
    assert report.watermark == 2000

    report = Report("db", {}, {"file": CameraReport(60), "live": CameraReport(None)})
    report.note([Update("file", 1000), Update("live", now := time.time() + 60)])
    assert report.watermark == now
