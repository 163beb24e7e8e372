import math
import time
from datetime import UTC, datetime, timedelta

from pipeline.job.report import MAX_HOLD_SECONDS, CameraReport, Report
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.health import CameraHealth, camera_health, save_health
from pipeline.values.updates import Update
from tests.pipeline.traffic import Traffic


def test_health_is_read_back_and_that_of_a_dead_run_is_not_believed(db_url):
    running = CameraHealth("mid", "running", 5.0, 0.4, 3, 1, datetime(2026, 3, 2, tzinfo=UTC))
    with Store(db_url, create=True) as store:
        Traffic(store)
        with store.writing() as connection:
            save_health(connection, [CameraHealth("west", "running", 5.0, 0.4)])
            connection.execute(s.health.update().values(updated_at=datetime.now(UTC) - timedelta(minutes=2)))
            save_health(connection, [running])
        east, mid, west = camera_health(store)
    assert (east, mid) == (CameraHealth("east", "stopped"), running)
    assert (west.state, west.fps, west.problem) == ("stopped", None, "the run has died, or cannot reach the database")


def test_a_live_camera_that_sends_nothing_holds_the_watermark_back_for_a_bounded_time():
    report, now = Report("db", {}, {"stuck": CameraReport(None), "fine": CameraReport(None)}), time.time()
    report.note([Update("fine", now)])
    assert now - MAX_HOLD_SECONDS <= report.watermark < now


def test_a_recording_holds_the_watermark_back_until_it_ends():
    report = Report("db", {}, {"file": CameraReport(60), "live": CameraReport(None)})
    report.note([Update("file", 1000), Update("live", now := time.time() + 60)])
    assert report.watermark == 1000
    report.note([Update("file", math.inf)])
    assert report.watermark == now
