"""Turning a track and its crops into the tracklet that leaves the camera."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from pipeline.crops.embedding import Appearance
from pipeline.crops.naming import colour_of
from pipeline.tracking import Track
from pipeline.values.updates import Crop, Observation, Pose, Tracklet
from pipeline.values.vocabulary import DIRECTIONS

SMOOTHING_SECONDS = 0.3  # a box's size is averaged with its neighbours' over about this long
POSE_BOXES = 5  # the speed on entering and on leaving is taken over this many boxes


def make_tracklet(
    camera: str,
    track: Track,
    crops: tuple[Crop, ...],
    appearance: Appearance,
    vehicle_class: str,
    size: tuple[int, int],
    now: float,
    final: bool,
) -> Tracklet:
    """Key and sequence depend on the video alone, so a replay sends the same tracklet again."""
    boxes = _steadied(track.observations)
    entry, exit = _pose(boxes[:POSE_BOXES], size), _pose(boxes[::-1][:POSE_BOXES], size)
    heading = math.atan2((exit.y - entry.y) * size[1], (exit.x - entry.x) * size[0])
    return Tracklet(
        key=tracklet_key(camera, track),
        sequence=2 * track.sightings + final,
        final=final,
        reported=now,
        boxes=boxes,
        entry=entry,
        exit=exit,
        direction=DIRECTIONS[round(heading / (math.pi / 4)) % 8] if track.moved else None,
        vehicle_class=vehicle_class,
        colour=colour_of(crops, appearance),
        crops=crops,
        embedding=appearance.vector,
    )


def tracklet_key(camera: str, track: Track) -> str:
    """Unique across cameras and runs, and fixed from the track's first box."""
    first = track.observations[0]
    identity = repr((camera, first.clip, first.frame, round(first.x), round(first.y), round(first.width)))
    return hashlib.sha256(identity.encode()).hexdigest()[:24]


def _steadied(boxes: Sequence[Observation]) -> tuple[Observation, ...]:
    """The boxes with less wobble in their sizes. Weights fall with time and with unlikeness, so real jumps stay."""
    time, x, y, width, height, confidence = np.array([(box.time, *box[3:]) for box in boxes]).T
    near = (np.arange(len(boxes))[:, None] + np.arange(-2, 3)).clip(0, len(boxes) - 1)
    sizes = np.log([width, height])
    unlike = ((sizes[:, near] - sizes[..., None]) ** 2).sum(axis=0)
    weight = confidence[near] * np.exp(-0.5 * ((time[near] - time[:, None]) / SMOOTHING_SECONDS) ** 2 - 2 * unlike)
    steady_width, steady_height = np.exp((sizes[:, near] * weight).sum(axis=2) / weight.sum(axis=1))
    left, top = (x + (width - steady_width) / 2).clip(min=0), (y + (height - steady_height) / 2).clip(min=0)
    rows = np.column_stack([left, top, steady_width, steady_height]).round(1).tolist()
    return tuple(
        Observation._make((*box[:3], *row, round(box.confidence, 3))) for box, row in zip(boxes, rows, strict=True)
    )


def _pose(boxes: Sequence[Observation], size: tuple[int, int]) -> Pose:
    """At the first of `boxes`, which run inwards from one end of the track."""
    end, inner = boxes[0], boxes[-1]
    centre, inner_centre = (np.array([box.x + box.width / 2, box.y + box.height / 2]) / size for box in (end, inner))
    speed = (inner_centre - centre) / (inner.time - end.time)
    return Pose._make((*centre.tolist(), end.width / size[0], end.height / size[1], *speed.tolist()))
