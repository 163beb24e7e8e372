"""Crops in; unit vectors out, with each crop's class and colour if the model knows them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from reid.architecture import Architecture, DmnrArchitecture
from reid.checkpoint import Checkpoint, model_path
from reid.errors import InputError
from reid.images import read_image
from reid.onnx_file import inspect_onnx
from reid.preprocessing import Preprocessing
from reid.runtime import Cut, Floats, Image, Network, Runner, open_runner

FILES_AT_ONCE = 256  # bounds memory, and is enough to fill a GPU's batches


@dataclass(frozen=True)
class Appearances:
    """What a model makes of N crops."""

    vectors: Floats
    """Unit rows (N, dimension)."""
    class_logits: Floats
    """(N, len(embedder.classes))"""
    colour_logits: Floats
    """(N, len(embedder.colours))"""


class Embedder:
    """A Re-ID model, ready to run. One instance serves any number of threads."""

    def __init__(
        self,
        name: str,
        fingerprint: str,
        preprocessing: Preprocessing,
        runner: Runner,
        architecture: Architecture | None = None,
    ) -> None:
        self.name = name
        self.fingerprint = fingerprint
        """Identifies the weights and the preprocessing. Never compare vectors whose fingerprints differ."""
        self.preprocessing = preprocessing
        self.runner = runner
        self.architecture = architecture
        """None for an ONNX model."""
        self.classes, self.colours = (architecture.classes, architecture.colours) if architecture else ((), ())
        """What the model can name. Empty for one without such heads."""
        self.dimension = self.warm_up()

    @classmethod
    def load(
        cls, model: str | Path = "mcf-light", device: str = "auto", preprocessing: Preprocessing | None = None
    ) -> Embedder:
        """Open `mcf-light`, `dmnr-light`, a checkpoint of ours, or an ONNX file, and run it once to check it.

        `preprocessing` is for ONNX models from elsewhere: ours carry their own.
        """
        path = model_path(model)
        if path.suffix.lower() == ".onnx":
            checkpoint = None
            digest, preprocessing = inspect_onnx(path, preprocessing)
        else:
            checkpoint = Checkpoint.open(path)
            if preprocessing not in (None, checkpoint.description.preprocessing):
                raise InputError(f"{model} carries its own preprocessing: give one only with an ONNX model")
            digest, preprocessing = checkpoint.digest(), checkpoint.description.preprocessing
        architecture = checkpoint.description.architecture if checkpoint else None
        steps = preprocessing.size, preprocessing.mean, preprocessing.std, preprocessing.bgr
        fingerprint = hashlib.sha256(f"{digest} {steps}".encode()).hexdigest()[:16]
        rounded = partial(checkpoint.load_eight_bit, logits=True) if checkpoint else None
        network = Network(
            key=f"{fingerprint} {checkpoint.naming_digest()}" if checkpoint else fingerprint,
            source=partial(checkpoint.load, logits=True) if checkpoint else path,
            mean=preprocessing.mean,
            std=preprocessing.std,
            bgr=preprocessing.bgr,
            # C-NRCM's unscaled softmax magnifies 16-bit rounding, and an ONNX model may hold the like.
            full_precision=architecture is None or architecture.deep,
            full_precision_from=".attention." if isinstance(architecture, DmnrArchitecture) else "",
            eight_bit=rounded if checkpoint and checkpoint.calibrated_layers() else None,
        )
        try:
            return cls(path.stem, fingerprint, preprocessing, open_runner(network, device), architecture)
        except RuntimeError as error:
            if checkpoint:
                raise
            reason = str(error).strip().splitlines()[-1]
            raise InputError(f"cannot run {path} on images of size {list(preprocessing.size)}: {reason}") from None

    def warm_up(self) -> int:
        """Compile the model, so that the first crop does not wait. Returns the length of a vector."""
        return self._run([np.full((1, 1, 3), 128, np.uint8)]).vectors.size

    def embed(self, images: Sequence[Image]) -> Floats:
        """Unit rows (N, dimension) for N RGB images (height, width, 3) of any sizes."""
        return self.describe(images).vectors

    def describe(self, images: Sequence[Image]) -> Appearances:
        """The vectors, classes and colours of N RGB images (height, width, 3), in one pass."""
        for index, image in enumerate(images):
            if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
                raise InputError(f"image {index} is {image.dtype} {image.shape}: expected uint8 (height, width, 3)")
        if len(images):
            return self._run(images)
        return self._split(np.empty((0, self.dimension + len(self.classes) + len(self.colours)), np.float32))

    def embed_files(self, paths: Sequence[Path], advance: Callable[[int], object] = lambda count: None) -> Floats:
        """Unit rows for image files, in the order given. `advance` is told how many more are done."""
        vectors = np.empty((len(paths), self.dimension), np.float32)
        for first in range(0, len(paths), FILES_AT_ONCE):
            chunk = paths[first : first + FILES_AT_ONCE]
            vectors[first : first + len(chunk)] = self._run(read_image(path) for path in chunk).vectors
            advance(len(chunk))
        return vectors

    def _run(self, images: Iterable[Image]) -> Appearances:
        outputs = self.runner.run(map(self._input, images))
        if not np.isfinite(outputs).all():
            raise InputError(
                f"the Re-ID model {self.name} returned numbers that are not finite: its weights are broken"
            )
        return self._split(outputs.reshape(len(outputs), -1))

    def _split(self, outputs: Floats) -> Appearances:
        colours_from = outputs.shape[1] - len(self.colours)
        descriptors, classes, colours = np.hsplit(outputs, [colours_from - len(self.classes), colours_from])
        return Appearances(unit_rows(descriptors), classes, colours)

    def _input(self, image: Image) -> Image | Cut:
        return Cut(image, self.preprocessing.size[::-1]) if self.runner.cuts else self.preprocessing.resize(image)


def unit_rows(vectors: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return scaled
