"""The command-line options that several Re-ID commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from reid.embedder import Embedder

ImagesArgument = Annotated[list[Path], typer.Argument(help="Crops of one vehicle each.", metavar="IMAGE...")]
DataOption = Annotated[Path, typer.Option(help="The folder of VeRi-776, of VehicleID, or of labelled crops.")]
ModelOption = Annotated[
    str, typer.Option("--reid", help="mcf-light, dmnr-light, a .safetensors checkpoint or an .onnx model.")
]
PreprocessingOption = Annotated[
    str | None,
    typer.Option(help="For an ONNX model from elsewhere: '{size: [H, W], mean: [...], std: [...], bgr: false}'."),
]


def load_embedder(model: str, device: str, preprocessing: str | None) -> Embedder:
    from reid.document import Document
    from reid.embedder import Embedder
    from reid.preprocessing import Preprocessing
    from reid.settings import validate

    if preprocessing is None:
        return Embedder.load(model, device)
    return Embedder.load(model, device, validate(Preprocessing, Document.inline(preprocessing, "--preprocessing")))
