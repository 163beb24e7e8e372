"""Vehicles of known colours that are hidden, swapped, or lost in a gap of the video."""

import numpy as np
import pytest
import supervision as sv
from pydantic import TypeAdapter

from pipeline.tracking import Tracker, appearance

SIZE, STEP = (1280, 720), 0.2
COLOURS = {"red": (200, 30, 40), "black": (20, 20, 25), "white": (235, 235, 235), "bus": (60, 120, 200)}
BUS = "bus", (500, 200, 800, 420)


def car(name, x):
    return name, (x, 300, x + 80, 350)


def detections(rows):
    xyxy = np.array([box for _, box in rows], float).reshape(-1, 4)
    patch = np.array([[0.0, 0, 7, 7]])
    swatches = [appearance.swatches(np.full((8, 8, 3), COLOURS[name], np.uint8), patch) for name, _ in rows]
    data = {"class_name": np.array([name for name, _ in rows], str)}
    data[appearance.KEY] = np.reshape(swatches, (-1, appearance.LENGTH))
    return sv.Detections(xyxy, confidence=np.full(len(rows), 0.7), data=data)


def follow(scene, times, tracker=None):
    """The vehicles in each confirmed track. Their names stand in for classes."""
    tracker, ended = tracker or Tracker(), []
    for number, time in enumerate(times, 1):
        ended += tracker.update(detections(scene(time)), time, "clip", number, SIZE)[1]
    tracks = [track for track in ended + tracker.tracks if track.confirmed]
    assert all((np.diff([box.time for box in track.observations]) > 0).all() for track in tracks)
    return sorted(sorted(track.votes) for track in tracks)


def steps(first, last):
    return np.arange(first, last, STEP).tolist()


@pytest.mark.parametrize(("comes_out", "expected"), [("red", [["red"]]), ("white", [["red"], ["white"]])])
def test_a_car_that_passes_behind_a_bus_is_rejoined_if_it_looks_the_same(comes_out, expected):
    def scene(time):  # hidden for 3.8 s, which is longer than a car in the open is waited for
        x = 100 + 100 * time
        return [BUS] + ([] if 420 < x < 800 else [car("red" if x < 800 else comes_out, x)])

    assert follow(scene, steps(0, 10)) == [["bus"], *expected]


@pytest.mark.parametrize(("after", "expected"), [("red", [["red"]]), ("black", [["black"], ["red"]])])
def test_a_waiting_car_keeps_its_track_behind_a_bus_only_if_it_is_still_the_same(after, expected):
    def scene(time):
        return [car("red", 600)] if time < 4 else [BUS] if time < 12 else [car(after, 600)]

    assert follow(scene, steps(0, 16)) == sorted([["bus"], *expected])


@pytest.mark.parametrize("speed", [0, 40])
@pytest.mark.parametrize(("after", "expected"), [("white", [["white"]]), ("black", [["black"], ["white"]])])
def test_a_gap_in_the_video_joins_no_two_vehicles(speed, after, expected):
    def scene(time):
        return [car("white" if time < 4 else after, 100 + speed * time)]

    assert follow(scene, steps(0, 4) + steps(6.7, 10)) == expected


def test_frames_that_are_always_far_apart_are_no_gaps():
    assert follow(lambda time: [car("red", 100 + 15 * (time - 100))], np.arange(100, 120, 1.25).tolist()) == [["red"]]


def test_a_sudden_change_of_light_breaks_no_track():
    assert follow(lambda time: [car("white" if time < 3 else "black", 600)], steps(0, 6)) == [["black", "white"]]


def test_a_tracker_that_was_saved_without_swatches_carries_on():
    tracker, adapter = Tracker(), TypeAdapter(Tracker)
    follow(lambda time: [car("red", 100 + 50 * time), BUS], steps(0, 3), tracker)
    newer = {"aim": True, "steps": True, "tracks": {"__all__": {"swatches", "origin", "reported"}}}
    restored = adapter.validate_json(adapter.dump_json(tracker, exclude=newer))
    assert follow(lambda time: [car("red", 100 + 50 * time), BUS], steps(3, 6), restored) == [["bus"], ["red"]]


@pytest.mark.parametrize(("last_confidence", "tracks"), [(0.7, 1), (0.15, 2)])
def test_a_vehicle_that_faded_away_is_not_taken_for_the_next(last_confidence, tracks):
    tracker, ended = Tracker(), []
    for number, time in enumerate(steps(0, 8), 1):
        found = detections([] if 4 < time < 5.5 else [car("white", 100 + 40 * time)])
        found.confidence[:] = last_confidence if 3 < time < 5 else 0.7
        ended += tracker.update(found, time, "clip", number, SIZE)[1]
    assert sum(track.confirmed for track in ended + tracker.tracks) == tracks


def test_a_car_that_drives_out_of_sight_is_not_taken_for_one_that_waits_further_on():
    def scene(time):  # their mean speed would cover the way between them, but not in the moment that neither is seen
        if time < 2:
            return [car("white", 100 + 100 * time)]
        return [car("white", 460 + 100 * max(time - 2.8, 0))] if time > 2.1 else []

    assert follow(scene, steps(0, 6)) == [["white"], ["white"]]


@pytest.mark.parametrize(("growth", "has_moved"), [(1.0, True), (0.0, False)])
def test_a_bus_that_drives_straight_at_the_camera_has_moved(growth, has_moved):
    tracker = Tracker()
    for number, time in enumerate(steps(0, 6), 1):
        side, top = 100 * (1 + growth * time / 6), 200 + 45 * time / 6 * (1 + growth) / 2
        box = 600 - side / 2, top, 600 + side / 2, top + side
        tracker.update(detections([("bus", box)]), time, "clip", number, SIZE)
    assert [track.moved for track in tracker.tracks] == [has_moved]
