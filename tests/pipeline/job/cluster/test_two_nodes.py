import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

import pipeline
from pipeline.store import schema as s
from reid.errors import InputError
from tests.footage import mjpeg_handler, rows, web_server, write_site, write_video
from tests.pipeline.job.cluster.conftest import PASSWORD
from tests.servers import free_port, wait_for

pytestmark = pytest.mark.ray


# The cameras' queues are long, so only a driver that stands still lets a node be killed at a known point.
PAUSING_DRIVER = """
import logging, sys, pipeline
logging.basicConfig()
waits = [input]
def pause(report):
    if waits and all(camera.video_seconds > 0 for camera in report.cameras.values()):
        print("under way", flush=True)
        waits.pop()()
cameras, detector, db, ray = sys.argv[1:]
pipeline.track(pipeline.load_site(cameras, detector=detector, db=db, ray=ray), on_progress=pause)
"""


@contextmanager
def python(*arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, *arguments], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def running(cameras, detector, db, *options):
    return python("-m", "pipeline.run", "--cameras", cameras, "--detector", detector, "--db", db, *options)


@pytest.fixture(scope="module")
def street(tmp_path_factory, tiny_yolo):
    """The cameras file of two recorders, and the journeys that one process finds. Each seam has a vehicle in view."""
    folder = tmp_path_factory.mktemp("street")
    for camera, start, size in (("a", 0, (320, 192)), ("b", 20, (352, 192))):
        for first in range(0, 40, 5):
            name = f"20260302_0800{start + first:02}.mp4"
            write_video(folder / camera / name, 5, first, size=size, vehicles=[*range(0, 18, 2), 19])
    links = "timezone: UTC\nlinks: [{from: a, to: b, seconds: [15, 19]}]"
    site = write_site(folder, "id: a, source: a", "id: b, source: b", top=links)
    report = pipeline.track(pipeline.load_site(site, detector=tiny_yolo))
    assert report.tracklets == 20 and report.vehicles_in_several_cameras >= 8
    return site, journeys(folder / "site.db")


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


def test_two_nodes_give_the_journeys_of_one_process(nodes, tiny_yolo, street, postgres_url, tmp_path):
    site, expected = street
    with running(site, tiny_yolo, postgres_url, "--ray", nodes.address, "--report", tmp_path / "run.json") as process:
        assert finish(process).count("takes 1 camera") == 2
    assert journeys(postgres_url) == expected
    report = json.loads((tmp_path / "run.json").read_text())
    assert report["video_seconds"] == pytest.approx(80)
    assert report["stage_seconds"]["detect"] > 0


def test_a_node_that_dies_in_mid_run_loses_and_doubles_nothing(nodes, tiny_yolo, street, postgres_url):
    site, expected = street
    with python("-c", PAUSING_DRIVER, site, tiny_yolo, postgres_url, nodes.address) as process:
        assert "under way\n" in process.stdout
        nodes.kill_second()
        process.stdin.write("\n")
        assert "died. Moving" in finish(process)
    assert journeys(postgres_url) == expected


def test_live_cameras_use_their_nodes_password_and_come_back_after_it_dies(nodes, tiny_yolo, postgres_url, tmp_path):
    def observing():
        return peek(postgres_url, s.clips.select().where(s.clips.c.seconds > 1))

    with web_server(mjpeg_handler(PASSWORD)) as address:
        cameras = [f"id: {id}, source: '{address}/?pwd=${{GATE_PASSWORD}}', examine_fps: 2" for id in "ab"]
        with running(write_site(tmp_path, *cameras), tiny_yolo, postgres_url, "--ray", nodes.address) as process:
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


def test_a_password_that_a_node_lacks_stops_the_run_before_anything_is_written(nodes, tiny_yolo, tmp_path):
    site = write_site(tmp_path, f"id: a, source: 'rtsp://127.0.0.1:{free_port()}/a', password: '${{NOWHERE_SET}}'")
    with running(site, tiny_yolo, tmp_path / "a.db", "--ray", nodes.address) as process:
        assert "node 127.0.0.1 cannot read camera a: the environment variable NOWHERE_SET" in finish(process, 2)
    assert not (tmp_path / "a.db").exists()


@pytest.mark.parametrize(("address", "cause"), [("local", "HOST:PORT"), ("127.0.0.1:{port}", "no Ray cluster answers")])
def test_no_cluster_is_ever_started(confined, tiny_yolo, street, tmp_path, address, cause):
    options = "--ray", address.format(port=free_port())
    with running(street[0], tiny_yolo, tmp_path / "a.db", *options) as process:
        assert cause in finish(process, 2)
