"""Trained weights: a safetensors file that also says what network they fit, its input, and where they came from."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue
from safetensors import SafetensorError, safe_open

from reid.architecture import Architecture
from reid.document import Document
from reid.errors import InputError
from reid.preprocessing import Preprocessing
from reid.runtime.files import replacing
from reid.runtime.network import file_digest
from reid.settings import Settings, validate

if TYPE_CHECKING:
    from torch import Tensor, nn

    from reid.models import BranchedNetwork

FORMAT_VERSION = 3  # raise it when an older release could not read the file, and keep reading every earlier version
SHIPPED = {name: Path(__file__).parent / "weights" / f"{name}.safetensors" for name in ("mcf-light", "dmnr-light")}
PIXEL_CLASSIFIER = Path(__file__).parent / "weights" / "pixel-classifier.safetensors"
"""The half of the naming branch that reads the pixels. It is the same for every network, so no checkpoint has it."""
_METADATA_KEY = "crosscam"
_CALIBRATION = "calibration."  # begins the names of the tensors that are no weights
_NAMING_BRANCH = "naming_branch."
_FROM_PIXELS = _NAMING_BRANCH + "from_pixels."


class Description(Settings):
    version: int = FORMAT_VERSION
    architecture: Architecture
    preprocessing: Preprocessing
    provenance: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies defaults)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    description: Description

    @classmethod
    def open(cls, model: str | Path) -> Checkpoint:
        """Read the description of a shipped model, given by name, or of a file. This does not import torch."""
        path = model_path(model)
        if path.suffix.lower() == ".onnx":
            raise InputError(f"{path} is an ONNX model, which can only be run. This needs a .safetensors checkpoint.")
        try:
            with safe_open(path, "numpy") as file:
                values = json.loads((file.metadata() or {})[_METADATA_KEY])
            newer = values["version"] > FORMAT_VERSION
        except (SafetensorError, OSError) as error:
            raise InputError(f"{path} is not a whole safetensors file: {error}") from None
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path} was not written by crosscam. Other Re-ID models are taken as ONNX.") from None
        if newer:
            raise InputError(f"{path} has checkpoint format {values['version']}: upgrade crosscam to read it")
        return cls(path, validate(Description, Document(str(path), values)))

    def digest(self) -> str:
        """Identifies the architecture and the weights, whatever the file's name, provenance and naming branch."""
        architecture = self.description.architecture
        # Defaults are left out, so that a setting added in a later release leaves stored vectors valid.
        settings = architecture.model_dump_json(exclude_defaults=True, exclude={"naming_branch"})
        return self._hashed(f"{architecture.network} {settings}", naming_branch=False)

    def naming_digest(self) -> str:
        """Identifies the naming branch, which has no bearing on vectors."""
        pixels = file_digest(PIXEL_CLASSIFIER) if self.description.architecture.naming_branch else ""
        return self._hashed(pixels, naming_branch=True)

    def _hashed(self, settings: str, *, naming_branch: bool) -> str:
        digest = hashlib.sha256(settings.encode())
        with safe_open(self.path, "numpy") as file:
            for name in sorted(file.keys()):
                if name.startswith(_NAMING_BRANCH) == naming_branch:
                    digest.update(name.encode() + file.get_tensor(name).tobytes())
        return digest.hexdigest()[:16]

    def load(self, *, logits: bool = False) -> BranchedNetwork:
        """The network in evaluation mode. Every layer must be there, in its shape, and nothing else.

        With `logits`, those of its classes and colours follow the descriptor.
        """
        from safetensors.torch import load_file

        from reid.models import build_network

        network = build_network(self.description.architecture, self.description.preprocessing.size)
        tensors = load_file(self.path)
        if broken := next((name for name, tensor in tensors.items() if not tensor.isfinite().all()), None):
            raise InputError(f"{self.path} has numbers that are not finite in {broken}: its weights are broken")
        if network.naming_branch:
            tensors |= {_FROM_PIXELS + name: tensor for name, tensor in load_file(PIXEL_CLASSIFIER).items()}
        try:
            network.load_state_dict({name: tensors[name] for name in tensors if not name.startswith(_CALIBRATION)})
        except RuntimeError as error:
            raise self._misfit(error) from None
        network.appends_logits = logits
        return network.eval()

    def calibrated_layers(self) -> list[str]:
        """The convolutions that training found fit for 8 bits, if any."""
        with safe_open(self.path, "numpy") as file:
            names = sorted(file.keys())
        return [name.removeprefix(_CALIBRATION) for name in names if name.startswith(_CALIBRATION)]

    def load_eight_bit(self, *, logits: bool = False) -> nn.Module:
        """The network with its calibrated layers rounded."""
        from reid.models.eight_bit import EightBitNetwork

        with safe_open(self.path, "torch") as file:
            calibration = {layer: file.get_tensor(_CALIBRATION + layer) for layer in self.calibrated_layers()}
        network = self.load(logits=logits)
        try:
            return EightBitNetwork(network, calibration)
        except ValueError as error:
            raise self._misfit(error) from None

    def _misfit(self, error: Exception) -> InputError:
        return InputError(f"{self.path} does not fit its own architecture. {' '.join(str(error).split())}")


def model_path(model: str | Path) -> Path:
    path = SHIPPED.get(str(model)) or Path(model).expanduser()
    if not path.is_file():
        raise InputError(f"no Re-ID model {str(model)!r}. Use {', '.join(SHIPPED)}, or a .safetensors or .onnx file.")
    return path


def save_checkpoint(
    path: Path, network: BranchedNetwork, description: Description, calibration: Mapping[str, Tensor] | None = None
) -> None:
    """All of the network but the pixel classifier."""
    tensors = {name: tensor for name, tensor in _compact(network).items() if not name.startswith(_FROM_PIXELS)}
    tensors |= {_CALIBRATION + layer: values.cpu() for layer, values in (calibration or {}).items()}
    _write(path, tensors, {_METADATA_KEY: description.model_dump_json()})


def save_pixel_classifier(path: Path, classifier: nn.Module, credit: str) -> None:
    """In the form of `PIXEL_CLASSIFIER`."""
    _write(path, _compact(classifier), {"credit": credit})


def _compact(network: nn.Module) -> dict[str, Tensor]:
    """Matrices are stored in 16 bits, which halves the file. Vectors stay whole, since variances can overflow."""
    return {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }


def _write(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    from safetensors.torch import save

    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, metadata))
