"""The PyTorch side of an Ultralytics checkpoint: loading it safely, and giving every kind of head one output."""

import os
import pickle
import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import nn

from detectors.description import Description
from detectors.queries import corners
from reid.runtime import InputError, cache_dir, core_count

MAX_LOGIT = 60.0  # its exponential fits 32 bits, and trained networks stay far below it


def describe(path: Path, name: str) -> Description:
    """The class names, the size that the model was trained at, and its largest stride."""
    model = _load(path, name)
    names = tuple(str(model.names[number]) for number in range(len(model.names)))
    side = int(torch.tensor(model.args["imgsz"]).max())
    stride = max(32, int(model.stride.max()))
    return Description(names, (side, side) if _is_detr(model) else side, stride, convolutional=not _is_detr(model))


class VehicleCandidates(nn.Module):
    """Images to (N, candidates, 4 + classes): xyxy in input pixels, then the scores of the chosen classes."""

    def __init__(self, path: Path, name: str, classes: list[int]) -> None:
        super().__init__()
        self.model = _load(path, name)
        head = self.model.model[-1]
        self.is_detr = _is_detr(self.model)
        if getattr(head, "cv2", None) is not None:
            head.end2end = False  # of two heads, the dense one finds more of the weak boxes that a tracker needs
        self.model.fuse(verbose=False)
        head.export = head.xyxy = True
        head.dynamic = not self.is_detr  # its grid then follows the picture's size
        # Heads that pick their own best boxes do so here, across all classes. We want every candidate.
        head.postprocess = (
            (lambda *parts: torch.cat(parts, -1)) if self.is_detr else (lambda rows: rows.transpose(1, 2))
        )
        self.columns = [4 + number for number in classes]
        if _head(self.model) in ("Detect", "v10Detect"):  # others score their classes by comparing embeddings
            _keep_classes(head, classes)
            _decode_each_level(head)
            self.columns = list(range(4, 4 + len(classes)))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = self.model(images)
        if not self.is_detr:
            return torch.cat([output[:, :4], output[:, self.columns]], 1).transpose(1, 2)
        return torch.cat([corners(output, images), output[..., self.columns]], -1)


def _keep_classes(head: Any, classes: list[int]) -> None:
    """Scoring all of COCO's 80 classes at every position takes a twentieth of a small network's time."""
    for *_, last in head.one2one_cv3 if head.end2end else head.cv3:
        last.weight, last.bias = nn.Parameter(last.weight[classes]), nn.Parameter(last.bias[classes])
    head.nc = len(classes)


def _decode_each_level(head: Any) -> None:
    """Gathering all levels' bins to take one softmax over them spends another twentieth on rearranging memory."""
    if head.reg_max > 1:
        for level in head.one2one_cv2 if head.end2end else head.cv2:
            level.add_module("dfl", _MeanBin(head.reg_max))
        head.reg_max, head.dfl = 1, nn.Identity()


class _MeanBin(nn.Module):
    """The logits of each side's distance (N, 4 * bins, H, W), to its mean under their softmax (N, 4, H, W)."""

    sums: torch.Tensor

    def __init__(self, bins: int) -> None:
        super().__init__()
        rows = [torch.kron(torch.eye(4), weights[None]) for weights in (torch.arange(float(bins)), torch.ones(bins))]
        self.register_buffer("sums", torch.cat(rows)[..., None, None])  # four weighted sums, then four plain ones

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        with torch.autocast(logits.device.type, enabled=False):  # the exponentials overflow half precision
            odds = logits.float().clamp(-MAX_LOGIT, MAX_LOGIT).exp()
            weighted, plain = nn.functional.conv2d(odds, self.sums).chunk(2, dim=1)
        return weighted / plain


def _is_detr(model: Any) -> bool:
    return _head(model) == "RTDETRDecoder"


def _head(model: Any) -> str:
    return type(model.model[-1]).__name__


def ultralytics_tasks() -> Any:
    """Its module of models, imported without a trace in the user's home or in Pillow."""
    os.environ["YOLO_CONFIG_DIR"] = str(cache_dir("ultralytics"))
    plain_open = Image.open
    os.environ.setdefault("OMP_NUM_THREADS", str(core_count()))  # or Ultralytics sets it to 1 for every library
    from ultralytics.nn import tasks

    Image.open = plain_open  # its replacement answers a file that is no picture by importing a missing HEIF plugin
    return tasks


def _plain_type(name: str) -> type:
    """Ultralytics 8.0 and 8.1 saved with `dill` if it was installed, which names built-in types through a function."""
    if name != "set":  # which every layer holds
        raise pickle.UnpicklingError(f"it asks dill for a {name}")
    return set


def _load(path: Path, name: str) -> Any:
    tasks = ultralytics_tasks()
    torch.serialization.add_safe_globals([(_plain_type, "dill._dill._load_type")])
    with tempfile.TemporaryDirectory() as scratch:
        try:  # under a plain name: Ultralytics drops apostrophes from paths, and downloads names that it knows
            model, _ = tasks.load_checkpoint(shutil.copyfile(path, Path(scratch, "detector.pt")))
        except Exception as error:
            cause = str(error).replace(str(Path(scratch, "detector.pt")), name).splitlines() or [repr(error)]
            problem = cause[0].removeprefix("ERROR ❌️ ").split(". Use an official")[0]
            raise InputError(f"{path} is not an Ultralytics checkpoint that can be loaded safely: {problem}") from None
    if not isinstance(model, tasks.BaseModel):
        raise InputError(f"{path} is not an Ultralytics checkpoint: it holds a {type(model).__name__}")
    # Its `task` can be a default. The head is what decides the output.
    if not (_is_detr(model) or _head(model).endswith("Detect")):
        raise InputError(f"{path} is a {_head(model)} model. A detection model is needed, such as yolo11n.pt.")
    return model
