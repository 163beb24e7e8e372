"""Live cameras, over real RTSP, HLS and MJPEG."""

import logging
import signal
import socket
import threading
import time
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from pipeline.job import loop
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.health import camera_health
from tests.footage import BrightBoxes, box_detector, mjpeg_handler, picture, rows, web_server, write_site, write_video
from tests.running import in_background, run_process
from tests.servers import MediaMtx, find_program, free_port, wait_for


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("live") / "road.mp4", 12, first=2, g="5")


def finished_tracklets(db, camera):
    return rows(db, s.tracklets.select().where(s.tracklets.c.final, s.tracklets.c.camera_id == camera))


def outages(db, camera):
    return rows(db, s.outages.select().where(s.outages.c.camera_id == camera).order_by("started_at"))


def stored_health(db):
    with Store(db) as store:
        return {health.camera: health for health in camera_health(store)}


def test_a_camera_that_is_dead_at_start_stalls_and_restarts_is_followed_throughout(run, tmp_path, mediamtx, clip):
    db = tmp_path / "site.db"
    with web_server(mjpeg_handler()) as steady:
        site = write_site(tmp_path, f"id: a, source: '{mediamtx.url('open')}'", f"id: b, source: '{steady}'")
        with in_background(run, site) as live:
            wait_for(lambda: live.state("a") == "down")
            assert live.camera("a").problem == "the camera has no stream at this path"
            mediamtx.publish("open", clip)
            wait_for(lambda: live.state("a") == "running")

            mediamtx.pause()
            paused = time.time()
            wait_for(lambda: "stalled" in (live.camera("a").problem or ""))
            wait_for(lambda: stored_health(db)["a"].state == "down")
            resumed = time.time()
            mediamtx.resume()
            wait_for(lambda: live.state("a") == "running")

            mediamtx.stop()
            wait_for(lambda: "refused" in (live.camera("a").problem or ""))
            restarted = time.time()
            mediamtx.start()
            wait_for(lambda: any(row.entered_at.timestamp() > restarted for row in finished_tracklets(db, "a")))

    down = [(row.started_at.timestamp(), row.ended_at.timestamp()) for row in outages(db, "a") if row.kind == "down"]
    assert any(start < paused + 1 and resumed - 1 < end for start, end in down)
    assert any(start < restarted < end for start, end in down)
    clips = rows(db, s.clips.select().where(s.clips.c.camera_id == "a"))
    assert all(clip.finished and clip.frames for clip in clips)
    for clip in clips:
        first = clip.started_at.timestamp()
        assert all(min(end, first + clip.seconds) - max(start, first) < 1e-3 for start, end in down)
    assert any(paused < row.left_at.timestamp() < resumed for row in finished_tracklets(db, "b"))
    assert stored_health(db)["a"].outages == len(outages(db, "a")) >= 3
    assert {health.state for health in stored_health(db).values()} == {"stopped"}


def test_with_no_camera_reachable_it_keeps_trying_and_says_so(run, tmp_path, mediamtx, caplog):
    cameras = {
        f"id: shut, source: 'rtsp://127.0.0.1:{free_port()}/1'": "the connection was refused",
        f"id: locked, source: '{mediamtx.url('locked')}', username: viewer, password: wrong": "username or password",
        "id: unplugged, source: /dev/v4l/by-id/no-such-camera": "No such file",
    }
    with caplog.at_level(logging.INFO), in_background(run, write_site(tmp_path, *cameras)) as live:
        wait_for(lambda: "no live camera can be reached. Still trying" in caplog.text)
        wait_for(lambda: mediamtx.log.read_text().count("opened") >= 6)
        assert not live.future.done()
    for id, cause in zip(("shut", "locked", "unplugged"), cameras.values(), strict=True):
        [line] = [message for message in caplog.messages if message.startswith(f"camera {id} is down")]
        [outage] = outages(tmp_path / "site.db", id)
        assert cause in line
        assert cause in outage.cause
        assert outage.ended_at > outage.started_at
    assert rows(tmp_path / "site.db", s.clips) == []


def test_a_camera_that_accepts_the_connection_and_says_nothing_is_timed_out(run, tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.video.opening.OPEN_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        site = write_site(tmp_path, f"id: a, source: 'rtsp://127.0.0.1:{mute.getsockname()[1]}/1'")
        with in_background(run, site) as live:
            wait_for(lambda: live.state("a") == "down")
            assert live.camera("a").problem == "the camera did not answer in time"


def test_a_camera_that_refuses_tcp_is_named_and_works_over_udp(run, tmp_path, clip):
    if not find_program("mediamtx"):
        pytest.skip("needs MediaMTX")
    server = MediaMtx(tmp_path, transport="udp")
    try:
        wait_for(server.publish("open", clip).on_air.is_set)
        source = f"source: '{server.url('open')}'"
        with in_background(run, write_site(tmp_path, f"id: a, {source}", f"id: b, {source}, transport: udp")) as live:
            wait_for(lambda: (live.state("a"), live.state("b")) == ("down", "running"))
            assert live.camera("a").problem == "the camera refuses TCP: set `transport: udp` for it"
    finally:
        server.close()


def test_mjpeg_and_hls_are_followed_at_the_speed_at_which_things_happened(run, tmp_path, mediamtx, clip):
    db, handler = tmp_path / "site.db", mjpeg_handler()
    mediamtx.publish("open", clip)
    with web_server(handler) as mjpeg:
        site = write_site(tmp_path, f"id: mjpeg, source: '{mjpeg}'", f"id: hls, source: '{mediamtx.hls_url('open')}'")
        with in_background(run, site) as live:

            def whole_crossings(camera):
                stays = [
                    (row.entered_at.timestamp(), row.left_at.timestamp()) for row in finished_tracklets(db, camera)
                ]
                return [entered for entered, left in stays if 2.5 < left - entered < 3.1]

            wait_for(lambda: live.report and whole_crossings("mjpeg") and whole_crossings("hls"))
    assert (whole_crossings("mjpeg")[0] - handler.began + 0.1) % 2 < 0.7


def test_a_slow_detector_makes_a_live_camera_drop_old_frames_and_a_recording_wait(run, tmp_path, monkeypatch):
    hold = threading.Event()

    class Slow(BrightBoxes):
        def submit(self, image):
            hold.wait(0.5)
            return super().submit(image)

    monkeypatch.setattr(loop, "load_detector", lambda *_: box_detector(runner=Slow()))
    write_video(tmp_path / "a.mp4", 4, vehicles=[0])
    with web_server(mjpeg_handler()) as mjpeg:
        site = write_site(tmp_path, f"id: live, source: '{mjpeg}'", "id: file, source: a.mp4")
        with in_background(run, site) as live:
            wait_for(lambda: live.report and live.camera("live").dropped_frames >= 5)
            assert live.state("live") == "overloaded"
            hold.set()
            wait_for(lambda: live.state("file") == "finished")
    assert live.report.as_dict()["dropped_frames"]["file"] == 0
    [tracklet] = finished_tracklets(tmp_path / "site.db", "file")
    assert len(rows(tmp_path / "site.db", s.boxes.select().where(s.boxes.c.tracklet_id == tracklet.id))) == 15
    [(dropped,)] = rows(tmp_path / "site.db", sa.select(sa.func.sum(s.clips.c.dropped_frames)))
    assert dropped == live.report.cameras["live"].dropped_frames >= 5


def test_reconnecting_leaves_no_threads_behind(run, tmp_path):
    connections = []

    def briefly(seconds):
        if seconds - connections[-1] > 0.3:
            raise ConnectionError
        return picture(seconds)

    class Flaky(mjpeg_handler(draw=briefly)):
        def do_GET(self):
            connections.append(time.time() - self.began)
            super().do_GET()

    with web_server(Flaky) as flaky, in_background(run, write_site(tmp_path, f"id: flaky, source: '{flaky}'")):
        wait_for(lambda: len(connections) >= 4)
    wait_for(lambda: not [thread for thread in threading.enumerate() if thread.name.endswith(" flaky")])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_open_tracklets_and_no_password_is_left_anywhere(run, tmp_path, mediamtx, clip, number):
    password, db = mediamtx.PASSWORD, tmp_path / "site.db"
    address = mediamtx.url("locked")
    wait_for(mediamtx.publish("locked", clip).on_air.is_set)
    with web_server(mjpeg_handler(password)) as mjpeg:
        site = write_site(
            tmp_path,
            f"id: url, source: '{address.replace('//', f'//viewer:{password}@')}'",
            f"id: field, source: '{address}', username: viewer, password: '{password}'",
            f"id: query, source: '{mjpeg}/video.cgi?user=viewer&pwd={password}'",
            f"id: wrong, source: '{address.replace('//', f'//nobody:{password}@')}?pwd={password}'",
        )
        Store(db, create=True).close()
        with run_process(site, "--report", "run.json") as process:
            wait_for(lambda: all(finished_tracklets(db, camera) for camera in ("url", "field", "query")))
            mediamtx.pause()  # a stop must not wait for a camera
            process.send_signal(number)
            out, errors = process.communicate()
    assert process.returncode == 0, errors  # a run that takes 8 s to stop gives up with status 1
    assert "Stopped after" in out
    assert "camera wrong is down: the camera refused the username or password" in errors
    assert all(row.final for row in rows(db, s.tracklets))
    assert any(row.reported_at == row.left_at for row in finished_tracklets(db, "query"))  # it was still in view
    written = (out + errors).encode() + b"".join(path.read_bytes() for path in tmp_path.iterdir() if path != site)
    assert (tmp_path / "run.json").exists()
    for part in (password, quote(password, safe=""), "s3cr", "pa%ss", "pa%25ss"):
        assert part.encode() not in written
