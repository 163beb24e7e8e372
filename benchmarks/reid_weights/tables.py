"""The `crops.csv` tables that training reads."""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from benchmarks.reid_weights.mining import MinedTracklet
from reid.runtime.files import replacing

Row: TypeAlias = dict[str, object]

SMALLEST_SIDE = 20  # pixels, on the longer side
WORST_QUALITY = 0.3  # of the tracklet's best crop; below it, a crop is mostly hidden or cut off


def write_table(folder: Path, rows: Iterable[Row]) -> None:
    """The rows' `file` is a full path, and is written relative to `folder`."""
    rows = [row | {"file": os.path.relpath(str(row["file"]), folder)} for row in rows]
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "crops.csv") as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)


def photograph_rows(folder: Path, every: int = 1) -> Iterator[Row]:
    """Their `car` takes in vans and their `truck` small vans, so only the other two classes are kept."""
    for file in sorted(folder.glob("*.jpg"))[::every]:
        kind, number, camera = file.stem.split("_")
        certain = kind if kind in ("motorcycle", "bus") else ""
        yield {"file": file, "vehicle": f"{kind}_{number}", "camera": camera, "class": certain}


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
            yield {
                "file": mined / crop.file,
                "vehicle": tracklet.name,
                "camera": f"{tracklet.camera} {stream}",
                "tracklet": tracklet.name,
                "start": tracklet.span[0],
                "end": tracklet.span[1],
                "class": kind,
                "colour": colour,
            }
