"""Vehicles on a flat road, filmed through pinhole cameras whose views may overlap, and reported as real cameras do."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from benchmarks.simulator import CLASSES, EPOCH, Scenario, Traffic, World
from pipeline.matching.arrays import Floats, unit
from pipeline.matching.overlap.paths import road_path
from pipeline.matching.values import TrackletFeatures
from pipeline.values.updates import Pose

FRAME = np.array([1280, 720])
FOCAL_PIXELS, MAST_METRES, SIGHT_METRES = 800, 9.0, 55.0
STEP_SECONDS = 0.2
VEHICLE_METRES = np.array([4.4, 1.8, 1.5])
WOBBLE = 0.04  # of a box's edges, in box sizes
BROKEN, BREAK_SECONDS = 0.15, 1.4  # the share of tracks that lose their vehicle for a while
REPORTED_AT_SECONDS = 15, 30, 60, 120, 240  # of its age, while a vehicle lingers
SHARED_BY_SIDES = 0.2  # of a vehicle's look
LANE_METRES, STOP_LINE_METRES, QUEUE_METRES = 1.8, -9.0, 6.5


@dataclass(frozen=True)
class View:
    """A camera on a mast, in metres, for a span of the scene's time."""

    camera: str
    at: tuple[float, float]
    towards: tuple[float, float]
    since: float = -math.inf
    until: float = math.inf


@dataclass(frozen=True)
class Drive:
    """Where a vehicle is at each step from `start`: (steps, 2) metres."""

    start: float
    places: Floats


CORNERS = tuple(View(f"cam{n}", at, (0, 0)) for n, at in enumerate([(-16, -14), (15, -17), (17, 15), (-14, 16)]))


def crossroads(seconds: float = 90, gap_seconds: float = 10, red_seconds: float = 0, seed: int = 0) -> list[Drive]:
    """Four arms, from which vehicles go straight on or turn. With a light, the first arm queues at it."""
    random, drives = np.random.default_rng(seed), []
    for arm in range(4):
        start, queued = 0.0, 0
        while (start := start + 1.5 + random.exponential(gap_seconds - 1.5)) < seconds:
            lane = LANE_METRES + random.normal(0, 0.3)
            onward = [(lane, lane + 1), (lane, 60)], [(5, -lane), (60, -lane)], [(-3, lane), (-60, lane)]
            corners = np.array([(lane, -60), (lane, -5), *onward[random.integers(3)]])
            way = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
            gone = np.arange(0, way[-1], STEP_SECONDS * random.uniform(6, 11))
            if arm == 0 and start < red_seconds and queued < 4:
                stop = int(gone.searchsorted(60 + STOP_LINE_METRES - QUEUE_METRES * queued))
                wait = (red_seconds + 8 + 2 * queued - start) / STEP_SECONDS - stop
                gone, queued = np.insert(gone, stop, [gone[stop]] * max(int(wait), 0)), queued + 1
            elif arm == 0 and start < red_seconds + 16 and red_seconds:
                continue
            east, north = (np.interp(gone, way, column) for column in corners.T)
            turned = (east + 1j * north) * 1j**arm
            drives.append(Drive(start, np.column_stack([turned.real, turned.imag])))
    return drives


def straight_road(starts: Sequence[float], metres: float = 400, speed_spread: float = 0, seed: int = 0) -> list[Drive]:
    """One lane along the x axis from 0, at about 10 metres a second."""
    speeds = 10 * np.random.default_rng(seed).lognormal(0, speed_spread, len(starts))
    easts = (np.arange(0, metres, STEP_SECONDS * speed) for speed in speeds)
    return [Drive(start, np.column_stack([east, 0 * east])) for start, east in zip(starts, easts, strict=True)]


def parked(places: Sequence[tuple[float, float]], seconds: float) -> list[Drive]:
    """Standing throughout."""
    return [Drive(0, np.tile(place, (int(seconds / STEP_SECONDS), 1))) for place in places]


def film(drives: Sequence[Drive], views: Sequence[View], clocks: Mapping[str, float] = {}, seed: int = 0) -> Traffic:
    """`clocks` gives the seconds by which cameras are ahead. `Traffic.early` has the reports of lingering vehicles."""
    world, seen, early = World(Scenario(cameras=2, seed=seed)), list[tuple[TrackletFeatures, int]](), []
    for vehicle, drive in enumerate(drives):
        look, kind = world.new_vehicle()
        for view in views:
            vector = world.common + SHARED_BY_SIDES**0.5 * look + world.direction()
            for times, boxes in _tracks(drive, view, world.random):
                whole = _tracklet(
                    len(seen) + 1, view.camera, times + EPOCH + clocks.get(view.camera, 0), boxes, kind, vector
                )
                seen.append((whole, vehicle))
                for age in (age for age in REPORTED_AT_SECONDS if age < times[-1] - times[0]):
                    until = times - times[0] <= age
                    part = _tracklet(
                        whole.id, view.camera, times[until] - times[0] + whole.start, boxes[until], kind, vector
                    )
                    early.append(replace(part, final=False, reported=part.end))
    tracklets = sorted((tracklet for tracklet, _ in seen), key=lambda tracklet: tracklet.reported)
    locations = {view.camera: (0.0, 0.0) for view in views}
    return Traffic(tracklets, {tracklet.id: vehicle for tracklet, vehicle in seen}, [], locations, ("", ""), early)


def _tracks(drive: Drive, view: View, random: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """The times and the (x, y, width, height) boxes of each unbroken track."""
    times = drive.start + STEP_SECONDS * np.arange(len(drive.places))
    heading = np.gradient(drive.places, axis=0) @ [1, 1j]
    moving = np.flatnonzero(heading)
    heading = (
        np.exp(1j * np.angle(heading[moving[moving.searchsorted(np.arange(len(times))).clip(max=len(moving) - 1)]]))
        if len(moving)
        else np.ones(len(times))
    )
    corners = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0, 1)))) * VEHICLE_METRES * random.lognormal(0, 0.03)
    ground = (drive.places @ [1, 1j])[:, None] + heading[:, None] * (corners[:, :2] @ [1, 1j])  # (steps, corners)
    points = np.stack([ground.real, ground.imag, np.broadcast_to(corners[:, 2], ground.shape)], axis=-1)

    eye = np.array([*view.at, MAST_METRES])
    forward = unit(np.array([[*view.towards, 0]]) - eye)[0]
    right = unit(np.cross(forward, [[0, 0, 1]]))[0]
    local = (points - eye) @ np.array([right, np.cross(forward, right), forward]).T
    pixels = FRAME / 2 + FOCAL_PIXELS * local[..., :2] / local[..., 2:].clip(min=0.1)
    low, high = pixels.min(axis=1), pixels.max(axis=1)
    visible = ((low + high > 0) & (low + high < 2 * FRAME)).all(axis=1) & (local[..., 2].min(axis=1) > 1)
    visible &= (local[..., 2].mean(axis=1) < SIGHT_METRES) & (view.since <= times) & (times < view.until)
    if visible.any() and random.random() < BROKEN:
        visible &= np.abs(times - random.choice(times[visible])) > BREAK_SECONDS / 2
    low, high = ((edge + (high - low) * random.normal(0, WOBBLE, low.shape)).clip(0, FRAME) for edge in (low, high))
    indices = np.flatnonzero(visible)
    for run in np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1):
        if len(run) >= 3:
            yield times[run], np.hstack([low[run], (high - low)[run].clip(min=2)])


def _tracklet(id: int, camera: str, times: Floats, boxes: Floats, kind: int, vector: Floats) -> TrackletFeatures:
    centres, sizes = (boxes[:, :2] + boxes[:, 2:] / 2) / FRAME, boxes[:, 2:] / FRAME
    speeds = np.gradient(centres, STEP_SECONDS, axis=0)
    entry, exit = (Pose(*np.hstack([centres[end], sizes[end], speeds[end]]).tolist()) for end in (0, -1))
    moved = bool((np.abs(centres - centres[0]) > sizes / 2).any())
    start, end, embedding = float(times[0]), float(times[-1]), unit(vector[None])[0].astype(np.float32)
    path = road_path(times - times[0], boxes)
    return TrackletFeatures(
        id, camera, start, end, end + 2, True, moved, CLASSES[kind], None, 40, entry, exit, embedding, path
    )
