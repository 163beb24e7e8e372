import math

import cv2
import numpy as np
import supervision as sv

from pipeline.crops.embedding import decode
from pipeline.crops.selection import MAX_CROPS, MAX_SIDE, heading, offer, promise, worth_embedding
from pipeline.values.updates import Observation

FRAME = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), dtype=np.uint8)
WINDOW = 0, 0, 1280, 720


def box(x, y=100, side=80):
    return Observation(x, "clip", 1, x, y, side, side, 0.9)


def gather(offers):
    crops = []
    for seen, promised, frame in offers:
        crops = offer(crops, seen, promised, lambda frame=frame: frame, lambda: True)
    return crops


def promises(boxes, damaged=False):
    return promise(sv.Detections(np.array(boxes, float), confidence=np.full(len(boxes), 0.9)), WINDOW, damaged)


def test_a_large_clear_box_promises_more_than_a_small_hidden_cut_or_smeared_one():
    clear, small, cut, behind, in_front = promises(
        [(100, 100, 200, 200), (300, 100, 330, 130), (0, 300, 100, 400), (600, 100, 700, 200), (600, 150, 700, 250)]
    )
    assert in_front == clear > 1.5 * max(small, cut, behind)
    assert promises([(100, 100, 200, 200)], damaged=True)[0] < clear


def test_the_best_few_are_kept_from_different_places():
    crops = gather((box(x), 20 + x / 10, FRAME) for x in range(0, 1100, 10))
    places = sorted(crop.seen.x for crop in crops)
    assert len(crops) == MAX_CROPS
    assert places[0] > 500
    assert min(np.diff(places)) > 40
    assert [crop.quality for crop in crops] == sorted((crop.quality for crop in crops), reverse=True)


def test_a_parked_vehicle_has_one_crop_and_costs_no_pixels_after_it():
    crops = gather([(box(100), 50, FRAME)] + [(box(101), 50, None)] * 20)
    assert len(crops) == 1


def test_a_sharp_crop_replaces_a_blurred_one():
    (crop,) = gather([(box(100), 50, cv2.GaussianBlur(FRAME, (0, 0), 6)), (box(101), 50, FRAME)])
    assert crop.seen.x == 101


def test_a_crop_holds_its_boxs_pixels_and_a_huge_one_is_shrunk():
    frame = np.zeros_like(FRAME)
    frame[100:180, 300:380] = 200, 30, 90
    (crop,) = gather([(box(300), 50, frame)])
    assert np.abs(decode(crop.jpeg).astype(int) - frame[100:180, 300:380]).max() <= 3
    (huge,) = gather([(box(0, 0, 700), 50, FRAME)])
    assert decode(huge.jpeg).shape == (MAX_SIDE, MAX_SIDE, 3)


def test_crops_far_worse_than_the_best_are_not_embedded():
    crops = gather([(box(100), 10, FRAME), (box(400), 80, FRAME), (box(700), 70, FRAME)])
    assert [crop.seen.x for crop in worth_embedding(crops)] == [400, 700]


def drive(path):
    """The crops of a vehicle that passes through these (x, y, promised quality)."""
    boxes, crops = [], []
    for x, y, promised in path:
        boxes.append(box(x, y))
        crops = offer(crops, boxes[-1], promised, lambda: FRAME, lambda: True, heading(boxes))
    return crops


def test_a_vehicle_that_turns_keeps_a_crop_of_each_side_though_one_side_is_larger():
    coming = [(100, y, 40) for y in range(0, 500, 50)]
    across = [(x, 500, 90 + x / 50) for x in range(100, 1000, 50)]
    going = [(1000, y, 50) for y in range(400, 0, -50)]
    crops = worth_embedding(drive(coming + across + going))
    assert sorted(round(math.degrees(crop.heading) / 90) for crop in crops) == [-1, 0, 1]


def test_a_box_that_only_wobbles_has_no_heading():
    assert heading([box(100 + 3 * (n % 2)) for n in range(30)]) is None
    assert heading([box(100)]) is None
