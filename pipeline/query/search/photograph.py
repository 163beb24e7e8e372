"""From a photograph to a vector that can be compared with the stored ones. Only this loads networks."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias, cast

from pipeline.query.search.index import current_model
from pipeline.store.engine import Store
from pipeline.store.rows import Row
from pipeline.store.runs import last_run
from reid.errors import InputError
from reid.runtime import Floats, Image

if TYPE_CHECKING:
    from detectors import Detector
    from reid.embedder import Embedder
    from reid.preprocessing import Preprocessing

Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright picture."""

CROP_SIDE = 256  # pixels: a picture no larger than a stored crop is taken for one
MIN_CONFIDENCE = 0.25  # the usual threshold for a single picture
FILLS_PICTURE = 0.5  # of the area: a vehicle this large has been cropped already
MAX_FOUND = 20


@dataclass(frozen=True)
class Sought:
    """What to search for."""

    vector: Floats
    model: str
    """The fingerprint of the Re-ID model that made it."""
    box: Box | None = None
    """The part of the photograph that it came from; None for all of it."""
    found: tuple[Box, ...] = ()
    """The vehicles that the detector found, most prominent first."""
    missed: bool = False
    """Whether the detector looked and found none, so that the whole picture stands for a vehicle."""


def embed_photograph(
    store: Store,
    image: str | Path | BinaryIO,
    *,
    crop: bool = False,
    box: Box | None = None,
    reid: str | None = None,
    detector: str | None = None,
    device: str = "auto",
) -> Sought:
    """Embed `box`, or all of a `crop`, or else the most prominent vehicle, or the whole picture if none is found.

    The models are those that the database was made with. `reid` and `detector` say where they are now.
    """
    picture = _read(image)
    height, width, _ = picture.shape
    if box and not (0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height):
        raise InputError(f"the box {','.join(map(str, box))} is empty, or not inside the {width}x{height} picture")
    run = _run_in_use(store)
    embedder = _run_embedder(run, reid, device)
    found: tuple[Box, ...] = ()
    if look := not (crop or box) and max(width, height) > CROP_SIDE:
        found = _find_vehicles(picture, detector or _latest_detector(store), device)
        box = found[0] if found else None
    part = picture[box[1] : box[3], box[0] : box[2]] if box else picture
    return Sought(embedder.embed([part])[0], embedder.fingerprint, box, found, missed=look and not found)


def parse_box(text: str) -> Box:
    """A box written as X1,Y1,X2,Y2."""
    try:
        left, top, right, bottom = (round(float(part)) for part in text.replace(",", " ").split())
    except (ValueError, OverflowError):
        raise InputError(f"cannot read {text!r} as a box. Write left,top,right,bottom in pixels") from None
    return left, top, right, bottom


def format_boxes(*boxes: Box | None) -> str:
    """As `parse_box` reads them, with spaces between."""
    return " ".join(",".join(map(str, box)) for box in boxes if box)


def _read(image: str | Path | BinaryIO) -> Image:
    from reid.images import FORMATS, read_image

    source, name = (Path(image).expanduser(),) * 2 if isinstance(image, str | Path) else (image, "the upload")
    try:
        return read_image(cast(Path, source))  # Pillow opens either
    except InputError as error:
        raise InputError(str(error).replace(str(source), str(name))) from None
    except ImportError:  # once imported, ultralytics makes Pillow try a HEIF plugin on whatever it cannot identify
        raise InputError(f"{name} is not an image of a kind that can be read: {', '.join(FORMATS)}") from None


def _run_in_use(store: Store) -> Row:
    with store.reading() as connection:
        if (model := current_model(connection)) is None:
            raise InputError(f"{store.name} has no tracklets to search yet")
        if run := last_run(connection, model):
            return run
    raise InputError("pipeline.rematch is changing the Re-ID model. Wait for it, or run it again if it was stopped")


def _run_embedder(run: Row, moved: str | None, device: str) -> "Embedder":
    from pipeline.identity.reembedding import run_preprocessing

    source = moved or run.reid_source or run.reid
    try:
        embedder = _embedder(source, device, run_preprocessing(run))
    except InputError as error:
        raise InputError(f"cannot load the run's Re-ID model. If it has moved, give it with --reid. {error}") from None
    if embedder.fingerprint != run.reid_fingerprint:
        raise InputError(
            f"{source} has other weights than those that embedded the stored tracklets, so the vectors cannot be "
            f"compared. Give the run's model with --reid, or embed them again with: pipeline.rematch --reid {source}"
        )
    return embedder


def _latest_detector(store: Store) -> tuple[str, tuple[str, ...]]:
    with store.reading() as connection:
        run = last_run(connection)
    assert run is not None
    return run.detector_source or run.detector, tuple(run.classes)


def _find_vehicles(picture: Image, model: str | tuple[str, tuple[str, ...]], device: str) -> tuple[Box, ...]:
    source, classes = (model, ()) if isinstance(model, str) else model
    try:
        detector = _detector(source, device, classes)
    except InputError as error:
        raise InputError(
            f"cannot load a detector to find the vehicle in the picture. Give one with --detector, or crop it. {error}"
        ) from None
    found = detector.detect(picture)
    assert found.confidence is not None
    ranked = sorted(zip(found.box_area, found.confidence, found.xyxy.tolist(), strict=True), key=lambda d: -d[0] * d[1])
    whole = FILLS_PICTURE * picture.shape[0] * picture.shape[1]
    # Detectors are unsure of a vehicle that fills the frame, and would otherwise lose it to one in the background.
    boxes = [xyxy for area, confidence, xyxy in ranked if confidence >= MIN_CONFIDENCE or area >= whole]
    return tuple((round(x1), round(y1), round(x2), round(y2)) for x1, y1, x2, y2 in boxes[:MAX_FOUND])


@lru_cache(maxsize=1)  # a server loads each network once
def _embedder(source: str, device: str, preprocessing: "Preprocessing | None") -> "Embedder":
    from reid.embedder import Embedder

    return Embedder.load(source, device, preprocessing)


@lru_cache(maxsize=1)
def _detector(source: str, device: str, classes: tuple[str, ...]) -> "Detector":
    from detectors import load_detector

    return load_detector(source, device, classes)
