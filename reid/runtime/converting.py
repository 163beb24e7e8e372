"""Networks as files that OpenVINO reads, made on first use and kept in the cache."""

import functools
import hashlib
import os
import tempfile
import threading
import warnings
from pathlib import Path

import openvino as ov

from reid.runtime.environment import cache_dir
from reid.runtime.network import Network, file_digest

TRACED_CODE = [Path(__file__).parents[2] / folder for folder in ("reid/models", "detectors")]

_tracing = threading.Lock()  # it is not thread-safe


@functools.cache
def core() -> ov.Core:
    """Never freed: the CPU plugin's signal stack would go with it, and the next Ctrl-C would crash the process."""
    return ov.Core()


def converted_file(network: Network, height: int, width: int) -> Path:
    """The network, traced for pictures of this size."""
    if isinstance(network.source, Path):
        return network.source
    name = hashlib.sha256(f"{network.key} {_code_digest()} {ov.__version__}".encode()).hexdigest()[:16]
    path = cache_dir("converted") / f"{name}-{'any' if network.any_size else f'{height}x{width}'}.xml"
    with _tracing:
        if not path.exists():
            save_model(_traced(network, height, width), path)
    return path


def _traced(network: Network, height: int, width: int) -> ov.Model:
    import torch

    assert not isinstance(network.source, Path)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer warns wherever a size is read
        example = torch.zeros(1, 3, height, width)
        traced = torch.jit.trace(network.source().eval(), example, check_trace=False)  # type: ignore[no-untyped-call]
        return ov.convert_model(traced, input=[1, 3, -1, -1] if network.any_size else [1, 3, height, width])


def _code_digest() -> str:
    """A version number would miss an update from git."""
    return " ".join(file_digest(path) for folder in TRACED_CODE for path in sorted(folder.glob("*.py")))


def save_model(model: ov.Model, path: Path) -> None:
    """Other processes find all of it or nothing."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        ov.save_model(model, Path(scratch, path.name), compress_to_fp16=False)
        for part in (path.with_suffix(".bin"), path):  # the .xml last: its presence means that both are whole
            os.replace(Path(scratch, part.name), part)
