import numpy as np
import pytest
import supervision as sv
from hypothesis import given
from hypothesis import strategies as st

from pipeline.tracking import Tracker

SIZE = 1280, 720
STEP = 0.2


def follow(scene, seconds, size_at=lambda time: SIZE, seed=0):
    """Track `scene(time)`, a list of (vehicle, x, y, confidence, class), drawn as wobbling 80 x 50 boxes.

    Returns each confirmed track, with the vehicles that it was given.
    """
    random, tracker, ended, given_to = np.random.default_rng(seed), Tracker(), [], {}
    for index in range(round(seconds / STEP)):
        time, size = index * STEP, size_at(index * STEP)
        rows = [row for row in scene(time) if -60 < row[1] < SIZE[0] - 20]
        xyxy = np.array([(x, y, x + 80, y + 50) for _, x, y, *_ in rows]).reshape(-1, 4)
        xyxy = (xyxy + random.normal(0, 1.5, xyxy.shape)).clip(0, np.tile(SIZE, 2)) * size[0] / SIZE[0]
        found = sv.Detections(
            xyxy,
            confidence=np.array([row[3] for row in rows]),
            data={"class_name": np.array([row[4] if row[4:] else "car" for row in rows])},
        )
        seen, gone = tracker.update(found, time, "clip", index + 1, size)
        assert len({box for _, box in seen}) == len({track.number for track, _ in seen}) == len(seen)
        ended += gone
        for track, box in seen:
            given_to.setdefault(track.number, set()).add(rows[box][0])
    return [(track, given_to[track.number]) for track in ended + tracker.tracks if track.confirmed]


def vehicles(tracks):
    return sorted(sorted(given) for _, given in tracks)


@pytest.mark.parametrize("lengths_a_step", [0.05, 0.5, 1.0, 1.5])
def test_a_vehicle_is_one_track_even_when_its_boxes_never_overlap(lengths_a_step):
    speed = lengths_a_step * 80 / STEP
    assert vehicles(follow(lambda t: [("a", 10 + speed * t, 300, 0.7)], 6)) == [["a"]]


def test_fast_dense_traffic_is_not_confused_with_the_vehicle_behind():
    def scene(time):  # each moves 1.3 lengths a step, so the next lands nearer to where it was than it does itself
        return [(n, -50 + 520 * (time - 1.5 - 0.42 * n), 300, 0.7) for n in range(20)] + [(-1, 520 * time, 300, 0.7)]

    assert vehicles(follow(scene, 14)) == [[n] for n in range(-1, 20)]


def test_a_vehicle_keeps_its_track_behind_a_tree():
    assert vehicles(follow(lambda t: [] if 2 < t < 3.5 else [("a", 100 + 150 * t, 300, 0.7)], 6)) == [["a"]]


def test_weak_boxes_continue_a_track_but_make_none_alone():
    def scene(time):
        return [
            ("car", 100 + 100 * time, 300, 0.7 if time < 1 else 0.1),
            ("shadow", 900, 600, 0.45 if time == 1 else 0.15),
        ]

    ((track, given),) = follow(scene, 6)
    assert given == {"car"}
    assert track.observations[-1].time == pytest.approx(5.8)


def test_a_parked_car_is_one_small_track_however_many_pass_in_front():
    def scene(time):
        x = -50 + 60 * (time % 25)
        parked = [] if abs(x - 600) < 70 else [("parked", 600, 300, 0.6)]
        return [*parked, (f"passing {time // 25:.0f}", x, 318, 0.8)]

    tracks = follow(scene, 700)
    (parked,) = [track for track, given in tracks if "parked" in given]
    assert all(len(given) == 1 for _, given in tracks)
    assert len(tracks) == 1 + 28
    assert not parked.moved
    assert parked.observations[-1].time > 699
    assert len(parked.observations) < 100


def test_a_vehicle_that_waits_at_the_lights_and_drives_on_is_one_track():
    def scene(time):
        return [("a", 100 + 100 * min(time, 3) + 15 * max(time - 40, 0) ** 2, 300, 0.7)]

    ((track, _),) = follow(scene, 46)
    assert track.moved
    assert track.observations[-1].x > 900


def test_an_oncoming_vehicle_does_not_inherit_the_track_of_one_that_just_left():
    def scene(time):
        return [("out", 850 + 200 * time, 300, 0.7), ("in", 1680 - 200 * time, 312, 0.7)]

    assert vehicles(follow(scene, 5)) == [["in"], ["out"]]


def test_each_class_gets_votes_by_its_confidence():
    def scene(time):
        return [("van", 100 + 100 * time, 300, *((0.4, "car") if round(time / STEP) % 2 else (0.8, "truck")))]

    ((track, _),) = follow(scene, 4)
    assert track.votes["truck"] > 1.5 * track.votes["car"]


def test_a_change_of_resolution_does_not_break_a_track():
    tracks = follow(lambda t: [("a", 100 + 100 * t, 300, 0.7)], 6, lambda t: SIZE if t < 3 else (640, 360))
    assert vehicles(tracks) == [["a"]]


def test_a_gap_in_the_video_ends_moving_tracks():
    tracker = Tracker()
    for index in range(5):
        box = sv.Detections(np.array([[20.0 * index, 0, 20 * index + 80, 50]]), confidence=np.array([0.9]))
        box["class_name"] = ["car"]
        tracker.update(box, index * STEP, "clip", index + 1, SIZE)
    assert tracker.expire(2.0) == []
    assert [track.sightings for track in tracker.expire(5.0)] == [5]


@given(st.integers(0, 1000), st.lists(st.floats(-400, 400).filter(lambda v: abs(v) > 40), min_size=1, max_size=6))
def test_vehicles_in_separate_lanes_never_swap(seed, speeds):
    def scene(time):
        return [(lane, 600 + speed * (time - 1), 40 + 110 * lane, 0.7) for lane, speed in enumerate(speeds)]

    assert vehicles(follow(scene, 3, seed=seed)) == [[lane] for lane in range(len(speeds))]
