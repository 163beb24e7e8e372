import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future

import pytest
from typer.testing import CliRunner

from pipeline import run as command
from pipeline.job import loop
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.lock import RunLock
from reid.errors import InputError
from tests.footage import START, BrightBoxes, box_detector, rows, write_site, write_video
from tests.running import ROOT, run_process


@pytest.fixture
def site(tmp_path):
    write_video(tmp_path / "a.mp4", 8, vehicles=[0, 1, 2])
    return write_site(tmp_path, f"id: a, source: a.mp4, start: {START}", top="min_probability: 0.7")


@pytest.fixture
def invoke(run, monkeypatch, tmp_path):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(command.app, ["--cameras", *map(str, arguments)])


def test_the_summary_and_the_report_say_what_was_done(invoke, site, tmp_path):
    result = invoke(site, "--report", "out/run.json")
    assert result.exit_code == 0
    assert result.stdout.startswith("Examined 8 s of video from 1 camera in ")
    assert f"{tmp_path / 'site.db'} holds 3 tracklets of 3 vehicles, 0 of them" in result.stdout
    report = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (report["video_seconds"], report["tracklets"], report["vehicles"]) == (8, 3, 3)
    assert report["dropped_frames"] == {"a": 0}
    assert report["processing_seconds"] > 0
    assert report["stage_seconds"].keys() == {"decode", "detect", "track", "crop", "reid", "store", "match"}
    [run] = rows("site.db", s.runs)
    assert run.report == report
    assert (run.reid, run.reid_source, run.reid_preprocessing) == ("mcf-light", "mcf-light", None)
    assert run.reid_precision == report["models"]["reid_precision"]


def test_running_twice_adds_nothing(invoke, site, db_url):
    tables = [table for table in s.metadata.sorted_tables if table not in (s.runs, s.health)]
    invoke(site, "--db", db_url)
    before = [rows(db_url, table) for table in tables]
    assert "no new video" in invoke(site, "--db", db_url).stdout
    assert [rows(db_url, table) for table in tables] == before
    assert len(rows(db_url, s.tracklets)) == 3


def test_flags_override_the_file(invoke, site, tmp_path):
    invoke(site, "--db", "other.db", "--min-probability", "0.9")
    assert not (tmp_path / "site.db").exists()
    invoke(site)
    assert [rows(db, s.runs)[0].min_probability for db in ("other.db", "site.db")] == [0.9, 0.7]


def test_a_bad_file_gives_status_1_and_the_rest_is_kept(invoke, site, tmp_path):
    (tmp_path / "b.mp4").touch()
    result = invoke(write_site(tmp_path, "id: a, source: a.mp4", "id: b, source: b.mp4"))
    assert result.exit_code == 1
    assert f"Failed: camera b: {tmp_path / 'b.mp4'}: it is not a video" in result.stdout
    assert {row.camera_id: row.state for row in rows("site.db", s.health)} == {"a": "finished", "b": "failed"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--reid", "mcf-lite"], "no Re-ID model 'mcf-lite'"),
        (["--device", "tpu"], "unknown device"),
        (["--min-probability", "2"], "min_probability"),
        (["--report", "a.mp4"], "would overwrite a.mp4"),
        (["--report", "a.mp4/run.json"], "cannot write"),
        (["--db", "a.mp4"], "file is not a database"),
        (["--db", "a.mp4/site.db"], "cannot create the database"),
        (["--db", "mysql://127.0.0.1/site"], "not supported"),
    ],
)
def test_bad_usage_touches_nothing(invoke, site, tmp_path, options, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    error = invoke(site, *options).exception
    assert isinstance(error, InputError)
    assert message in str(error)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_second_run_is_refused_before_it_loads_a_model(invoke, site, db_url, monkeypatch):
    monkeypatch.setattr(loop, "load_detector", lambda *_: pytest.fail("too late"))
    with Store(db_url, create=True) as store, RunLock(store):
        assert "another run is writing" in str(invoke(site, "--db", db_url).exception)


def test_a_mistake_in_the_file_gives_status_2_and_no_traceback(tmp_path):
    with run_process(write_site(tmp_path, "id: a, sorce: a.mp4")) as process:
        out, errors = process.communicate()
    assert (process.returncode, out) == (2, "")
    assert errors == f"error: {tmp_path / 'cams.yaml'}:4: cameras[0].sorce: unknown key. Did you mean 'source'?\n"


def test_a_camera_that_is_stuck_does_not_hold_up_a_stop(run, site, monkeypatch):
    stop, never = threading.Event(), Future()

    class Stuck(BrightBoxes):
        def submit(self, image):
            if not image.any():  # warming up
                return super().submit(image)
            stop.set()
            return never

    monkeypatch.setattr(loop, "load_detector", lambda *_: box_detector(runner=Stuck()))
    monkeypatch.setattr("pipeline.camera.threads.CLOSING_SECONDS", 0.5)
    assert run(site, stop).stopped
    never.cancel()


def test_a_run_that_cannot_stop_ends_all_the_same(tmp_path):
    code = "from pipeline import run; import time; run.STOP_SECONDS = 0.1; run.stop_on_signals(); print(flush=True)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", f"{code}; time.sleep(60)"], cwd=ROOT, **pipes) as process:
        process.stdout.readline()
        process.terminate()
        assert "did not stop in time" in process.communicate()[1]
    assert process.returncode == 1


# It is inherited by any Python that a dependency starts, and refuses each attempt before it is made.
WATCH_THE_NETWORK = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    if host is not None:
        with open(os.environ["NETWORK_LOG"], "a") as log:
            print(event, host, file=log)
        raise OSError("no network")

sys.addaudithook(watch)
"""


def test_with_local_weights_and_a_cold_cache_a_run_uses_no_network(tiny_yolo, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH_THE_NETWORK)
    log = tmp_path / "network.log"
    # Only these, since telemetry mutes itself under pytest and in CI.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home"), "NETWORK_LOG": str(log)}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, (tmp_path, ROOT)))
    (tmp_path / "home").mkdir()

    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True)

    python("-c", "import socket; socket.getaddrinfo('127.0.0.1', 80)")
    assert log.read_text() == "socket.getaddrinfo 127.0.0.1\n"
    log.unlink()
    site = write_site(tmp_path, f"id: a, source: '{write_video(tmp_path / 'a.mp4', 6)}'")
    result = python("-m", "pipeline.run", "--cameras", site, "--detector", tiny_yolo)
    assert result.returncode == 0, result.stderr
    assert not log.exists(), log.read_text()
    assert len(rows(tmp_path / "site.db", s.tracklets)) == 3
    assert rows(tmp_path / "site.db", s.runs)[0].detector_source == str(tiny_yolo)
