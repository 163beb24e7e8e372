"""Small sites with known traffic, stored the way a run stores them."""

import io
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise

import numpy as np
import PIL.Image
import PIL.ImageDraw
import sqlalchemy as sa

from pipeline.matching.values import Decision, Fusion
from pipeline.store import schema as s
from pipeline.store.decisions import save_decisions
from pipeline.store.runs import start_run
from pipeline.store.updates import save_updates
from pipeline.values.updates import Clip, Coverage, Crop, Observation, Pose, Tracklet, Update

EIGHT = datetime(2026, 3, 2, 8, tzinfo=UTC).timestamp()
STREET = {"west": (51.5, -0.1), "mid": (51.5, -0.097), "east": (51.503, -0.097)}
EVIDENCE = {"appearance": 3.5, "route": 1.25, "direction": -0.5}


def look(seed, dimension=64):
    """A unit vector that stands for one vehicle's appearance."""
    vector = np.random.default_rng(seed).standard_normal(dimension).astype(np.float32)
    return vector / np.linalg.norm(vector)


class Traffic:
    """Times are seconds after `origin`. Every camera observes the first hour unless `watched` says otherwise."""

    def __init__(self, store, cameras=STREET, watched=None, origin=EIGHT, model="model-a", **run):
        self.store, self.origin, self.model, self.clips, self.made = store, origin, model, {}, 0
        models = dict.fromkeys(("detector", "detector_precision", "reid", "reid_precision", "backend"), "none")
        settings = {"classes": ["bus", "car", "truck"], "min_probability": 0.5, "reid_fingerprint": model}
        with store.writing() as connection:
            self.run = start_run(connection, **models | settings | run)
            known = set(connection.scalars(sa.select(s.cameras.c.id)))
            for id in cameras.keys() - known:
                place = dict(zip(("latitude", "longitude"), cameras[id] or (None, None), strict=True))
                connection.execute(sa.insert(s.cameras).values(id=id, source="a.mp4", clock_offset=0, **place))
        for camera in cameras:
            for start, end in (watched or {}).get(camera, [(0, 3600)]):
                self.watch(camera, start, end)

    def watch(self, camera, start, end):
        clip = self.clips[camera] = Clip(f"{self.origin + start}", "a.mp4", self.origin + start, "settings")
        self.save([Update(camera, 0, coverage=Coverage(clip, end - start, 1, finished=True))])

    def update(self, camera, start, end, *, kind="car", colour="red", direction="right", vector=None, **more):
        """An update with one tracklet. `more` can hold `jpeg`, `quality`, `key`, `sequence` and `final`."""
        self.made += 1
        boxes = tuple(Observation(self.origin + t, self.clips[camera].key, 1, 0, 0, 40, 30, 0.9) for t in (start, end))
        crops = (Crop(boxes[0], more.pop("quality", 50), more.pop("jpeg", b"jpeg"), None),)
        pose = Pose(0.5, 0.5, 0.1, 0.1, 0, 0)
        tracklet = Tracklet(
            **{"key": f"{self.run}-{self.made}", "sequence": 1, "final": True} | more,
            reported=self.origin + end,
            boxes=boxes,
            entry=pose,
            exit=pose,
            direction=direction,
            vehicle_class=kind,
            colour=colour,
            crops=crops,
            embedding=look(self.made) if vector is None else vector,
        )
        return Update(camera, 0, (tracklet,))

    def save(self, updates):
        with self.store.writing() as connection:
            return list(save_updates(connection, updates, self.run, self.model))

    def see(self, *stay, **details):
        """Store one tracklet, and return its id."""
        return self.save([self.update(*stay, **details)])[0]

    def match(self, earlier, later, probability=0.9):
        with self.store.writing() as connection:
            save_decisions(connection, [Decision(later, earlier, probability, probability >= 0.5, EVIDENCE, True)])

    def fuse(self, later, probabilities):
        """Match a tracklet by geometry with earlier ones, given as a probability for each id."""
        fusions = tuple(Fusion(id, p, p >= 0.5, {"overlap": 4.0}) for id, p in probabilities.items())
        with self.store.writing() as connection:
            save_decisions(connection, [Decision(later, settled=True, fusions=fusions)])

    def drive(self, *stays, **details):
        """Store one vehicle's (camera, start, end) stays, matched in order. Returns the vehicle's id."""
        ids = [self.see(*stay, **details) for stay in stays]
        for earlier, later in pairwise(ids):
            self.match(earlier, later)
        return ids[0]


def at(seconds):
    """The time so long after eight o'clock on the test day."""
    return datetime.fromtimestamp(EIGHT + seconds, UTC)


def drawn_car(colour):
    picture = PIL.Image.new("RGB", (128, 96), "grey")
    draw = PIL.ImageDraw.Draw(picture)
    draw.rounded_rectangle((8, 10, 120, 80), 16, colour)
    for part in ((28, 18, 100, 40), (14, 76, 36, 92), (92, 76, 114, 92)):
        draw.rectangle(part, "black")
    return picture


def jpeg_of(picture):
    picture.save(file := io.BytesIO(), "jpeg", quality=95)
    return file.getvalue()


@cache
def _drawn_cars():
    from reid.embedder import Embedder

    embedder, pictures = Embedder.load(), {colour: drawn_car(colour) for colour in ("red", "blue", "yellow")}
    vectors = embedder.embed([np.array(picture) for picture in pictures.values()])
    return embedder.fingerprint, list(zip(pictures, map(jpeg_of, pictures.values()), vectors, strict=True))


def embedded_traffic(store, **run):
    """Three drawn cars that the default Re-ID model embedded, and their ids by colour."""
    model, cars = _drawn_cars()
    traffic = Traffic(store, model=model, reid="mcf-light", **run)
    return traffic, {c: traffic.see("west", 0, 5, colour=c, jpeg=jpeg, vector=vector) for c, jpeg, vector in cars}
