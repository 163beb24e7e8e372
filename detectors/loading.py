"""From what the user typed to a detector. Once one has run, the cache spares later runs the import of PyTorch."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from detectors.classes import is_coco, vehicle_classes
from detectors.description import cached_description
from detectors.detector import Detector
from detectors.download import fetch_weights
from detectors.hub import SETTINGS_FILES, WEIGHTS_FILES, fetch_model, model_files
from reid.runtime import InputError, Network, file_digest, open_runner, resolve_device

DEFAULT_DETECTOR = "yolo11n"
_PUBLISHED = re.compile(r"(yolo|rtdetr-)[\w-]+(\.pt)?", re.ASCII)
_ON_THE_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = ".pt", ".pth", ".onnx", ".engine", ".safetensors", ".bin", ".xml", ".yaml"


def load_detector(model: str | Path = DEFAULT_DETECTOR, device: str = "auto", classes: Sequence[str] = ()) -> Detector:
    """Load an Ultralytics checkpoint or a Hugging Face model, by path or by name.

    `classes` overrides the choice of vehicle classes.
    """
    path = locate_detector(model)
    if path.is_file():
        return _open("yolo", path, [path], path.name, device, classes)
    name = path.resolve().name if Path(model).expanduser().is_dir() else str(model)
    return _open("transformer", path, model_files(path), name, device, classes)


def locate_detector(model: str | Path) -> Path:
    """The model's file or folder on this machine, downloaded if need be."""
    path, model = Path(model).expanduser(), str(model)
    if path.is_file() or model_files(path):
        return path
    if _PUBLISHED.fullmatch(model):
        return fetch_weights(f"{model.removesuffix('.pt')}.pt")
    if path.is_dir():
        needed = f"{', '.join(SETTINGS_FILES)} and {WEIGHTS_FILES[0]}"
        raise InputError(f"the detector {model} is a folder, but not that of a Hugging Face model, which has {needed}.")
    if _ON_THE_HUB.fullmatch(model) and path.suffix not in _FILE_SUFFIXES:  # a mistyped path is told to no server
        return fetch_model(model)
    raise InputError(f"the detector {model} is neither a file nor the name of a model, such as {DEFAULT_DETECTOR}.")


def _open(family: str, path: Path, files: list[Path], name: str, device: str, classes: Sequence[str]) -> Detector:
    """`family` names the module that has the model's PyTorch side, which is imported only if the cache falls short."""
    try:
        digest = "".join(map(file_digest, files))
    except OSError as error:
        raise InputError(f"cannot read the detector {error.filename}: {error.strerror}") from None
    module = f"detectors.{family}_network"
    description = cached_description(digest, lambda: import_module(module).describe(path, name))
    vehicles = vehicle_classes(dict(enumerate(description.names)), name, classes)
    network = Network(
        f"{family} {digest} {list(vehicles)}",
        lambda: import_module(module).VehicleCandidates(path, name, list(vehicles)),
        description.mean,
        description.std,
        any_size=description.convolutional,
    )
    if family == "yolo" and description.convolutional and resolve_device(device) == "cpu":
        from detectors.eight_bit import in_eight_bits

        network = in_eight_bits(network, description.names)
    runner = open_runner(network, device)
    tiles = description.convolutional and not runner.cuts  # a GPU does better with whole frames in batches
    followed, coco = tuple(vehicles.values()), is_coco(description.names)
    return Detector(name, followed, runner, description.size, description.stride, tiles, network.any_size, coco)
