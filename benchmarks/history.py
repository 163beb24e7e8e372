"""A large database of made-up journeys, written quickly: 12 cameras on a ring, 100,000 tracklets a day."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa

from benchmarks.simulator import camera_name
from pipeline.store import schema as s
from pipeline.store.engine import Store
from pipeline.store.events import add_events
from pipeline.store.rows import insert_all
from pipeline.store.runs import start_run
from pipeline.store.vehicles import camera_mask
from pipeline.values.vocabulary import COLOURS
from reid.embedder import Embedder, unit_rows
from reid.images import list_images
from reid.runtime import Floats

CAMERAS = [camera_name(number) for number in range(12)]
CLASSES = {"car": 0.85, "truck": 0.1, "bus": 0.049, "motorcycle": 0.001}
START = datetime(2026, 1, 5, tzinfo=UTC)  # weeks before the simulator's traffic
PER_DAY = 100_000
STOPS = 1, 2, 2, 3  # tracklets of a vehicle, in turn
VIEW_SHARE = 0.3  # of a vector's variance that differs between views of one vehicle
LINE = {"x1": 0, "y1": 0.5, "x2": 1, "y2": 0.5}  # in every camera, and every tracklet crosses it
LINE_IDS = {camera: number for number, camera in enumerate(CAMERAS, 1)}
POSES = np.array([0.5, 0.5, 0.1, 0.1, 0.2, 0] * 2, "<f4").tobytes()


class Looks:
    """A Gaussian over appearance."""

    def __init__(self, embedder: Embedder, like: Path | None = None) -> None:
        self.model, self.random = embedder.fingerprint, np.random.default_rng(0)
        if like:
            real = embedder.embed_files(list_images(like))
            self.mean, self.spread = real.mean(axis=0), (real - real.mean(axis=0)) / np.float32(len(real) ** 0.5)
        else:
            self.mean = np.full(embedder.dimension, 0.02, np.float32)
            self.spread = self.noise(256, len(self.mean)) / np.arange(1, 257, dtype=np.float32)[:, None] ** 0.5 / 130

    def noise(self, *shape: int) -> Floats:
        return self.random.standard_normal(shape, np.float32)

    def draw(self, owners: list[int]) -> Floats:
        """A vector for each of these vehicles' numbers, which count from 0."""
        own, view = (self.noise(rows, len(self.spread)) for rows in (max(owners) + 1, len(owners)))
        return unit_rows(self.mean + (own[owners] * (1 - VIEW_SHARE) ** 0.5 + view * VIEW_SHARE**0.5) @ self.spread)


def generate(store: Store, tracklets: int, looks: Looks) -> None:
    """Straight into the tables, without boxes or crops: no query here reads those."""
    with store.writing() as connection:
        names = dict.fromkeys(("detector", "detector_precision", "reid", "reid_precision", "backend"), "generated")
        start_run(connection, classes=list(CLASSES), min_probability=0.5, reid_fingerprint=looks.model, **names)
        insert_all(connection, s.cameras, [{"id": id, "source": id, "clock_offset": 0} for id in CAMERAS])
        clip = {"name": "", "start_origin": "settings", "seconds": 300, "frames": 0, "finished": True}
        clip |= {"damaged_packets": 0, "dropped_frames": 0}
        starts = [START + timedelta(seconds=second) for second in range(0, 86400 * tracklets // PER_DAY + 600, 300)]
        clips = [clip | {"camera_id": id, "key": str(at), "started_at": at} for at in starts for id in CAMERAS]
        insert_all(connection, s.clips, clips)
        insert_all(connection, s.lines, [LINE | {"id": n, "camera_id": id, "name": id} for id, n in LINE_IDS.items()])
        add_events(connection, "sighting", [(1, 1, None)])
    for first in range(1, tracklets, 4000):
        with store.writing() as connection:
            for table, rows in _traffic(
                first, min(4000, tracklets + 1 - first) * len(STOPS) // sum(STOPS), looks
            ).items():
                insert_all(connection, table, rows)


def _traffic(id: int, vehicles: int, looks: Looks) -> dict[sa.Table, list[dict[str, Any]]]:
    random, owners = looks.random, []
    rows: dict[sa.Table, list[dict[str, Any]]] = {
        t: [] for t in (s.vehicles, s.tracklets, s.matches, s.candidates, s.crossings)
    }
    for number, kind in enumerate(random.choice(list(CLASSES), vehicles, p=list(CLASSES.values())).tolist()):
        vehicle, stops, place = id, STOPS[number % len(STOPS)], int(random.integers(len(CAMERAS)))
        route = [CAMERAS[(place + stop) % len(CAMERAS)] for stop in range(stops)]
        words = {"vehicle_class": kind, "colour": COLOURS[random.integers(len(COLOURS))]}
        first_seen = left = START + timedelta(days=id / PER_DAY)
        for stop, camera in enumerate(route):
            travel = random.uniform(10, 60) if stop else 0
            entered, left = left + timedelta(seconds=travel), left + timedelta(seconds=travel + 4)
            stay = {"id": id, "key": f"past {id}", "camera_id": camera, "entered_at": entered, "left_at": left}
            fixed = {"sequence": 1, "run_id": 1, "clip_id": 1, "final": True, "settled": True, "poses": POSES}
            more = {"vehicle_id": vehicle, "reported_at": left, "direction": "up", "quality": 50}
            rows[s.tracklets].append(stay | words | fixed | more)
            crossing = {"seconds": 2, "direction": "up", "position": id * 0.618 % 1, "breadth": 0.1}
            rows[s.crossings].append(crossing | {"tracklet_id": id, "line_id": LINE_IDS[camera]})
            if stop:
                hop = {"tracklet_id": id, "predecessor_id": id - 1, "probability": 1 - random.random() ** 8 / 2}
                rows[s.matches].append(hop | {"evidence": {"route": 1}, "travel_seconds": travel, "corrected": False})
                rows[s.candidates].append(hop | {"evidence": {"route": 1}, "accepted": True})
            owners.append(number)
            id += 1
        ends = {"first_seen": first_seen, "last_seen": left, "first_camera": route[0], "last_camera": route[-1]}
        rows[s.vehicles].append(
            {"id": vehicle, "tracklets": stops, "cameras": stops, "camera_mask": camera_mask(route)} | words | ends
        )
    rows[s.embeddings] = [
        {"tracklet_id": tracklet["id"], "model": looks.model, "vector": vector.tobytes()}
        for tracklet, vector in zip(rows[s.tracklets], looks.draw(owners).astype("<f2"), strict=True)
    ]
    return rows
