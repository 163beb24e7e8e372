"""CityFlow, the AI City Challenge's data set: its scenario folders, and its rules for scoring."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
import sqlalchemy as sa
import yaml
from numpy.typing import NDArray

from pipeline.export.frames import Rows
from pipeline.store import schema as s
from reid.errors import InputError
from reid.images import read_image
from reid.runtime.files import replacing

# The set gives only offsets within a scenario.
START = datetime(2019, 1, 1, tzinfo=UTC)


def write_cityflow_site(scenario: str | Path, out: str | Path) -> int:
    """Write the cameras file for a folder such as `validation/S02`. Returns the number of cameras."""
    scenario, out = Path(scenario).resolve(), Path(out)
    videos = sorted(scenario.glob("c*/vdo.avi"))
    if not videos:
        raise InputError(f"{scenario} has no c001/vdo.avi or the like. Give one scenario, such as validation/S02")
    if out.exists():
        raise InputError(f"{out} already exists. Remove it, or give --out another name")
    offsets = _offsets(scenario)
    cameras = []
    for video in videos:
        name = video.parent.name
        if name not in offsets:
            raise InputError(f"cam_timestamp/{scenario.name}.txt has no line for {name}")
        cameras.append(
            {
                "id": re.sub(r"^c0*(?=\d)", "", name),  # the challenge's results name cameras by number
                "source": Path(os.path.relpath(video, out.resolve().parent)).as_posix(),
                "start": (START + offsets[name]).isoformat(),
                "region": _outline(_region(video), video),
            }
        )
    with replacing(out) as scratch:
        scratch.write_bytes(
            yaml.safe_dump({"cameras": cameras}, sort_keys=False, default_flow_style=None, encoding="utf-8")
        )
    return len(cameras)


def apply_protocol(connection: sa.Connection, found: Mapping[str, Rows]) -> dict[str, Rows]:
    """Drop boxes with a corner outside their camera's `roi.jpg`, and then vehicles that are left in one camera only."""
    inside = dict(found)
    for camera, rows in found.items():
        if video := connection.scalar(sa.select(s.clips.c.name).where(s.clips.c.camera_id == camera)):
            outside = np.pad(~_region(Path(video)), 1)  # a corner beyond the frame does not count against a box
            x, y, width, height = rows[:, 2:6].round().astype(int).T
            columns = (np.array([x, x, x + width, x + width]) + 1).clip(0, outside.shape[1] - 1)
            lines = (np.array([y, y + height, y, y + height]) + 1).clip(0, outside.shape[0] - 1)
            inside[camera] = rows[~outside[lines, columns].any(axis=0)]
    cameras = Counter(vehicle for rows in inside.values() for vehicle in np.unique(rows[:, 1]).tolist())
    travellers = [vehicle for vehicle, count in cameras.items() if count > 1]
    return {camera: rows[np.isin(rows[:, 1], travellers)] for camera, rows in inside.items()}


def _region(video: Path) -> NDArray[np.bool_]:
    return np.asarray(read_image(video.with_name("roi.jpg"))[..., 0] > 127)


def _outline(mask: NDArray[np.bool_], video: Path) -> list[list[float]]:
    """The convex hull, in fractions of the frame: a region may be in several parts, and scoring uses the exact mask."""
    if not mask.any():
        raise InputError(f"{video.with_name('roi.jpg')} is all black, so it leaves nowhere to look")
    hull = cv2.approxPolyDP(cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))), 2, closed=True)
    corners: list[list[float]] = (hull.reshape(-1, 2) / np.subtract(mask.shape[::-1], 1)).round(4).tolist()
    return corners


def _offsets(scenario: Path) -> dict[str, timedelta]:
    places = [folder / "cam_timestamp" / f"{scenario.name}.txt" for folder in (scenario, *scenario.parents[:2])]
    file = next((place for place in places if place.is_file()), None)
    if file is None:
        raise InputError(f"cannot find {places[-1]}, which says when each camera started")
    try:
        rows = map(str.split, file.read_text(encoding="utf-8-sig").splitlines())
        return {name: timedelta(seconds=float(seconds)) for name, seconds in filter(None, rows)}
    except (ValueError, OverflowError):
        raise InputError(f"{file}: expected lines such as `c001 0.66`") from None
