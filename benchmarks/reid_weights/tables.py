"""The `crops.csv` tables that training reads."""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from benchmarks.reid_weights.mining import MinedTracklet
from pipeline.crops.selection import WORTH_EMBEDDING
from reid.runtime.files import replacing

Row: TypeAlias = dict[str, object]

SMALLEST_SIDE = 20  # pixels, on the longer side
WORST_QUALITY = 0.3  # of the tracklet's best crop; below it, a crop is mostly hidden or cut off
# The photographs whose class is not the one in their name, by the rule in docs/reid.md. Model-labelled.
_VANS = "car_0071 car_0079 car_0092 car_0101 car_0106 car_0122 car_0125 car_0133 truck_0045"
_RECLASSED = dict.fromkeys(_VANS.split(), "van") | {"car_0093": "bus", "car_0045": ""}  # the last is a pickup


def write_table(folder: Path, rows: Iterable[Row]) -> None:
    """The rows' `file` is a full path, and is written relative to `folder`."""
    rows = [row | {"file": os.path.relpath(str(row["file"]), folder)} for row in rows]
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "crops.csv") as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def photograph_rows(folder: Path, every: int = 1) -> Iterator[Row]:
    for file in sorted(folder.glob("*.jpg"))[::every]:
        kind, number, camera = file.stem.split("_")
        vehicle = f"{kind}_{number}"
        yield {"file": file, "vehicle": vehicle, "camera": camera, "class": _RECLASSED.get(vehicle, kind)}


def sighting_rows(
    tracklets: Sequence[MinedTracklet], mined: Path, labels: Mapping[str, tuple[str, str]]
) -> Iterator[Row]:
    """For the naming branch: every view of a tracklet with a class that is good enough for the pipeline to embed."""
    for tracklet in tracklets:
        kind, colour = labels.get(tracklet.name, ("", ""))
        for crop in tracklet.sightings if kind else ():
            if crop.side >= SMALLEST_SIDE and crop.quality >= WORTH_EMBEDDING * tracklet.best.quality:
                yield _row(tracklet, mined / crop.file, tracklet.camera, kind, colour)


def tracklet_rows(
    tracklets: Sequence[MinedTracklet], mined: Path, labels: Mapping[str, tuple[str, str]]
) -> Iterator[Row]:
    """Each direction counts as a camera of its own, or the side that a vehicle shows would tell it from others."""
    for tracklet in tracklets:
        coming = tracklet.crops[-1].seen.y > tracklet.crops[0].seen.y
        stream = ("coming" if coming else "going") if tracklet.moved else "standing"
        kind, colour = labels.get(tracklet.name, ("", ""))
        least = WORST_QUALITY * tracklet.best.quality
        crops = [crop for crop in tracklet.crops if crop.side >= SMALLEST_SIDE and crop.quality >= least]
        for crop in crops if len(crops) > 1 or kind else ():
            yield _row(tracklet, mined / crop.file, f"{tracklet.camera} {stream}", kind, colour)


def _row(tracklet: MinedTracklet, file: Path, camera: str, kind: str, colour: str) -> Row:
    start, end = tracklet.span
    track: Row = {"vehicle": tracklet.name, "camera": camera, "tracklet": tracklet.name, "start": start, "end": end}
    return {"file": file} | track | {"class": kind, "colour": colour}
