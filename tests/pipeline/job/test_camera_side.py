"""What crosses the seam."""

import gc
import pickle
import threading
import tracemalloc

import av
import pytest

from pipeline.camera.threads import Threads
from pipeline.camera.worker import follow_camera
from pipeline.camera.workload import Workload, remaining
from pipeline.config import Camera
from pipeline.video.clips import list_clips
from tests.footage import EPOCH, START, BrightBoxes, box_detector, damage, write_video
from tests.running import shared_embedder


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
    tracemalloc.start()
    try:
        for update in follow_camera(work, box_detector(), embedder, threading.Event(), ahead=1):
            if update.tracklets and update.watermark > EPOCH + 8 + 26 * len(used):
                gc.collect()
                used.append(tracemalloc.get_traced_memory()[0])
                frames.append(sum(type(each) is av.VideoFrame for each in gc.get_objects()))
    finally:
        tracemalloc.stop()
    assert used[1] - used[0] < 1_000_000
    assert max(frames) < 15


def test_when_one_camera_fails_the_others_hand_in_their_tracklets_before_the_error_is_raised(tmp_path, embedder):
    seen = threading.Event()

    class Breaking(BrightBoxes):
        def submit(self, image):
            if image.shape[0] == image.shape[1] and image.any() and seen.wait():
                raise ZeroDivisionError
            return super().submit(image)

    good = workload(write_video(tmp_path / "a.mp4", 20))
    bad = workload(write_video(tmp_path / "b.mp4", 1, size=(64, 64)), "b")
    watermarks = {}
    with pytest.raises(ZeroDivisionError):
        threads = Threads(box_detector(runner=Breaking()), embedder)
        threads.prepare([good, bad])
        for updates in threads.follow(threading.Event()):
            watermarks |= {update.camera: update.watermark for update in updates}
            seen.set()
    assert watermarks == {"a": float("inf")}
