"""Crops that show no vehicle. The detector's own mistakes are too few to learn from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import supervision as sv

from benchmarks.reid_weights.mining import MinedTracklet
from benchmarks.reid_weights.tables import Row
from pipeline.crops.selection import encode
from reid import read_image

BY_DAY, BY_NIGHT = 1, 8  # crops from each clip: night clips are few, and their glare is what fools detectors
NIGHT_HOURS = range(18, 24), range(6)
SIDES = 20, 90  # pixels


def is_night(clip: str) -> bool:
    """In London in March, from a clip's name."""
    return any(int(clip.partition("T")[2][:2]) in hours for hours in NIGHT_HOURS)


def scenery_rows(tracklets: Sequence[MinedTracklet], mined: Path) -> Iterator[Row]:
    """Random boxes in the clips' empty roads, away from wherever a vehicle has ever stood."""
    standing, random = defaultdict(list), np.random.default_rng(0)
    for tracklet in tracklets:
        if not tracklet.moved:
            standing[tracklet.camera].append(tracklet.best.seen[3:7])
    for camera, boxes in standing.items():
        occupied = sv.xywh_to_xyxy(np.array(boxes))
        for path in sorted(mined.glob(f"{camera}/*/road.png")):
            road = read_image(path)
            sizes = random.integers(*SIDES, (50, 2))
            corners = random.integers(road.shape[1::-1] - sizes)
            xyxy = np.hstack([corners, corners + sizes])
            free = xyxy[sv.box_iou_batch(xyxy, occupied, "IOS").max(axis=1) < 0.2]
            for number, (left, top, right, bottom) in enumerate(
                free[: BY_NIGHT if is_night(path.parent.name) else BY_DAY]
            ):
                (file := path.with_name(f"scenery_{number}.jpg")).write_bytes(encode(road[top:bottom, left:right]))
                name = str(file.relative_to(mined))
                # As a camera of its own, so that it is never a negative: only the class and colour heads learn from it.
                track: Row = {"vehicle": name, "camera": name, "tracklet": name, "start": 0, "end": 0}
                yield {"file": file} | track | {"class": "other", "colour": "unknown"}
