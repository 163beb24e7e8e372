"""A database that is locked, full or away, and runs that die."""

import math
import sqlite3
import threading
import time
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa

from pipeline.query.observed import observed_spans
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.lock import AnotherRunError, RunLock, check_database
from pipeline.store.runs import last_run
from tests.footage import (
    START,
    assert_same_tracks,
    mjpeg_handler,
    picture,
    rows,
    tracks,
    web_server,
    write_site,
    write_video,
)
from tests.running import in_background, run_process
from tests.servers import wait_for


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("pipeline.store.spooling_writer.RETRY_SECONDS", 0.2)
    monkeypatch.setattr("pipeline.job.recorder.LOCKED_SECONDS", 0.1)


@pytest.fixture
def recording(tmp_path):
    return write_site(tmp_path, f"id: a, source: '{write_video(tmp_path / 'a.mp4', 20)}', start: {START}")


@pytest.fixture
def live_site(tmp_path):
    with web_server(mjpeg_handler()) as camera:
        yield write_site(tmp_path, f"id: a, source: '{camera}'")


def spooled(tmp_path):
    return list(tmp_path.glob("state/crosscam/spool/*/*"))


@contextmanager
def away(request, db_url):
    """PostgreSQL crashes; SQLite is locked by another program."""
    if db_url.startswith("sqlite"):
        with closing(sqlite3.connect(db_url.removeprefix("sqlite:///"), timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield
        return
    server = request.getfixturevalue("postgres")
    server.stop("immediate")
    try:
        yield
    finally:
        server.start()


def test_live_tracklets_wait_on_disk_and_are_stored_exactly_once(run, request, tmp_path, db_url, live_site):
    with in_background(run, live_site, db=db_url) as live:
        wait_for(lambda: live.state("a") == "running")
        with away(request, db_url):
            before = live.report.cameras["a"].tracklets
            wait_for(lambda: live.report.cameras["a"].tracklets >= before + 2)
            assert {path.stat().st_mode & 0o777 for path in spooled(tmp_path)} == {0o600}
        wait_for(lambda: not spooled(tmp_path))
        with pytest.raises(AnotherRunError, match="another run is writing"):
            check_database(db_url)
    assert live.report.failures == []
    assert len(rows(db_url, s.tracklets)) == live.report.cameras["a"].tracklets
    assert len(rows(db_url, s.events.select().where(s.events.c.kind == "sighting"))) == live.report.tracklets
    assert all(row.settled for row in rows(db_url, s.tracklets))


def test_what_a_stopped_run_left_in_its_spool_is_stored_by_the_next(run, request, tmp_path, db_url, live_site):
    with in_background(run, live_site, db=db_url) as live:
        wait_for(lambda: live.state("a") == "running")
        with away(request, db_url):
            wait_for(lambda: spooled(tmp_path) and live.report.cameras["a"].tracklets)
            live.stop.set()
            report = live.future.result()
    assert "the next run stores what is in" in report.failures[0]
    with spooled(tmp_path)[-1].open("ab") as file:
        file.write(b'[{"camera": "a", "water')  # as a kill would leave it
    stop = threading.Event()
    stop.set()
    assert run(live_site, stop, db=db_url).tracklets == report.cameras["a"].tracklets
    assert list(tmp_path.glob("state/crosscam/spool/*")) == []


@pytest.mark.parametrize("spool", ["roomy", "full", "unwritable"])
def test_a_full_database_loses_nothing(run, tmp_path, recording, monkeypatch, caplog, spool):
    run(recording, db=tmp_path / "unbroken.db")
    if spool == "full":
        monkeypatch.setattr("pipeline.store.spool.MAX_BYTES", 1)
        monkeypatch.setattr("pipeline.camera.threads.QUEUED_UPDATES", 2)
    elif spool == "unwritable":
        (tmp_path / "state").touch()
    Store(tmp_path / "site.db", create=True).close()
    pages = [1]  # SQLite keeps the pages that it has

    def limit(connection):
        connection.connection.execute(f"PRAGMA max_page_count = {pages[0]}")

    sa.event.listen(sa.Engine, "engine_connect", limit)
    try:
        with in_background(run, recording) as live:
            awaited = "database or disk is full" if spool == "roomy" else "The cameras must wait"
            wait_for(lambda: awaited in caplog.text and (spool == "unwritable" or spooled(tmp_path)))
            assert sum(path.stat().st_size for path in spooled(tmp_path)) < (50_000 if spool == "full" else 1e6)
            pages[0] = 10**6
            assert live.future.result().failures == []
    finally:
        sa.event.remove(sa.Engine, "engine_connect", limit)
    assert_same_tracks(tracks(tmp_path / "site.db"), tracks(tmp_path / "unbroken.db"))


def test_a_run_that_was_replaced_while_postgresql_restarted_gives_way(run, postgres, live_site, monkeypatch):
    db, replaced, renew = postgres.new_database(), threading.Event(), RunLock.renew
    with pytest.raises(AnotherRunError), in_background(run, live_site, db=db) as live:
        wait_for(lambda: live.state("a") == "running")
        monkeypatch.setattr(RunLock, "renew", lambda *arguments: replaced.wait() and renew(*arguments))
        postgres.stop()
        postgres.start()
        with Store(db) as store, RunLock(store):
            with store.writing() as connection:
                connection.execute(s.runs.insert().values(last_run(connection)._asdict() | {"id": 2}))
            replaced.set()
            wait_for(live.future.done)


def test_after_kills_the_same_command_ends_with_the_result_of_an_unbroken_run(run, tmp_path, db_url):
    """Camera b sees each vehicle 17 s after a, so the kills fall between the two sightings of many."""
    write_video(tmp_path / "a.mp4", 40, vehicles=range(0, 18, 2))
    cameras = f"id: a, source: a.mp4, start: {START}", f"id: b, source: a.mp4, start: {START}, clock_offset: 20"
    site = write_site(tmp_path, *cameras, top="links: [{from: a, to: b, seconds: [15, 19]}]")
    unbroken = run(site)
    Store(db_url, create=True).close()
    for stored in (3, 10):
        with run_process(site, "--db", db_url, slowly=True) as process:
            wait_for(lambda: len(rows(db_url, s.tracklets)) >= stored or process.poll() is not None)  # noqa: B023
        assert process.wait() == -9

    def resume():  # PostgreSQL frees the lock a moment after its client dies
        try:
            return run(site, db=db_url)
        except AnotherRunError:
            return time.sleep(0.1)

    report = wait_for(resume)
    assert report.video_seconds < 80
    assert_same_tracks(tracks(db_url), tracks(tmp_path / "site.db"))
    assert (report.vehicles, report.vehicles_in_several_cameras) == (unbroken.vehicles, 9) == (9, 9)
    assert all(row.final and row.settled for row in rows(db_url, s.tracklets))


def test_what_a_killed_live_run_left_open_is_closed_by_the_next(run, tmp_path):
    db = tmp_path / "site.db"
    Store(db, create=True).close()
    site = write_site(tmp_path, "id: a, source: /dev/v4l/by-id/no-such-camera")
    with run_process(site):
        wait_for(lambda: [row for row in rows(db, s.health) if row.state == "down"])
    assert rows(db, s.outages)[0].ended_at is None
    with in_background(run, site) as live:
        wait_for(lambda: live.state("a") == "down")
    killed, latest = rows(db, s.outages.select().order_by("started_at"))
    assert killed.started_at < killed.ended_at < latest.started_at < latest.ended_at


def test_time_counts_as_observed_only_once_a_kill_would_lose_none_of_its_vehicles(run, tmp_path):
    """What the database holds at any moment is what a kill would leave."""
    db, arrival = tmp_path / "site.db", [math.inf]

    def observed_since_arrival():
        with Store(db) as store, store.reading() as connection:
            spans = observed_spans(connection, arrival[0], time.time())["a"]
            stored = connection.execute(s.tracklets.select()).all()
        return sum(max(end - max(start, arrival[0]), 0) for start, end in spans), len(stored)

    parks = mjpeg_handler(draw=lambda _: picture(1, vehicles=[0] if time.time() > arrival[0] else []))
    with web_server(parks) as camera, in_background(run, write_site(tmp_path, f"id: a, source: '{camera}'")) as live:
        wait_for(lambda: live.state("a") == "running")
        arrival[0] = time.time()
        wait_for(lambda: live.report.watermark > arrival[0] + 3.5)
        seconds, stored = observed_since_arrival()
        assert seconds < 1.5 or stored
    seconds, stored = observed_since_arrival()
    assert seconds > 0 and stored == 1
