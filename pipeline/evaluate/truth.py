"""Reading ground truth in the AI City and MOTChallenge formats."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from pipeline.export.frames import Rows
from pipeline.values.escaping import file_name
from reid.errors import InputError, did_you_mean

log = logging.getLogger(__name__)

MAX_BYTES = 1_000_000_000  # a hundred times CityFlow's
_SEPARATOR = r"\s*[,;]\s*|\s+"
_AICITY, _MOT = "camera vehicle frame x y width height", "frame,vehicle,x,y,width,height"


def read_truth(path: Path, cameras: Collection[str]) -> dict[str, Rows]:
    """Each labelled camera's rows of frame, vehicle, x, y, width, height. A vehicle's name is the same everywhere.

    `path` is an AI City file, one camera's MOTChallenge file, or a folder with one of those for each camera.
    """
    boxes: dict[str, dict[tuple[float, int], list[float]]] = defaultdict(dict)
    vehicles: dict[str, int] = {}
    for file, camera in _files(path, cameras):
        for where, seen_by, vehicle, (frame, *box) in _rows(file, camera, cameras):
            if vehicle.lower() in ("", "nan", "n/a", "null", "none") or vehicle.startswith("#"):
                raise InputError(f"{where}: the vehicle has no name")
            key = frame, vehicles.setdefault(vehicle, len(vehicles))
            if boxes[seen_by].setdefault(key, box) != box:
                raise InputError(f"{where}: vehicle {vehicle} has two boxes in frame {frame:.0f} of camera {seen_by}")
    if not boxes:
        raise InputError(f"{path} has no boxes. Expected rows of `{_AICITY}` or `{_MOT}`")
    return {camera: np.array([(*key, *box) for key, box in rows.items()]) for camera, rows in boxes.items()}


def _files(path: Path, cameras: Collection[str]) -> list[tuple[Path, str | None]]:
    """Each file, with the camera that its name or folder points to."""

    def camera_of(file: Path) -> str | None:
        names = (file.stem, file.parent.parent.name)  # west.txt, or west/gt/gt.txt
        numbers = [re.sub(r"^c0*(?=\d+$)", "", name) for name in names]  # CityFlow keeps camera 1 in c001
        return next((camera for camera in cameras if file_name(camera) in (*names, *numbers)), None)

    if not path.is_dir():
        return [(path, camera_of(path.absolute()) or (next(iter(cameras)) if len(cameras) == 1 else None))]
    found = [(file, camera_of(file)) for file in sorted([*path.glob("*.txt"), *path.glob("*/gt/gt.txt")])]
    if not any(camera for _, camera in found):
        raise InputError(f"{path} has no CAMERA.txt or CAMERA/gt/gt.txt for any of the cameras {', '.join(cameras)}")
    return [(file, camera) for file, camera in found if camera]


def _rows(file: Path, camera: str | None, cameras: Collection[str]) -> Iterator[tuple[str, str, str, list[float]]]:
    """The place, camera, vehicle and numbers (frame and box) of each row that counts."""
    lines = _lines(file)
    names = "|".join(re.escape(name) for name in sorted(cameras, key=len, reverse=True))
    leading = re.compile(rf"({names})(?:{_SEPARATOR})(.*)")  # an id may itself hold spaces or commas
    # CityFlow numbers its cameras across all scenarios, and a database holds one scenario.
    spans_scenarios = all(name.isdigit() for name in cameras) and any(leading.match(line) for _, line in lines)
    # Rows of nine or seven columns that all start with a camera are AI City's, unless the file is named for one.
    first = _cells(lines[0][1]) if lines else [""]
    by_camera = all(leading.match(line) for _, line in lines) and len(first) != 10 and file.stem != camera
    is_mot = (
        first[0].isdigit() and not by_camera and (len(first) in (6, 10) or " " not in lines[0][1] or "," in lines[0][1])
    )
    others: set[int] = set()
    for number, line in lines:
        where = f"{file}:{number}"
        if is_mot:
            if camera is None:
                raise InputError(
                    f"{file} does not say which camera it labels. Name it after one of: {', '.join(cameras)}"
                )
            frame, vehicle, *rest = *_cells(line), ""
            if rest[4:5] not in (["0"], ["0.0"]):  # MOTChallenge's flag for a box to ignore
                yield where, camera, vehicle, _numbers(where, [frame, *rest[:4]], _MOT)
        elif row := leading.match(line):
            vehicle, *rest = _cells(row[2])
            yield where, row[1], vehicle, _numbers(where, rest[:5], _AICITY)
        else:
            name = _cells(line)[0]
            if spans_scenarios and name.isdigit():
                others.add(int(name))
                continue
            raise InputError(f"{where}: the database has no camera {name!r}. {did_you_mean(name, cameras)}")
    if others:
        log.warning("%s also labels cameras that the database lacks, which are not scored: %s", file, sorted(others))


def _cells(text: str) -> list[str]:
    """Split by the first separator alone, so that a decimal comma is an error and not an extra column."""
    first = re.search(_SEPARATOR, text)
    return [cell.strip() for cell in text.split(first and (first[0].strip(" ") or None))]


def _lines(file: Path) -> list[tuple[int, str]]:
    """Numbered, without blank lines, comments and headings."""
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{file} is larger than the limit of {MAX_BYTES // 10**9} GB")
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    lines = [(number, line.replace('"', "").strip().rstrip(",; \t")) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not re.match(r"#(?![A-Z/0]+[!?,;])", line)]
    first = next(
        (index for index, (_, line) in enumerate(lines) if len(re.findall(r"[\s,;]-?\d", line)) >= 4), len(lines)
    )
    return lines[first:]


def _numbers(where: str, cells: list[str], form: str) -> list[float]:
    try:
        frame, x, y, width, height = map(float, cells)
    except ValueError:
        raise InputError(f"{where}: expected `{form}`, with a point for decimals") from None
    if not (math.isfinite(x + y + width + height) and width >= 0 and height >= 0):
        raise InputError(f"{where}: a box needs a finite place, and a width and height that are not negative")
    if not (frame >= 1 and frame.is_integer()):
        raise InputError(f"{where}: frames are whole numbers counted from 1, not {cells[0]}")
    return [frame, x, y, width, height]
