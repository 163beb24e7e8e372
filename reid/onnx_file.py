"""Re-ID models as ONNX files: writing ours, and reading anyone's."""

import hashlib
import logging
import warnings
from pathlib import Path

from reid.checkpoint import Checkpoint
from reid.document import Document
from reid.errors import InputError
from reid.preprocessing import Preprocessing
from reid.runtime.files import replacing, require_suffix
from reid.settings import validate

_PREPROCESSING_KEY = "crosscam.preprocessing"


def export_onnx(model: str | Path, out: Path) -> None:
    """Write a checkpoint as one ONNX file: normalised `images` (N, 3, H, W) in, `descriptors` (N, D) out."""
    require_suffix(out, ".onnx")
    if out.exists():
        raise InputError(f"{out} exists already: choose another name, or delete it")
    checkpoint = Checkpoint.open(model)
    import torch

    preprocessing = checkpoint.description.preprocessing
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about the exporter's own insides
        program = torch.onnx.export(
            checkpoint.load(),
            (torch.zeros(2, 3, *preprocessing.size),),
            input_names=["images"],
            output_names=["descriptors"],
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of the exporting machine
    program.model.metadata_props[_PREPROCESSING_KEY] = preprocessing.model_dump_json()
    with replacing(out) as scratch:
        program.save(scratch, external_data=False)


def inspect_onnx(path: Path, preprocessing: Preprocessing | None) -> tuple[str, Preprocessing]:
    """A digest of the model, weights in side files included, and the preprocessing to use with it."""
    import onnx

    try:
        model = onnx.load(path, format="protobuf")
    except Exception as error:  # protobuf's and ONNX's errors share no base class
        raise InputError(f"{path} is not a whole ONNX model: {error}") from None
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [value.type.tensor_type.shape.dim for value in model.graph.input if value.name not in weights]
    shapes = [[axis.dim_value for axis in axes] for axes in inputs]  # 0 where the length is free
    if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] not in (0, 3):
        raise InputError(f"{path} must take one input of shape (N, 3, height, width), but takes {shapes}")
    size = shapes[0][2:]
    if preprocessing is None:
        carried = {entry.key: entry.value for entry in model.metadata_props}.get(_PREPROCESSING_KEY)
        if carried is None:
            raise InputError(
                f"{path} does not say how to prepare its input. Give reid_preprocessing in cams.yaml, or "
                f"--preprocessing, such as {{size: {[side or 256 for side in size]}, mean: [0.485, 0.456, 0.406], "
                "std: [0.229, 0.224, 0.225], bgr: false}"
            )
        preprocessing = validate(Preprocessing, Document.inline(carried, str(path)))
    if any(side not in (0, given) for side, given in zip(size, preprocessing.size, strict=True)):
        raise InputError(f"{path} takes images of size {size}, but the preprocessing says {list(preprocessing.size)}")
    return hashlib.sha256(model.graph.SerializeToString()).hexdigest()[:16], preprocessing
