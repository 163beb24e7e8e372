"""Which frames are examined, for lanes of bright vehicles."""

import threading

import numpy as np
import pytest

import pipeline
from pipeline.camera.worker import follow_camera
from pipeline.camera.workload import Stretch, Workload
from pipeline.video.clips import list_clips
from tests.footage import EPOCH, SIZE, START, box_detector, write_site, write_video
from tests.running import shared_embedder

SIDE = 20


def examined(folder, lanes, sizes_a_second, settings="", racer=None):
    """`racer` is when a red vehicle comes into view, and for how long."""

    def draw(seconds):
        image = np.full((*SIZE[::-1], 3), 40, np.uint8)
        for lane in range(lanes):
            left = round(50 * lane + SIDE * sizes_a_second * seconds) % (SIZE[0] - SIDE)
            image[10 + 40 * lane : 10 + 40 * lane + SIDE, left : left + SIDE] = 240
        if racer and 0 <= (progress := (seconds - racer[0]) / racer[1]) < 1:
            left = round(progress * (SIZE[0] - 60))
            image[164:190, left : left + 60] = 240, 30, 30
        return image

    write_video(folder / "a.mp4", times=np.arange(0, 4, 0.05).tolist(), rate=20, draw=draw, preset="ultrafast")
    [camera] = pipeline.load_site(write_site(folder, f"id: a, source: a.mp4, start: {START}{settings}")).cameras
    workload = Workload(camera, tuple(map(Stretch, list_clips(camera, None))))
    updates = list(follow_camera(workload, box_detector(), shared_embedder(), threading.Event()))
    times = [round(time - EPOCH, 1) for update in updates for time in update.examined]
    return times, sum(tracklet.final for update in updates for tracklet in update.tracklets)


def test_busy_slow_traffic_is_examined_half_as_often_up_to_the_last_frame(tmp_path):
    assert examined(tmp_path, 4, 1) == ([0, 0.2, 0.4, 0.6, 0.8, 1, 1.2, 1.6, 2, 2.4, 2.8, 3.2, 3.6, 3.8], 4)


@pytest.mark.parametrize(("lanes", "sizes_a_second", "settings"), [(4, 4, ""), (2, 1, ""), (4, 1, ", examine_fps: 5")])
def test_fast_or_light_traffic_and_a_given_rate_keep_every_frame(tmp_path, lanes, sizes_a_second, settings):
    assert len(examined(tmp_path, lanes, sizes_a_second, settings)[0]) == 20


@pytest.mark.parametrize("enters", [1.95, 2.05, 2.15, 2.25])
def test_a_fast_vehicle_among_slow_traffic_is_not_lost_to_the_slower_pace(tmp_path, enters):
    times, vehicles = examined(tmp_path, 4, 1, racer=(enters, 0.6))
    assert len(times) < 18 and vehicles == 5


@pytest.mark.parametrize("enters", [1.0, 1.05, 1.1, 1.15])
def test_a_vehicle_in_view_for_a_third_of_a_second_is_counted_once(tmp_path, enters):
    assert examined(tmp_path, 1, 1, racer=(enters, 0.35))[1] == 2
