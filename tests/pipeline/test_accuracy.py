"""Accuracy on real footage, with default settings, may not fall below these floors."""

import csv
import shutil
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
import supervision as sv

import pipeline
from pipeline.evaluate.truth import read_truth
from pipeline.export.frames import camera_ids, camera_rows


def scores(db, truth):
    with pipeline.Store(db) as store:
        result = pipeline.evaluate_tracking(store, truth)
    return result.within_cameras.idf1, result.across_cameras.idf1


def marked_vehicles_followed(db, marks):
    found = defaultdict(list)
    with pipeline.Store(db) as store, store.reading() as connection:
        for camera, marked in read_truth(marks, camera_ids(connection)).items():
            ours = camera_rows(connection, camera)
            for mark in marked:
                same_frame = ours[ours[:, 0] == mark[0]]
                overlap = sv.box_iou_batch(sv.xywh_to_xyxy(mark[None, 2:6]), sv.xywh_to_xyxy(same_frame[:, 2:6]))[0]
                found[mark[1]].append(same_frame[overlap.argmax(), 1] if overlap.max() > 0.3 else np.nan)
    return sum(first == second for first, second in found.values())


def ids_on_marks(db, marks):
    ids = defaultdict(Counter)
    with pipeline.Store(db) as store, store.reading() as connection:
        boxes = {camera: camera_rows(connection, camera) for camera in camera_ids(connection)}
    for camera, vehicle, frame, x, y, length in map(str.split, marks):
        rows = boxes[camera][boxes[camera][:, 0] == int(frame)]
        away = np.linalg.norm(rows[:, 2:4] + rows[:, 4:6] / 2 - [float(x), float(y)], axis=1) / float(length)
        if away.min(initial=1) < 0.4:
            ids[camera, vehicle][rows[away.argmin(), 1]] += 1
    return ids


def test_dense_street_traffic_is_tracked(data, scene_db):
    assert scores(scene_db("london-tracks"), data / "london-tracks" / "truth.txt")[0] >= 64


def test_a_junction_is_matched_nearly_as_well_as_it_is_tracked_and_its_roads_are_learned(data, scene_db):
    within, across = scores(scene_db("junction"), data / "junction" / "truth.txt")
    assert within >= 81
    assert across >= max(79, within - 5)
    with pipeline.Store(scene_db("junction")) as store:
        learned = {(link.origin, link.destination): link.median_seconds for link in pipeline.learned_links(store)}
    for road in pipeline.load_site(data / "junction" / "cams-with-links.yaml").links:
        assert road.seconds[0] < learned[road.origin, road.destination] < road.seconds[1]


def test_declaring_the_links_afterwards_matches_the_stored_tracklets_again(data, scene_db, tmp_path):
    db = shutil.copy(scene_db("junction"), tmp_path)
    site = pipeline.load_site(data / "junction" / "cams-with-links.yaml", db=db, detector=data / "yolo11n.pt")
    assert pipeline.track(site).video_seconds == 0
    within, across = scores(db, data / "junction" / "truth.txt")
    assert across >= max(79, within - 3)
    with pipeline.Store(db) as store:
        learned = {(link.origin, link.destination) for link in pipeline.learned_links(store)}
    assert learned == {(road.origin, road.destination) for road in site.links}


@pytest.mark.parametrize(("reid", "least"), [("mcf-light", 3), ("dmnr-light", 1)])
def test_vehicles_are_followed_between_neighbouring_cameras(data, scene_db, reid, least):
    marks = data / "london-pairs" / "dusk" / "same-vehicles.txt"
    assert marked_vehicles_followed(scene_db("london-pairs/dusk", reid), marks) >= least


def test_only_the_cameras_that_overlap_are_found_to(scene_db):
    for scene, overlapping in (("roundabout", 6), ("junction", 0), ("london-strangers", 0)):
        with pipeline.Store(scene_db(scene)) as store:
            pairs = pipeline.camera_pairs(store)
        assert sum(pair.relation == "overlap" for pair in pairs) == overlapping
        assert not any(pair.clock for pair in pairs)


def test_a_roundabouts_vehicles_keep_one_id_through_four_views(data, scene_db):
    marks = (data / "roundabout" / "marks.txt").read_text().splitlines()
    ids = defaultdict(Counter)
    for (_, vehicle), found in ids_on_marks(scene_db("roundabout"), marks).items():
        ids[vehicle] += found
    covered = sum(found.total() for found in ids.values())
    main = {
        found.most_common(1)[0][0]: found.most_common(1)[0][1]
        for found in sorted(ids.values(), key=lambda c: max(c.values()))
    }
    assert covered >= 0.72 * len(marks)
    assert sum(main.values()) >= 0.88 * covered


def test_vehicles_are_followed_from_the_front_in_one_arm_to_the_back_in_another(data, tmp_path):
    scene, db = data / "roundabout-arms", tmp_path / "arms.db"

    def right_and_wrong(cameras):
        pipeline.track(pipeline.load_site(scene / cameras, db=db, detector=data / "yolo11n.pt"))
        ids = ids_on_marks(db, (scene / "marks.txt").read_text().splitlines())
        joined = Counter(
            first[1] == second[1]
            for first, second in combinations(ids, 2)
            if first[0] != second[0] and ids[first].most_common()[0][0] == ids[second].most_common()[0][0]
        )
        return joined[True], joined[False]

    right, wrong = right_and_wrong("cams.yaml")
    assert wrong <= right + 1
    right, wrong = right_and_wrong("cams-with-links.yaml")
    assert right >= 6  # processors differ by a pair or two
    assert wrong <= right / 2 + 1


def test_cameras_that_share_no_vehicle_are_hardly_ever_joined(scene_db):
    with pipeline.Store(scene_db("london-strangers")) as store:
        assert len(pipeline.find_vehicles(store, min_cameras=2)) <= 0.02 * len(pipeline.find_vehicles(store))


def test_the_turns_at_a_roundabout_are_counted_through_four_cameras(data, scene_db, tmp_path):
    with (data / "roundabout" / "vehicles.csv").open() as file:
        turns = [(row["from_arm"], row["to_arm"]) for row in csv.DictReader(file)]
    true = Counter((f"{origin}-in", f"{destination}-out") for origin, destination in turns if origin and destination)
    with pipeline.Store(shutil.copy(scene_db("roundabout"), tmp_path)) as store:
        pipeline.apply_lines(store, pipeline.load_site(data / "roundabout" / "cams-with-lines.yaml"))
        found = Counter({(row.origin, row.destination): row.vehicles for row in pipeline.count_movements(store)})
    assert (true - found).total() + (found - true).total() <= 5  # 2 with AVX-512, and 4 with only AVX2


def test_crossings_by_day_and_night_agree_with_a_model_labelled_count(data, tmp_path):
    clips = {  # the clip; a level line's height and right end; the vehicles that went down and up over it
        "day": ("albert-embankment/2017-03-09T14-27-18.mp4", 0.6, 0.8, 3, 0),
        "queue": ("edgware-way/2017-03-09T16-52-19.mp4", 0.68, 0.95, 11, 0),
        "night": ("albert-embankment/2017-03-09T21-17-23.mp4", 0.6, 0.8, 3, 1),
    }
    cameras = [
        pipeline.Camera(id=name, source=str(data / "london-day" / clip), lines={name: [(0, y), (x, y)]})
        for name, (clip, y, x, _, _) in clips.items()
    ]
    pipeline.track(pipeline.Site(cameras=cameras, db=str(tmp_path / "site.db"), detector=str(data / "yolo11n.pt")))
    with pipeline.Store(tmp_path / "site.db") as store:
        found = {(row.line, row.direction): row.vehicles for row in pipeline.count_crossings(store)}
    errors = [abs(found[name, "down"] - down) + abs(found[name, "up"] - up) for name, (*_, down, up) in clips.items()]
    assert sum(errors) <= 3, found
