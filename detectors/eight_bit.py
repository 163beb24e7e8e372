"""Rounding a YOLO network to 8 bits for the CPU, if it then still finds what it found before.

It is calibrated on the two photographs that come with Ultralytics, so the arithmetic never depends on anyone's footage.
"""

import io
import logging
import platform
import re
from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.metadata import distribution, version
from pathlib import Path

import cv2
import numpy as np
import openvino as ov

from detectors.classes import is_coco
from detectors.detector import vehicle_confidence
from reid.runtime import Floats, Network
from reid.runtime.converting import converted_file, core, save_model
from reid.runtime.openvino_runner import EIGHT_BIT_MACHINES

log = logging.getLogger(__name__)

SIDE = 320  # pixels, of each picture
# A picture is a photograph repeated so many times across and down, which gives objects of all sizes.
CALIBRATION_REPEATS, CHECK_REPEATS = (1, 2, 4, 8), (1, 2, 3)
SURE = 0.5  # confidence of the candidates that are compared
MAX_CONFIDENCE_ERROR, MAX_BOX_ERROR = 0.07, 0.015  # means, a box's in sizes. YOLO11n's are 0.02 and 0.002.


def in_eight_bits(network: Network, names: Collection[str]) -> Network:
    """`network` itself, where 8 bits are no faster or fail the check. `names` are all of its classes.

    A model whose classes are not COCO's is made for other pictures than those it would be calibrated on.
    """
    if network.full_precision or not is_coco(names) or platform.machine().lower() not in EIGHT_BIT_MACHINES:
        return network
    exact = converted_file(network, SIDE, SIDE)
    rounded = exact.with_stem(f"{exact.stem}-nncf-{version('nncf')}-ultralytics-{version('ultralytics')}")
    refused = rounded.with_suffix(".refused")
    if not rounded.exists() and not refused.exists():
        if model := _rounded(exact):
            save_model(model, rounded)
        else:
            refused.touch()
    if not rounded.exists():
        return network
    return replace(network, key=f"{network.key} int8", source=rounded, full_precision=True, rounded=True)


def _rounded(exact: Path) -> ov.Model | None:
    model = core().read_model(exact)
    checks = [_mosaic("bus", repeats)[..., ::-1] for repeats in CHECK_REPEATS]
    expected = _candidates(model, checks)
    if not (sure := vehicle_confidence(expected) >= SURE).any():
        return None
    log.info("preparing the detector for 8 bits, which is done once")
    with redirect_stdout(io.StringIO()):  # NNCF's progress bars
        model = _calibrated(model)
    found, expected = _candidates(model, checks)[sure], expected[sure]
    confidence_error = np.abs(vehicle_confidence(found) - vehicle_confidence(expected)).mean()
    box_error = (np.abs(found - expected)[:, :4] / np.tile(expected[:, 2:4] - expected[:, :2], 2)).mean()
    log.debug("8 bits move its confidences by %.3f, and its boxes by %.3f", confidence_error, box_error)
    return model if confidence_error <= MAX_CONFIDENCE_ERROR and box_error <= MAX_BOX_ERROR else None


def _calibrated(model: ov.Model) -> ov.Model:
    """Attention stays in floats, and so do the head's last steps, which mix pixels with probabilities."""
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # or NNCF's import warns of missing CUDA
    import nncf

    nncf.disable_logging()
    layers = re.findall(r"model\.(\d+)/", " ".join(node.get_friendly_name() for node in model.get_ops()))
    head = max(map(int, layers))
    in_floats = nncf.IgnoredScope(patterns=[rf".*model\.{head}/.*", ".*dfl.*", ".*attn/.*"], validate=False)
    pictures = [_mosaic(name, repeats) for name in ("bus", "zidane") for repeats in CALIBRATION_REPEATS]
    rounded: ov.Model = nncf.quantize(
        model,
        nncf.Dataset(pictures),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(pictures),
        ignored_scope=in_floats,
    )
    return rounded


def _mosaic(name: str, repeats: int) -> Floats:
    """(1, 3, SIDE, SIDE), as the network takes it."""
    jpeg = Path(str(distribution("ultralytics").locate_file(f"ultralytics/assets/{name}.jpg"))).read_bytes()
    photograph = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))
    small = cv2.resize(photograph, (SIDE // repeats,) * 2, interpolation=cv2.INTER_AREA)
    picture = cv2.resize(np.tile(small, (repeats, repeats, 1)), (SIDE, SIDE))
    return np.asarray(picture.transpose(2, 0, 1)[None] / 255, np.float32)


def _candidates(model: ov.Model, pictures: list[Floats]) -> Floats:
    compiled = core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return np.vstack([compiled(np.ascontiguousarray(picture))[0][0] for picture in pictures])
