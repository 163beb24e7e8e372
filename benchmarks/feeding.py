"""Simulated tracklets as the updates that real cameras would send."""

import functools
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from unittest import mock

import numpy as np

from benchmarks.simulator import CLASSES, DIMENSION, EPOCH, Traffic
from pipeline.config import Camera, Site
from pipeline.identity.online import OnlineMatching
from pipeline.matching.overlap.paths import ROAD_LEVEL
from pipeline.matching.values import TrackletFeatures
from pipeline.store.engine import Store
from pipeline.store.runs import start_run
from pipeline.store.site import save_site
from pipeline.store.updates import save_updates
from pipeline.values.defaults import DEFAULT_MIN_PROBABILITY
from pipeline.values.updates import Clip, Coverage, Crop, Observation, Tracklet, Update
from reid.embedder import Embedder
from reid.runtime import Floats

CLIP = "simulated"
BOXES = 25  # of a real tracklet: five seconds in view
CROP_BYTES = 4000, 3000, 3000  # crops of about 80 pixels


def open_site(store: Store, traffic: Traffic, model: str, located: bool = False) -> int:
    """Store the cameras, a clip for each that spans all the traffic, and a run, whose id is returned."""
    start, end = min(s.start for s in traffic.tracklets), traffic.tracklets[-1].reported
    coverage = Coverage(Clip(CLIP, CLIP, start, "settings"), end - start, round(25 * (end - start)), finished=True)
    cameras = tuple(
        Camera(id=id, source=CLIP, location=place) for id, place in traffic.layout(located).locations.items()
    )
    models = dict.fromkeys(("detector", "detector_precision", "reid", "reid_precision", "backend"), CLIP)
    with store.writing() as connection:
        save_site(connection, Site(cameras=cameras))
        run = start_run(
            connection, classes=CLASSES, min_probability=DEFAULT_MIN_PROBABILITY, reid_fingerprint=model, **models
        )
        save_updates(connection, [Update(camera.id, start, coverage=coverage) for camera in cameras], run, model)
    return run


def feed_live(
    store: Store, run: int, matching: OnlineMatching, traffic: Traffic, embedder: Embedder
) -> Iterator[tuple[int, float, float]]:
    """For each second of traffic: its tracklets, and the seconds that storing and matching them took."""
    random, reported = np.random.default_rng(0), np.array([features.reported for features in traffic.tracklets])
    for now in range(int(EPOCH) + 1, math.ceil(reported[-1])):
        updates = [
            as_update(widened(one, embedder.dimension), BOXES, tuple(map(random.bytes, CROP_BYTES)))
            for one in traffic.tracklets[slice(*reported.searchsorted([now - 1, now]))]
        ]
        began = time.perf_counter()
        with store.writing() as connection:
            saved = save_updates(connection, updates, run, embedder.fingerprint)
        stored = time.perf_counter()
        with mock.patch(
            "pipeline.identity.online.time", wraps=time, time=lambda now=now: now
        ):  # so that it counts as live
            matching.advance(saved, now)
        yield len(updates), stored - began, time.perf_counter() - stored


def widened(features: TrackletFeatures, dimension: int) -> TrackletFeatures:
    """With a vector as long as a real model's, and the same cosines."""
    return replace(features, embedding=_basis(dimension) @ features.embedding)


@functools.cache
def _basis(dimension: int) -> Floats:
    return np.linalg.qr(np.random.default_rng(0).normal(size=(dimension, DIMENSION)))[0].astype(np.float32)


def as_update(features: TrackletFeatures, boxes: int | None = None, jpegs: tuple[bytes, ...] = (b"",)) -> Update:
    """The tracklet's key is its id in the simulation. It has the boxes of its path, unless told how many."""
    times = (
        np.linspace(features.start, features.end, boxes)
        if boxes
        else features.start + features.path[:, 0].astype(float)
    )
    x, y, size = (np.interp(times - features.start, features.path[:, 0], column) for column in features.path.T[1:])
    rows = np.column_stack([times, x - size / 2, y - ROAD_LEVEL * size, size]).tolist()
    seen = tuple(
        Observation(at, CLIP, 1 + 5 * index, x, y, side, side, 0.8) for index, (at, x, y, side) in enumerate(rows)
    )
    tracklet = Tracklet(
        key=str(features.id),
        sequence=2 * len(features.path) + features.final,
        final=features.final,
        reported=float(features.reported),
        boxes=seen,
        entry=features.entry,
        exit=features.exit,
        direction="right" if features.moved else None,
        vehicle_class=features.vehicle_class,
        colour="grey",
        crops=tuple(Crop(seen[0], float(features.quality), jpeg, None) for jpeg in jpegs),
        embedding=features.embedding.astype(np.float32),
    )
    return Update(features.camera, tracklet.reported, (tracklet,))
