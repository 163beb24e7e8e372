"""What crosses the seam."""

import gc
import pickle
import threading
import tracemalloc

import av
import numpy as np
import pytest

from pipeline.camera.worker import follow_camera
from pipeline.camera.workload import Workload, remaining
from pipeline.config import Camera
from pipeline.job import loop
from pipeline.video.clips import list_clips
from tests.footage import (
    EPOCH,
    START,
    BrightBoxes,
    assert_on_the_vehicles,
    box_detector,
    damage,
    mjpeg_handler,
    picture,
    tracks,
    web_server,
    write_site,
    write_video,
)
from tests.running import shared_embedder

WHITE = np.full((192, 320, 3), 255, np.uint8)


def workload(path, id="a"):
    camera = Camera(id=id, source=str(path), start=START)
    return Workload(camera, remaining(list_clips(camera, None), []))


@pytest.fixture
def embedder():
    return shared_embedder("mcf-light", "auto", None)


def test_updates_can_be_pickled_and_no_tracklet_comes_behind_a_watermark(tmp_path, embedder):
    work = pickle.loads(pickle.dumps(workload(write_video(tmp_path / "a.mp4", 8))))
    watermark, delays = float("-inf"), []
    for update in follow_camera(work, box_detector(), embedder, threading.Event()):
        update = pickle.loads(pickle.dumps(update))
        assert all(tracklet.reported >= watermark for tracklet in update.tracklets)
        assert update.watermark >= watermark
        watermark = update.watermark
        delays += [tracklet.reported - tracklet.boxes[-1].time for tracklet in update.tracklets]
    assert watermark == float("inf")
    assert len(delays) == 4
    assert max(delays) < 2.5


def test_the_best_crop_comes_from_an_undamaged_frame_if_there_is_one(tmp_path, embedder):
    def best_crop(path):
        updates = follow_camera(workload(path), box_detector(), embedder, threading.Event())
        [tracklet] = [tracklet for update in updates for tracklet in update.tracklets]
        return tracklet.crops[0].seen.time - EPOCH

    path = write_video(tmp_path / "a.mp4", 6, vehicles=[1], g="40", sc_threshold="0")
    assert best_crop(path) < 4
    assert best_crop(damage(path, 5)) >= 4


def test_memory_does_not_grow_with_the_length_of_a_run(tmp_path, embedder):
    """A frame is 180 kB, so keeping one for each vehicle would show as megabytes."""
    work, used, frames = workload(write_video(tmp_path / "a.mp4", 40, preset="ultrafast")), [], []

    def frames_alive():
        gc.collect()
        return sum(type(each) is av.VideoFrame for each in gc.get_objects())

    of_other_tests = frames_alive()
    tracemalloc.start()
    try:
        for update in follow_camera(work, box_detector(), embedder, threading.Event(), ahead=1):
            if update.tracklets and update.watermark > EPOCH + 8 + 26 * len(used):
                frames.append(frames_alive() - of_other_tests)
                used.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert used[1] - used[0] < 1_000_000
    assert frames[1] - frames[0] < 8  # thirteen vehicles pass in between
    assert max(frames) < 30


class Breaking(BrightBoxes):
    """Fails on a square picture, and on a white one."""

    def submit(self, image):
        if (image.shape[0] == image.shape[1] and image.any()) or image.min() > 200:
            raise ZeroDivisionError
        return super().submit(image)


def test_an_error_costs_the_rest_of_one_clip_and_the_next_run_examines_that(run, tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", 8, vehicles=[0, 1, 2])
    write_video(tmp_path / "b" / "1.mp4", 1, size=(64, 64), vehicles=[])
    write_video(tmp_path / "b" / "2.mp4", 9, draw=lambda t: WHITE if t == 4.6 else picture(t + 1, vehicles=[1, 3]))
    write_video(tmp_path / "b" / "3.mp4", 4, 10, vehicles=[5])
    site = write_site(tmp_path, f"id: a, source: a.mp4, start: {START}", f"id: b, source: b, start: {START}")
    with monkeypatch.context() as patch:
        patch.setattr(loop, "load_detector", lambda *_: box_detector(runner=Breaking()))
        failures = run(site).failures
    assert failures == [f"camera b: {tmp_path / 'b' / n}.mp4: examining it failed (ZeroDivisionError())" for n in "12"]
    assert_on_the_vehicles(tracks(tmp_path / "site.db"), [0, 1, 2, 1, 5])
    assert run(site).failures == []
    assert_on_the_vehicles([track for track in tracks(tmp_path / "site.db") if track[0, 3] < 99], [0, 1, 2, 1, 3, 5])


def test_a_live_camera_is_down_after_an_error_and_then_tried_again(embedder, monkeypatch):
    monkeypatch.setattr("pipeline.camera.worker.RECOVERY_SECONDS", 0.1)
    stop, outages = threading.Event(), []
    handler = mjpeg_handler(draw=lambda time: picture(time) if outages else WHITE)
    with web_server(handler) as address:
        live = Workload(Camera(id="a", source=address), None)
        for update in follow_camera(live, box_detector(runner=Breaking()), embedder, stop):
            outages += [update.outage] if update.outage and "ZeroDivisionError" in update.outage.cause else []
            if outages and update.examined:
                stop.set()
    assert [(outage.kind, outage.end is None) for outage in outages] == [("down", True), ("down", False)]
