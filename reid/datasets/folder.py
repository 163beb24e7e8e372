"""A user's own crops, in one of three layouts.

- `crops.csv` beside the images, as `pipeline.export --format crops` writes it.
- One folder for each vehicle.
- Images named `<vehicle>_cam<camera>.jpg`, all in one folder.
"""

import csv
import io
import logging
import math
import re
from pathlib import Path

from reid.datasets.lists import read_text
from reid.datasets.sample import Sample
from reid.errors import InputError
from reid.images import list_images

log = logging.getLogger(__name__)

_COLUMNS = ("file", "vehicle", "camera")
_TRACK_COLUMNS = ("tracklet", "start", "end")  # all or none. With them, the labels are a tracker's, and may be wrong.
_NAME = re.compile(r"(?P<vehicle>.+)_cam(?P<camera>[^_]+)(_\d+)?", re.IGNORECASE)


def read_folder(root: Path) -> list[Sample]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    if (root / "crops.csv").is_file():
        samples = _read_table(root / "crops.csv")
    else:
        samples = _read_vehicle_folders(root) or _read_flat(root)
    if not samples:
        raise InputError(
            f"{root} holds no crops. Expected a crops.csv, a folder of images for each vehicle, "
            "or images named <vehicle>_cam<camera>.jpg."
        )
    return samples


def _read_vehicle_folders(root: Path) -> list[Sample]:
    return [
        Sample(path, folder.name, name["camera"] if (name := _NAME.fullmatch(path.stem)) else None)
        for folder in sorted(root.glob("[!.]*/"))
        for path in list_images(folder)
    ]


def _read_flat(root: Path) -> list[Sample]:
    samples = []
    for path in list_images(root):
        if not (name := _NAME.fullmatch(path.stem)):
            raise InputError(f"{path} does not say which vehicle it shows: name it <vehicle>_cam<camera>{path.suffix}")
        samples.append(Sample(path, name["vehicle"], name["camera"]))
    return samples


def _read_table(table: Path) -> list[Sample]:
    rows = csv.reader(io.StringIO(read_text(table)), skipinitialspace=True)
    samples = []
    try:
        filled = ([cell.strip() for cell in row] for row in rows if "".join(row).strip())
        header = [name.lower() for name in next(filled, [])]
        needed = _COLUMNS + _TRACK_COLUMNS * any(name in header for name in _TRACK_COLUMNS)
        if missing := [name for name in needed if name not in header]:
            raise ValueError(f"the header lacks {', '.join(missing)}. Expected {','.join(needed)}, with commas.")
        for row in filled:
            cells = dict(zip(header, row, strict=False))
            if empty := [name for name in needed if not cells.get(name)]:
                raise ValueError(f"no value for {', '.join(empty)}")
            span = (float(cells["start"]), float(cells["end"])) if "start" in cells else None
            if any(row[len(header) :]) or (span and not -math.inf < span[0] <= span[1] < math.inf):
                raise ValueError("expected one value for each column, and start and end as Unix seconds, in order")
            path = table.parent / cells["file"].replace("\\", "/")
            names = (cells.get(column, "").lower() for column in ("class", "colour"))
            # An export's `vehicle` is the matcher's guess. `certain` is what is known, and empty for what never moved.
            if vehicle := cells.get("certain", "") if "certain" in header else cells["vehicle"]:
                samples.append(Sample(path, vehicle, cells["camera"], cells.get("tracklet"), span, *names))
    except (ValueError, csv.Error) as error:
        raise InputError(f"{table}, line {rows.line_num}: {error}") from None
    present = [sample for sample in samples if sample.path.is_file()]
    if len(present) < len(samples):  # deleting a bad crop is the natural way to clean an export
        log.warning(
            "%d of the %d files in %s are missing, and are left out", len(samples) - len(present), len(samples), table
        )
    return present
