"""Real tracklets from short clips, with a crop of every sighting, and a picture of each clip's empty road."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

import av
import numpy as np
import PIL.Image
from pydantic import BaseModel, TypeAdapter

from detectors import Detector
from pipeline.crops.colour import road_colour
from pipeline.crops.selection import encode, promise
from pipeline.tracking import Track, Tracker
from pipeline.values.updates import Observation
from reid.runtime import Image

UNSEEN_CAMERA = "albert-embankment"  # the one with the fewest tracklets, kept for scoring
FRAME_STEP = 6  # about four frames a second, as the pipeline examines
CROPS_ALONG = 6  # the best crop from each of this many stretches of a track's path
SMALLEST_SIDE = 16  # pixels, on the longer side: below it a crop is a smudge


class MinedCrop(BaseModel):
    file: str
    seen: Observation
    quality: float
    light: tuple[float, float, float]

    @property
    def side(self) -> float:
        """The longer one, in pixels."""
        return max(self.seen.width, self.seen.height)


class MinedTracklet(BaseModel):
    name: str
    camera: str
    span: tuple[float, float]
    moved: bool
    votes: dict[str, float]
    """The detector's summed confidence for each class."""
    sightings: list[MinedCrop]
    """In order of time."""

    @cached_property
    def crops(self) -> list[MinedCrop]:
        """A few that differ, in order of time."""
        return _best_along(self.sightings, CROPS_ALONG if self.moved else 1)

    @cached_property
    def best(self) -> MinedCrop:
        return max(self.sightings, key=lambda crop: crop.quality)


_TRACKLETS = TypeAdapter(list[MinedTracklet])


def mine(clip: Path, detector: Detector, out: Path) -> None:
    """Write the crops, `road.png` and, last, `tracklets.json` of one clip, which is named by its start in UTC."""
    folder = out / clip.parent.name / clip.stem
    if (folder / "tracklets.json").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    start = datetime.strptime(clip.stem, "%Y-%m-%dT%H-%M-%S").replace(tzinfo=UTC).timestamp()
    tracker, tracks, frames = Tracker(), dict[int, Track](), dict[int, Image]()
    sightings = defaultdict[int, list[tuple[Observation, float]]](list)
    for number, seconds, image in _frames(clip):
        frames[number], size = image, (image.shape[1], image.shape[0])
        found = detector.detect(image)
        qualities = promise(found, (0, 0, *size), damaged=False) if len(found) else np.empty(0)
        for track, index in tracker.update(found, start + seconds, clip.stem, number, size)[0]:
            tracks[track.number] = track
            if max((seen := track.observations[-1]).width, seen.height) >= SMALLEST_SIDE:
                sightings[track.number].append((seen, float(qualities[index])))
    tracklets = []
    for number, boxes in sightings.items():
        if (track := tracks[number]).confirmed:
            name = f"{clip.parent.name}/{clip.stem}/{number}"
            crops = [_cut(frames[seen.frame], seen, quality, out, name) for seen, quality in boxes]
            span = track.observations[0].time, track.observations[-1].time
            tracklets.append(
                MinedTracklet(
                    name=name, camera=clip.parent.name, span=span, moved=track.moved, votes=track.votes, sightings=crops
                )
            )
    PIL.Image.fromarray(np.median(list(frames.values())[::4], axis=0).astype(np.uint8)).save(folder / "road.png")
    (folder / "tracklets.json").write_bytes(_TRACKLETS.dump_json(tracklets))


def mined_tracklets(out: Path) -> list[MinedTracklet]:
    tables = sorted(out.glob("*/*/tracklets.json"))
    return [tracklet for table in tables for tracklet in _TRACKLETS.validate_json(table.read_bytes())]


def _frames(clip: Path) -> Iterator[tuple[int, float, Image]]:
    with av.open(clip) as container:
        container.streams.video[0].thread_count = 1
        for number, frame in islice(enumerate(container.decode(video=0)), 0, None, FRAME_STEP):
            yield number, frame.time, np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)


def _best_along(crops: list[MinedCrop], count: int) -> list[MinedCrop]:
    """The best crop of each of `count` equally long stretches of the path."""
    boxes = np.array([crop.seen[3:7] for crop in crops])
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    travelled = np.r_[0, np.linalg.norm(np.diff(centres, axis=0), axis=1).cumsum()]
    stretches = (count * travelled / (travelled[-1] + 1)).astype(int)
    return [
        max((crops[index] for index in np.flatnonzero(stretches == stretch)), key=lambda crop: crop.quality)
        for stretch in np.unique(stretches)
    ]


def _cut(frame: Image, seen: Observation, quality: float, out: Path, name: str) -> MinedCrop:
    left, top, right, bottom = map(round, (seen.x, seen.y, seen.x + seen.width, seen.y + seen.height))
    file = f"{name}_{seen.frame}.jpg"
    (out / file).write_bytes(encode(frame[top:bottom, left:right]))
    return MinedCrop(file=file, seen=seen, quality=quality, light=road_colour(frame, seen))
