from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
import supervision as sv

from pipeline.camera.background import BackgroundSampler, likely_vehicles
from pipeline.crops.selection import encode
from pipeline.values.updates import Crop, Observation
from pipeline.video.frame import Frame

WIDTH, HEIGHT = 320, 200
FALSE_ALARMS = {(0, 0, WIDTH, HEIGHT): 0.5, (10, 40, 60, 70): 0.1}  # with their confidences
PARKED = 200, 120, 260, 160


def road():
    picture = np.full((HEIGHT, WIDTH, 3), 90, np.uint8)
    picture[48:56] = picture[:, 20:28] = 230
    return picture


def scene(boxes):
    picture = road()
    for left, top, right, bottom in boxes:
        picture[top:bottom, left:right] = 255, 0, 0
        picture[top + 8 : top + 16, left + 8 : right - 8] = 0
    return picture


def background(boxes_at, detected=lambda time, box: True, seconds=12, region=None, tracklets=()):
    """Of a road with a red vehicle in each box, and a detector that also takes scenery for vehicles."""
    sampler = BackgroundSampler(region)
    for number, time in enumerate(np.arange(0, seconds, 0.2)):
        picture = scene(boxes_at(time))
        found = np.reshape([box for box in boxes_at(time) if detected(time, box)], (-1, 4))
        found = sv.Detections(
            np.vstack([found, *FALSE_ALARMS]), confidence=np.r_[[0.9] * len(found), [*FALSE_ALARMS.values()]]
        )
        frame = Frame(av.VideoFrame.from_ndarray(picture, "rgb24"), number + 1, time)
        sampler.see(frame, time, likely_vehicles(found, frame))
    sampler.note(tracklets)
    made = sampler.take()
    return made and cv2.imdecode(np.frombuffer(made.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)


def redness(picture):
    return (picture[..., 0] - picture[..., 1]).max()


def driving(time):
    left = int(time * 70) % 260
    return [(left, 30, left + 60, 70)]


@pytest.mark.parametrize("detected", [True, False])
def test_passing_traffic_leaves_the_bare_road(detected):
    assert abs(background(driving, lambda *_: detected) - road()).max() < 20


def test_the_road_under_a_vehicle_that_waits_most_of_the_time_is_shown():
    picture = background(lambda time: [(100, 30, 160, 70)] if time < 4.5 else [])
    assert abs(picture - road()).max() < 20


@pytest.mark.parametrize("detected_until", [99, 3, 0.1])
def test_a_parked_vehicle_is_painted_over_however_seldom_it_is_detected(detected_until):
    assert redness(background(lambda _: [PARKED], lambda time, _: time < detected_until, seconds=8)) < 10


def test_so_is_one_that_had_a_tracklet_long_before_any_sample_until_it_has_gone():
    boxes = [Observation(time, "clip", 1, 200, 40, 60, 40, 0.5) for time in (-601, -600)]
    crop = Crop(boxes[0], 50, encode(scene([box := (200, 40, 260, 80)])[40:80, 200:260]), None)
    stored = [SimpleNamespace(key="k", direction=None, boxes=boxes, crops=[crop])]
    assert redness(background(lambda _: [box], lambda *_: False)) > 200
    assert redness(background(lambda _: [box], lambda *_: False, tracklets=stored)) < 10
    assert abs(background(lambda _: [], tracklets=stored) - road()).max() < 20


def test_what_lies_outside_the_region_is_blurred():
    picture = background(lambda _: [], region=[(0, 0), (0.5, 0), (0.5, 1), (0, 1)])
    sharpest_edge = abs(np.diff(picture[..., 0], axis=0)).max(axis=0)
    assert sharpest_edge[40:150].min() > 120 and sharpest_edge[170:].max() < 30


def test_too_few_frames_give_no_picture():
    assert background(driving, seconds=0.9) is None
