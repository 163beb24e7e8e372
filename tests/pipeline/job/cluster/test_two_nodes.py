import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from pipeline.evaluate.scores import evaluate_tracking
from pipeline.store import schema as s
from pipeline.store.engine import Store
from reid.errors import InputError
from tests.footage import mjpeg_handler, rows, web_server, write_site
from tests.pipeline.job.cluster.conftest import PASSWORD
from tests.servers import free_port, wait_for

pytestmark = pytest.mark.ray


@contextmanager
def running(cameras, data, db, *options):
    command = [
        sys.executable,
        "-m",
        "pipeline.run",
        "--cameras",
        cameras,
        "--detector",
        data / "yolo11n.pt",
        "--db",
        db,
    ]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, status=0):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == status, output
    return output


def peek(db, query):
    """Rows of a database that may not have been created yet."""
    try:
        return rows(db, query)
    except InputError:
        return []


def journeys(db):
    vehicles = {}
    for vehicle, key in rows(db, sa.select(*s.tracklets.c["vehicle_id", "key"])):
        vehicles.setdefault(vehicle, set()).add(key)
    return set(map(frozenset, vehicles.values()))


def test_two_nodes_give_the_journeys_of_one_process(nodes, data, scene_db, postgres_url, tmp_path):
    options = "--ray", nodes.address, "--report", tmp_path / "run.json"
    with running(data / "junction" / "cams.yaml", data, postgres_url, *options) as process:
        assert finish(process).count("takes 2 cameras") == 2
    assert journeys(postgres_url) == journeys(scene_db("junction"))
    report = json.loads((tmp_path / "run.json").read_text())
    assert report["video_seconds"] == pytest.approx(280)
    assert report["stage_seconds"]["detect"] > 0


def test_a_node_that_dies_in_mid_run_loses_and_doubles_nothing(nodes, data, scene_db, postgres_url):
    with running(data / "junction" / "cams.yaml", data, postgres_url, "--ray", nodes.address) as process:
        wait_for(lambda: len(peek(postgres_url, s.clips.select().where(s.clips.c.seconds > 0))) == 4, 300)
        nodes.kill_second()
        assert "died. Moving" in finish(process)
    assert journeys(postgres_url) == journeys(scene_db("junction"))
    with Store(postgres_url) as store:
        assert evaluate_tracking(store, data / "junction" / "truth.txt").across_cameras.idf1 > 79


def test_live_cameras_use_their_nodes_password_and_come_back_after_it_dies(nodes, data, postgres_url, tmp_path):
    def observing():
        return peek(postgres_url, s.clips.select().where(s.clips.c.seconds > 1))

    with web_server(mjpeg_handler(PASSWORD)) as address:
        cameras = [f"id: {id}, source: '{address}/?pwd=${{GATE_PASSWORD}}', examine_fps: 2" for id in "ab"]
        with running(write_site(tmp_path, *cameras), data, postgres_url, "--ray", nodes.address) as process:
            wait_for(lambda: {clip.camera_id for clip in observing()} == {"a", "b"}, 300)
            nodes.kill_second()
            died = s.outages.select().where(s.outages.c.cause.contains("worker"))
            (outage,) = wait_for(lambda: peek(postgres_url, died), 120)
            wait_for(
                lambda: [c for c in observing() if c.camera_id == outage.camera_id and c.started_at > outage.ended_at],
                120,
            )
            process.send_signal(signal.SIGTERM)
            output = finish(process)
    assert "Stopped after" in output
    assert "ss#100" not in output


def test_a_password_that_a_node_lacks_stops_the_run_before_anything_is_written(nodes, data, tmp_path):
    site = write_site(tmp_path, f"id: a, source: 'rtsp://127.0.0.1:{free_port()}/a', password: '${{NOWHERE_SET}}'")
    with running(site, data, tmp_path / "a.db", "--ray", nodes.address) as process:
        assert "node 127.0.0.1 cannot read camera a: the environment variable NOWHERE_SET" in finish(process, 2)
    assert not (tmp_path / "a.db").exists()


@pytest.mark.parametrize(("address", "cause"), [("local", "HOST:PORT"), ("127.0.0.1:{port}", "no Ray cluster answers")])
def test_no_cluster_is_ever_started(confined, data, tmp_path, address, cause):
    options = "--ray", address.format(port=free_port())
    with running(data / "junction" / "cams.yaml", data, tmp_path / "a.db", *options) as process:
        assert cause in finish(process, 2)
